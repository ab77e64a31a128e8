"""The built-in preconditions as JAX functions, for traced problems, which cannot be refused.

Each takes one problem, whose padding may hold anything, and its number of real nodes. It gives
whether the precondition holds, in the arithmetic that the algorithm will use.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from clrs_data.samplers.adjacency import (
    Edges,
    Matrix,
    Neighbours,
    Queue,
    adjacency_mask,
    as_graph,
    by_nodes,
)
from clrs_data.samplers.algorithms import _preconditions
from clrs_data.samplers.algorithms._preconditions import LEAST_ANGLE, NO_PARENT, HasGraph
from clrs_data.samplers.algorithms.dynamic_programming.knapsack import Items
from clrs_data.samplers.algorithms.graphs.edmonds_karp import Network, sink_is_not_source
from clrs_data.samplers.algorithms.graphs.fast_mis import Lottery, columns_come_twice
from clrs_data.samplers.algorithms.graphs.vertex_cover import NodeWeighted, no_negative_node
from clrs_data.samplers.distributions import (
    ALPHABET_SIZE,
    Activities,
    Deadlines,
    MatrixChain,
    Points,
    RootedGraph,
    Search,
    SearchFrequencies,
    StringPair,
    TextAndPattern,
)
from clrs_data.samplers.ops import (
    Bool,
    Int,
    fill_past,
    first_true,
    indices,
    rounded,
    varying_like,
)

_FLOAT64 = np.finfo(np.float64)
_ORIGINS_AT_ONCE = 64  # Bounds the memory of the test for collinear points.


def _all_before(end: Int, holds: Array) -> Array:
    """Whether the booleans before index `end` are all true."""
    return fill_past(holds, end, True).all()


def _real_graph(problem: HasGraph, n: Int) -> Matrix | Edges:
    """The problem's graph, with no edge at the padding. An edge list has none there."""
    if isinstance(problem.A, Edges):
        return problem.A
    return as_graph(fill_past(problem.A, n, 0, axes=(0, 1)))


def _symmetric(problem: HasGraph, n: Int) -> Array:
    graph = _real_graph(problem, n)
    if isinstance(graph, Matrix) or graph.reverse is not None:
        return jnp.all(graph.weights == graph.reversed(graph.weights))
    tails = jnp.where(graph.weights != 0, graph.senders, len(graph))
    heads = jnp.where(graph.weights != 0, graph.receivers, len(graph))
    forwards = by_nodes([tails, heads], graph.weights, len(graph))
    backwards = by_nodes([heads, tails], graph.weights, len(graph))
    return jnp.stack(list(map(jnp.array_equal, forwards, backwards))).all()


def _no_negative_weight(problem: HasGraph, n: Int) -> Array:
    return jnp.all(_real_graph(problem, n).weights >= 0)


def _acyclic(problem: HasGraph, n: Int) -> Array:
    """Kahn's algorithm: as nodes are taken away, there is always one that no edge enters."""
    graph = _real_graph(problem, n)

    def drop_edges(queue: Queue, edges: Neighbours) -> Queue:
        return queue.lowered(edges, edges.read(queue.key) - 1, when=edges.weights != 0)

    def take_node(queue: Queue, _: None) -> tuple[Queue, Array]:
        in_degree, u = queue.least()
        return graph.visit(u, drop_edges, queue.without(u, when=True)), in_degree

    queue = graph.queue(graph.total((graph.weights != 0).astype(jnp.float32)))
    _, in_degrees = lax.scan(take_node, varying_like(problem, queue), length=len(graph))
    return jnp.all(in_degrees == 0)


class _Relaxation(NamedTuple):
    """How far Bellman-Ford has got."""

    distance: Array  # [n]
    parent: Array  # [n]
    has_changed: Array  # Whether the last sweep lowered a distance.
    sweeps: Array


def _relaxed(graph: Matrix | Edges, is_start: Array) -> _Relaxation:
    """Bellman-Ford from the marked nodes, for `n` sweeps at most.

    A graph with no negative weight gets no sweep, since no cycle of it can be a shortcut.
    """

    def sweep(last: _Relaxation) -> _Relaxation:
        through = graph.at_senders(last.distance) + graph.weights
        best, sender = graph.best_offer(jnp.where(graph.weights != 0, through, jnp.inf))
        is_shorter = best < last.distance
        distance = jnp.where(is_shorter, best, last.distance)
        parent = jnp.where(is_shorter, sender, last.parent)
        return _Relaxation(distance, parent, is_shorter.any(), last.sweeps + 1)

    first = _Relaxation(
        distance=jnp.where(is_start, 0, jnp.inf).astype(jnp.result_type(graph.weights, float)),
        parent=jnp.full(len(graph), NO_PARENT, jnp.int32),
        has_changed=jnp.any(graph.weights < 0),
        sweeps=jnp.int32(0),
    )
    return lax.while_loop(
        lambda last: last.has_changed & (last.sweeps < len(graph)),
        sweep,
        varying_like(graph.weights, first),
    )


def _no_negative_cycle(problem: HasGraph, n: Int) -> Array:
    """All reached nodes start at distance 0, so that no long path's rounding hides a cycle."""
    graph = _real_graph(problem, n)
    is_reached = jnp.ones(len(graph), bool)
    if hasattr(problem, "s"):
        is_reached = _relaxed(graph, indices(len(graph)) == problem.s).distance < jnp.inf
    return ~_relaxed(graph, is_reached).has_changed


def _no_rounded_loop_from_source(problem: RootedGraph, n: Int) -> Array:
    graph = _real_graph(problem, n)
    return _is_forest(_relaxed(graph, indices(len(graph)) == problem.s).parent)


def _no_rounded_loop_between_pairs(problem: HasGraph, n: Int) -> Array:
    weights = _real_graph(problem, n).weights
    node = indices(len(weights))

    def allow(k: Array, paths: tuple[Array, Array]) -> tuple[Array, Array]:
        distance, parent = paths
        through_k = distance[:, k, None] + distance[None, k, :]
        parent = jnp.where(through_k < distance, parent[None, k, :], parent)
        return jnp.minimum(distance, through_k), parent

    distance = jnp.where(adjacency_mask(weights), weights, jnp.inf)
    parent = jnp.broadcast_to(node[:, None], weights.shape)
    rounds = jnp.where(jnp.any(weights < 0), n, 0)
    distance, parent = lax.fori_loop(0, rounds, allow, varying_like(weights, (distance, parent)))
    is_root = (node[:, None] == node[None, :]) & (distance >= 0)
    return jax.vmap(_is_forest)(jnp.where(is_root, NO_PARENT, parent)).all()


def _is_forest(parent: Array) -> Array:
    """Whether the pointers from every node end at `NO_PARENT`. Each round doubles their reach."""
    ancestor = jnp.append(parent, NO_PARENT)  # As an index, -1 then leads to itself.
    ancestor = lax.fori_loop(0, len(parent).bit_length(), lambda _, x: x[x], ancestor)
    return jnp.all(ancestor == NO_PARENT)


def _flow_network(problem: HasGraph, n: Int) -> Array:
    network = _real_graph(problem, n).weights
    node = indices(len(network))
    is_inner = (node > 0) & (node < n - 1)
    is_left = network[0] != 0
    is_right = network[:, n - 1] != 0
    across = jnp.triu(jnp.outer(is_left, is_right), 1)
    from_source = jnp.outer(node == 0, is_inner & ~is_right)
    to_sink = jnp.outer(is_inner & ~is_left, node == n - 1)
    allowed = across | from_source | to_sink
    return (n >= 2) & jnp.all((network == 0) | (allowed & (network == 1)))


def _sink_differs(problem: Network, n: Int) -> Array:
    return problem.s != problem.t


def _draws_come_twice(problem: Lottery, n: Int) -> Array:
    return _all_before(n, problem.randomness[:, ::2] == problem.randomness[:, 1::2])


def _no_negative_node_weight(problem: NodeWeighted, n: Int) -> Array:
    return _all_before(n, problem.w >= 0)


def _sorted_keys(problem: Search, n: Int) -> Array:
    return _all_before(n - 1, problem.key[:-1] <= problem.key[1:])


def _sorted_keys_before_the_last(problem: Search, n: Int) -> Array:
    return _sorted_keys(problem, n - 1)


def _starts_before_finishes(problem: Activities, n: Int) -> Array:
    return _all_before(n, problem.s <= problem.f)


def _positive_deadlines(problem: Deadlines, n: Int) -> Array:
    return _all_before(n, (problem.d >= 1) & (problem.d % 1 == 0))


def _no_negative_value(problem: Deadlines | MatrixChain | SearchFrequencies, n: Int) -> Array:
    padding = max(map(len, problem)) - n  # A field may be shorter than the others.
    return jnp.stack([_all_before(len(values) - padding, values >= 0) for values in problem]).all()


def _items_fit_the_table(problem: Items, n: Int) -> Array:
    weight, value, capacity = problem
    return _all_before(n, (weight >= 0) & (value >= 0)) & (capacity >= 0) & (capacity < n)


def _is_symbol(symbols: Array) -> Array:
    return (symbols >= 0) & (symbols < ALPHABET_SIZE)


def _symbols_in_alphabet(problem: StringPair, n: Int) -> Array:
    """A string ends at its first entry that is no symbol, and the two have `n` nodes together."""
    return first_true(~_is_symbol(problem.x)) + first_true(~_is_symbol(problem.y)) == n


def _pattern_occurs(problem: TextAndPattern, n: Int) -> Array:
    symbols, split = problem
    size = jnp.clip(n - split, 0, n)

    def compare(offset: Array, is_match: Array) -> Array:
        return is_match & (jnp.roll(symbols, -offset) == symbols[split + offset])

    fits_the_text = indices(len(symbols)) + size <= split
    is_match = lax.fori_loop(0, size, compare, varying_like(problem, fits_the_text))
    return _all_before(n, _is_symbol(symbols)) & (size > 0) & is_match.any()


def _general_position(problem: Points, n: Int) -> Array:
    """From each point, the lines to two others that are neighbours by slope must differ."""
    node = indices(len(problem.x))

    def sees_no_line(origin: Array) -> Array:
        dx = problem.x - problem.x[origin]
        dy = problem.y - problem.y[origin]
        is_other = (node != origin) & (node < n)
        is_duplicate = is_other & (dx == 0) & (dy == 0)
        slope = jnp.where(dx == 0, jnp.inf, dy / dx)
        order = jnp.argsort(jnp.where(is_other, slope, jnp.nan))  # NaN sorts last.
        dx = dx[order]
        dy = dy[order]
        distance = jnp.hypot(dx, dy)
        first, first_error = _exact_product(dx[:-1], dy[1:])
        second, second_error = _exact_product(dy[:-1], dx[1:])
        cross = (first - second) + (first_error - second_error)
        turns = abs(cross) > LEAST_ANGLE * distance[:-1] * distance[1:]
        return _all_before(n - 2, turns) & ~is_duplicate.any()

    is_clear = lax.map(sees_no_line, node, batch_size=min(len(node), _ORIGINS_AT_ONCE))
    return _all_before(n, is_clear)


def _exact_product(a: Array, b: Array) -> tuple[Array, Array]:
    """The rounded product and its error, by Dekker's method.

    In float32 the rounded products alone would take some random points for collinear.
    """
    info = jnp.finfo(a.dtype)
    upper_half = functools.partial(
        lax.reduce_precision, exponent_bits=info.nexp, mantissa_bits=(info.nmant - 1) // 2
    )
    a_high = upper_half(a)
    b_high = upper_half(b)
    a_low = a - a_high
    b_low = b - b_high
    product = rounded(a * b)
    return product, a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low


def _turns_do_not_underflow(problem: Points, n: Int) -> Array:
    log_dx, log_dy = (jnp.log2(abs(values[:, None] - values[None, :])) for values in problem)
    products = log_dx[:, :, None] + log_dy[:, None, :]
    larger = jnp.maximum(products, products.mT)
    is_lost = jnp.isfinite(larger) & (larger < np.log2(_FLOAT64.smallest_normal / _FLOAT64.eps))
    return ~fill_past(jnp.triu(is_lost, 1), n, False, axes=(0, 1, 2)).any()


def _costs_do_not_underflow(problem: MatrixChain, n: Int) -> Array:
    sizes = fill_past(problem.p, n, 0)
    logs = jnp.sort(jnp.where(sizes > 0, jnp.log2(sizes), jnp.inf))[:3]
    is_lost = jnp.cumsum(logs).min() < np.log2(_FLOAT64.smallest_normal)
    return ~(is_lost & (jnp.sum(sizes > 0) >= 3))


TRACED_PRECONDITIONS: dict[Callable[[Any], None], Callable[[Any, Int], Bool]] = {
    _preconditions.symmetric: _symmetric,
    _preconditions.no_negative_weight: _no_negative_weight,
    _preconditions.acyclic: _acyclic,
    _preconditions.no_negative_cycle: _no_negative_cycle,
    _preconditions.no_rounded_loop_from_source: _no_rounded_loop_from_source,
    _preconditions.no_rounded_loop_between_pairs: _no_rounded_loop_between_pairs,
    _preconditions.flow_network: _flow_network,
    sink_is_not_source: _sink_differs,
    columns_come_twice: _draws_come_twice,
    no_negative_node: _no_negative_node_weight,
    _preconditions.sorted_keys: _sorted_keys,
    _preconditions.sorted_keys_before_the_last: _sorted_keys_before_the_last,
    _preconditions.starts_before_finishes: _starts_before_finishes,
    _preconditions.positive_deadlines: _positive_deadlines,
    _preconditions.no_negative_value: _no_negative_value,
    _preconditions.items_fit_the_table: _items_fit_the_table,
    _preconditions.symbols_in_alphabet: _symbols_in_alphabet,
    _preconditions.pattern_occurs: _pattern_occurs,
    _preconditions.general_position: _general_position,
    _preconditions.turns_do_not_underflow: _turns_do_not_underflow,
    _preconditions.costs_do_not_underflow: _costs_do_not_underflow,
}
"""Each built-in precondition's traced form."""
