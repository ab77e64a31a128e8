"""Edge lists and CSV: one edge in each row, with or without a header."""

import collections
import itertools
import re

from clrs_data._graph_files._columns import chosen_ends, is_no_end, named_ends, places, usual_ends
from clrs_data._graph_files._directions import is_direction_flag, two_way_edges
from clrs_data._graph_files._footer import refuse_closing_counts, refuse_footer
from clrs_data._graph_files._header import split_header
from clrs_data._graph_files._listing import Choices, Listing
from clrs_data._graph_files._rows import COMMENT_MARK, Row, split_table
from clrs_data.samplers.adjacency import NUMBER, EdgeTable, is_index, words_of
from clrs_data.samplers.runtime import memory

_NAME_THE_ENDS = "Name the ends with --columns FROM,TO, or add --format adjlist if it is that."
_SEVERAL_NUMBERS = re.compile(rf"{NUMBER}([\s,;]+{NUMBER})+")
# R's `write.table` quotes its names and its row numbers, and gives the row numbers no name.
_R_TABLE = re.compile(r'("[^"\n]+"[ \t,;]?)+\n"[0-9]+"')


def read(text: str, choices: Choices) -> Listing:
    """Reads rows that are separated by spaces, tabs, commas, semicolons or bars."""
    table = split_table(text)
    if _R_TABLE.match(text) and len(table.rows[0].cells) == table.width - 1:
        table.rows[0].cells.insert(0, "")
    refuse_matrix(table.rows, choices)
    names, rows = split_header(table, choices)
    marked = [row for row in rows if COMMENT_MARK.match(row.cells[0])]
    if marked and table.separator != " " and not choices.exact_labels:
        raise ValueError(
            f"On line {marked[0].line}, {marked[0].cells[:8]} reads as a comment or an edge. Start "
            "a comment with '# ', or add --exact-labels."
        )
    width = table._replace(rows=rows).width
    columns = columns_of(rows, names or places(width), all_needed=not names)
    filled = [name for name, cells in columns.items() if any(cells) or not name.isdecimal()]
    ends = _named_ends(list(columns), choices) or _first_two(filled)
    is_third_unnamed = len(filled) == 3 and filled[2].isdecimal() and filled[2] not in ends
    lines = [row.line for row in rows]
    edges = EdgeTable(columns.pop(ends[0]), columns.pop(ends[1]), columns, lines=lines)
    _refuse_odd_nodes(edges)
    if not choices.columns and not named_ends(names or ()):
        _refuse_third_end(edges, filled, ends)
    if not choices.exact_labels:
        refuse_footer(edges)
        if not names:
            refuse_closing_counts(rows)
    two_way = text.startswith("# Undirected graph") or two_way_edges(edges)  # As SNAP says it.
    return Listing(
        edges._replace(two_way=two_way),
        ends=ends if names else (),
        third=filled[2] if is_third_unnamed else None,
        no_weights=list(filter(is_direction_flag, columns)),
    )


def refuse_matrix(rows: list[Row], choices: Choices) -> None:
    """Refuses a square, labelled or not, that has a diagonal of zeros or holds only 0 and 1."""
    if choices.format or choices.columns or not rows or named_ends(rows[0].cells):
        return
    for n in (len(rows), len(rows) - 1):
        if n > 2 and all(n <= len(row.cells) <= len(rows) for row in rows):
            square = [row.cells[-n:] for row in rows[-n:]]
            is_hollow = all(re.fullmatch(r"0(\.0*)?(e\+00)?", square[i][i]) for i in range(n))
            if is_hollow or set().union(*square) <= {"0", "1"}:
                raise ValueError(
                    "It reads as an adjacency matrix. Save that as Matrix Market, or in JSON as "
                    '{"A": [[0, 1], [1, 0]]}. If it is a list, say which with --format.'
                )


def columns_of(rows: list[Row], names: list[str], all_needed: bool) -> dict[str, list[str]]:
    """Each column's cells. A column with no name goes by its place, unless it is the first."""
    if not rows:
        raise ValueError("It has no edges. Give one on each line, such as: 1 2 0.5")
    width = len(names)
    fewest = width if all_needed else 2
    for line, cells in rows:
        if not fewest <= len(cells) <= width:
            raise ValueError(
                f"The fields on line {line} are {cells[:8]}, where {width} are needed. Give each "
                "edge all its values, and each column a name in any header. Quote a name that "
                "holds the separator, write decimals with a point, and start a comment with '# '. "
                "For an adjacency list add --format adjlist."
            )
    memory.require(8 * width * len(rows), f"A table of {width} columns", "Drop some")
    names = [names[0], *(name or str(place) for place, name in enumerate(names[1:], 2))]
    name, count = collections.Counter(map(str.casefold, names)).most_common(1)[0]
    if count > 1:
        raise ValueError(f"{count} columns are called {name!r}. Give each its own name.")
    return {
        name: [row.cells[place] if place < len(row.cells) else "" for row in rows]
        for place, name in enumerate(names)
    }


def _named_ends(names: list[str], choices: Choices) -> list[str] | None:
    """The two columns that `--columns` asks for, or else the one pair with the usual names."""
    ends = chosen_ends(names, choices.columns)
    if ends is None and not choices.columns:
        return None
    if ends is None or ends[0] == ends[1]:
        raise ValueError(f"Its columns are {names[:20]}. {_NAME_THE_ENDS}")
    if not choices.columns and _has_other_reading(names, ends):
        raise ValueError(f"Its columns {names[:20]} read in two ways. {_NAME_THE_ENDS}")
    return [names[place] for place in ends]


def _has_other_reading(names: list[str], ends: list[int]) -> bool:
    """Whether the two columns that are named as ends could be reversed, or two others be meant."""
    tail, head = ends
    # An arc runs from its tail to its head, but a knowledge graph's `head,tail` runs the other way.
    if head < tail and names[head].casefold().startswith("head"):
        return True
    others = [name for place, name in enumerate(names) if place not in ends]
    # `start,end` may be times, and `src_port,dst_port` may describe the ends without being them.
    if usual_ends(names) and words_of(names[tail]) != "start":
        return usual_ends(others) is not None
    return sum(not is_no_end(name) for name in others) >= 2


def _first_two(names: list[str]) -> list[str]:
    """The first two columns that can be ends, if a quantity or at most one column follows."""
    rest = names if len(names) == 2 else list(itertools.dropwhile(is_no_end, names))
    is_closed = len(rest) > 2 and is_no_end(rest[2])
    if len(rest) < 2 or (len(rest) > 2 and is_no_end(rest[1])) or (len(rest) > 3 and not is_closed):
        raise ValueError(f"Its columns are {names[:20]}. {_NAME_THE_ENDS}")
    return rest[:2]


def _refuse_third_end(edges: EdgeTable, names: list[str], ends: list[str]) -> None:
    """Refuses a column after the first two that also reads as an end, which makes the first an id.

    In a list with no header, numbers in that column are weights, since the format says so.
    """
    following = names[names.index(ends[1]) + 1 :]
    if not following or is_no_end(following[0]):
        return
    third = following[0]
    try:
        edges.weights(third)
    except ValueError as error:
        raise ValueError(f"{error} If it is no weight, add --columns FROM,TO.") from None
    holds_nodes = not set(edges.heads).isdisjoint(edges.columns[third])
    if not third.isdecimal() and (is_index(ends[0]) or holds_nodes):
        raise ValueError(f"Its columns {names} read in two ways. {_NAME_THE_ENDS}")


def _refuse_odd_nodes(edges: EdgeTable) -> None:
    """Refuses a blank end, one that holds several numbers, and a last row of totals."""
    for number, ends in enumerate(zip(edges.tails, edges.heads, strict=True)):
        if not all(ends) or any(map(_SEVERAL_NUMBERS.fullmatch, ends)):
            raise ValueError(
                f"The {edges.edge(number)} has a node that is blank or several numbers. Use one "
                "separator throughout, and a point in decimals."
            )
    last = len(edges.tails) - 1
    for cells in (edges.tails, edges.heads, *edges.columns.values()):
        is_total = re.fullmatch(r"(?i)(grand )?(totals?|sum):?", cells[last])
        if is_total and cells.count(cells[last]) == 1:
            raise ValueError(
                f"The {edges.edge(last)} reads as a row of totals. Delete it, or move it up."
            )
