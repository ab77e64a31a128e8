"""Named layers whose first call makes their parameters, so no network needs an `init`."""

import dataclasses
import zlib
from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array
from jax.nn import initializers

from network.products import Factored, product

Params = dict[str, Array]


@dataclasses.dataclass
class Layers:
    """Layers that look their parameters up by name.

    Attributes:
      params: The parameters.
      width: The size of a layer's output, unless it is given another.
      key: If there is one, any parameter that is missing is drawn from it and added to `params`.
    """

    params: Params
    width: int
    key: Array | None = None

    def linear(
        self, name: str, values: Array | Factored, width: int | None = None, bias: float = 0
    ) -> Array:
        """`values @ weights + offset`, along the last axis. The offset starts at `bias`."""
        in_size = values.shape[-1]
        out_size = width or self.width
        offset = self._get(f"{name} bias", initializers.constant(bias), (out_size,))
        weights = self._get(f"{name} weights", initializers.lecun_normal(), (in_size, out_size))
        weighted = product(values, weights)
        return weighted + jnp.broadcast_to(offset, weighted.shape)

    def layer_norm(self, name: str, values: Array) -> Array:
        """`values` `[B, n, W]` standardized along the last axis, then scaled and offset."""
        scale = self._get(f"{name} scale", initializers.ones, values.shape[-1:])
        offset = self._get(f"{name} bias", initializers.zeros, values.shape[-1:])
        return jax.nn.standardize(values) * scale[None, None] + offset[None, None]

    def _get(self, name: str, draw: Callable[..., Array], shape: tuple[int, ...]) -> Array:
        if self.key is not None and name not in self.params:
            key = jax.random.fold_in(self.key, zlib.crc32(name.encode()))
            self.params[name] = draw(key, shape)
        return self.params[name]
