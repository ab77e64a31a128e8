"""Reads a graph from Matrix Market, DIMACS, GraphML, node-link JSON or an edge list."""

import io
import json
import pathlib
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np

from clrs_data._files._edge_lists import Listing, read_dimacs, read_edge_list, require_nodes

TINY = 1e-30
"""What an edge of weight 0 is given, since in a probe 0 is no edge."""


class GraphFile(NamedTuple):
    labels: list[Any]  # Ascending: node i has labels[i].
    matrix: Any  # SciPy's CSR
    notes: list[str]  # What was changed, and by which rule.


def is_graph(file: str, text: str) -> bool:
    """Whether this is anything but JSON that holds problems."""
    start = text.lstrip()[:1]
    if start == "{" and '"nodes"' in text:
        return '"links"' in text or '"edges"' in text
    return start not in ("", "{", "[") and pathlib.Path(file).suffix not in (".json", ".jsonl")


def read_graph(file: str, text: str, *, undirected: bool, weighted: bool) -> GraphFile:
    """Of repeated edges the lightest is kept. Unless `weighted`, every edge weighs 1."""
    from scipy import sparse

    try:
        labels, tails, heads, weights, symmetric = _listing(file, text)
    except ValueError as error:
        raise ValueError(f"{file}: {error}") from None
    weights, notes = np.asarray(weights, float), []
    if not (finite := np.isfinite(weights)).all():
        edge = labels[tails[finite.argmin()]], labels[heads[finite.argmin()]]
        raise ValueError(f"{file}: the weight of the edge {edge} is not finite. Give it a number.")
    if not weighted:
        weights = np.ones_like(weights)
    if zeros := np.count_nonzero(weights == 0):
        notes.append(f"{zeros} edges of weight 0 now weigh {TINY}, since 0 stands for no edge.")
    ends = np.array([tails, heads], np.int64)
    if symmetric or undirected:
        ends = np.sort(ends, axis=0)
    by_weight = np.argsort(weights, stable=True)
    kept = by_weight[np.unique((ends[0] * len(labels) + ends[1])[by_weight], return_index=True)[1]]
    if repeated := len(weights) - len(kept):
        notes.append(f"{repeated} edges repeat another. Of each such group the lightest is kept.")
    ends, weights = ends[:, kept], np.where(weights == 0, TINY, weights)[kept]
    if symmetric or undirected:
        two_ends = ends[0] != ends[1]
        ends, weights = (
            np.hstack([ends, ends[::-1, two_ends]]),
            np.append(weights, weights[two_ends]),
        )
    return GraphFile(labels, sparse.csr_array((weights, tuple(ends)), (len(labels),) * 2), notes)


def _listing(file: str, text: str) -> Listing:
    start = text.lstrip()
    if start.lower().startswith("%%matrixmarket") or file.lower().endswith(".mtx"):
        return _matrix_market(start)
    if start.startswith(("<", "{")):
        return _by_networkx(start)
    if file.lower().endswith(".gr") or start.startswith("p sp ") or "\np sp " in start:
        return read_dimacs(text)
    return read_edge_list(text)


def _matrix_market(text: str) -> Listing:
    from scipy import io as scipy_io, sparse

    data = text.encode() + b"\n"
    rows, columns, entries, _, field, symmetry = scipy_io.mminfo(io.BytesIO(data))
    if rows != columns or field == "complex":
        raise ValueError(f"The matrix is {rows} by {columns} and {field}. Give a real square one.")
    require_nodes(rows)
    if entries > len(data):
        raise ValueError(f"The header promises {entries} entries. Is the file cut short?")
    matrix = sparse.coo_array(scipy_io.mmread(io.BytesIO(data), spmatrix=False))
    own = matrix.row >= matrix.col if symmetry == "symmetric" else slice(None)  # It mirrors them.
    labels = list(range(1, rows + 1))
    return Listing(
        labels, matrix.row[own], matrix.col[own], matrix.data[own], symmetry == "symmetric"
    )


def _by_networkx(text: str) -> Listing:
    try:
        import networkx
    except ImportError:
        raise ImportError(
            "GraphML and node-link JSON need NetworkX, from the `graphs` extra. In the checkout, "
            'run: pip install ".[graphs]"'
        ) from None
    try:
        if text.startswith("<"):
            graph = networkx.parse_graphml(text, force_multigraph=True)
        else:
            data = json.loads(text)
            name = "links" if "links" in data else "edges"
            # As a multigraph with no keys, or a repeated edge would overwrite the first.
            links = [{k: v for k, v in edge.items() if k != "key"} for edge in data[name]]
            graph = networkx.node_link_graph(data | {name: links, "multigraph": True}, edges=name)
    except (
        networkx.NetworkXError,
        ElementTree.ParseError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
    ) as error:
        raise ValueError(f"It is not valid GraphML or node-link JSON: {error!r}.") from None
    usual = (
        graph.graph.get("edge_default", {}).get("weight", 1) if isinstance(graph.graph, dict) else 1
    )
    edges = [
        (f"The edge {u, v}", str(u), str(v), str(w))
        for u, v, w in graph.edges(data="weight", default=usual)
    ]
    return Listing.of(edges, nodes=list(map(str, graph)), symmetric=not graph.is_directed())
