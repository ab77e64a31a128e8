"""The checks inside a program of the problems that a user gives a task.

A traced problem cannot be refused, so these mark the unsound ones, which are then made void.
"""

import functools
from collections.abc import Iterator

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from clrs_data.samplers.adjacency import Edges, edges_of, is_listed, listed, map_edges
from clrs_data.samplers.algorithms import TRACED_PRECONDITIONS
from clrs_data.samplers.engine import SizedProblem
from clrs_data.samplers.ops import Bool
from clrs_data.samplers.sources import _fields, _refusals
from clrs_data.samplers.sources._keyed import sized_problems
from clrs_data.samplers.sources._setup import ProblemDraw, Setup
from clrs_data.specs import Type


def screened(setup: Setup, draw: ProblemDraw, is_vouched: bool) -> tuple[ProblemDraw, Array]:
    """The problems in the task's dtypes and with their edges in order, and which are sound, `[B]`.

    Problems that `_refusals.vouch` has passed are not checked again.
    """
    draw = jax.tree.map(lambda x, like: jnp.asarray(x, like.dtype), draw, setup.drawn_shapes)
    is_sound = jnp.ones(len(jax.tree.leaves(draw)[0]), bool)
    if setup.is_sparse:
        draw, is_sound = _with_sorted_edges(setup, draw)
    if is_vouched:
        return draw, is_sound

    built_in = list(TRACED_PRECONDITIONS)  # A user's own need not be hashable.
    is_all_built_in = all(each in built_in for each in setup.algorithm.preconditions)
    check = _checked_on_device if is_all_built_in else _checked_on_host
    return draw, is_sound & check(setup, lax.stop_gradient(draw))


def _with_sorted_edges(setup: Setup, draw: ProblemDraw) -> tuple[ProblemDraw, Array]:
    """A user's edges as the engine needs them, and whether each sample's all found a place."""
    edges = edges_of(draw.problem)
    assert edges is not None
    count, capacity = edges.senders.shape
    two_way = setup.algorithm.two_way
    sizes = setup.real_nodes(draw.length)
    if sizes is None:
        sizes = jnp.full(count, setup.num_nodes)

    def sort_one(edges: Edges, size: Array) -> tuple[Edges, Array]:
        return listed(edges, setup.num_nodes, size, capacity, two_way)

    def sort() -> tuple[Edges, Array]:
        return jax.vmap(sort_one)(edges, sizes)

    if two_way:  # To see whether every reverse is listed would take as long as to sort.
        ordered, is_sound = sort()
    else:
        is_ready = jax.vmap(is_listed)(edges, sizes)
        ordered, is_sound = lax.cond(is_ready.all(), lambda: (edges, is_ready), sort)
    return draw._replace(problem=map_edges(lambda _: ordered, draw.problem)), is_sound


def _checked_on_device(setup: Setup, draw: ProblemDraw) -> Array:
    """Which problems are sound, `[B]`, by the traced forms of the preconditions."""

    def is_one_sound(draw: ProblemDraw, sized: SizedProblem) -> Array:
        return functools.reduce(jnp.logical_and, _conditions(setup, draw, sized), jnp.bool_(True))

    return jax.vmap(is_one_sound)(draw, sized_problems(setup, draw.problem, draw.length))


def _conditions(setup: Setup, draw: ProblemDraw, sized: SizedProblem) -> Iterator[Bool]:
    """Whether one problem meets each of the conditions that the host would hold it to."""
    n = setup.num_nodes if sized.n is None else sized.n
    if setup.mixture and draw.length is not None:
        yield jnp.isin(draw.length, jnp.array(setup.mixture.lengths))
    if draw.pos is not None:
        yield jnp.isfinite(setup.machine.probe(sized, "pos", draw.pos).data).all()

    # A field is read off its input probe, which is zero on the padding.
    fields = _fields.by_name(draw.problem)
    for probe in setup.machine.inputs(sized):
        if probe.name not in fields:
            continue
        if probe.type_ == Type.MASK_ONE:
            yield probe.data.any()
        elif probe.type_ == Type.POINTER:
            yield jnp.all((probe.data >= 0) & (probe.data < n))
        else:
            yield jnp.isfinite(probe.data).all()

    for precondition in setup.algorithm.preconditions:
        yield TRACED_PRECONDITIONS[precondition](sized.problem, n)


def _checked_on_host(setup: Setup, draw: ProblemDraw) -> Array:
    """Which problems are sound, `[B]`, by a call to the host: a user's preconditions are NumPy."""

    def are_sound(draw: ProblemDraw) -> np.ndarray:
        return np.array([refusal is None for refusal in _refusals.refusals(setup, draw)])

    like = jax.ShapeDtypeStruct((len(jax.tree.leaves(draw)[0]),), bool)
    return jax.pure_callback(are_sound, like, draw, vmap_method="sequential")
