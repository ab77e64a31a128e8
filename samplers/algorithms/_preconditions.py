"""What algorithms assume of a user's problem. Each check takes one problem of NumPy arrays.

Where the algorithm takes an edge list, `A` may be one of SciPy's CSR arrays. A check that a
distribution's options could fail names its hazard, so that such options are refused at once.
Each check has a form for traced problems in `_traced_preconditions.py`.
"""

import graphlib
import math
from typing import Any, Protocol

import numpy as np

from clrs_data.samplers.distributions import (
    ALPHABET_SIZE,
    Activities,
    Deadlines,
    Hazard,
    MatrixChain,
    Points,
    Search,
    SearchFrequencies,
    StringPair,
    TextAndPattern,
    rules_out,
)
from clrs_data.specs import AnyArray

_FLOAT64 = np.finfo(np.float64)
NO_PARENT = -1
LEAST_ANGLE = 1e-12  # In radians. Points that are nearer to a line count as on it.


class HasGraph(Protocol):
    """A problem with a graph."""

    @property
    def A(self) -> Any:
        """A matrix, a SciPy CSR array or a list of edges, which have no type in common."""


class HasRootedGraph(HasGraph, Protocol):
    """A problem with a graph and a source."""

    @property
    def s(self) -> AnyArray:
        """The source's index."""


def _first(mask: AnyArray) -> list[int]:
    """The indices of a mask's first true entry."""
    return [int(axis[0]) for axis in mask.nonzero()]


def _edges(problem: HasGraph) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The tails, heads and weights of the edges, in the order of their tails."""
    tails, heads = problem.A.nonzero()
    return tails, heads, problem.A[tails, heads]


def _has_negative_weight(problem: HasGraph) -> bool:
    return (problem.A < 0).sum() > 0  # SciPy's arrays have no `any`.


@rules_out(Hazard.ONE_WAY_EDGES)
def symmetric(problem: HasGraph) -> None:
    """Refuses a graph in which an edge and its reverse differ."""
    differs = problem.A != problem.A.T
    if differs.sum():
        i, j = _first(differs)
        raise ValueError(
            f"A must be symmetric, but A[{i}][{j}] is {problem.A[i, j]} and A[{j}][{i}] is "
            f"{problem.A[j, i]}. Give each undirected edge in both directions."
        )


@rules_out(Hazard.NEGATIVE_VALUES)
def no_negative_weight(problem: HasGraph) -> None:
    """Refuses a graph with a negative weight."""
    if _has_negative_weight(problem):
        i, j = _first(problem.A < 0)
        raise ValueError(
            f"Negative weights are unsupported, but A[{i}][{j}] is {problem.A[i, j]}. "
            "Use positive weights, and 0 for no edge."
        )


@rules_out(Hazard.CYCLES)
def acyclic(problem: HasGraph) -> None:
    """Refuses a graph with a cycle, a self loop included."""
    predecessors: dict[int, list[int]] = {node: [] for node in range(problem.A.shape[0])}
    for tail, head in np.transpose(problem.A.nonzero()).tolist():
        predecessors[head].append(tail)
    try:
        graphlib.TopologicalSorter(predecessors).prepare()
    except graphlib.CycleError as error:
        cycle = " -> ".join(map(str, error.args[1]))
        raise ValueError(f"A must be acyclic, but has the cycle {cycle}. Remove an edge.") from None


@rules_out(Hazard.NEGATIVE_CYCLES)
def no_negative_cycle(problem: HasGraph) -> None:
    """Refuses a negative cycle that the source reaches, or any if the problem has no source.

    The search is Bellman-Ford in exact integers, since floats can invent such cycles or hide them.
    A cycle counts if it is negative whatever numbers its weights were rounded from. So 0.3, -0.1,
    -0.2 is not negative, and 1, -2 is, even behind an edge of 1e20.
    """
    if not _has_negative_weight(problem):
        return
    n = problem.A.shape[0]
    tails, heads, weights = _edges(problem)
    weights = _upper_bounds(weights)
    starts = np.searchsorted(tails, np.arange(n + 1))
    changed = np.arange(n) == problem.s if hasattr(problem, "s") else np.ones(n, bool)
    distance = np.full(n, np.inf, object)
    distance[changed] = 0
    parent = np.full(n, NO_PARENT)

    def relax_edges_from(u: int) -> None:
        own = slice(starts[u], starts[u + 1])
        through_u = distance[u] + weights[own]
        shorter = through_u < distance[heads[own]]
        improved = heads[own][shorter]
        distance[improved] = through_u[shorter]
        parent[improved] = u
        changed[improved] = True

    order = range(n)
    while changed.any():
        order = order[::-1]  # Paths that run either way through the numbers then need few passes.
        for u in order:
            if changed[u]:
                changed[u] = False
                relax_edges_from(u)
        cycle = _cycle_of_pointers(parent)
        if cycle:
            raise ValueError(
                f"A has the negative cycle {_format_cycle(problem, cycle)}, so its nodes have no "
                "shortest paths. Raise its weights; an undirected negative edge is such a cycle."
            )


def no_rounded_loop_from_source(problem: HasRootedGraph) -> None:
    """Refuses a graph on which bellman_ford's own float operations make its pointers loop."""
    if not _has_negative_weight(problem):
        return
    n = problem.A.shape[0]
    tails, heads, weights = _edges(problem)
    distance = np.where(np.arange(n) == problem.s, 0, np.inf)
    parent = np.full(n, NO_PARENT)
    for _ in range(n):  # If the last of these still changes something, there is a loop.
        offered = distance[tails] + weights
        best = np.full(n, np.inf)
        np.minimum.at(best, heads, offered)
        shorter = best < distance
        if not shorter.any():
            break
        best_tail = np.full(n, n)
        np.minimum.at(best_tail, heads, np.where(offered == best[heads], tails, n))
        distance[shorter] = best[shorter]
        parent[shorter] = best_tail[shorter]
    _require_no_rounded_loop(problem, parent)


def no_rounded_loop_between_pairs(problem: HasGraph) -> None:
    """Refuses a graph on which floyd_warshall's own float operations make its pointers loop."""
    if not _has_negative_weight(problem):
        return
    n = len(problem.A)
    distance = np.where((problem.A != 0) | np.eye(n, dtype=bool), problem.A, np.inf)
    parent = np.indices((n, n))[0]
    for k in range(n):
        through_k = distance[:, k, None] + distance[None, k, :]
        parent = np.where(through_k < distance, parent[None, k, :], parent)
        distance = np.minimum(distance, through_k)
        if (distance.diagonal() < 0).any():  # The loop will stay, and its error would multiply.
            break
    roots = np.flatnonzero(distance.diagonal() >= 0)
    parent[roots, roots] = NO_PARENT
    for row in parent:
        _require_no_rounded_loop(problem, row)


def _upper_bounds(weights: np.ndarray) -> np.ndarray:
    """The most that each float can have been rounded from, as Python integers of one unit."""
    fractions, exponents = np.frexp(weights)
    half_units = np.ldexp(fractions, _FLOAT64.nmant + 2).astype(np.int64) + 1
    return half_units.astype(object) << (exponents - exponents.min()).astype(object)


def _cycle_of_pointers(parent: np.ndarray) -> list[int]:
    """A cycle of pointers, forwards from its lowest node and back to it. Empty if there is none."""
    ancestor = np.append(parent, NO_PARENT)  # As an index, -1 then leads to itself.
    for _ in range(len(parent).bit_length()):
        ancestor = ancestor[ancestor]
    if (ancestor == NO_PARENT).all():
        return []
    backwards = [int(ancestor[ancestor != NO_PARENT].min())]
    while len(backwards) == 1 or backwards[-1] != backwards[0]:
        backwards.append(int(parent[backwards[-1]]))
    return backwards[::-1]


def _require_no_rounded_loop(problem: HasGraph, parent: np.ndarray) -> None:
    cycle = _cycle_of_pointers(parent)
    if cycle:
        raise ValueError(
            f"A has the cycle {_format_cycle(problem, cycle)}, which is within rounding of zero on "
            "these paths, so float64 would take it for a shortcut. Raise its weights, or use "
            "small whole numbers, whose sums are exact."
        )


def _format_cycle(problem: HasGraph, cycle: list[int]) -> str:
    weight = math.fsum(problem.A[cycle[:-1], cycle[1:]])
    return f"{' -> '.join(map(str, cycle))} of weight {weight:g}"


@rules_out(Hazard.ARBITRARY_EDGES)
def flow_network(problem: HasGraph) -> None:
    """Refuses all but unit edges from node 0 to left nodes, on to right ones, and to the last."""
    network = problem.A
    if len(network) < 2:
        raise ValueError("A needs at least 2 nodes: the source first and the sink last.")
    is_left = network[0] != 0
    is_right = network[:, -1] != 0
    allowed = np.triu(np.outer(is_left, is_right), 1)
    allowed[0, 1:-1] = ~is_right[1:-1]
    allowed[1:-1, -1] = ~is_left[1:-1]
    stray = (network != 0) & ~(allowed & (network == 1))
    if stray.any():
        i, j = _first(stray)
        raise ValueError(
            f"A must be a bipartite flow network, but A[{i}][{j}] is {network[i, j]}. Give edges "
            "of weight 1 only: from node 0 to each left node, from left nodes to higher-numbered "
            "right nodes, and from each right node to the last node."
        )


def sorted_keys(problem: Search) -> None:
    """Refuses keys that are not in ascending order."""
    descends = np.diff(problem.key) < 0
    if descends.any():
        (i,) = _first(descends)
        raise ValueError(f"key must be sorted, but key[{i}] is above key[{i + 1}]. Sort it first.")


def sorted_keys_before_the_last(problem: Search) -> None:
    """As `sorted_keys`, where the last node stands for the place past every key."""
    sorted_keys(problem._replace(key=problem.key[:-1]))


def starts_before_finishes(problem: Activities) -> None:
    """Refuses an activity that finishes before it starts."""
    backwards = problem.s > problem.f
    if backwards.any():
        (i,) = _first(backwards)
        raise ValueError(f"Activity {i} finishes before it starts. Swap s[{i}] and f[{i}].")


def positive_deadlines(problem: Deadlines) -> None:
    """Refuses a deadline that is not a whole number from 1."""
    invalid = (problem.d < 1) | (problem.d % 1 != 0)
    if invalid.any():
        (i,) = _first(invalid)
        raise ValueError(
            f"Deadlines count unit time slots, but d[{i}] is {problem.d[i]}. "
            "Use whole numbers from 1."
        )


@rules_out(Hazard.NEGATIVE_VALUES)
def no_negative_value(problem: Deadlines | MatrixChain | SearchFrequencies) -> None:
    """Refuses a negative entry in any field."""
    for name, values in problem._asdict().items():
        if (values < 0).any():
            (i,) = _first(values < 0)
            raise ValueError(f"{name}[{i}] is negative: {values[i]}. Use values of 0 or more.")


def items_fit_the_table(problem: tuple[AnyArray, AnyArray, AnyArray]) -> None:
    """Refuses a knapsack with a negative number, or with more room than it has nodes to show."""
    weight, value, capacity = problem
    if min(weight.min(), value.min(), capacity) < 0:
        raise ValueError("Use whole weights and capacity, and nothing negative.")
    if capacity >= len(weight):
        raise ValueError(
            f"capacity is {capacity}, but {len(weight)} nodes show at most {len(weight) - 1}. "
            "Add items of no weight and no value."
        )


def symbols_in_alphabet(problem: StringPair) -> None:
    """Refuses a symbol that the one-hot `key` has no class for."""
    for name, symbols in problem._asdict().items():
        _require_symbols(name, symbols)


def _require_symbols(name: str, symbols: AnyArray) -> None:
    if ((symbols < 0) | (symbols >= ALPHABET_SIZE)).any():
        raise ValueError(f"{name} has a symbol out of range. Use 0 to {ALPHABET_SIZE - 1}.")


def pattern_occurs(problem: TextAndPattern) -> None:
    """Refuses all but a text of known symbols that contains a pattern of one or more."""
    _require_symbols("symbols", problem.symbols)
    symbols = problem.symbols.astype(np.uint8).tobytes()
    split = int(problem.split)
    if not 0 < split < len(symbols):
        raise ValueError(
            f"split is {split}, which leaves no text or no pattern. Use 1 to {len(symbols) - 1}."
        )
    if symbols[split:] not in symbols[:split]:
        raise ValueError(
            "The pattern is absent from the text, and the output `match` cannot say so. "
            "Give a text that contains the pattern."
        )


@rules_out(Hazard.COLLINEAR_POINTS)
def general_position(problem: Points) -> None:
    """Refuses two equal points, and three of which one sees the others along one line."""
    for i in range(len(problem.x)):
        dx = problem.x[i + 1 :] - problem.x[i]
        dy = problem.y[i + 1 :] - problem.y[i]
        same = (dx == 0) & (dy == 0)
        if same.any():
            raise ValueError(f"Points {i} and {i + 1 + _first(same)[0]} are duplicates. Drop one.")
        direction = np.arctan2(dy, dx) % np.pi
        order = np.argsort(direction)
        gaps = np.diff(direction[order], append=direction[order[:1]] + np.pi)
        if (gaps < LEAST_ANGLE).any():
            (gap,) = _first(gaps < LEAST_ANGLE)
            j, k = sorted(i + 1 + order[[gap, (gap + 1) % len(order)]])
            raise ValueError(
                f"Points {i}, {j} and {k} are collinear, which the hull algorithms get wrong. "
                "Drop the middle one, or move it a little."
            )
    turns_do_not_underflow(problem)


def turns_do_not_underflow(problem: Points) -> None:
    """Refuses points so close that a turn, the difference of two products, can be subnormal.

    XLA takes such a number for 0. The test adds logarithms, which do not underflow themselves.
    """
    least = np.log2(_FLOAT64.smallest_normal / _FLOAT64.eps)
    for i in range(len(problem.x)):
        with np.errstate(divide="ignore"):
            log_dx = np.log2(np.abs(problem.x - problem.x[i]))
            log_dy = np.log2(np.abs(problem.y - problem.y[i]))
        if _least_finite(log_dx) + _least_finite(log_dy) >= least:
            continue
        products = np.add.outer(log_dx, log_dy)
        larger = np.maximum(products, products.T)
        lost = np.triu(np.isfinite(larger) & (larger < least), 1)
        if lost.any():
            j, k = _first(lost)
            raise ValueError(
                f"Points {i}, {j} and {k} are so close that products of their distances underflow "
                "float64. Scale the coordinates up."
            )


def _least_finite(values: np.ndarray) -> float:
    return values.min(where=np.isfinite(values), initial=np.inf)


def costs_do_not_underflow(problem: MatrixChain) -> None:
    """Refuses sizes of which a product of three is subnormal, which XLA takes for 0."""
    smallest = np.sort(problem.p[problem.p > 0])[:3]
    if len(smallest) == 3 and np.cumprod(smallest).min() < _FLOAT64.smallest_normal:
        raise ValueError(
            f"The product of the sizes {smallest.tolist()} underflows float64. Scale p up."
        )
