"""A row of results: the cells that describe a split, then "samples", then what was measured."""

import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

Row: TypeAlias = dict[str, Any]

MEASURES = ("score", "exact", "valid")
MEASURED_COLUMNS = tuple(f"{name}{end}" for name in MEASURES for end in ("", "_low", "_high"))


def description_of(row: Mapping[str, Any]) -> Row:
    """The cells that say which split a row is of, with "samples" last."""
    names = itertools.takewhile(lambda name: name != "samples", row)
    return {name: row[name] for name in (*names, "samples")}


def describing_columns(rows: Iterable[Row]) -> list[str]:
    """The columns that stand before "samples" in any of the rows."""
    names = dict.fromkeys(name for row in rows for name in description_of(row))
    return [name for name in names if name != "samples"]


def naming_columns(rows: Sequence[Row]) -> list[str]:
    """The columns that name the rows, or "label" if those would not tell the rows apart.

    They are the columns that the labels repeat, and "algorithm" if the rows have several.
    """
    needed = {name for row in rows for name in _columns_in_label(row)}
    if "label" in needed:
        return ["label"]
    if len({row["algorithm"] for row in rows}) > 1:
        needed.add("algorithm")
    columns = [name for name in describing_columns(rows) if name in needed]
    names = {tuple(str(row.get(name, "")) for name in columns) for row in rows}
    return columns if len(names) == len(rows) else ["label"]


def _columns_in_label(row: Row) -> set[str]:
    """The columns from which `sweep` or `clrs30` made the label. Any other part gives "label"."""
    algorithm = row["algorithm"]
    columns = {f"{name}={cell}": name for name, cell in row.items()}
    columns |= {algorithm: "algorithm", f"name={algorithm}": "algorithm"}
    parts = re.split(r",(?=\w+=)", row["label"])
    return {columns.get(part, "label") for part in parts}
