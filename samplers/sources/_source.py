"""A task's compiled programs: whole batches and chunk streams, from a key of two words."""

import dataclasses
import functools
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.engine import (
    ChunkState,
    Lanes,
    Position,
    Sizes,
    Stream,
    abstract_problem,
    drivers,
    sizes_of,
)
from clrs_data.samplers.random import Distribution, draw_keyed, draw_with, threefry
from clrs_data.samplers.transforms import TransformedMachine, with_random_pos
from clrs_data.specs import Features, Feedback, Trajectory

_WINDOW_BYTES = 2**16  # Per lane. Deep windows pay on small problems, whose lengths vary most.
_POS_STREAM = 2**32 - 1  # No sample has this number.
_BATCH_AXES = Feedback(Features(inputs=0, hints=1, lengths=0), outputs=0)  # type: ignore[arg-type]


@dataclasses.dataclass(frozen=True)
class Source:
    machine: TransformedMachine
    distribution: Distribution
    random_pos: bool

    @functools.cached_property
    def sizes(self) -> Sizes:
        return sizes_of(self.machine, abstract_problem(self.distribution))

    @property
    def window(self) -> int:
        return min(max(_WINDOW_BYTES // self.sizes.inputs_and_outputs, 2), 8)

    def pose(self, keys: Array) -> tuple[Any, Trajectory]:
        """The problems and inputs of samples with keys `[B, 2]`."""
        problems = draw_keyed(self.distribution, keys)
        inputs = jax.vmap(self.machine.inputs)(problems)
        if self.random_pos:  # From a key of its own, so that the problems stay the same.
            inputs = with_random_pos(inputs, jax.vmap(self._uniform_per_node)(keys), jnp)
        return problems, inputs

    def samples(self, key: Array, numbers: Array, rows: int | None) -> Feedback:
        """The samples with these numbers, `[B]`."""
        with jax.numpy_dtype_promotion("standard"):
            problems, inputs = self.pose(jax.vmap(threefry.fold_in, (None, 0))(key, numbers))
            features, outputs = drivers.trace(self.machine, problems, rows)
        return Feedback(features._replace(inputs=inputs), outputs)

    def batch(self, key: Array, lanes: Lanes, rows: int | None) -> Feedback:
        return lanes.map(lambda key: self.samples(key, lanes.local(), rows), (None,), _BATCH_AXES)(
            key
        )

    def stream_at(self, key: Array, lanes: Lanes, position: Position | None) -> ChunkState:
        """A chunk stream's state: at its start, or at a position `[B]`."""

        def local_state(key: Array, position: Position | None) -> ChunkState:
            numbers = lanes.local()
            if position is None:
                return self._stream.start(key, numbers)
            return self._stream.seek(key, numbers, jax.tree.map(lambda x: x[numbers], position))

        with jax.numpy_dtype_promotion("standard"):
            return lanes.map(local_state, (None, None), 0)(key, position)

    def chunk(self, state: ChunkState, lanes: Lanes, length: int) -> tuple[ChunkState, Feedback]:
        with jax.numpy_dtype_promotion("standard"):
            return lanes.map(lambda state: self._stream.chunk(state, length), (0,), (0, 1))(state)

    @property
    def _stream(self) -> Stream:
        return Stream(self.machine, self.pose, self.window)

    def _uniform_per_node(self, key: Array) -> Array:
        shape, key = (self.machine.num_nodes,), threefry.fold_in(key, _POS_STREAM)
        return draw_with(lambda random: random.uniform(shape), key)
