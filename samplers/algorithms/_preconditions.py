"""What algorithms assume of a user's problem. Each check takes one problem of NumPy arrays."""

import graphlib
from typing import Any

import numpy as np


def _first(mask: np.ndarray) -> list[int]:
    return np.argwhere(mask)[0].tolist()


def symmetric(problem: Any) -> None:
    if (differs := problem.A != problem.A.T).any():
        i, j = _first(differs)
        raise ValueError(
            f"A must be symmetric, but A[{i}][{j}] is {problem.A[i, j]} and A[{j}][{i}] is "
            f"{problem.A[j, i]}. Give each undirected edge in both directions."
        )


def no_negative_weight(problem: Any) -> None:
    if (negative := problem.A < 0).any():
        i, j = _first(negative)
        raise ValueError(
            f"Negative weights are unsupported, but A[{i}][{j}] is {problem.A[i, j]}. "
            "Use positive weights, and 0 for no edge."
        )


def acyclic(problem: Any) -> None:
    predecessors = {j: np.flatnonzero(column).tolist() for j, column in enumerate(problem.A.T)}
    try:
        graphlib.TopologicalSorter(predecessors).prepare()
    except graphlib.CycleError as error:
        cycle = " -> ".join(map(str, error.args[1]))
        raise ValueError(f"A must be acyclic, but has the cycle {cycle}. Remove an edge.") from None


def no_negative_cycle(problem: Any) -> None:
    """None that the source reaches; none at all where the problem has no source."""
    if not (problem.A < 0).any():
        return
    n = len(problem.A)
    weights = np.where(problem.A != 0, problem.A, np.inf)
    distances = (
        np.where(np.arange(n) == problem.s, 0, np.inf) if "s" in problem._fields else np.zeros(n)
    )
    for _ in range(n):
        through_one_more = (distances[:, None] + weights).min(axis=0)
        if not (shorter := through_one_more < distances).any():
            return
        distances = np.minimum(distances, through_one_more)
    raise ValueError(
        f"A has a negative cycle, so there is no shortest path to node {_first(shorter)[0]}. "
        "Raise the cycle's weights; an undirected negative edge is such a cycle."
    )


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
