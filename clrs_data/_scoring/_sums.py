"""Sums that do not drift, in 32-bit words. Adding word by word, as `lax.psum` does, is valid."""

from typing import NamedTuple, TypeAlias

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

_WRAP = 2.0**32


class Count(NamedTuple):
    """A whole number, known roughly and modulo 2³². It is exact while `rough` is within 2³¹."""

    rough: Array  # float32
    wrapped: Array  # uint32

    def plus(self, other: "Count") -> "Count":
        rough = self.rough + other.rough
        wrapped = self.wrapped + other.wrapped
        low = wrapped.astype(jnp.float32)
        # `rough` is rebuilt from its multiple of 2³², so that its rounding errors do not pile up.
        return Count(jnp.round((rough - low) / _WRAP) * _WRAP + low, wrapped)

    def value(self) -> np.ndarray:
        """The number, on the host, in float64."""
        rough = np.asarray(self.rough, np.float64)
        low = np.asarray(self.wrapped, np.float64)
        if self.wrapped.dtype.kind == "f":  # A mean, as from `lax.pmean`.
            return rough
        return np.round((rough - low) / _WRAP) * _WRAP + low


class Total(NamedTuple):
    """A real number, with what rounding it to float32 has lost."""

    rounded: Array
    lost: Array

    def plus(self, other: "Total") -> "Total":
        rounded, lost = _two_sum(self.rounded, other.rounded)
        return Total(*_two_sum(rounded, lost + self.lost + other.lost))

    def value(self) -> np.ndarray:
        """The number, on the host, in float64."""
        return np.asarray(self.rounded, np.float64) + self.lost


Sum: TypeAlias = Count | Total


def summed(values: Array, where: Array, axis: tuple[int, ...] | None = None) -> Sum:
    """The sum of the values that `where` marks: a `Total` of floats, or else a `Count`."""
    rough = jnp.sum(values, axis, jnp.float32, where=where)
    if values.dtype.kind == "f":
        return Total(rough, jnp.zeros_like(rough))
    return Count(rough, jnp.sum(values, axis, jnp.uint32, where=where))


def is_sum(node: object) -> bool:
    """Whether a node of a pytree is a `Sum`, for `is_leaf`."""
    return isinstance(node, Sum)


def _two_sum(a: Array, b: Array) -> tuple[Array, Array]:
    """The rounded sum and its error, by Knuth's TwoSum. Barriers keep XLA from cancelling terms."""
    rounded = lax.optimization_barrier(a + b)
    from_b = lax.optimization_barrier(rounded - a)
    return rounded, jnp.where(jnp.isfinite(rounded), (a - (rounded - from_b)) + (b - from_b), 0)
