"""Graphs as users hold them, turned into SciPy's CSR arrays."""

import sys
from typing import Any

import numpy as np

_ZERO_WEIGHT = "0 is no edge here. Remove the edge, or give it a tiny weight such as 1e-30."


def is_graph_object(value: Any) -> bool:
    """Whether it is a SciPy sparse matrix or a NetworkX graph. Neither is imported for asking."""
    sparse, networkx = sys.modules.get("scipy.sparse"), sys.modules.get("networkx")
    return bool(
        (sparse and sparse.issparse(value)) or (networkx and isinstance(value, networkx.Graph))
    )


def as_csr(name: str, graph: Any) -> Any:
    """A copy. NetworkX's nodes are numbered in ascending order, and a missing weight is 1."""
    from scipy import sparse

    if not sparse.issparse(graph):
        return _from_networkx(name, graph)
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


def _from_networkx(name: str, graph: Any) -> Any:
    import networkx

    if not len(graph):
        raise ValueError(f"{name} has no nodes. Give at least one.")
    for u, v, weight in graph.edges(data="weight", default=1):
        if graph.is_multigraph() and graph.number_of_edges(u, v) > 1:
            raise ValueError(f"{name} has several edges from {u!r} to {v!r}. Keep one.")
        if np.asarray(weight).dtype.kind not in "biuf" or np.ndim(weight):
            raise ValueError(f"{name}'s edge from {u!r} to {v!r} weighs {weight!r}. Use a number.")
        if weight == 0:
            raise ValueError(f"{name}'s edge from {u!r} to {v!r} weighs 0, but {_ZERO_WEIGHT}")
    try:
        nodes = sorted(graph)
    except TypeError:
        raise ValueError(f"{name}'s labels cannot be sorted. Make them all of one type.") from None
    return as_csr(name, networkx.to_scipy_sparse_array(graph, nodes))
