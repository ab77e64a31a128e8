"""Refuses rows that close a list of edges, and that have the form of edges themselves."""

import collections
import itertools
import re
from collections.abc import Sequence

from clrs_data._graph_files._rows import Row
from clrs_data.samplers.adjacency import NUMBER, EdgeTable


def refuse_footer(edges: EdgeTable) -> None:
    """Refuses last rows that are unlike the edges above them, and a mark such as `-1 -1`."""
    assert edges.lines is not None
    ends = zip(edges.lines, edges.tails, edges.heads, strict=True)
    rows = [Row(line, [tail, head]) for line, tail, head in ends]
    refuse_closing_marks(rows)
    rows_with = collections.Counter(node for row in rows for node in set(row.cells))
    is_lone = [all(rows_with[node] == 1 for node in row.cells) for row in rows]
    # Two different numbers make an edge, as they do in a first row.
    footer = _closing_run(rows, is_lone)
    _refuse([row for row in footer if _has_word(row) or len(set(row.cells)) == 1])


def refuse_closing_counts(rows: Sequence[Row]) -> None:
    """Refuses a last row that holds the numbers of nodes and of edges above it, and no more."""
    body = rows[:-1]
    counts = [len({node for row in body for node in row.cells}), len(body)]
    if len(body) > 2 and rows[-1].cells == list(map(str, counts)):
        _refuse(rows[-1:])


def refuse_closing_marks(rows: Sequence[Row]) -> None:
    """Refuses words below rows of numbered nodes, and -1 where no other node is negative."""
    _refuse(_closing_run(rows, [_has_word(row) for row in rows]))
    negatives = [
        (line, float(cell))
        for line, cells in rows
        for cell in cells
        if cell.startswith("-") and re.fullmatch(NUMBER, cell)
    ]
    if {value for _, value in negatives} == {-1}:
        line, _ = negatives[0]
        raise ValueError(
            f"On line {line}, -1 reads as a mark for the end of a list, or for no node. "
            "Delete it, or add --exact-labels if it is a node."
        )


def _closing_run(rows: Sequence[Row], is_odd: Sequence[bool]) -> Sequence[Row]:
    """The odd rows, if they come last, and are no more than the others."""
    num_usual = len(list(itertools.takewhile(lambda odd: not odd, is_odd)))
    is_closing = all(is_odd[num_usual:]) and 2 * num_usual >= len(rows)
    return rows[num_usual:] if is_closing else []


def _refuse(footer: Sequence[Row]) -> None:
    if footer:
        line, cells = footer[0]
        raise ValueError(
            f"On line {line}, {cells[:8]} reads as a footer. Delete it, or add --exact-labels if "
            "these are nodes."
        )


def _has_word(row: Row) -> bool:
    return not all(re.fullmatch(NUMBER, cell) for cell in row.cells)
