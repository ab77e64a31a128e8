"""What algorithms assume of a user's problem. Each check takes one problem of NumPy arrays.

Where the algorithm takes an edge list, `A` may be one of SciPy's CSR arrays.
"""

import graphlib
import math
from typing import Any

import numpy as np

_FLOAT64 = np.finfo(np.float64)
_NO_PARENT = -1


def _first(mask: Any) -> list[int]:
    return [int(axis[0]) for axis in mask.nonzero()]


def _edges(A: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Tails, heads and weights, by tail."""
    tails, heads = A.nonzero()
    return tails, heads, A[tails, heads]


def symmetric(problem: Any) -> None:
    if (differs := problem.A != problem.A.T).sum():
        i, j = _first(differs)
        raise ValueError(
            f"A must be symmetric, but A[{i}][{j}] is {problem.A[i, j]} and A[{j}][{i}] is "
            f"{problem.A[j, i]}. Give each undirected edge in both directions."
        )


def no_negative_weight(problem: Any) -> None:
    if (negative := problem.A < 0).sum():
        i, j = _first(negative)
        raise ValueError(
            f"Negative weights are unsupported, but A[{i}][{j}] is {problem.A[i, j]}. "
            "Use positive weights, and 0 for no edge."
        )


def acyclic(problem: Any) -> None:
    predecessors: dict[int, list[int]] = {node: [] for node in range(problem.A.shape[0])}
    for tail, head in np.transpose(problem.A.nonzero()).tolist():
        predecessors[head].append(tail)
    try:
        graphlib.TopologicalSorter(predecessors).prepare()
    except graphlib.CycleError as error:
        cycle = " -> ".join(map(str, error.args[1]))
        raise ValueError(f"A must be acyclic, but has the cycle {cycle}. Remove an edge.") from None


def no_negative_cycle(problem: Any) -> None:
    """None that the source reaches; none at all where the problem has no source.

    It is Bellman-Ford in exact integers, since floats both invent such cycles and hide them.
    """
    if not (problem.A < 0).sum():
        return
    n, (tails, all_heads, weights) = problem.A.shape[0], _edges(problem.A)
    weights, starts = _upper_bounds(weights), np.searchsorted(tails, np.arange(n + 1))
    changed = np.arange(n) == problem.s if "s" in problem._fields else np.ones(n, bool)
    distance = np.full(n, np.inf, object)
    distance[changed] = 0
    parent = np.full(n, _NO_PARENT)
    order = range(n)
    while changed.any():
        order = order[::-1]  # Paths that run either way through the numbers then need few passes.
        for u in order:
            if changed[u]:
                changed[u] = False
                own = slice(starts[u], starts[u + 1])
                heads, through_u = all_heads[own], distance[u] + weights[own]
                shorter = through_u < distance[heads]
                heads = heads[shorter]
                distance[heads], parent[heads], changed[heads] = through_u[shorter], u, True
        if cycle := _loop(parent):
            raise ValueError(
                f"A has the negative cycle {_described(problem.A, cycle)}, so its nodes have no "
                "shortest paths. Raise its weights; an undirected negative edge is such a cycle."
            )


def no_rounded_loop_from_source(problem: Any) -> None:
    """Runs bellman_ford's own float operations, to see whether its pointers would loop."""
    if not (problem.A < 0).sum():
        return
    n, (tails, heads, weights) = problem.A.shape[0], _edges(problem.A)
    distance, parent = np.where(np.arange(n) == problem.s, 0, np.inf), np.full(n, _NO_PARENT)
    for _ in range(n):  # If the last of these still changes something, there is a loop.
        through, best, first = distance[tails] + weights, np.full(n, np.inf), np.full(n, n)
        np.minimum.at(best, heads, through)
        if not (shorter := best < distance).any():
            break
        np.minimum.at(first, heads, np.where(through == best[heads], tails, n))
        distance[shorter], parent[shorter] = best[shorter], first[shorter]
    _refuse_rounded_loop(problem.A, parent)


def no_rounded_loop_between_pairs(problem: Any) -> None:
    """Runs floyd_warshall's own float operations, to see whether its pointers would loop."""
    if not (problem.A < 0).any():
        return
    n = len(problem.A)
    distance = np.where((problem.A != 0) | np.eye(n, dtype=bool), problem.A, np.inf)
    parent = np.indices((n, n))[0]
    for k in range(n):
        through_k = distance[:, k, None] + distance[None, k, :]
        parent = np.where(through_k < distance, parent[None, k, :], parent)
        distance = np.minimum(distance, through_k)
        if (distance.diagonal() < 0).any():  # A loop for good, and errors would now multiply.
            break
    roots = np.flatnonzero(distance.diagonal() >= 0)
    parent[roots, roots] = _NO_PARENT
    for row in parent:
        _refuse_rounded_loop(problem.A, row)


def _upper_bounds(weights: np.ndarray) -> np.ndarray:
    """The most that each float can have been rounded from, as Python integers of one unit.

    So the cycle 0.3, -0.1, -0.2 is not negative, though the sum of those floats is.
    """
    fractions, exponents = np.frexp(weights)
    half_units = np.ldexp(fractions, _FLOAT64.nmant + 2).astype(np.int64) + 1
    return half_units.astype(object) << (exponents - exponents.min()).astype(object)


def _loop(parent: np.ndarray) -> list[int]:
    """A cycle of pointers, forwards from its lowest node and back to it. Empty if there is none."""
    ancestor = np.append(parent, _NO_PARENT)  # As an index, it now leads to itself.
    for _ in range(len(parent).bit_length()):
        ancestor = ancestor[ancestor]
    if (ancestor == _NO_PARENT).all():
        return []
    backwards = [int(ancestor[ancestor != _NO_PARENT].min())]
    while len(backwards) == 1 or backwards[-1] != backwards[0]:
        backwards.append(int(parent[backwards[-1]]))
    return backwards[::-1]


def _refuse_rounded_loop(weights: np.ndarray, parent: np.ndarray) -> None:
    if cycle := _loop(parent):
        raise ValueError(
            f"A has the cycle {_described(weights, cycle)}, which is within rounding of zero on "
            "these paths, so float64 would take it for a shortcut. Raise its weights, or use "
            "small whole numbers, whose sums are exact."
        )


def _described(weights: np.ndarray, cycle: list[int]) -> str:
    weight = math.fsum(weights[cycle[:-1], cycle[1:]])
    return f"{' -> '.join(map(str, cycle))} of weight {weight:g}"


def flow_network(problem: Any) -> None:
    network = problem.A
    left, right = network[0] != 0, network[:, -1] != 0
    allowed = np.triu(np.outer(left, right), 1)
    allowed[0, 1:-1], allowed[1:-1, -1] = ~right[1:-1], ~left[1:-1]
    if len(network) < 2:
        raise ValueError("A needs at least 2 nodes: the source first and the sink last.")
    if (stray := (network != 0) & ~(allowed & (network == 1))).any():
        i, j = _first(stray)
        raise ValueError(
            f"A must be a bipartite flow network, but A[{i}][{j}] is {network[i, j]}. Give edges "
            "of weight 1 only: from node 0 to each left node, from left nodes to higher-numbered "
            "right nodes, and from each right node to the last node."
        )


def sorted_keys(problem: Any) -> None:
    if (descent := np.diff(problem.key) < 0).any():
        (i,) = _first(descent)
        raise ValueError(f"key must be sorted, but key[{i}] is above key[{i + 1}]. Sort it first.")


def starts_before_finishes(problem: Any) -> None:
    if (backwards := problem.s > problem.f).any():
        (i,) = _first(backwards)
        raise ValueError(f"Activity {i} finishes before it starts. Swap s[{i}] and f[{i}].")


def positive_deadlines(problem: Any) -> None:
    if (invalid := (problem.d < 1) | (problem.d % 1 != 0)).any():
        (i,) = _first(invalid)
        raise ValueError(
            f"Deadlines count unit time slots, but d[{i}] is {problem.d[i]}. "
            "Use whole numbers from 1."
        )


def no_negative_value(problem: Any) -> None:
    for name, values in problem._asdict().items():
        if (negative := values < 0).any():
            (i,) = _first(negative)
            raise ValueError(f"{name}[{i}] is negative: {values[i]}. Use values of 0 or more.")


def pattern_occurs(problem: Any) -> None:
    symbols = problem.symbols.astype(np.uint8).tobytes()
    if symbols[problem.split :] not in symbols[: problem.split]:
        raise ValueError(
            "The pattern is absent from the text, and the output `match` cannot say so. "
            "Give a text that contains the pattern."
        )


def general_position(problem: Any) -> None:
    """No two points are equal, and no three see each other in the same direction."""
    for i in range(len(problem.x)):
        dx, dy = problem.x[i + 1 :] - problem.x[i], problem.y[i + 1 :] - problem.y[i]
        if (same := (dx == 0) & (dy == 0)).any():
            raise ValueError(f"Points {i} and {i + 1 + _first(same)[0]} are duplicates. Drop one.")
        direction = np.arctan2(dy, dx) % np.pi
        order = np.argsort(direction)
        gaps = np.diff(direction[order], append=direction[order[:1]] + np.pi)
        if (flat := gaps < 1e-12).any():
            (gap,) = _first(flat)
            j, k = sorted(i + 1 + order[[gap, (gap + 1) % len(order)]])
            raise ValueError(
                f"Points {i}, {j} and {k} are collinear, which the hull algorithms get wrong. "
                "Drop the middle one, or move it a little."
            )
    turns_do_not_underflow(problem)


def turns_do_not_underflow(problem: Any) -> None:
    """A turn is the difference of two products, which XLA takes for 0 if it is subnormal."""
    least = np.log2(_FLOAT64.smallest_normal / _FLOAT64.eps)
    for i in range(len(problem.x)):
        with np.errstate(divide="ignore"):
            dx, dy = (np.log2(np.abs(values - values[i])) for values in (problem.x, problem.y))
        if sum(each.min(where=np.isfinite(each), initial=np.inf) for each in (dx, dy)) >= least:
            continue
        products = np.add.outer(dx, dy)
        larger = np.maximum(products, products.T)
        if (lost := np.triu(np.isfinite(larger) & (larger < least), 1)).any():
            j, k = _first(lost)
            raise ValueError(
                f"Points {i}, {j} and {k} are so close that products of their distances underflow "
                "float64. Scale the coordinates up."
            )


def costs_do_not_underflow(problem: Any) -> None:
    """A cost is a product of three sizes, which XLA takes for 0 if it is subnormal."""
    smallest = np.sort(problem.p[problem.p > 0])[:3]
    if len(smallest) == 3 and np.cumprod(smallest).min() < _FLOAT64.smallest_normal:
        raise ValueError(
            f"The product of the sizes {smallest.tolist()} underflows float64. Scale p up."
        )
