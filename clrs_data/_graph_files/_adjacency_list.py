"""Adjacency lists: a node and then its neighbours on each line, with no weights."""

import re

from clrs_data._graph_files._edge_list import refuse_matrix
from clrs_data._graph_files._listing import Choices, Listing
from clrs_data._graph_files._rows import Row, split_table
from clrs_data.samplers.adjacency import NUMBER, EdgeTable

_PUNCTUATION = re.compile(r'("[^"]*")|:(?=\s|$)|[,;]')
_WEIGHTED = (
    rf"(?<=[ \t])[^\s,;:]+[,;]{NUMBER}(?=[,;]?(\s|$))"  # 2,9
    rf"|[^\s,;:]+[:=]{NUMBER}(?=[\s,;]|$)"  # 2:9
    rf"|(?<=[ \t])[^\s,;:]+ +{NUMBER}[,;] *[^\s,;:]+ +{NUMBER}"  # 2 9, 3 1
    rf"|[^\s,;:]+, +{NUMBER}[; ]+[^\s,;:#]+,"  # 2, 9; 3, 1
    rf"|\S*[(\[]([^()\[\]\n]*[, ])?{NUMBER}[)\]]|\{{[^{{\n]*\}}"  # (2, 9), 2(9) and attributes
)
_QUOTE_COMMENT_OR_WEIGHTED = re.compile(rf'"[^"]*"|#.*|(?<![^\s,;])(?P<weighted>{_WEIGHTED})')


def read(text: str, choices: Choices) -> Listing:
    """Refuses neighbours that come with a weight, since the weights would be read as nodes."""
    for match in _QUOTE_COMMENT_OR_WEIGHTED.finditer(text):
        if match["weighted"] and not choices.exact_labels:
            line = text.count("\n", 0, match.start()) + 1
            raise ValueError(
                f"On line {line}, {match[0][:80]!r} reads as a neighbour with a weight. Save a "
                "weighted graph as an edge list. If these are all nodes, add --exact-labels."
            )
    rows = split_table(_PUNCTUATION.sub(lambda match: match[1] or " ", text), " ").rows
    refuse_matrix(rows, choices)
    if choices.header:
        rows = rows[1:]
    elif choices.header is None and len(rows) > 2:
        _refuse_header(rows[0], rows[1:])
    edges = EdgeTable.of(((cells[0], head, {}) for _, cells in rows for head in cells[1:]), False)
    lines = [line for line, cells in rows for _ in cells[1:]]
    nodes = {node for row in rows for node in row.cells}
    return Listing(edges._replace(lines=lines), list(nodes))


def _refuse_header(first: Row, body: list[Row]) -> None:
    """Refuses a first row that counts the others, or whose words appear nowhere else."""
    nodes = {node for row in body for node in row.cells}
    is_apart = nodes.isdisjoint(first.cells) and not re.fullmatch(NUMBER, first.cells[0])
    if is_apart or first.cells[0] == str(len(body)):
        raise ValueError(
            f"On line {first.line}, {first.cells[:8]} reads as a header or the number of nodes. "
            "Add --header to skip it, or --no-header if these are nodes."
        )
