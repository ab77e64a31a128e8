"""Keyed samples whose problems are changed before they are solved, as text truncates them."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from clrs_data.samplers.ops import select
from clrs_data.samplers.random import threefry
from clrs_data.samplers.sources._keyed import (
    REDRAW_STREAM,
    draw_problems,
    sample_keys,
    sized_problems,
    solve_problems,
)
from clrs_data.samplers.sources._setup import ProblemDraw, Setup
from clrs_data.specs import Feedback

_MOST_REDRAWS = 100


def altered_samples(
    setup: Setup, key: Array, numbers: Array, length: Array | None, alter: Callable[[Array], Array]
) -> tuple[Feedback, Array]:
    """Samples whose problems' fields were altered before solving, and whether each is sound.

    One that this makes degenerate is drawn again, at the same length.
    """

    def draw(keys: Array, length: Array | None) -> ProblemDraw:
        drawn = draw_problems(setup, keys, length)
        return drawn._replace(problem=jax.tree.map(alter, drawn.problem))

    def is_degenerate(drawn: ProblemDraw) -> Array:
        posed = sized_problems(setup, drawn.problem, drawn.length)
        return jax.vmap(lambda one: setup.machine.sized(one).is_degenerate(one.problem))(posed)

    def redraw(state: tuple[Any, ...]) -> tuple[Any, ...]:
        count, keys, drawn, unsound = state
        keys = jax.vmap(lambda key: threefry.fold_in(key, REDRAW_STREAM))(keys)
        drawn = jax.vmap(select)(unsound, draw(keys, drawn.length), drawn)
        return count + 1, keys, drawn, is_degenerate(drawn)

    drawn, unsound = draw(keys := sample_keys(key, numbers), length), jnp.zeros_like(numbers, bool)
    if setup.machine.algorithm.has_degenerate_problems:
        *_, drawn, unsound = lax.while_loop(
            lambda state: (state[0] < _MOST_REDRAWS) & state[-1].any(),
            redraw,
            (0, keys, drawn, is_degenerate(drawn)),
        )
    return solve_problems(setup, drawn, setup.machine.max_steps), ~unsound
