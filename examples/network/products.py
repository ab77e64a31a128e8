"""Cheaper ways to multiply `[B, n, n, W]` by a layer's weights, which is most of a step's time."""

import dataclasses

import jax
import jax.numpy as jnp
from jax import Array
from jax.scipy.linalg import block_diag


@dataclasses.dataclass(frozen=True)
class Factored:
    """The array `features @ basis`, not multiplied out.

    An edge has a few features, and a latent of `W` entries that is linear in them. So a layer on
    the latents is a layer on the features, with weights that are composed once for all edges.
    """

    features: Array
    basis: Array

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the array."""
        return *self.features.shape[:-1], self.basis.shape[-1]

    def __matmul__(self, weights: Array) -> Array:
        return product(self.features, self.basis @ weights)

    def joined(self, values: Array) -> "Factored":
        """The array with `values` after it, along the last axis."""
        features = jnp.concatenate([self.features, values], -1)
        return Factored(features, block_diag(self.basis, jnp.eye(values.shape[-1])))


def product(values: Array | Factored, weights: Array) -> Array:
    """`values @ weights`."""
    if isinstance(values, Array) and values.ndim == 4 and jax.default_backend() == "cpu":
        return _product_by_sample(values, weights)
    return values @ weights


@jax.custom_jvp
def _product_by_sample(values: Array, weights: Array) -> Array:
    """A product whose weights' gradient is taken for each sample, and then summed.

    A CPU is slow at the usual gradient, which is one small matrix with a very long inner axis.
    """
    return values @ weights


@_product_by_sample.defjvp
def _tangent(primals: tuple[Array, Array], tangents: tuple[Array, Array]) -> tuple[Array, Array]:
    values, weights = primals
    of_values, of_weights = tangents
    rows = values.reshape(len(values), -1, values.shape[-1])
    by_sample = rows @ jnp.broadcast_to(of_weights, (len(values), *weights.shape))
    result = values @ weights
    return result, of_values @ weights + by_sample.reshape(result.shape)
