"""JSON with lists of nodes and links, as NetworkX, d3, Cytoscape and graphology write it.

NetworkX's own reader takes d3's indices for new nodes, and overwrites repeated edges.
"""

import json

from clrs_data._files import distinct_keys
from clrs_data._graph_files._columns import named_ends
from clrs_data._graph_files._listing import Choices, Listing, label_among
from clrs_data.samplers.adjacency import EdgeTable


def read(text: str, choices: Choices) -> Listing:
    """A link's ends are the nodes' ids, or else as in d3 their names or their places."""
    try:
        graph = _flattened(json.loads(text, object_pairs_hook=distinct_keys))
    except (RecursionError, ValueError) as error:
        raise ValueError(f"It is not valid JSON: {error}.") from None
    nodes = graph.get("nodes")
    links = graph.get("links", graph.get("edges"))
    if not (isinstance(nodes, list) and isinstance(links, list)):
        raise ValueError('It needs the lists "nodes", and "links" or "edges", in one object.')
    # In graphology, nodes have keys, and a graph is mixed unless its `type` says otherwise.
    has_keys = any(isinstance(node, dict) and "key" in node and "id" not in node for node in nodes)
    type_ = graph.get("type", "mixed" if has_keys else None)
    is_directed = graph.get("directed", type_ in ("directed", "mixed"))
    if is_directed not in (None, False, True):
        raise ValueError('"directed" must be true or false.')

    ids = [_id_of(node, place) for place, node in enumerate(nodes)]
    labels = [label_among(_flattened(node)) for node in nodes]
    edges = [_edge(link, choices) for link in links]
    ends = [end for tail, head, _ in edges for end in (tail, head)]
    names = {_text(end) for end in ends}
    name_of = {name: name for name in names}
    are_ids = names <= set(ids)
    are_labels = names <= set(labels) and len(set(labels) - {None}) == len(ids)
    if not are_ids:
        if are_labels:
            name_of = dict(zip(map(str, labels), ids, strict=True))
        elif all(type(end) is int and 0 <= end < len(ids) for end in ends):
            if all(map(str.isdecimal, ids)):
                raise ValueError("Its links' ends are not all ids, and read as places. Give ids.")
            name_of = {name: ids[int(name)] for name in names}
    named = [(name_of[_text(tail)], name_of[_text(head)], data) for tail, head, data in edges]
    two_way = [not is_directed or data.get("undirected") is True for _, _, data in edges]
    listing = Listing(EdgeTable.of(named, two_way), ids, labels)
    return listing.renamed() if are_labels and not are_ids else listing


def _flattened(item: object) -> dict[str, object]:
    """An object's members, with those one level down, as in `data` or `attributes`."""
    if not isinstance(item, dict):
        return {}
    members: dict[str, object] = {}
    for inner in item.values():
        if isinstance(inner, dict):
            members = inner | members
    return members | item


def _id_of(node: object, place: int) -> str:
    """A node's `id` or `key`, or else its place. A node that is no object is its own id."""
    if not isinstance(node, dict):
        return _text(node)
    return _text(node.get("id", node.get("key", _flattened(node).get("id", place))))


def _edge(link: object, choices: Choices) -> tuple[object, object, dict[str, object]]:
    """A link's two ends and its other members."""
    if not isinstance(link, dict):
        raise ValueError(f'A link is {str(link)[:80]}. Write: {{"source": 1, "target": 2}}')
    link = _flattened(link)
    keys = list(link)
    ends = named_ends(keys, choices.columns)
    if ends is None or ends[0] == ends[1]:
        raise ValueError(f"A link has only {keys[:20]}. Name its ends with --columns FROM,TO.")
    return link.pop(keys[ends[0]]), link.pop(keys[ends[1]]), link


def _text(node: object) -> str:
    """A node as text. A list stands for one of NetworkX's tuples, which JSON lacks."""
    if node is None or isinstance(node, dict):
        raise ValueError(f"A node or an edge's end is {str(node)[:80]}. Give it an id.")
    return str(tuple(node) if isinstance(node, list) else node)
