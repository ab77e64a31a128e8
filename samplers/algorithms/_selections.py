"""The comparison of two answers that each select some values, to be added up."""

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.engine import at_least
from clrs_data.samplers.ops import Bool


def as_heavy(values: Array, theirs: Array, ours: Array) -> Bool:
    """What both masks select cancels, so a large value that they share hides no small loss."""
    gained, lost = jnp.where(theirs & ~ours, values, 0), jnp.where(ours & ~theirs, values, 0)
    size = jnp.maximum(abs(gained).sum(), abs(lost).sum())
    return at_least(gained.sum(), lost.sum(), size)
