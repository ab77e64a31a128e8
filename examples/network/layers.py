"""Named layers whose first call makes their parameters, so no network needs an `init`."""

import dataclasses
import zlib
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.nn import initializers

Params = dict[str, Any]


@dataclasses.dataclass
class Layers:
    """With a `key`, any parameter that is missing is drawn and added to `params`."""

    params: Params
    width: int
    key: Array | None = None

    def linear(self, name: str, values: Array, width: int | None = None, bias: float = 0) -> Array:
        shape = values.shape[-1], width or self.width
        offset = self._get(f"{name} bias", initializers.constant(bias), shape[1:])
        if shape[0] == 0:  # As when an algorithm has no probe on graphs.
            return jnp.broadcast_to(offset, (*values.shape[:-1], shape[1]))
        product = values @ self._get(f"{name} weights", initializers.lecun_normal(), shape)
        return product + jnp.broadcast_to(offset, product.shape)

    def layer_norm(self, name: str, values: Array) -> Array:
        scale = self._get(f"{name} scale", initializers.ones, values.shape[-1:])
        offset = self._get(f"{name} bias", initializers.zeros, values.shape[-1:])
        return jax.nn.standardize(values) * scale[None, None] + offset[None, None]

    def _get(self, name: str, draw: Callable[..., Array], shape: tuple[int, ...]) -> Array:
        if self.key is not None and name not in self.params:
            self.params[name] = draw(jax.random.fold_in(self.key, zlib.crc32(name.encode())), shape)
        return self.params[name]
