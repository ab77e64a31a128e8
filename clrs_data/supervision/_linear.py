"""A linear layer, as a dict of arrays."""

from typing import TypeAlias

import jax
import jax.numpy as jnp
from jax import Array

Linear: TypeAlias = dict[str, Array]
"""`"weights"` `[inputs, outputs]` and `"bias"` `[outputs]`."""


def init_linear(key: Array, shape: tuple[int, int], fan_in: int) -> Linear:
    """Truncated normal weights with the deviation `1 / sqrt(fan_in)`, and a bias of zeros."""
    weights = jax.random.truncated_normal(key, -2, 2, shape, jnp.float32) / max(fan_in, 1) ** 0.5
    return {"weights": weights, "bias": jnp.zeros(shape[1:], jnp.float32)}


def apply_linear(layer: Linear, values: Array) -> Array:
    """`values @ weights + bias`, along the last axis."""
    product = values @ jnp.asarray(layer["weights"])
    return product + jnp.expand_dims(layer["bias"], tuple(range(product.ndim - 1)))
