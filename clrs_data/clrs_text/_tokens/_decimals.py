"""Floats with few decimals, on the device. Their digits are then those that the host prints."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

MOST_DECIMALS = 4  # Python prints smaller numbers with an exponent.
LARGEST = 2**24  # From here on float32 skips integers.
_SURE_DIGITS = 6  # Any decimal of so many digits survives float32.


class Digits(NamedTuple):
    """The integers before and after a decimal point. At three decimals, 2.5 has 2 and 500."""

    whole: Array
    fraction: Array


def truncate(values: Array, decimals: int) -> Array:
    """Values truncated towards zero, to `decimals` places and to at most six digits in all.

    The whole part is always kept, so 1234.567 becomes 1234.56, and 1234567.8 becomes 1234567.
    """
    size, scale = _size_and_scale(values, decimals)
    # The product of a number that is already short can fall just under its integer, so it is
    # rounded, and then lowered only if the result is larger than the number.
    units = jnp.round(size * scale)
    units -= _divide_exactly(units, scale) > size
    return _with_size(values, _divide_exactly(units, scale))


def round_to(values: Array, decimals: int) -> Array:
    """Values rounded to the nearest number that `truncate` can give."""
    size, scale = _size_and_scale(values, decimals)
    return _with_size(values, _divide_exactly(jnp.round(size * scale), scale))


def digits_of(values: Array, decimals: int) -> Digits:
    """The digits of values that have been truncated or rounded, without their signs."""
    size, scale = _size_and_scale(values, decimals)
    units = jnp.round(size * scale).astype(jnp.int32)
    scale = scale.astype(jnp.int32)
    return Digits(whole=units // scale, fraction=units % scale * (10**decimals // scale))


def _size_and_scale(values: Array, decimals: int) -> tuple[Array, Array]:
    """Absolute values in float32, and for each 10 to the power of the decimals that it keeps."""
    size = jnp.abs(values.astype(jnp.float32))
    size = jnp.where(size < LARGEST, size, 0)
    scale = jnp.ones_like(size)
    for places in range(1, decimals + 1):
        scale = jnp.where(size < 10 ** (_SURE_DIGITS - places), 10**places, scale)
    return size, scale


def _divide_exactly(units: Array, scale: Array) -> Array:
    """The float32 nearest to `units / scale`, which XLA's division may miss by a bit.

    XLA's quotient is split into its high and low 12 bits, whose products with `scale` are exact.
    That gives the exact remainder, which then corrects the quotient.
    """
    guess = units / scale
    high = lax.bitcast_convert_type(guess.view(jnp.uint32) & np.uint32(0xFFFFF000), jnp.float32)
    low = guess - high
    remainder = units - high * scale - low * scale
    return guess + remainder / scale


def _with_size(values: Array, size: Array) -> Array:
    """`size` with the signs and the dtype of `values`. A value too large to print stays."""
    signed = jnp.copysign(size.astype(values.dtype), values)
    return jnp.where(jnp.abs(values) < LARGEST, signed, values)
