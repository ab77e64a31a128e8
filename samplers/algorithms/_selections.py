"""The comparison of two answers that each select some values, to be added up."""

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.engine import at_least
from clrs_data.samplers.ops import Bool


def as_heavy(values: Array, theirs: Array, ours: Array) -> Bool:
    """Whether the values that the mask `theirs` selects add up to at least those of `ours`.

    What both masks select is left out, so that a large value which they share cannot widen the
    tolerance and hide a small loss.
    """
    gained = jnp.where(theirs & ~ours, values, 0)
    lost = jnp.where(ours & ~theirs, values, 0)
    size = jnp.maximum(abs(gained).sum(), abs(lost).sum())
    return at_least(gained.sum(), lost.sum(), size)
