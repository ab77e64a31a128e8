"""Adjacency lists: a node and then its neighbours on each line, with no weights."""

import re

from clrs_data._graph_files._edge_list import refuse_matrix
from clrs_data._graph_files._footer import refuse_closing_marks
from clrs_data._graph_files._listing import Choices, Listing
from clrs_data._graph_files._rows import Row, split_table
from clrs_data.samplers.adjacency import NUMBER, EdgeTable, share_of_numbers

NETWORKX_STAMP = r"#.*\n# GMT "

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
    rows = split_table(_PUNCTUATION.sub(lambda match: match[1] or " ", text), " ").rows
    if not choices.exact_labels:
        _refuse_weight(_joined_weight(text))
    refuse_matrix(rows, choices)
    if choices.header:
        rows = rows[1:]
    elif choices.header is None and len(rows) > 2:
        _refuse_header(rows[0], rows[1:])
    if not choices.exact_labels:
        _refuse_other_numbers(text, rows)
    edges = EdgeTable.of(((cells[0], head, {}) for _, cells in rows for head in cells[1:]), False)
    lines = [line for line, cells in rows for _ in cells[1:]]
    nodes = {node for row in rows for node in row.cells}
    return Listing(edges._replace(lines=lines), list(nodes))


def _refuse_other_numbers(text: str, rows: list[Row]) -> None:
    """Refuses rows in which some numbers read as weights, counts or closing marks."""
    pairs = {(cells[0], head) for _, cells in rows for head in cells[1:]}
    has_every_row = {head for _, head in pairs} <= {cells[0] for _, cells in rows}
    if has_every_row and re.match(NETWORKX_STAMP, text):
        return
    refuse_closing_marks(rows)
    is_symmetric = all((head, tail) in pairs for tail, head in pairs)
    if not is_symmetric and not _is_short_and_plain(rows):
        _refuse_weight(_spaced_weight(rows))
        _refuse_counts(rows)


def _is_short_and_plain(rows: list[Row]) -> bool:
    """Whether there are at most two rows, of distinct nodes that are numbered with no gap.

    So few rows fit any pattern by chance.
    """
    if len(rows) > 2 or any(len(set(cells)) < len(cells) for _, cells in rows):
        return False
    nodes = {cell for _, cells in rows for cell in cells}
    return any(nodes == set(map(str, range(first, first + len(nodes)))) for first in (0, 1))


def _refuse_weight(weighted: tuple[int, str] | None) -> None:
    if weighted:
        line, pair = weighted
        raise ValueError(
            f"On line {line}, {pair[:80]!r} reads as a neighbour with a weight. Save a weighted "
            "graph as an edge list. If these are all nodes, add --exact-labels."
        )


def _joined_weight(text: str) -> tuple[int, str] | None:
    """The line and text of the first neighbour that punctuation joins to a number."""
    for match in _QUOTE_COMMENT_OR_WEIGHTED.finditer(text):
        if match["weighted"]:
            return text.count("\n", 0, match.start()) + 1, match[0]
    return None


def _spaced_weight(rows: list[Row]) -> tuple[int, str] | None:
    """The same where every neighbour, in every row, is followed by a number."""
    weights = [cell for _, cells in rows for cell in cells[2::2]]
    if all(len(row.cells) % 2 for row in rows) and share_of_numbers(weights) == 1:
        line, cells = next(row for row in rows if len(row.cells) > 1)
        return line, " ".join(cells[1:3])
    return None


def _refuse_counts(rows: list[Row]) -> None:
    """Refuses rows whose second cells all count the neighbours, with or without weights."""
    for width in (1, 2):
        counts = [f"{(len(cells) - 2) / width:g}" for _, cells in rows]
        if all(row.cells[1:2] == [count] for row, count in zip(rows, counts, strict=True)):
            raise ValueError(
                f"On line {rows[0].line}, {counts[0]} reads as the number of neighbours. Delete "
                "that column, or add --exact-labels if it holds nodes."
            )


def _refuse_header(first: Row, body: list[Row]) -> None:
    """Refuses a first row that counts the others, or whose words appear nowhere else."""
    nodes = {node for row in body for node in row.cells}
    is_apart = nodes.isdisjoint(first.cells) and not re.fullmatch(NUMBER, first.cells[0])
    if is_apart or first.cells[0] == str(len(body)):
        raise ValueError(
            f"On line {first.line}, {first.cells[:8]} reads as a header or the number of nodes. "
            "Add --header to skip it, or --no-header if these are nodes."
        )
