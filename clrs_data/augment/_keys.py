"""Random numbers for each sample of a batch."""

from collections.abc import Callable
from typing import Any

import jax
from jax import Array

from clrs_data.samplers.ops import indices
from clrs_data.samplers.random import draw_with, threefry

RELABELLING, TIES, GROWTH = range(2**32 - 5, 2**32 - 2)  # Apart from what the key may have drawn.


def each_sample(key: Array, purpose: int, function: Callable[..., Any], *arrays: Any) -> Any:
    """Maps `function(random, *arrays)` over a batch. Sample `i` depends on the key and `i`."""
    key = threefry.from_jax_key(key)

    def one(number: Array, *own: Any) -> Any:
        words = threefry.fold_in(threefry.fold_in(key, number), purpose)
        return draw_with(lambda random: function(random, *own), words)

    return jax.vmap(one)(indices(len(jax.tree.leaves(arrays)[0])), *arrays)
