"""A user's graph as a table of edges: how its cells are read, and how it becomes a matrix."""

import re
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from clrs_data.samplers.adjacency._names import is_index, is_quantity, is_timestamp
from clrs_data.samplers.runtime import memory

if TYPE_CHECKING:  # SciPy is slow to import.
    from scipy.sparse import csr_array
NUMBER = r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?"
_NUMBER = re.compile(NUMBER)
# A number, or a badly written one such as 9,5 or $3 or 2 miles.
_MEANT_AS_NUMBER = re.compile(rf"{NUMBER}|\W{{0,3}}\d[\d\s.,'\u2019_]*+(\D{{0,4}}|[a-z]+)")
_NO_VALUE = re.compile(r"\W*|n/?a|#n/a|nan|null|none", re.IGNORECASE)


class EdgeTable(NamedTuple):
    """Edges as they were given, before any is merged or weighed."""

    tails: Sequence[Any]
    heads: Sequence[Any]
    columns: Mapping[str, Sequence[Any]]  # Or attributes, with None for an edge that lacks one.
    two_way: Any = False  # Whether an edge is undirected: one flag for all, or one for each.
    lines: Sequence[int] | None = None  # Where a file has each edge.

    @classmethod
    def of(cls, edges: Iterable[tuple[Any, Any, Mapping[Any, object]]], two_way: Any) -> Self:
        """A table from ends and attributes, as NetworkX's `edges(data=True)` gives them.

        Attributes whose names differ only in case share a column. Where an edge has several of
        them, the one in lower case wins.
        """
        edges = list(edges)
        spellings: dict[str, str] = {}
        columns: dict[str, list[object]] = {}
        for number, (_, _, attributes) in enumerate(edges):
            for key, value in attributes.items():
                name = spellings.setdefault(str(key).casefold(), str(key))
                if name not in columns:
                    memory.require(8 * len(edges) * len(spellings), "The table", "Drop attributes")
                    columns[name] = [None] * len(edges)
                if columns[name][number] is None or key == name.casefold():
                    columns[name][number] = "" if value is None else value
        tails = [tail for tail, _, _ in edges]
        heads = [head for _, head, _ in edges]
        return cls(tails, heads, columns, two_way)

    def edge(self, number: int) -> str:
        """One edge in words, for a message."""
        line = "" if self.lines is None else f" on line {self.lines[number]}"
        return f"edge from {self.tails[number]!r} to {self.heads[number]!r}{line}"

    def weight_names(self, capacities: bool) -> tuple[list[str], list[str]]:
        """The column that is named as the weight, or failing that, all that could be weights.

        One of the two lists is empty. With `capacities`, "capacity" goes before "weight".
        """
        usual_names = ("capacity", "weight") if capacities else ("weight",)
        for usual in usual_names:
            named = [name for name in self.columns if name.casefold() == usual]
            if named:
                return named, []
        return [], self.numeric_names(range(len(self.tails)))

    def numeric_names(self, rows: Sequence[int]) -> list[str]:
        """The columns that could be the weights of these rows.

        Such a column is named as a quantity, or at least half of its values are numbers. One that
        is named as an identifier or as a date is never a weight.
        """
        names = []
        for name, column in self.columns.items():
            cells = [column[row] for row in rows if column[row] is not None]
            if not cells or is_index(name) or is_timestamp(name):
                continue
            if is_quantity(name) or share_of_numbers(cells) >= 0.5:
                names.append(name)
        return names

    def weights(self, name: str | None) -> np.ndarray:
        """A column's numbers. An edge without the attribute `weight` weighs 1, as in NetworkX."""
        if name is None:
            return np.ones(len(self.tails))
        usual = 1 if name.casefold() == "weight" else ""
        cells = [usual if cell is None else cell for cell in self.columns[name]]
        weights = np.array([_number(cell) for cell in cells], float)
        if not np.isfinite(weights).all():
            number = int(np.argmin(np.isfinite(weights)))
            cell = cells[number]
            found = "no value" if isinstance(cell, str) and not cell else reprlib.repr(cell)
            raise ValueError(
                f"The {self.edge(number)} has {found} for {name!r}. Use a finite number, with a "
                "point in decimals and no units."
            )
        return weights

    def as_csr(
        self, numbers: Mapping[Any, int], weights: np.ndarray, capacities: bool
    ) -> tuple["csr_array", np.ndarray]:
        """SciPy's matrix on nodes that are so numbered, and the edges that repeat another.

        Parallel capacities add up. Of other parallel edges the lightest is kept.
        """
        from scipy import sparse

        if capacities and (weights < 0).any():  # A sum could hide it.
            first = int(np.argmax(weights < 0))
            raise ValueError(f"Negative capacity on the {self.edge(first)}. Use 0 or more.")
        n = max(numbers.values()) + 1
        ends = np.array([[numbers[x] for x in side] for side in (self.tails, self.heads)], np.int64)

        # An undirected edge gives two arcs. `edge` is each arc's row of the table.
        mirrored = np.flatnonzero(np.logical_and(self.two_way, ends[0] != ends[1]))
        edge = np.append(np.arange(len(weights)), mirrored)
        tails, heads = np.hstack([ends, ends[::-1, mirrored]])
        order = np.lexsort((edge, tails * n + heads))
        edge, tails, heads = edge[order], tails[order], heads[order]

        is_first = np.diff(tails * n + heads, prepend=-1) != 0
        merge = np.add if capacities else np.minimum
        merged = merge.reduceat(weights[edge], np.flatnonzero(is_first))
        matrix = sparse.csr_array((merged, (tails[is_first], heads[is_first])), (n, n))
        matrix.eliminate_zeros()
        return matrix, np.unique(edge[~is_first])


def share_of_numbers(cells: Iterable[object]) -> float:
    """The share of numbers among the cells that hold anything. Badly written ones count."""
    filled = [cell for cell in cells if not _is_blank(cell)]
    return sum(map(_is_numeric, filled)) / max(len(filled), 1)


def _is_blank(cell: object) -> bool:
    """Whether a cell is None or NaN, or text that stands for no value."""
    if isinstance(cell, str | float | np.floating):
        return _NO_VALUE.fullmatch(str(cell).strip()) is not None
    return cell is None


def _is_numeric(cell: object) -> bool:
    """Whether a cell is a number of any type, or text that is meant as one. A flag is not."""
    if isinstance(cell, str):
        return _MEANT_AS_NUMBER.fullmatch(cell.strip()) is not None
    return not isinstance(cell, bool | np.bool_) and not np.isnan(_number(cell))


def _number(cell: Any) -> float:
    """A cell's value, or NaN if it is no number."""
    if isinstance(cell, str):
        return float(cell) if _NUMBER.fullmatch(cell.strip()) else np.nan
    try:
        return np.nan if getattr(cell, "ndim", 0) else float(cell)
    except (OverflowError, TypeError, ValueError):
        return np.nan
