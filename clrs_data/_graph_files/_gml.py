"""GML, which NetworkX reads."""

import re

from clrs_data._graph_files._listing import Choices, Listing, label_among
from clrs_data.samplers.adjacency import EdgeTable

# What NetworkX misreads or refuses, and how each is written for it.
_REWRITES = {
    r"(?<=\s)[-+]?[0-9]+(?=[eE][-+]?[0-9])": "{}.",  # It takes 1e-05 for 1 and a key `e`.
    r"\b_": "gml{}",  # Its keys must start with a letter, and graph-tool's `_pos` does not.
    r"(?<=Creator )\w+": '"{}"',  # It wants quotes around every string.
    r"\bgraph\s*\[": "{} multigraph 1 ",  # It wants parallel edges to be announced.
}


def read(text: str, choices: Choices) -> Listing:
    """Nodes go by their labels, since NetworkX writes a node as its label and makes up an id."""
    try:
        import networkx
    except ImportError:
        raise ImportError(
            'GML needs NetworkX, from the `graphs` extra. In the checkout: pip install ".[graphs]"'
        ) from None
    for pattern, form in _REWRITES.items():
        text = _rewritten(text, pattern, form)
    try:
        graph = networkx.parse_gml(text, label=None)
    except (
        networkx.NetworkXError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
    ) as error:
        raise ValueError(f"It is not valid GML: {error}.") from None
    edges = [(str(tail), str(head), data) for tail, head, data in graph.edges(data=True)]
    ids = [str(node) for node in graph]
    labels = [label_among(data) for data in graph.nodes.values()]
    return Listing(EdgeTable.of(edges, not graph.is_directed()), ids, labels).renamed()


def _rewritten(text: str, pattern: str, form: str) -> str:
    """The text with each match put into `form`, outside strings and comments."""
    return re.sub(f'("[^"]*"|#.*)|{pattern}', lambda match: match[1] or form.format(match[0]), text)
