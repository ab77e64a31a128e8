"""GraphML. NetworkX's reader drops nested graphs, further graphs and the defaults for "all"."""

import re
from xml.etree import ElementTree

from clrs_data._graph_files._listing import Choices, Listing, label_among
from clrs_data.samplers.adjacency import EdgeTable, is_quantity

_DECLARATION = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["'](?!utf)([\w.-]+)""", re.IGNORECASE)
_OWN_ATTRIBUTES = ("id", "source", "target", "sourceport", "targetport", "directed", "isDirect")


def declared_encoding(data: bytes) -> str | None:
    """The encoding that an XML declaration names, unless it is one of Unicode's."""
    declaration = _DECLARATION.match(data)
    return declaration[1].decode() if declaration else None


def read(text: str, choices: Choices) -> Listing:
    """Nodes go by their ids, or in a drawing from yEd by the labels that it shows."""
    if "<!ENTITY" in text:
        raise ValueError("It declares XML entities, which can grow without end. Write them out.")
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        raise ValueError(f"It is not valid XML: {error}.") from None
    if len(root.findall("{*}graph")) != 1 or root.find(".//{*}hyperedge") is not None:
        raise ValueError(f"Its root {root.tag} must hold one graph, with no hyperedges.")

    key_names = {}
    defaults = {}
    no_weights = set()
    for key in root.findall("{*}key"):
        name = key.get("attr.name") or key.get("id", "")
        key_names[key.get("id", "")] = name
        if key.get("for", "all") not in ("edge", "all"):
            continue
        if key.findtext("{*}default"):
            defaults[name] = key.findtext("{*}default", "")
        # OSMnx declares every attribute a string, its `length` included.
        type_ = key.get("attr.type")
        if type_ == "boolean" or (type_ == "string" and not is_quantity(name)):
            no_weights.add(name)

    edges = []
    two_way = []
    for graph in root.findall(".//{*}graph"):
        is_directed = graph.get("edgedefault", "").lower() == "directed"
        for edge in graph.findall("{*}edge"):
            attributes = defaults | _attributes(edge, key_names)
            edges.append((_required(edge, "source"), _required(edge, "target"), attributes))
            directed = edge.get("directed", edge.get("isDirect", str(is_directed)))
            two_way.append(directed.lower() not in ("true", "1"))
    nodes = root.findall(".//{*}graph/{*}node")
    ids = [_required(node, "id") for node in nodes]
    labels = [label_among(_attributes(node, key_names)) for node in nodes]
    listing = Listing(EdgeTable.of(edges, two_way), ids, labels, no_weights=no_weights)
    return listing if root.find(".//{*}NodeLabel") is None else listing.renamed()


def _attributes(element: ElementTree.Element, key_names: dict[str, str]) -> dict[str, str]:
    """A node's or an edge's values: those on the tag itself, its data, and yEd's label."""
    on_tag = {name: text for name, text in element.attrib.items() if name not in _OWN_ATTRIBUTES}
    values = dict(on_tag)
    for data in element.findall("{*}data"):
        key = data.get("key", "")
        yed_label = data.findtext(".//{*}NodeLabel") or data.findtext(".//{*}EdgeLabel")
        name = "label" if yed_label else key_names.get(key, key)
        value = (yed_label or data.text or "").strip()
        if on_tag.get(name, value) != value:
            raise ValueError(f"The tag {element.attrib} also has {value!r} as {name!r}. Keep one.")
        values[name] = value
    return values


def _required(element: ElementTree.Element, name: str) -> str:
    if name not in element.attrib:
        raise ValueError(f"The tag {element.attrib} has no {name!r}. Give it one.")
    return element.attrib[name]
