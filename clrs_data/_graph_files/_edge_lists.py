"""Graphs as rows of text. NetworkX's readers skip short lines in silence, and name none."""

import ast
import collections
import csv
import io
import itertools
import re
import statistics
from collections.abc import Sequence
from typing import NamedTuple

from clrs_data._graph_files._listing import MISSING, Choices, Listing, named_ends
from clrs_data.samplers.adjacency import NUMBER, EdgeTable, is_index, share_of_numbers
from clrs_data.samplers.runtime import memory

_TOP = 30  # The rows that decide the separator, and that a header is sought in.
_COMMENT = re.compile(r"\s*(#+(?!N/A|REF!|VALUE!|DIV/0!)|%+|//|sep=(?=.$))")  # Not Excel's errors.
_SPACE_OR_COMMENT = re.compile(r'("[^"]*")|\s#(\s.*)?$|[^\S ]')
_COMMENT_AFTER_NUMBER = re.compile(rf'(?<![^\t,;])( *+{NUMBER})\s++#\s[^\t,;"]*$')
_SEVERAL_NUMBERS = re.compile(rf"{NUMBER}([\s,;]+{NUMBER})+")
_SNAP_UNDIRECTED = re.compile(r"# Undirected graph\b")
_NUMPY_SCALAR = re.compile(r"\bnp\.\w+\(([^()]*)\)|\bnp\.(True|False)_")
_TWO_WAY = {"directed": False, "": False, "undirected": True, "mutual": True}


class _Row(NamedTuple):
    line: int
    cells: list[str]


def read_edge_list(text: str, choices: Choices) -> Listing:
    notes: list[str] = []
    rows, comment = _rows(text, separator := _separator(text))
    _refuse_matrix(rows, choices)
    header, rows = _header(_without_tight_comments(rows, notes), comment, choices, notes)
    # R and pandas may leave row numbers unnamed. So would `from,to,km` above `1,2,9,5`.
    if header and all(len(row.cells) == len(header.cells) + 1 for row in rows):
        may_be_numbered = '\n"1"' in text or (separator != "," and len(header.cells) > 2)
        if may_be_numbered and _counts([row.cells[0] for row in rows]):
            header = header._replace(cells=["", *header.cells])
            notes.append("The header is one name short, so the first column is taken for an index.")
    try:
        return _listing(header, rows, choices, notes, bool(_SNAP_UNDIRECTED.match(text)))
    except ValueError as error:  # A doubt about the first line may be the cause.
        raise ValueError(" ".join([str(error), *notes])) from None


def read_konect(text: str, choices: Choices) -> Listing:
    kind, weights, *_ = [*re.findall(r"\w+", text[:80].lower()), "", ""]
    if kind not in ("sym", "asym") or weights == "dynamic":
        raise ValueError(
            f"`{kind} {weights}` is not read: `bip` numbers two sides alike, and `dynamic` removes "
            "edges. Give a `sym` or `asym` file, or an edge list with a label for each node."
        )
    names = ["from", "to", "index" if weights == "unweighted" else "weight", "timestamp"]
    rows, _ = _rows(text, " ")
    width = max([2, *(len(row.cells) for row in rows)])
    return _listing(_Row(1, names[:width]), rows, choices, [], kind == "sym")._replace(ends=())


def read_attribute_lists(text: str, choices: Choices) -> Listing:
    """As NetworkX's `write_edgelist` writes them: `1 2 {'weight': 5}`."""
    bare, lines = re.sub(r"\{.*", "", text), _NUMPY_SCALAR.sub(r"\1\2", text).split("\n")
    rows, edges = _rows(bare, _separator(bare))[0], []
    for number, cells in rows:
        try:
            u, v = cells
            attributes = ast.literal_eval("{" + (lines[number - 1].partition("{")[2] or "}"))
            edges.append((u, v, {**attributes}))
        except (MemoryError, RecursionError, SyntaxError, TypeError, ValueError):
            raise ValueError(
                f"On line {number}, {lines[number - 1][:80]!r} is not two nodes and plain "
                "attributes. Write: 1 2 {'weight': 0.5}"
            ) from None
    return Listing(EdgeTable.of(edges, False)._replace(lines=[row.line for row in rows]))


def read_adjacency_list(text: str, choices: Choices) -> Listing:
    rows, _ = _rows(re.sub(r'("[^"]*")|:(?=\s|$)|[,;]', lambda x: x[1] or " ", text), " ")
    _refuse_matrix(rows, choices)
    for line, cells in rows:
        if cells[-1].endswith("}"):
            raise ValueError(f"On line {line} are attributes. Save the graph as an edge list.")
    edges = EdgeTable.of(((row.cells[0], v, {}) for row in rows for v in row.cells[1:]), False)
    return Listing(edges, list({node for row in rows for node in row.cells}))


def _separator(text: str) -> str:
    """The one that most of the first rows have outside quotes, or else a space."""
    bare = re.sub(r'(?m)^[ \t]*(#+|%+|//) .*|"[^"]*"', "", text[: 2**16])
    bare = re.sub(r"(?m)^([^\s,]+ +[^\s,]+ +\d+),(?=\d+$)", r"\1", bare)  # A decimal comma.
    lines = [line.strip() for line in bare.split("\n") if line.strip()]
    top = ([line for line in lines if not _COMMENT.match(line)] or lines)[:_TOP]
    counts = {each: sum(each in line for line in top) for each in "\t;,|"}
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] > sum(" " in line and best not in line for line in top) else " "


def _rows(text: str, separator: str) -> tuple[list[_Row], _Row]:
    """The rows that hold anything, without blanks at their ends; and the comment above them."""
    rows: list[_Row] = []
    comment, lines = _Row(0, []), enumerate(io.StringIO(text), 1)
    for number, line in lines:
        mark = _COMMENT.match(line)
        if mark and (separator == " " or mark[1] == "sep=" or line[mark.end() :][:1] in " \n"):
            if not rows and (words := re.findall(r"[^\s,;|]+", line[mark.end() :])):
                comment = _Row(number, words)
            continue
        if separator == " ":
            line = _SPACE_OR_COMMENT.sub(lambda x: x[1] or " ", line.strip())
        elif "#" in line:
            line = _COMMENT_AFTER_NUMBER.sub(r"\1", line)
        rest = itertools.chain([line], (more for _, more in lines))  # Taken while a quote is open.
        try:
            cells = next(csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True))
        except csv.Error as error:
            raise ValueError(f"On line {number}, a quote is unclosed or stray: {error}.") from None
        cells = [cell.strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append(_Row(number, cells))
    return rows, comment


def _refuse_matrix(rows: list[_Row], choices: Choices) -> None:
    """A square of numbers, labelled or not, with a diagonal of zeros or with only 0 and 1."""
    if choices.format or choices.columns or not rows or named_ends(rows[0].cells):
        return
    for n in len(rows), len(rows) - 1:
        if n > 2 and all(n <= len(row.cells) <= len(rows) for row in rows):
            square = [row.cells[-n:] for row in rows[-n:]]
            is_hollow = all(re.fullmatch(r"0(\.0*)?(e\+00)?", square[i][i]) for i in range(n))
            if is_hollow or set().union(*square) <= {"0", "1"}:
                raise ValueError(
                    "It looks like an adjacency matrix. Save that as Matrix Market, or in JSON as "
                    '{"A": [[0, 1], [1, 0]]}. If it is a list, say which with --format.'
                )


def _counts(cells: list[str]) -> bool:
    """Whether they number the rows, from 0 or from 1."""
    return any(all(x == str(i) for i, x in enumerate(cells, first)) for first in (0, 1))


def _without_tight_comments(rows: list[_Row], notes: list[str]) -> list[_Row]:
    """In CSV, `#a,#b` is an edge, unless it is too short or the other nodes are numbers."""
    marked = {line for line, cells in rows if _COMMENT.match(cells[0]) and not named_ends(cells)}
    if not marked:
        return rows
    numbered = share_of_numbers(cells[0] for line, cells in rows if line not in marked) >= 0.5
    kind = "comments" if numbered else "edges. A comment starts with '# '"
    for line in [line for line, cells in rows if line in marked and cells[1:]][:1]:
        notes.append(f"Rows such as line {line} are taken for {kind}.")
    return [row for row in rows if row.line not in marked or (row.cells[1:] and not numbered)]


def _header(
    rows: list[_Row], comment: _Row, choices: Choices, notes: list[str]
) -> tuple[_Row | None, list[_Row]]:
    """The row that names the columns, if one does, and the rows of edges."""
    if choices.header is False or not rows:
        return None, rows
    place = next((i for i, row in enumerate(rows[:_TOP]) if _names_ends(row, choices)), None)
    is_named = place is not None
    fits = len(comment.cells) == len(rows[0].cells) and _is_commented_header(comment.cells)
    if fits and not (is_named or choices.header):  # As SNAP and NumPy write a header.
        return comment, rows
    if place is None:  # A title has one cell.
        place = next((i for i, row in enumerate(rows[:_TOP]) if len(row.cells) > 1), 0)
    line, cells = rows[place]
    body = [row for row in rows[place + 1 :] if row.cells != cells]  # Files may have been joined.
    ends = [cells[i] for i in named_ends(cells, choices.columns) or []] or cells[:2]
    recurs = any(name in row.cells for name in ends if name for row in body)
    if is_named and recurs:  # Nodes are often called u or start, and seldom from.
        is_named = not place and ends[0].casefold() not in ("u", "start", "tail")
    if not (is_named or choices.header or _tops_numbers(cells, body, recurs)):
        if doubt := _doubt(rows, recurs):
            notes.append(
                f"Line {rows[0].line} is taken for an edge, but may be {doubt}. --header skips it, "
                "and --no-header keeps it."
            )
        return None, rows
    if choices.header and not is_named and share_of_numbers(rows[0].cells):  # Counts, not names.
        return None, rows[1:]
    if any(sum(map(bool, row.cells)) == len(cells) for row in rows[:place]):
        raise ValueError(
            f"The header on line {line} has what may be edges above it. Delete them, or add "
            "--no-header if it is an edge itself."
        )
    if recurs:
        body = rows[place + 1 :]
    if recurs and not choices.header:
        notes.append(f"Line {line} is taken for a header. If it is an edge, add --no-header.")
    if skipped := len(rows) - len(body) - 1:
        notes.append(f"Rows skipped, above the header on line {line} or equal to it: {skipped}.")
    return rows[place], body


def _is_commented_header(words: list[str]) -> bool:
    """`# id from to` is one, and `# edges from to` is prose."""
    is_column = is_index(words[0]) or EdgeTable.is_quantity(words[0])
    return bool(named_ends(words if is_column else words[:2]))


def _names_ends(row: _Row, choices: Choices) -> bool:
    ends = named_ends(row.cells, choices.columns) or named_ends(row.cells)
    return bool(ends) and not share_of_numbers(row.cells[i] for i in ends or ())


def _tops_numbers(cells: list[str], body: list[_Row], recurs: bool) -> bool:
    """Whether a word stands above numbers, or a blank above an index as pandas writes it."""

    def below(i: int) -> float:
        return share_of_numbers(cell for row in body[:1000] for cell in row.cells[i : i + 1])

    if not cells[0]:
        return below(0) == 1
    # A node that recurs is no column's name.
    places = [i for i in range(2 * recurs, len(cells)) if cells[i] and cells[i] not in MISSING]
    return not share_of_numbers(cells) and any(below(i) > 0.5 for i in places)


def _doubt(rows: Sequence[_Row], recurs: bool) -> str | None:
    """What else the first row may be, if not an edge."""
    first, edges = rows[0].cells, len(rows) - 1
    if not all(re.fullmatch(r"[0-9]{1,18}", cell) for cell in first):
        return "a header" if edges and not recurs and not share_of_numbers(first) else None
    if first == ["0", "1", "2"]:
        return "a header, as pandas numbers its columns"
    n, *counts = map(int, first)
    if counts and edges not in (*counts, 2 * counts[0], n):
        return None
    nodes = {cell for row in rows[1:] for cell in row.cells[:2]}
    return "a count of nodes and edges" if n >= len(nodes) > 0 else None


def _columns(header: _Row | None, rows: list[_Row]) -> dict[str, list[str]]:
    """By their names, or by their places from 1 if they have none."""
    if not rows:
        raise ValueError("It has no edges. Give one on each line, such as: 1 2 0.5")
    width = max(2, *statistics.multimode(len(row.cells) for row in ([header] if header else rows)))
    if re.fullmatch(r"(?i)(grand )?(totals?|sum):?", total := rows[-1].cells[0]) and not any(
        total in row.cells for row in rows[:-1]
    ):
        raise ValueError(f"The last row looks like a {total!r}. Delete it, or move an edge up.")
    for line, cells in rows:
        if len(cells) > width or len(cells) < (2 if header else width):
            raise ValueError(
                f"The fields on line {line} are {cells[:8]}, where {width} are needed. Give every "
                "edge all its values. Quote a name that holds the separator, write decimals with "
                "a point, and start a title or a comment with '# '. For an adjacency list add "
                "--format adjlist."
            )
    memory.require(8 * width * len(rows), f"A table of {width} columns", "Drop some")
    names = [str(i + 1) for i in range(width)]
    if header:  # A first column with no name is an index.
        names = [name or str(i + 1) * bool(i) for i, name in enumerate(header.cells)]
    for name, count in collections.Counter(map(str.casefold, names)).items():
        if count > 1:
            raise ValueError(f"{count} columns are called {name!r}. Give each its own name.")
    return {
        name: [row.cells[i] if i < len(row.cells) else "" for row in rows]
        for i, name in enumerate(names)
    }


def _listing(
    header: _Row | None, rows: list[_Row], choices: Choices, notes: list[str], two_way: bool
) -> Listing:
    columns = _columns(header, rows)
    ends, third = _ends(columns, choices)
    ahead = list(itertools.takewhile(lambda name: name not in ends, columns))
    tails, heads = map(columns.pop, ends)
    for name in ahead if len(rows) > 2 and not choices.weight else ():
        if _counts(columns[name]) and not (is_index(name) or EdgeTable.is_quantity(name)):
            notes.append(f"{name!r} numbers the rows, so it is no weight without --weight.")
            del columns[name]
    table = EdgeTable(tails, heads, columns, two_way, [row.line for row in rows])
    for number, pair in enumerate(zip(tails, heads, strict=True)):
        if not all(pair) or any(map(_SEVERAL_NUMBERS.fullmatch, pair)):
            raise ValueError(
                f"The {table.edge(number)} has a node that is blank or several numbers. Use one "
                "separator throughout, and a point in decimals."
            )
    if third and not choices.weight and any(columns[third]):
        try:
            table.weights(third)  # Or else it may be the rest of a name, or the true end.
        except ValueError as error:
            raise ValueError(f"{error} If it is no weight, add --columns FROM,TO.") from None
    return Listing(_with_directions(table), ends=ends if header else (), notes=notes)


def _ends(columns: dict[str, list[str]], choices: Choices) -> tuple[list[str], str | None]:
    """The ends' columns. If they are merely the first two, also any third."""
    names = list(columns)
    ends = named_ends(names, choices.columns)
    if choices.columns and not ends:
        ends = named_ends([str(i + 1) for i in range(len(names))], choices.columns)
    if ends and ends[0] != ends[1]:
        return [names[i] for i in ends], None
    filled = [name for name in names if name and (any(columns[name]) or not name.isdecimal())]
    # Ids may look like Unix times, so the first two are timestamps only by name.
    times = [x for i, x in enumerate(filled) if EdgeTable.is_timestamp(x, columns[x] * (i > 1))]
    quantities = [name for name in filled if EdgeTable.is_quantity(name)]
    if filled[2:]:  # The ends stand together, before the quantities or after them.
        runs = itertools.groupby((x for x in filled if x not in times), quantities.__contains__)
        filled = next((list(run) for is_quantity, run in runs if not is_quantity), [])
    may_start_with_id = [is_index(name) for name in filled] in ([1, 0, 0], [1, 1, 1])
    most = len(filled) if choices.weight else 2 if quantities else 3
    if choices.columns or may_start_with_id or not 2 <= len(filled) <= most:
        raise ValueError(
            f"Its columns are {names[:20]}. Name two of them as the ends with --columns FROM,TO, "
            "or for an adjacency list add --format adjlist."
        )
    return filled[:2], filled[2] if filled[2:] else None


def _with_directions(table: EdgeTable) -> EdgeTable:
    """Gephi's `Type` says of each edge whether it is directed."""
    cells = next((cells for name, cells in table.columns.items() if name.casefold() == "type"), [])
    kinds = [cell.casefold() for cell in cells]
    if not {"directed", "undirected"} & set(kinds):
        return table
    for number, kind in enumerate(kinds):
        if kind not in _TWO_WAY:
            raise ValueError(f"The {table.edge(number)} is {kind!r}. Use Directed or Undirected.")
    return table._replace(two_way=[_TWO_WAY[kind] for kind in kinds])
