"""Work on each sample of a batch of problems: its random numbers, and its device."""

import functools
from collections.abc import Callable
from typing import Any

import jax
from jax import Array

from clrs_data._batches import batch_program, split_as
from clrs_data.samplers.ops import indices
from clrs_data.samplers.random import draw_with, threefry

RELABELLING, TIES, GROWTH = range(2**32 - 5, 2**32 - 2)  # Apart from what the key may have drawn.


def problems_program(function: Callable[..., Any], batch_axis: int = 0) -> Callable[..., Any]:
    """As `program`, for problems and a key. Its results are split over devices as the problems."""

    @functools.wraps(function)
    def split(fields: dict[str, Array], key: Array, **static: Any) -> Any:
        lanes = jax.typeof(next(iter(fields.values()))).sharding.spec[:1]
        spec = jax.P(*[None] * batch_axis, *lanes)
        return split_as(spec, functools.partial(function, **static))(fields, key)

    return batch_program(split)


def each_sample(key: Array, purpose: int, function: Callable[..., Any], *arrays: Any) -> Any:
    """Maps `function(random, *arrays)` over a batch. Sample `i` depends on the key and `i`."""
    key = threefry.from_jax_key(key)

    def one(number: Array, *own: Any) -> Any:
        words = threefry.fold_in(threefry.fold_in(key, number), purpose)
        return draw_with(lambda random: function(random, *own), words)

    return jax.vmap(one)(indices(len(jax.tree.leaves(arrays)[0])), *arrays)
