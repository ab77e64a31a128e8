"""Running a function on each problem of a batch, with its own random numbers and on its device."""

import enum
import functools
from collections.abc import Callable
from typing import TypeAlias, TypeVar, cast

import jax
from jax import Array

from clrs_data._batches import batch_program, split_as
from clrs_data.samplers.ops import indices
from clrs_data.samplers.random import draw_with, threefry

Fields: TypeAlias = dict[str, Array]
"""Problems as `Task.problems` gives them: their fields by name."""

Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., object])


class Purpose(enum.IntEnum):
    """The number that an augmentation folds into a sample's key.

    These are far from the numbers that a task folds in, so one key may serve to draw problems and
    to augment them.
    """

    RELABELLING = 2**32 - 5
    TIES = 2**32 - 4
    GROWTH = 2**32 - 3


def problems_program(batch_axis: int = 0) -> Callable[[Function], Function]:
    """A decorator that compiles `function(fields, key, **static)`.

    The axis `batch_axis` of each result is split over devices as the problems are.
    """

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def split(fields: Fields, key: Array, **static: object) -> object:
            lanes = jax.typeof(jax.tree.leaves(fields)[0]).sharding.spec[:1]
            spec = jax.P(*[None] * batch_axis, *lanes)
            return split_as(spec, functools.partial(function, **static))(fields, key)

        return cast(Function, batch_program(split))

    return decorate


def map_with_random(
    key: Array, purpose: Purpose, function: Callable[..., Result], *arrays: object
) -> Result:
    """Maps `function(random, *arrays)` over a batch. Sample `i`'s draws depend on `key` and `i`."""
    words = threefry.from_jax_key(key)

    def one_sample(number: Array, *values: object) -> Result:
        sample_key = threefry.fold_in(threefry.fold_in(words, number), purpose.value)
        return draw_with(lambda random: function(random, *values), sample_key)

    return jax.vmap(one_sample)(indices(batch_size_of(arrays)), *arrays)


def batch_size_of(arrays: object) -> int:
    """The `B` of a pytree of arrays `[B, ...]`."""
    return len(jax.tree.leaves(arrays)[0])
