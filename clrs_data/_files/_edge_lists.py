"""Graphs as lines of text. NetworkX's reader skips short lines in silence, and names none."""

import ast
import csv
import decimal
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

from clrs_data.samplers.runtime import memory

_COMMENT = re.compile(r"^\s*(#|%|//).*|\s#(\s.*)?$")
_NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?"
_COLUMNS = (
    {"source", "src", "from", "tail", "sender", "u", "node1", "fromnodeid", "start"},
    {
        "target",
        "dst",
        "dest",
        "destination",
        "to",
        "head",
        "receiver",
        "v",
        "node2",
        "tonodeid",
        "end",
    },
    {"weight", "w", "length", "distance", "cost", "capacity"},
)


class Listing(NamedTuple):
    """Edges as a file has them, between nodes that are numbered by their labels."""

    labels: list[Any]
    tails: Any
    heads: Any
    weights: Any
    symmetric: bool = False

    @classmethod
    def of(
        cls, edges: Sequence[Sequence[str]], nodes: Sequence[str] = (), symmetric: bool = False
    ) -> Self:
        """From each edge's place, ends and weight. Labels are integers if all are, or else text."""
        names = {*nodes, *(name for edge in edges for name in edge[1:3])}
        if not names:
            raise ValueError("It has no nodes. Give one edge on each line, such as: 1 2 0.5")
        label: dict[str, Any] = {name: _integer(name) for name in names}
        if None in label.values():
            label = {name: name for name in names}
        labels = sorted(set(label.values()))
        index = {each: number for number, each in enumerate(labels)}
        tails, heads = ([index[label[edge[end]]] for edge in edges] for end in (1, 2))
        return cls(labels, tails, heads, [_weight(edge[0], edge[3]) for edge in edges], symmetric)


def require_nodes(count: int) -> None:
    if count < 1:
        raise ValueError("It has no nodes. Give at least one.")
    memory.require(256 * count, f"A graph of {count} nodes", "Check the count in its header")


def read_dimacs(text: str) -> Listing:
    size, arcs = None, []
    for number, line in enumerate(text.splitlines(), 1):
        match line.split():
            case [] | ["c", *_]:
                pass
            case ["p", "sp", n, m] if size is None and (n + m).isdecimal():
                size = int(n), int(m)
                require_nodes(size[0])
            case ["a", u, v, weight] if size and all(
                x.isdecimal() and 1 <= int(x) <= size[0] for x in (u, v)
            ):
                arcs.append((int(u) - 1, int(v) - 1, _weight(f"Line {number}", weight)))
            case _:
                raise ValueError(
                    f"Line {number} is {line[:80]!r}. DIMACS has one `p sp NODES ARCS`, then lines "
                    "`a FROM TO WEIGHT` with nodes from 1 to NODES."
                )
    if size is None or size[1] != len(arcs):
        raise ValueError(
            f"It has {len(arcs)} arcs, and no line `p sp NODES {len(arcs)}`. Is it cut short?"
        )
    tails, heads, weights = ([arc[i] for arc in arcs] for i in range(3))
    return Listing(list(range(1, size[0] + 1)), tails, heads, weights)


def read_edge_list(text: str) -> Listing:
    rows = list(_rows(text))
    columns = _header(rows)
    width = len(rows[0][1]) if rows else 0
    edges = []
    for number, fields in rows[columns is not None :]:
        if len(fields) != width or not (width >= 2 if columns else 2 <= width <= 3):
            wanted = (
                f"as many as line {rows[0][0]}"
                if len(fields) != width
                else "FROM, TO and maybe WEIGHT"
            )
            raise ValueError(
                f"Line {number} has {len(fields)} fields, {fields[:4]}. Give it {wanted}, or start "
                "a comment with #."
            )
        u, v, weight = [*(fields[i] for i in columns or range(width)), "1"][:3]
        for name in (u, v):
            if not name or re.fullmatch(rf"{_NUMBER}([\s,;]+{_NUMBER})+", name):
                raise ValueError(
                    f"Line {number} has the node {name!r}. Use one separator throughout, and a "
                    "point in decimals."
                )
        edges.append((f"Line {number}", u, v, weight))
    return Listing.of(edges)


def _rows(text: str) -> Iterator[tuple[int, list[str]]]:
    """The first row decides the separator."""
    separator = None
    for number, line in enumerate(text.splitlines(), 1):
        line, brace, attributes = _COMMENT.sub("", line).partition(" {")
        if not line.strip(" \t,;"):
            continue
        separator = separator or next((each for each in "\t;," if each in line.strip()), " ")
        line = line.replace("\t", " ") if separator == " " else line
        try:
            (fields,) = csv.reader(
                [line.strip()], delimiter=separator, skipinitialspace=True, strict=True
            )
            fields = [field.strip() for field in fields]
            while not fields[-1] and len(fields) > 2:
                fields.pop()
            if brace:  # As NetworkX writes them.
                fields.append(str(ast.literal_eval("{" + attributes).get("weight", 1)))
        except (
            csv.Error,
            AttributeError,
            MemoryError,
            RecursionError,
            SyntaxError,
            TypeError,
            ValueError,
        ):
            raise ValueError(
                f"Line {number} has unclosed quotes or braces. Write: FROM TO WEIGHT"
            ) from None
        yield number, fields


def _header(rows: list[tuple[int, list[str]]]) -> list[int] | None:
    """The columns of the ends and of any weight, if the first row names them."""
    if len(rows) < 2:
        return None
    first = [re.sub(r"[\s_]", "", field.lower()) for field in rows[0][1]]
    named = [next((i for i, field in enumerate(first) if field in names), -1) for names in _COLUMNS]
    is_numeric = [[bool(re.fullmatch(_NUMBER, field)) for field in row] for _, row in rows]
    above_numbers = not any(is_numeric[0]) and any(
        all(row[i : i + 1] == [True] for row in is_numeric[1:]) for i in range(len(first))
    )
    # Without numbers to tell, nodes may be called u and v, so long as they come up again.
    recurs = any(set(rows[0][1][:2]) & set(row) for _, row in rows[1:])
    if min(named[:2]) >= 0 and not any(is_numeric[0]) and not recurs:
        if named[2] >= 0:
            return named
        others = (i for i, field in enumerate(first) if i not in named and field != "id")
        numbers = [i for i in others if is_numeric[1][i : i + 1] == [True]]
        if len(numbers) > 1:
            raise ValueError("Several of its columns could be weights. Call one of them weight.")
        return named[:2] + numbers
    return list(range(len(first))) if above_numbers and 2 <= len(first) <= 3 else None


def _integer(name: str) -> int | None:
    """NumPy writes 1 as 1.000e+00."""
    if len(name) > 100 or not re.fullmatch(_NUMBER, name):
        return None
    value = decimal.Decimal(name)
    return int(value) if value == int(value) else None


def _weight(where: str, text: str) -> float:
    if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text):
        raise ValueError(
            f"{where} has the weight {text[:40]!r}. Use a number, with a point in decimals."
        )
    return float(text)
