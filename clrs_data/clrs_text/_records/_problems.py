"""A task's truncated problems on the host, each from a key of its own."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.random import threefry
from clrs_data.samplers.runtime import exact_arithmetic, program, to_host
from clrs_data.samplers.sources import (
    MOST_ATTEMPTS,
    ProblemDraw,
    Setup,
    Truncation,
    broken_precondition,
    draw_from_keys,
    draw_until_sound,
    find_degenerate,
    python_while_loop,
    truncate_draw,
)
from clrs_data.specs import AnyArray


def truncated_problems(setup: Setup, keys: np.ndarray, truncation: Truncation) -> object:
    """The truncated problems `[B, ...]` of a task of one length, in NumPy and float64.

    Args:
      setup: The task's.
      keys: `[B, k]`, a `seed_key` for each problem.
      truncation: How floats lose their digits.

    Raises:
      ValueError: If truncation spoils nearly every problem.
    """
    algorithm = setup.algorithm

    def draw_from(keys: AnyArray, length: Array | None) -> ProblemDraw:
        draw = to_host(draw_from_keys(keys, length, setup=setup))
        return truncate_draw(algorithm, draw, truncation)

    def find_spoiled(draw: ProblemDraw, is_new: AnyArray) -> np.ndarray:
        is_spoiled = np.zeros(len(keys), bool)
        if algorithm.has_degenerate_problems:
            is_spoiled |= to_host(find_degenerate(draw, setup=setup))
        if registry.is_built_in(algorithm) and setup.replacement is None:
            return is_spoiled  # `is_degenerate` is known to be enough, and preconditions are slow.
        problems = to_host(draw.problem)
        for lane in np.flatnonzero(to_host(is_new) & ~is_spoiled).tolist():
            is_spoiled[lane] = broken_precondition(algorithm, problems, lane) is not None
        return is_spoiled

    with exact_arithmetic():
        first = _folded_keys(keys)
        last = to_host(draw_until_sound(draw_from, find_spoiled, first, None, python_while_loop))
    if last.is_spoiled.any():
        reason = broken_precondition(algorithm, last.draw.problem, int(last.is_spoiled.argmax()))
        raise ValueError(
            f"No sound {setup.name} problem came up in {MOST_ATTEMPTS} attempts. Keep more "
            f"decimals. {reason or 'Truncation made them degenerate.'}"
        )
    return last.draw.problem


@program()
def _folded_keys(keys: AnyArray) -> Array:
    return jax.vmap(threefry.from_jax_key)(jnp.asarray(keys))
