"""KONECT's `out.*` files: a line with the graph's kind, an optional line of counts, and edges."""

import re

import numpy as np

from clrs_data._graph_files._edge_list import columns_of
from clrs_data._graph_files._footer import refuse_footer
from clrs_data._graph_files._listing import Choices, Listing, numbered_nodes
from clrs_data._graph_files._rows import split_table
from clrs_data.samplers.adjacency import EdgeTable

_TOP = re.compile(
    r"\s*%\s*(?P<kind>a?sym)[ \t]*(?P<weights>(?!dynamic)\w*)\s*\n"
    r"(%[ \t]*(?P<edges>[0-9]+)([ \t]+(?P<nodes>[0-9]+)[ \t0-9]*)?$)?",
    re.IGNORECASE | re.MULTILINE,
)


def read(text: str, choices: Choices) -> Listing:
    """In a `positive` or `unweighted` file, the third column counts parallel edges."""
    top = _TOP.match(text)
    if top is None:
        raise ValueError(
            "It must start with `% sym` or `% asym`. `bip` numbers two sides alike, and `dynamic` "
            "removes edges, so neither is read. Give an edge list with a label for each node."
        )
    is_counted = top["weights"].lower() in ("positive", "unweighted")
    table = split_table(text, " ")  # One line may have both spaces and tabs.
    if all(len(row.cells) == 1 for row in table.rows):
        table = split_table(text)
    names = ["from", "to", "count" if is_counted else "weight", "timestamp"]
    width = max([2, *(len(row.cells) for row in table.rows)])
    columns = columns_of(table.rows, names[:width], all_needed=False)
    lines = [row.line for row in table.rows]
    two_way = top["kind"].lower() == "sym"
    edges = EdgeTable(columns.pop("from"), columns.pop("to"), columns, two_way, lines)
    if not choices.exact_labels:
        refuse_footer(edges)

    copies = np.ones(len(lines))
    if "count" in columns:
        columns["count"] = [cell or "1" for cell in columns["count"]]
        if top["weights"].lower() == "positive":
            columns["capacity"] = columns["count"]  # Parallel edges of capacity 1 add up.
            copies = edges.weights("count")
    if top["edges"] and int(top["edges"]) not in (len(lines), copies.sum()):
        raise ValueError(
            f"The count on line 2 is {top['edges']} edges, not {len(lines)}. Is it cut short?"
        )
    nodes = []
    if top["nodes"] and int(top["nodes"]) != len({*edges.tails, *edges.heads}):
        nodes = numbered_nodes(int(top["nodes"]))  # Some have no edge, or else the count is wrong.
    doubled = np.flatnonzero(copies > 1).tolist()
    return Listing(edges, nodes, no_weights=("count", "capacity"), doubled=doubled)
