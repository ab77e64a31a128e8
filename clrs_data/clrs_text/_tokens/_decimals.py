"""Floats with few decimals, on the device. Their digits are then those that the host prints."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

MOST_DECIMALS = 4  # Python prints smaller numbers with an exponent.
LARGEST = 2**24  # From here on float32 skips integers.
_SURE_DIGITS = 6  # Any decimal of so many digits survives float32.


class Digits(NamedTuple):
    whole: Array
    fraction: Array  # In units of the last decimal.


def truncated(values: Array, decimals: int) -> Array:
    """Towards zero. From 1000 on, at three decimals, it keeps six digits or a whole number."""
    size, scale = _size_and_scale(values, decimals)
    units = jnp.round(size * scale)  # Truncating the product would lower some that are exact.
    units -= _quotient(units, scale) > size
    return _like(values, _quotient(units, scale))


def rounded(values: Array, decimals: int) -> Array:
    size, scale = _size_and_scale(values, decimals)
    return _like(values, _quotient(jnp.round(size * scale), scale))


def digits_of(values: Array, decimals: int) -> Digits:
    """Of values that have been truncated or rounded."""
    size, scale = _size_and_scale(values, decimals)
    units, scale = jnp.round(size * scale).astype(jnp.int32), scale.astype(jnp.int32)
    return Digits(units // scale, units % scale * (10**decimals // scale))


def _size_and_scale(values: Array, decimals: int) -> tuple[Array, Array]:
    size = jnp.abs(values.astype(jnp.float32))
    size, scale = jnp.where(size < LARGEST, size, 0), jnp.ones_like(size)
    for places in range(1, decimals + 1):
        scale = jnp.where(size < 10 ** (_SURE_DIGITS - places), 10**places, scale)
    return size, scale


def _quotient(units: Array, scale: Array) -> Array:
    """The nearest float32, which XLA's division may miss. Each product here is exact."""
    guess = units / scale
    high = lax.bitcast_convert_type(guess.view(jnp.uint32) & np.uint32(0xFFFFF000), jnp.float32)
    return guess + (units - high * scale - (guess - high) * scale) / scale


def _like(values: Array, size: Array) -> Array:
    return jnp.where(
        jnp.abs(values) < LARGEST, jnp.copysign(size.astype(values.dtype), values), values
    )
