"""The formats of graphs that declare their nodes."""

import collections
import io
import json
import re
from typing import Any
from xml.etree import ElementTree

from clrs_data._files import distinct_keys
from clrs_data._graph_files._listing import Choices, Listing, named_ends
from clrs_data.samplers.adjacency import NUMBER, EdgeTable
from clrs_data.samplers.runtime import memory

_ARCS = {"sp": "weight", "max": "capacity"}  # What the number on a DIMACS arc is.
_GML_FAULTS = (AttributeError, LookupError, RecursionError, TypeError)  # NetworkX lets them out.


def read_dimacs(text: str, choices: Choices) -> Listing:
    nodes, terminals = list[str](), dict[str, str]()
    kind, count, edges = "", 0, {}  # Edges by their lines.

    for number, line in enumerate(io.StringIO(text), 1):
        match re.sub(r"\s0+(?=[0-9])", " ", line).split():  # 01 is node 1.
            case [] | ["c" | "#" | "%", *_]:
                pass
            case ["p", "sp" | "max" | "edge" | "edges" | "col" as word, n, m] if (
                not kind and (n + m).isdecimal()
            ):
                kind, nodes, count = word, _numbered(int(n)), int(m)
            case ["n", node, "s" | "t" as end] if end not in terminals:
                terminals[end] = node
            case ["n", _, _] if kind not in _ARCS:
                pass  # A node's weight.
            case ["a", u, v, weight] if kind in _ARCS:
                edges[number] = u, v, {_ARCS[kind]: weight}
            case ["e", u, v, *rest] if kind and kind not in _ARCS and len(rest) < 2:
                edges[number] = u, v, {"weight": rest[0]} if rest else {}
            case _:
                raise ValueError(
                    f"On line {number} is {line.strip()[:80]!r}. DIMACS has one `p sp`, `p max` or "
                    "`p edge` with NODES and EDGES, then `a FROM TO WEIGHT`, or `e FROM TO` for "
                    "the last, with nodes from 1 to NODES. `n NODE s` and `n NODE t` come once."
                )
    two_way = kind not in _ARCS
    if not kind or count not in (len(edges), len(edges) * (1 + two_way)):  # Some count both ways.
        raise ValueError(f"Its `p` line must count its {len(edges)} edges. Is it cut short?")
    table = EdgeTable.of(edges.values(), two_way)._replace(lines=list(edges))
    return Listing(table, nodes, terminals=terminals)


def read_matrix_market(text: str, choices: Choices) -> Listing:
    from scipy import io as scipy_io, sparse

    text = re.sub(r"(?<=[0-9.])[dD](?=[-+]?[0-9])", "e", text)  # Fortran's
    text = re.sub(r"(?i)\A\s*%+MatrixMarket", "%%MatrixMarket", text).replace("\xa0", " ")
    data = text.encode() + b"\n"
    try:
        rows, columns, entries, layout, field, symmetry = scipy_io.mminfo(io.BytesIO(data))
        if rows != columns or field == "complex":
            raise ValueError(
                f"The matrix is {rows} by {columns} and {field}. Give a real square one."
            )
        if entries > len(data):
            raise ValueError(f"The header promises {entries} entries. Is the file cut short?")
        nodes = _numbered(rows)
        _require_entries(text, layout, field)
        matrix = sparse.coo_array(scipy_io.mmread(io.BytesIO(data), spmatrix=False))
    except OverflowError as error:
        raise ValueError(
            f"{error} An index or a value is too large. Check it against the header."
        ) from None
    own = matrix.row >= matrix.col if symmetry == "symmetric" else slice(None)  # It mirrors them.
    tails, heads = ([nodes[i] for i in ends[own]] for ends in (matrix.row, matrix.col))
    weights = {} if field == "pattern" else {"weight": matrix.data[own].tolist()}
    return Listing(EdgeTable(tails, heads, weights, symmetry == "symmetric"), nodes)


def _require_entries(text: str, layout: str, field: str) -> None:
    """SciPy reads 9,5 as 9, and drops what follows a value."""
    value = {"pattern": [], "integer": [r"[-+]?[0-9]+(\.0*)?"]}.get(field, [NUMBER])
    entry = re.compile(r"\s+".join(["[0-9]+"] * 2 * (layout == "coordinate") + value))
    lines = [(i, x) for i, x in enumerate(map(str.strip, text.split("\n")), 1) if x and x[0] != "%"]
    for number, line in lines[1:]:
        if not entry.fullmatch(line):
            raise ValueError(
                f"On line {number}, {line[:80]!r} is no entry of a {field} {layout} matrix. Use "
                "spaces between numbers, and a point in decimals."
            )


def read_graphml(text: str, choices: Choices) -> Listing:
    """NetworkX's reader drops nested graphs, further graphs and the defaults for "all"."""
    if "<!ENTITY" in text:
        raise ValueError("It declares XML entities, which can grow without end. Write them out.")
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        raise ValueError(f"It is not valid XML: {error}.") from None
    if len(root.findall("{*}graph")) != 1 or root.find(".//{*}hyperedge") is not None:
        raise ValueError(f"Its root {root.tag} must hold one graph, with no hyperedges.")
    keys = root.findall("{*}key")
    names = {key.get("id"): key.get("attr.name") or key.get("id", "") for key in keys}
    defaults = {
        names[key.get("id")]: default
        for key in keys
        if key.get("for", "all") in ("edge", "all") and (default := key.findtext("{*}default"))
    }

    def data(element: ElementTree.Element) -> dict[str, str]:
        found = {
            each.get("key", ""): (each.text or "").strip() for each in element.findall("{*}data")
        }
        return {names.get(key, key): value for key, value in found.items()}

    nodes, edges, two_way = root.findall(".//{*}graph/{*}node"), [], []
    for graph in root.findall(".//{*}graph"):
        usual = str(graph.get("edgedefault", "").lower() == "directed")
        for edge in graph.findall("{*}edge"):
            edges.append(
                (_name(edge.get("source")), _name(edge.get("target")), defaults | data(edge))
            )
            two_way.append(edge.get("directed", usual).lower() not in ("true", "1"))
    ids = [_name(node.get("id")) for node in nodes]
    return Listing(EdgeTable.of(edges, two_way), ids, [_label(data(node)) for node in nodes])


def read_gml(text: str, choices: Choices) -> Listing:
    try:
        import networkx
    except ImportError:
        raise ImportError(
            'GML needs NetworkX, from the `graphs` extra. In the checkout: pip install ".[graphs]"'
        ) from None
    # NetworkX takes 1e-05 for 1 and a key `e`, and refuses parallel edges that are not announced.
    text = re.sub(
        r'("[^"]*")|(?<=\s)([-+]?[0-9]+)(?=[eE][-+]?[0-9])', lambda x: x[1] or f"{x[2]}.", text
    )
    text = re.sub(r'("[^"]*"|#.*)|\bgraph\s*\[', lambda x: x[1] or f"{x[0]} multigraph 1 ", text)
    try:
        graph = networkx.parse_gml(text, label=None)
    except (networkx.NetworkXError, *_GML_FAULTS) as error:
        raise ValueError(f"It is not valid GML: {error}.") from None
    edges = [(str(u), str(v), data) for u, v, data in graph.edges(data=True)]
    ids, labels = list(map(str, graph)), [_label(data) for data in graph.nodes.values()]
    listing = Listing(EdgeTable.of(edges, not graph.is_directed()), ids, labels)
    return listing.renamed() or listing  # NetworkX writes a node as its label, and makes up an id.


def read_node_link(text: str, choices: Choices) -> Listing:
    """NetworkX's reader takes d3's indices for new nodes, and overwrites repeated edges."""
    try:
        graph = json.loads(text, object_pairs_hook=distinct_keys)
    except (RecursionError, ValueError) as error:
        raise ValueError(f"It is not valid JSON: {error}.") from None
    graph = _flat(graph, "elements", "options") if isinstance(graph, dict) else {}
    nodes, links = graph.get("nodes"), graph.get("links", graph.get("edges"))
    if not (isinstance(nodes, list) and isinstance(links, list)):
        raise ValueError('It needs the lists "nodes", and "links" or "edges", in one object.')
    if graph.get("directed") not in (None, 0, 1) or not all(isinstance(x, dict) for x in links):
        raise ValueError('Each link must be an object, and "directed" true or false.')
    nodes = [_flat(node, "data") if isinstance(node, dict) else {"id": node} for node in nodes]
    ids = [_name(node.get("id", node.get("key", i))) for i, node in enumerate(nodes)]
    edges = []
    for link in (_flat(link, "attributes", "data") for link in links):
        if not (ends := named_ends(keys := list(link), choices.columns)):
            raise ValueError(f"A link has only {keys[:20]}. Name its ends with --columns FROM,TO.")
        u, v = (link.pop(keys[i]) for i in ends)
        edges.append((u, v, link))
    labels, given = list(map(_label, nodes)), [end for edge in edges for end in edge[:2]]
    if not set(map(_name, given)) <= set(ids):  # As d3 has them: by name, or by place in the list.
        if set(map(_name, given)) <= set(labels) and None not in labels:
            ids, labels = list(map(str, labels)), list(ids)
        elif all(type(end) is int and 0 <= end < len(ids) for end in given):
            if all(map(str.isdecimal, ids)):
                raise ValueError("Its links' ends are not all ids, and may be places. Give ids.")
            edges = [(ids[u], ids[v], data) for u, v, data in edges]
    edges = [(_name(u), _name(v), data) for u, v, data in edges]
    directed = graph.get("directed", graph.get("type") in ("directed", "mixed"))  # graphology's
    two_way = [not directed or data.get("undirected") is True for _, _, data in edges]
    return Listing(EdgeTable.of(edges, two_way or not directed), ids, labels)


def _flat(item: dict[str, Any], *wrappers: str) -> dict[str, Any]:
    """With what Cytoscape and graphology put one level down."""
    inner = [item[key] for key in wrappers if isinstance(item.get(key), dict)]
    return dict(collections.ChainMap(item, *inner))


def _numbered(count: int) -> list[str]:
    memory.require(512 * count, f"A graph of {count} nodes", "Check the count in its header")
    return [str(node + 1) for node in range(count)]


def _name(node: Any) -> str:
    if node is None or isinstance(node, dict):
        raise ValueError(f"A node or an edge's end is {str(node)[:80]}. Give it an id.")
    return str(tuple(node) if isinstance(node, list) else node)  # JSON has no tuples.


def _label(attributes: dict[str, Any]) -> str | None:
    found = {key.casefold(): str(value) for key, value in attributes.items()}
    return found.get("label", found.get("name"))
