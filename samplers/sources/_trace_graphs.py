"""Graphs as users hold them, turned into SciPy's CSR arrays."""

import operator
import sys
import warnings
from typing import Any

import numpy as np

from clrs_data.samplers.adjacency import EdgeTable
from clrs_data.samplers.distributions import WeightedGraphs

_ZERO_WEIGHT = "0 is no edge here. Remove the edge, or give it a tiny weight such as 1e-30."


def is_graph_object(value: Any) -> bool:
    """Whether it is a SciPy sparse matrix or a NetworkX graph. Neither is imported for asking."""
    sparse = sys.modules.get("scipy.sparse")
    return bool(sparse and sparse.issparse(value)) or _is_networkx(value)


def as_csr(name: str, graph: Any, distribution: type) -> Any:
    """A copy. NetworkX's nodes are numbered in ascending order, and a missing weight is 1."""
    from scipy import sparse

    if not sparse.issparse(graph):
        return _from_networkx(name, graph, distribution)
    if graph.ndim != 2:
        raise ValueError(f"{name} must be a matrix, but has shape {graph.shape}.")
    matrix = sparse.csr_array(graph, copy=True)
    matrix.sum_duplicates()
    if not matrix.data.all():  # SciPy's own algorithms take a stored zero for an edge.
        raise ValueError(
            f"{entry_of(name, matrix, matrix.data == 0)} is a stored 0, but {_ZERO_WEIGHT} "
            "eliminate_zeros() removes them all."
        )
    return matrix


def entry_of(name: str, matrix: Any, mask: np.ndarray) -> str:
    """Names the first of the stored entries that `mask` marks."""
    place = mask.argmax()
    return f"{name}[{np.searchsorted(matrix.indptr, place, 'right') - 1}][{matrix.indices[place]}]"


def numbered(node: Any, graph: Any) -> Any:
    """A NetworkX graph's node as its number, if it is a tuple or text; and so for a batch."""
    if isinstance(graph, list | tuple) and any(map(_is_networkx, graph)):
        nodes = node if isinstance(node, list) and len(node) == len(graph) else [node] * len(graph)
        found = list(map(numbered, nodes, graph))
        return node if all(map(operator.is_, found, nodes)) else found
    if _is_networkx(graph) and isinstance(node, str | tuple) and node in graph:
        return _ascending("The graph", graph).index(node)
    if _is_networkx(graph) and isinstance(node, list | tuple):
        return [numbered(each, graph) for each in node]
    return node


def _is_networkx(value: Any) -> bool:
    networkx = sys.modules.get("networkx")
    return bool(networkx and isinstance(value, networkx.Graph))


def _ascending(name: str, graph: Any) -> list[Any]:
    try:
        return sorted(graph)
    except TypeError:
        raise ValueError(f"{name}'s labels cannot be sorted. Make them all of one type.") from None


def _from_networkx(name: str, graph: Any, distribution: type) -> Any:
    if not len(graph):
        raise ValueError(f"{name} has no nodes. Give at least one.")
    capacities = getattr(distribution, "has_capacities", False)
    edges = EdgeTable.of(graph.edges(data=True), not graph.is_directed())
    named, others = edges.weight_names(capacities)
    if others and issubclass(distribution, WeightedGraphs):
        wanted = "capacity" if capacities else "weight"
        warnings.warn(
            f"{name}'s edges have no {wanted!r}, so each counts as 1, and {others} are passed "
            f"over. To use one, call it {wanted!r}.",
            stacklevel=2,
        )
    for number, cell in enumerate(edges.columns[named[0]] if named else ()):
        if cell is not None and (np.asarray(cell).dtype.kind not in "biuf" or np.ndim(cell)):
            raise ValueError(f"{name}'s {edges.edge(number)} weighs {cell!r}. Use a number.")
        if isinstance(cell, int | np.integer) and abs(int(cell)) > 2**53:
            raise ValueError(
                f"{name}'s {edges.edge(number)} is not exact in float64. Scale it down."
            )
    weights = edges.weights(named[0] if named else None)
    if not capacities and not weights.all():
        raise ValueError(
            f"{name}'s {edges.edge(list(weights).index(0))} weighs 0, but {_ZERO_WEIGHT}"
        )
    numbers = {node: number for number, node in enumerate(_ascending(name, graph))}
    matrix, repeats = edges.as_csr(numbers, weights, capacities)
    if len(repeats) and not capacities:
        u, v = edges.tails[repeats[0]], edges.heads[repeats[0]]
        raise ValueError(f"{name} has several edges from {u!r} to {v!r}. Keep one.")
    return matrix
