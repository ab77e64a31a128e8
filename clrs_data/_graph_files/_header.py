"""Tells an edge list's header from its edges, and refuses a row that reads as either."""

import re
from collections.abc import Sequence

from clrs_data._graph_files._columns import chosen_ends, named_ends
from clrs_data._graph_files._labels import MISSING
from clrs_data._graph_files._listing import Choices
from clrs_data._graph_files._rows import TOP_ROWS, Row, Table
from clrs_data.samplers.adjacency import NUMBER, is_index, is_quantity, share_of_numbers

_COUNT = re.compile(r"[0-9]{1,18}")
_NO_NAME = re.compile(rf"{MISSING.pattern}|\W*|-?inf(inity)?", re.IGNORECASE)  # As a weight may be.
_FLAGS = "Add --header to skip it, or --no-header if it is an edge."


def split_header(table: Table, choices: Choices) -> tuple[list[str] | None, list[Row]]:
    """The names of the columns, if the file gives any, and the rows of edges."""
    rows = table.rows
    if choices.header is False or not rows:
        return None, rows
    width = table.width
    place = _header_place(rows, width, choices)
    titles = rows[:place]
    first = rows[place]
    body = rows[place + 1 :]

    if not _names_ends(first, choices):
        if titles and _are_numbers(titles[-1].cells):
            if choices.header:
                return None, rows[place:]
            raise ValueError(
                f"The short row on line {titles[0].line} reads as the number of nodes or edges. "
                "Add --header to skip it, or give it all its fields."
            )
        if not choices.header and _is_commented_header(table.comment, width, choices):
            return table.comment.cells, rows
    if first.cells in (["", "0", "1"], ["", "0", "1", "2"]):  # pandas' index and unnamed columns
        return ["", "from", "to", "weight"][: len(first.cells)], body
    if not choices.header and not _is_header(first, body, table.separator, choices):
        return None, rows
    if _are_numbers(first.cells):
        return None, body

    ends = _end_places(first, choices)
    edge_like = [row for row in titles if body and _resembles_edge(row, ends, body)]
    if edge_like and not choices.header:
        raise ValueError(
            f"Above the header on line {first.line}, line {edge_like[0].line} reads as a title or "
            f"as an edge. {_FLAGS}"
        )
    if not _ends_recur(first, ends, body):  # Joined files repeat the header.
        header = str(first.cells).casefold()
        body = [row for row in body if str(row.cells).casefold() != header]
    if body:
        _refuse_units(body[0], ends, body[1:])
    return first.cells, body


def _header_place(rows: list[Row], width: int, choices: Choices) -> int:
    """The place of a row that names the ends and is no edge, or else of the first full row."""
    for place, row in enumerate(rows[:TOP_ROWS]):
        if _names_ends(row, choices):
            is_first_full = all(len(title.cells) < width for title in rows[:place])
            if is_first_full or not _ends_recur(row, _end_places(row, choices), rows):
                return place
    return next((place for place, row in enumerate(rows) if len(row.cells) >= width), 0)


def _is_header(row: Row, body: list[Row], separator: str, choices: Choices) -> bool:
    """Whether the first full row is a header and no edge. It is refused if it reads as both."""
    ends = _end_places(row, choices)
    recurs = _ends_recur(row, ends, body)
    is_named = _names_ends(row, choices)
    has_number = _has_number(row.cells)
    if not has_number:
        words = [word for word, share in _shares_below(row, body) if share == 1]
        if any(map(is_quantity, words)):
            return True
        if not recurs and (is_named or not all(map(_NO_NAME.fullmatch, words))):
            return True
        # Graphs often have nodes called u and v, or start and end, but seldom these.
        if is_named and row.cells[ends[0]].casefold() in ("source", "from"):
            return True

    # pandas names two columns 0 and 1, so those numbers alone do not make an edge.
    has_numbered_end = _has_number(_cells_at(row, ends)) and row.cells != ["0", "1"]
    if _counts_the_graph(row, body):
        other = "the number of nodes and edges"
    elif row.cells == ["0", "1", "2"] and separator != " ":
        other = "pandas' header"
    elif (is_named and not has_number) or not (recurs or has_numbered_end):
        other = "a header"
    else:
        return False
    if not body:  # Without this row there is no graph.
        return False
    raise ValueError(f"On line {row.line}, {row.cells[:8]} reads as {other} or an edge. {_FLAGS}")


def _is_commented_header(comment: Row, width: int, choices: Choices) -> bool:
    """Whether the comment names each column, as SNAP's and NumPy's do."""
    words = comment.cells
    if len(words) != width or not _names_ends(comment, choices):
        return False
    ahead = words[: min(_end_places(comment, choices))]
    if choices.columns or all(is_index(word) or is_quantity(word) for word in ahead):
        return True
    raise ValueError(
        f"The comment on line {comment.line} reads as a header or as prose. Name the ends with "
        "--columns FROM,TO, or add --no-header."
    )


def _counts_the_graph(row: Row, body: list[Row]) -> bool:
    """Whether the row reads as a count of the nodes and a count of the edges below it."""
    if len(row.cells) < 2 or not all(_COUNT.fullmatch(cell) for cell in row.cells):
        return False
    counts = [int(cell) for cell in row.cells]
    pairs = {frozenset(edge.cells[:2]) for edge in body}
    nodes = frozenset().union(*pairs)
    fewest_nodes = len(nodes)
    if _ends_recur(row, [0, 1], body):  # Nodes are then numbered, and none passes their count.
        fewest_nodes = max([len(nodes), *(int(node) for node in nodes if _COUNT.fullmatch(node))])
    readings = [(counts[0], counts[1])]
    if counts[0] == counts[1]:  # A matrix's rows, columns and entries.
        readings.append((counts[0], counts[-1]))
    elif len(counts) == 2 and len(body) > 2:
        readings.append((counts[1], counts[0]))
    sizes = {len(body), len(pairs)}  # They differ where each edge is listed both ways.
    return any(n >= fewest_nodes and m in sizes for n, m in readings)


def _resembles_edge(row: Row, ends: Sequence[int], body: list[Row]) -> bool:
    """Whether the row shares a node with the edges, or has words and numbers as the first does."""
    own, usual = ([_has_number([cell]) for cell in each.cells] for each in (row, body[0]))
    return own == usual or (len(row.cells) > max(ends) and _ends_recur(row, ends, body))


def _refuse_units(row: Row, ends: Sequence[int], body: list[Row]) -> None:
    """Refuses a row below the header that has only words, where the edges below have numbers."""
    if not body or _has_number(row.cells) or _ends_recur(row, ends, body):
        return
    is_loop = len(set(_cells_at(row, ends))) == 1  # As in `str,str`.
    if is_loop or any(word and share > 0.5 for word, share in _shares_below(row, body)):
        raise ValueError(
            f"On line {row.line}, {row.cells[:8]} reads as a row of units or types. Delete it, or "
            "move it down if it is an edge."
        )


def _names_ends(row: Row, choices: Choices) -> bool:
    """Whether two of the row's cells are the usual names of the ends, or those of `--columns`."""
    ends = named_ends(row.cells, choices.columns) or named_ends(row.cells)
    return ends is not None and not _are_numbers(_cells_at(row, ends))


def _end_places(row: Row, choices: Choices) -> list[int]:
    """The columns that hold the ends if this row is the header."""
    return chosen_ends(row.cells, choices.columns) or named_ends(row.cells) or [0, 1]


def _ends_recur(row: Row, ends: Sequence[int], others: list[Row]) -> bool:
    """Whether one of the row's ends is also an end in a row that differs from it."""
    own = set(_cells_at(row, ends)) - {""}
    return any(own.intersection(_cells_at(x, ends)) for x in others if x.cells != row.cells)


def _shares_below(row: Row, body: list[Row]) -> list[tuple[str, float]]:
    """Each cell that is unlike its column, with the share of numbers below it."""
    top = [other for other in body[:1000] if other.cells != row.cells]
    shares = []
    for place, cell in enumerate(row.cells):
        below = [text for other in top for text in _cells_at(other, [place])]
        # Labels such as 10.0.0.1 or 4B pass for badly written numbers, in any row.
        if not share_of_numbers([cell]) or _are_numbers(below):
            shares.append((cell, share_of_numbers(below)))
    return shares


def _cells_at(row: Row, places: Sequence[int]) -> list[str]:
    return [row.cells[place] for place in places if place < len(row.cells)]


def _are_numbers(cells: Sequence[str]) -> bool:
    return all(re.fullmatch(NUMBER, cell) for cell in cells)


def _has_number(cells: Sequence[str]) -> bool:
    return any(re.fullmatch(NUMBER, cell) for cell in cells)
