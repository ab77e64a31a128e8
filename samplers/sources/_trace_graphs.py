"""Graphs as users hold them, turned into SciPy's CSR arrays."""

import operator
import sys
from collections.abc import Hashable
from decimal import Decimal
from numbers import Real
from typing import TYPE_CHECKING, TypeAlias, TypeGuard

import numpy as np

from clrs_data.samplers.adjacency import EdgeTable
from clrs_data.samplers.runtime import checks
from clrs_data.samplers.sources._values import EXACT_INTEGERS

# SciPy is slow to import and NetworkX is an extra, so neither is imported until a graph needs it.
if TYPE_CHECKING:
    import networkx
    import scipy.sparse

CsrArray: TypeAlias = "scipy.sparse.csr_array"
NetworkxGraph: TypeAlias = "networkx.Graph"

AUTO = "auto"
"""The `weight_attribute` that stands for "weight", or in a flow for "capacity"."""

_ZERO_WEIGHT = "0 is no edge here. Remove the edge, or give it a tiny weight such as 1e-30."


def is_graph_object(value: object) -> bool:
    """Whether a value is a SciPy sparse matrix or a NetworkX graph."""
    sparse = sys.modules.get("scipy.sparse")
    is_sparse_matrix = sparse is not None and sparse.issparse(value)
    return is_sparse_matrix or is_networkx(value)


def is_networkx(value: object) -> TypeGuard[NetworkxGraph]:
    """Whether a value is a NetworkX graph of any kind."""
    module = sys.modules.get("networkx")
    return module is not None and isinstance(value, module.Graph)


def has_networkx(value: object) -> bool:
    """Whether an argument of `trace` is a NetworkX graph, or a batch with one in it."""
    if isinstance(value, list | tuple):
        return any(map(is_networkx, value))
    return is_networkx(value)


def from_scipy(name: str, given: "scipy.sparse.sparray") -> CsrArray:
    """A copy of a sparse matrix, in which duplicate entries are added up."""
    from scipy.sparse import csr_array

    if given.ndim != 2:
        raise ValueError(f"{name} must be a matrix, but has shape {given.shape}.")
    matrix = csr_array(given, copy=True)
    matrix.sum_duplicates()
    if not matrix.data.all():  # SciPy's own algorithms take a stored zero for an edge.
        raise ValueError(
            f"{stored_entry_name(name, matrix, matrix.data == 0)} is a stored 0, but "
            f"{_ZERO_WEIGHT} eliminate_zeros() removes them all."
        )
    return matrix


def from_networkx(
    name: str, graph: NetworkxGraph, attribute: str | None, *, weighted: bool, capacities: bool
) -> CsrArray:
    """The matrix of a NetworkX graph, whose nodes are numbered in ascending order.

    By default the attribute `weight` is read, in any letter case. Where weights matter, a graph is
    refused if it has no `weight` and other numbers on its edges, apart from ids, or if the edges
    without one have a number that the rest lack. A flow reads `capacity` if any edge has it, and
    then all must.

    Args:
      name: The argument's, for errors.
      graph: The user's graph.
      attribute: The `weight_attribute` of `trace`.
      weighted: Whether the algorithm's answer can depend on the weights.
      capacities: Whether the weights are a flow's capacities, which add up and may be 0.
    """
    if len(graph) == 0:
        raise ValueError(f"{name} has no nodes. Give at least one.")
    edges = EdgeTable.of(graph.edges(data=True), not graph.is_directed())
    if attribute == AUTO:
        column = _usual_column(name, edges, weighted, capacities)
    else:
        column = _named_column(name, edges, attribute)
    if column is not None:
        _require_numbers(name, edges, column)
    weights = edges.weights(column)
    if not capacities and not weights.all():
        edge = edges.edge(int(np.argmax(weights == 0)))
        raise ValueError(f"{name}'s {edge} weighs 0, but {_ZERO_WEIGHT}")

    numbers = {node: number for number, node in enumerate(_sorted_nodes(name, graph))}
    matrix, repeats = edges.as_csr(numbers, weights, capacities)
    if len(repeats) and not capacities:
        tail = edges.tails[repeats[0]]
        head = edges.heads[repeats[0]]
        raise ValueError(f"{name} has several edges from {tail!r} to {head!r}. Keep one.")
    return matrix


def stored_entry_name(name: str, matrix: CsrArray, mask: np.ndarray) -> str:
    """The name of the first stored entry that `mask` marks, as in "A[1][0]"."""
    place = mask.argmax()
    row = np.searchsorted(matrix.indptr, place, "right") - 1
    return f"{name}[{row}][{matrix.indices[place]}]"


def node_numbers(node: object, graph: object) -> object:
    """A node of a NetworkX graph as its number, if it is a tuple or text. Others stay as they are.

    The node, the graph or both may be a batch.
    """
    if isinstance(graph, list | tuple) and has_networkx(graph):
        nodes = node if isinstance(node, list) and len(node) == len(graph) else [node] * len(graph)
        numbers = list(map(node_numbers, nodes, graph))
        is_unchanged = all(map(operator.is_, numbers, nodes))
        return node if is_unchanged else numbers
    if not is_networkx(graph):
        return node
    if isinstance(node, str | tuple) and node in graph:
        return _sorted_nodes("The graph", graph).index(node)
    if isinstance(node, list | tuple):
        return [node_numbers(each, graph) for each in node]
    return node


def require_one_reading(name: str, number: int, graph: NetworkxGraph) -> None:
    """Refuses a node's number that is also the label of another node."""
    if number not in graph:
        return
    labels = _sorted_nodes("The graph", graph)
    if labels[number] != number:
        raise ValueError(
            f"{name}={number} is the label of one node, and the index of the node labelled "
            f"{labels[number]}. Pass networkx.convert_node_labels_to_integers(graph, "
            f'ordering="sorted"), in which the first is {name}={labels.index(number)} and the '
            f"second {name}={number}."
        )


def _sorted_nodes(name: str, graph: NetworkxGraph) -> list[Hashable]:
    try:
        return sorted(graph)
    except TypeError:
        raise ValueError(f"{name}'s labels cannot be sorted. Make them all of one type.") from None


def _usual_column(name: str, edges: EdgeTable, weighted: bool, capacities: bool) -> str | None:
    """The attribute that holds the weights by its name, or None if no attribute could."""
    named, others = edges.weight_names(capacities)
    if named:
        if weighted:
            _require_no_stray_weight(name, edges, named[0])
        return named[0]
    if others and weighted:
        usual = "capacity" if capacities else "weight"
        raise ValueError(
            f"{name}'s edges have no {usual!r}, but have the numbers {others}. Pass "
            f"weight_attribute={others[0]!r} to read those, or weight_attribute=None for weights "
            "of 1."
        )
    return None


def _require_no_stray_weight(name: str, edges: EdgeTable, column: str) -> None:
    """Refuses a number that only the edges without `column` have. It may be their weight."""
    cells = edges.columns[column]
    lacking = [row for row, cell in enumerate(cells) if cell is None]
    if not lacking or column.casefold() != "weight":  # Only a missing weight counts as 1.
        return
    having = [row for row, cell in enumerate(cells) if cell is not None]
    shared = edges.numeric_names(having)
    strays = [other for other in edges.numeric_names(lacking) if other not in shared]
    if strays:
        raise ValueError(
            f"Some of {name}'s edges have no {column!r}, but have the numbers {strays}, which the "
            f"others lack. Give them a {column!r}, or pass weight_attribute={column!r} to let them "
            "weigh 1."
        )


def _named_column(name: str, edges: EdgeTable, attribute: str | None) -> str | None:
    """The table's spelling of the attribute that the user named, or None if none is to be read."""
    if attribute is None or len(edges.tails) == 0:
        return None
    for column in edges.columns:
        if column.casefold() == attribute.casefold():
            return column
    if not edges.columns:
        raise ValueError(f"{name}'s edges have no attributes. Leave out weight_attribute.")
    raise ValueError(checks.unknown(f"attribute of {name}'s edges,", attribute, edges.columns))


def _require_numbers(name: str, edges: EdgeTable, column: str) -> None:
    """Refuses a weight that is no number, or an integer that float64 would round."""
    for number, cell in enumerate(edges.columns[column]):
        if cell is None:
            continue
        is_number = isinstance(cell, Real | Decimal) or np.asarray(cell).dtype.kind in "biuf"
        if not is_number or np.ndim(cell) > 0:
            raise ValueError(f"{name}'s {edges.edge(number)} weighs {cell!r}. Use a number.")
        if isinstance(cell, int | np.integer) and abs(int(cell)) > EXACT_INTEGERS:
            raise ValueError(
                f"{name}'s {edges.edge(number)} is not exact in float64. Scale it down."
            )
