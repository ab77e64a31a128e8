"""Splitting a batch's lanes over devices, so that each makes its own with no communication."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.sharding import NamedSharding, PartitionSpec

from clrs_data.samplers.runtime import checks


@dataclasses.dataclass(frozen=True)
class Lanes:
    """The lanes of a batch, and the mesh axes that split them."""

    count: int
    sharding: NamedSharding | None

    def __post_init__(self) -> None:
        object.__setattr__(self, "count", checks.integer("batch_size", self.count, 1, 2**31 - 1))
        if self.sharding is None:
            return
        if not isinstance(self.sharding, NamedSharding):
            raise TypeError(f"sharding must be a NamedSharding, got {self.sharding!r}.")
        if any(entry is not None for entry in tuple(self.sharding.spec)[1:]):
            raise ValueError(
                f"Only the batch can be split, but the sharding has {self.sharding.spec}. "
                "Give one entry; it is applied to the batch axis of every array."
            )
        if self.count % self._shards:
            raise ValueError(
                f"batch_size={self.count} does not divide over the {self._shards} devices along "
                f"{self._axes}. Use a multiple of {self._shards}."
            )

    @property
    def per_device(self) -> int:
        """How many lanes each device makes."""
        return self.count // self._shards

    def local(self) -> Array:
        """Inside `map`, the numbers of this device's lanes."""
        first = lax.axis_index(self._axes) * self.per_device if self._axes else 0
        return first + jnp.arange(self.per_device, dtype=jnp.int32)

    def map(
        self, function: Callable[..., Any], in_axes: Sequence[int | None], out_axes: object
    ) -> Callable[..., Any]:
        """Runs `function` on each device's lanes. The axes locate the batch, as in `vmap`."""
        if self.sharding is None:
            return function

        mesh = self.sharding.mesh
        in_specs, out_specs = jax.tree.map(
            self._spec, (in_axes, out_axes), is_leaf=lambda axis: axis is None
        )
        mapped = jax.shard_map(
            function, mesh=mesh, in_specs=in_specs, out_specs=out_specs, check_vma=False
        )

        def split(argument: object, axis: int | None) -> object:
            # `shard_map` does not split an argument that comes whole, as from a checkpoint.
            if axis is None or argument is None:
                return argument
            return jax.device_put(argument, NamedSharding(mesh, self._spec(axis)))

        return lambda *arguments: mapped(*map(split, arguments, in_axes))

    def _spec(self, batch_axis: int | None) -> PartitionSpec:
        """How an array is split whose batch is on this axis. One with no batch is not."""
        if batch_axis is None:
            return PartitionSpec()
        return PartitionSpec(*[None] * batch_axis, self._axes)

    @property
    def _axes(self) -> tuple[str, ...]:
        """The names of the mesh axes that split the batch."""
        if self.sharding is None:
            return ()
        entry = next(iter(self.sharding.spec), None)
        if entry is None:
            return ()
        return (entry,) if isinstance(entry, str) else entry

    @property
    def _shards(self) -> int:
        if self.sharding is None:
            return 1
        return math.prod(self.sharding.mesh.shape[axis] for axis in self._axes)
