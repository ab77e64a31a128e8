"""A task's problems with few decimals, as its text and its tokens show them.

Floats are truncated before a problem is solved, so that an answer follows from what is printed.
Every edge stays an edge, and a problem that truncation has spoiled is drawn again.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.engine import Algorithm, Machine, SizedProblem, abstract_problem
from clrs_data.samplers.ops import indices, select
from clrs_data.samplers.random import threefry
from clrs_data.samplers.runtime import (
    exact_arithmetic,
    inheritance,
    memory,
    own_transfers,
    program,
    to_host,
)
from clrs_data.samplers.sources._keyed import (
    REDRAW_STREAM,
    draw_problems,
    sample_keys,
    sized_problems,
    solve_problems,
)
from clrs_data.samplers.sources._setup import ProblemDraw, Setup
from clrs_data.specs import AnyArray, Feedback, Location

_MOST_ATTEMPTS = 1000
_TRIAL_PROBLEMS = 256
_TRIAL_BYTES = 2**24


class Truncation(NamedTuple):
    """How floats lose their digits.

    Attributes:
      truncate: A function that truncates an array of floats towards zero.
      smallest: The smallest positive number that it gives, which the lightest edges then weigh.
    """

    truncate: Callable[[Any], AnyArray]
    smallest: float


class _Attempt(NamedTuple):
    """The state of a batch's redrawing."""

    number: int | Array
    keys: AnyArray  # [B, 2]
    draw: ProblemDraw
    is_spoiled: AnyArray  # [B]


def truncated_samples(
    setup: Setup, key: Array, numbers: Array, length: Array | None, truncation: Truncation
) -> Feedback:
    """The samples of these numbers, truncated and then solved. Call it under `jit`.

    A sample for which no sound problem came up is marked as stopped, by the length `max_steps + 1`.
    """
    draw, is_spoiled = _draw_on_device(setup, sample_keys(key, numbers), length, truncation)
    max_steps = setup.machine.max_steps
    features, outputs = solve_problems(setup, draw, max_steps)
    lengths = jnp.where(is_spoiled, max_steps + 1, features.lengths)
    return Feedback(features._replace(lengths=lengths), outputs)


def truncated_problems(setup: Setup, keys: np.ndarray, truncation: Truncation) -> object:
    """The truncated problems `[B, ...]` of a task of one length, in NumPy and float64.

    Each is drawn from one of `keys` `[B, k]`, which are those of `seed_key`.

    Raises:
      ValueError: If truncation spoils nearly every problem.
    """
    algorithm = setup.algorithm

    def draw_from(keys: AnyArray, length: Array | None) -> ProblemDraw:
        draw = to_host(_draw_problems(keys, length, setup=setup))
        return _truncate(algorithm, draw, truncation)

    def find_spoiled(draw: ProblemDraw, is_new: AnyArray) -> np.ndarray:
        is_spoiled = np.zeros(len(keys), bool)
        if algorithm.has_degenerate_problems:
            is_spoiled |= to_host(_find_degenerate(draw, setup=setup))
        if _is_built_in(setup):
            return is_spoiled
        problems = to_host(draw.problem)
        for lane in np.flatnonzero(to_host(is_new) & ~is_spoiled).tolist():
            is_spoiled[lane] = _broken_precondition(algorithm, problems, lane) is not None
        return is_spoiled

    with exact_arithmetic():
        first = _folded_keys(keys)
        last = to_host(_draw_until_sound(draw_from, find_spoiled, first, None, _python_while_loop))
    if last.is_spoiled.any():
        reason = _broken_precondition(algorithm, last.draw.problem, int(last.is_spoiled.argmax()))
        raise ValueError(
            f"No sound {setup.name} problem came up in {_MOST_ATTEMPTS} attempts. Keep more "
            f"decimals. {reason or 'Truncation made them degenerate.'}"
        )
    return last.draw.problem


def require_preconditions_hold(setup: Setup, truncation: Truncation) -> None:
    """Refuses a task whose preconditions `truncated_samples` could break.

    Preconditions are NumPy functions, so under `jit` only `is_degenerate` can stand for them. That
    is known to be enough for a built-in algorithm on its own distribution. A user's preconditions
    need the user's own `is_degenerate`, and any user's code is also tried on some problems.
    """
    algorithm = setup.algorithm
    has_floats = any(leaf.dtype.kind == "f" for leaf in jax.tree.leaves(setup.drawn_shapes.problem))
    if _is_built_in(setup) or not algorithm.preconditions or not has_floats:
        return

    remedy = (
        "Tokens are made under jit, where preconditions cannot run. Give the class that has them "
        "a method is_degenerate(self, problem) that tells in JAX whether to draw a problem again, "
        "or use TextDataset."
    )
    unguarded = _unguarded_preconditions(algorithm)
    if unguarded:
        names = ", ".join(getattr(each, "__name__", repr(each)) for each in unguarded)
        raise ValueError(f"Truncation could break {setup.name}'s preconditions: {names}. {remedy}")

    count = memory.samples_within(_TRIAL_BYTES, setup.sizes.of_batch(1, 0), _TRIAL_PROBLEMS)
    with jax.core.eval_context(), own_transfers():
        problems, is_spoiled = to_host(_draw_trial(setup=setup, truncation=truncation, count=count))
    for lane in np.flatnonzero(~is_spoiled).tolist():
        reason = _broken_precondition(algorithm, problems, lane)
        if reason is not None:
            raise ValueError(f"Truncation breaks a precondition of {setup.name}: {reason} {remedy}")


def _is_built_in(setup: Setup) -> bool:
    """Whether it has no user's algorithm or distribution, so that `is_degenerate` is enough."""
    return registry.is_built_in(setup.algorithm) and setup.replacement is None


def _draw_until_sound(
    draw_from: Callable[[AnyArray, Array | None], ProblemDraw],
    find_spoiled: Callable[[ProblemDraw, AnyArray], AnyArray],
    keys: AnyArray,
    length: Array | None,
    while_loop: Callable[..., _Attempt],
) -> _Attempt:
    """Draws a problem for each key, and draws each spoiled one again at the same length.

    Args:
      draw_from: A function of keys and lengths that gives truncated problems.
      find_spoiled: A function of problems, and of which of them are new, that says which are
        spoiled. The others are known to be sound.
      keys: `[B, 2]`.
      length: `[B]`, or None to draw the lengths too.
      while_loop: JAX's, or Python's where the two functions need NumPy.
    """

    def should_redraw(attempt: _Attempt) -> ArrayLike:
        return attempt.is_spoiled.any() & (attempt.number < _MOST_ATTEMPTS)

    def redraw(attempt: _Attempt) -> _Attempt:
        keys = _next_keys(attempt.keys)
        fresh = draw_from(keys, attempt.draw.length)
        draw = _select_lanes(attempt.is_spoiled, fresh, attempt.draw)
        return _Attempt(attempt.number + 1, keys, draw, find_spoiled(draw, attempt.is_spoiled))

    draw = draw_from(keys, length)
    first = _Attempt(1, keys, draw, find_spoiled(draw, np.ones(len(keys), bool)))
    return while_loop(should_redraw, redraw, first)


def _python_while_loop(
    condition: Callable[[_Attempt], ArrayLike],
    body: Callable[[_Attempt], _Attempt],
    state: _Attempt,
) -> _Attempt:
    while condition(state):
        state = body(state)
    return state


def _draw_on_device(
    setup: Setup, keys: Array, length: Array | None, truncation: Truncation
) -> tuple[ProblemDraw, AnyArray]:
    """Truncated problems, and which of them are degenerate after the last attempt."""

    def draw_from(keys: AnyArray, length: Array | None) -> ProblemDraw:
        draw = draw_problems(setup, jnp.asarray(keys), length)
        return _truncate(setup.algorithm, draw, truncation)

    def as_float32(field: Array) -> Array:
        return field.astype(jnp.float32) if field.dtype.kind == "f" else field

    def find_spoiled(draw: ProblemDraw, is_new: AnyArray) -> Array:
        # Tokens truncate in float32 under x64 too, so that is the precision to allow for.
        return _find_degenerate(jax.tree.map(as_float32, draw), setup=setup)

    if not setup.algorithm.has_degenerate_problems:
        return draw_from(keys, length), np.zeros(len(keys), bool)
    last = _draw_until_sound(draw_from, find_spoiled, keys, length, lax.while_loop)
    return last.draw, last.is_spoiled


def _truncate(algorithm: Algorithm, draw: ProblemDraw, truncation: Truncation) -> ProblemDraw:
    """Truncates the float fields of problems. No edge gets the weight 0, which would cut it."""
    on_edges = {name for name, (_, place, _) in algorithm.spec.items() if place == Location.EDGE}

    def truncate_field(path: jax.tree_util.KeyPath, field: AnyArray) -> AnyArray:
        if field.dtype.kind != "f":
            return field
        short = truncation.truncate(field)
        name = jax.tree_util.keystr(path[-1:], simple=True)
        if name != "A" and name not in on_edges:  # `A` is the graph even where no input shows it.
            return short
        xp = field.__array_namespace__()
        is_lost = (short == 0) & (field != 0)
        return xp.where(is_lost, xp.sign(field) * truncation.smallest, short)

    return draw._replace(problem=jax.tree.map_with_path(truncate_field, draw.problem))


def _broken_precondition(algorithm: Algorithm, problems: object, lane: int) -> str | None:
    """The message of the first precondition that one of some NumPy problems breaks, if any."""
    if not algorithm.preconditions:
        return None
    problem = jax.tree.map(lambda field: field[lane], problems)
    try:
        for precondition in algorithm.preconditions:
            precondition(problem)
    except ValueError as error:
        return str(error)
    return None


def _unguarded_preconditions(algorithm: Algorithm) -> list[Callable[..., None]]:
    """The preconditions that a user wrote, and that the class with `is_degenerate` lacks."""
    built_in = [each for family in registry.built_in().values() for each in family]
    known = [precondition for each in built_in for precondition in each.preconditions]
    guard = inheritance.owner_of(type(algorithm), "is_degenerate")
    known += getattr(guard, "preconditions", ())  # A mixin may have none.
    return [precondition for precondition in algorithm.preconditions if precondition not in known]


@program()
def _find_degenerate(draw: ProblemDraw, *, setup: Setup) -> Array:
    """Booleans `[B]`: the algorithm's `is_degenerate` of each problem, at its true size."""
    algorithm = setup.algorithm

    def find(machine: Machine, problems: SizedProblem) -> Array:
        found = jax.vmap(lambda sized: machine.sized(sized).is_degenerate(sized.problem))(problems)
        return jnp.asarray(found, bool)

    def unpadded(field: Array, like: jax.ShapeDtypeStruct) -> Array:
        return field[:, *map(slice, like.shape)]

    if setup.mixture is None or algorithm.takes_padding:
        return find(setup.machine, sized_problems(setup, draw.problem, draw.length))
    at_each_length = []
    for length, part in zip(setup.mixture.lengths, setup.parts, strict=True):
        problems = jax.tree.map(unpadded, draw.problem, abstract_problem(part))
        found = find(Machine(algorithm, part.num_nodes), SizedProblem(problems))
        at_each_length.append(jnp.logical_and(draw.length == length, found))
    return functools.reduce(jnp.logical_or, at_each_length)


@program()
def _draw_trial(*, setup: Setup, truncation: Truncation, count: int) -> tuple[object, AnyArray]:
    """Truncated problems of the task's longest length, which has no padding."""
    keys = sample_keys(jnp.asarray(threefry.seed_key(0)), indices(count))
    length = None if setup.mixture is None else jnp.full(count, max(setup.mixture.lengths))
    draw, is_spoiled = _draw_on_device(setup, keys, length, truncation)
    return draw.problem, is_spoiled


@program()
def _folded_keys(keys: AnyArray) -> Array:
    return jax.vmap(threefry.from_jax_key)(jnp.asarray(keys))


@program()
def _next_keys(keys: AnyArray) -> Array:
    return jax.vmap(lambda key: threefry.fold_in(key, REDRAW_STREAM))(keys)


@program()
def _draw_problems(keys: AnyArray, length: Array | None, *, setup: Setup) -> ProblemDraw:
    return draw_problems(setup, jnp.asarray(keys), length)


@program()
def _select_lanes(condition: AnyArray, if_true: ProblemDraw, if_false: ProblemDraw) -> ProblemDraw:
    return jax.vmap(select)(jnp.asarray(condition), if_true, if_false)
