"""A user's graph as a table of edges: how its cells are read, and how it becomes a matrix."""

import re
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from clrs_data.samplers.runtime import memory

if TYPE_CHECKING:  # SciPy is slow to import.
    from scipy.sparse import csr_array
NUMBER = r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?"
_NUMBER = re.compile(NUMBER)
# A number, or a badly written one such as 9,5 or $3 or 2 miles.
_MEANT_AS_NUMBER = re.compile(rf"{NUMBER}|\W{{0,3}}\d[\d\s.,'\u2019_]*+(\D{{0,4}}|[a-z]+)")
_NO_VALUE = re.compile(r"\W*|n/?a|#n/a|nan|null|none", re.IGNORECASE)
_INDEX = re.compile(r"(.* )?((edge|link|row|osm|su|[efgou])?id|index|idx|key)( \d+)?")
_ROW_NUMBER = re.compile(
    r"(row|edge|line|record|seq)( (no|nr|num|number))?|no|nr|level \d|unnamed 0|"
)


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
        """The column that is named as the weight, or failing that, all columns that hold numbers.

        One of the two lists is empty. With `capacities`, "capacity" goes before "weight". A column
        that is named as an identifier is never a weight.
        """
        usual_names = ("capacity", "weight") if capacities else ("weight",)
        for usual in usual_names:
            named = [name for name in self.columns if name.casefold() == usual]
            if named:
                return named, []
        return [], self.numeric_names(range(len(self.tails)))

    def numeric_names(self, rows: Sequence[int]) -> list[str]:
        """The columns that hold a number in any of these rows, apart from identifiers."""
        return [
            name
            for name, cells in self.columns.items()
            if not is_index(name) and any(_is_numeric(cells[row]) for row in rows)
        ]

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


def words_of(name: str) -> str:
    """A column's name as words in lower case: `edge id` for `edge_id`, `EdgeID` or `Edge Id`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def is_index(name: str) -> bool:
    """Whether a column's name says that it identifies or numbers the rows."""
    return any(pattern.fullmatch(words_of(name)) for pattern in (_INDEX, _ROW_NUMBER))


def share_of_numbers(cells: Iterable[object]) -> float:
    """The share of numbers among the cells that hold anything. Badly written ones count."""
    texts = [str(cell).strip() for cell in cells if isinstance(cell, str | Real)]
    filled = [text for text in texts if not _NO_VALUE.fullmatch(text)]
    return sum(bool(_MEANT_AS_NUMBER.fullmatch(text)) for text in filled) / max(len(filled), 1)


def _is_numeric(cell: object) -> bool:
    """Whether a cell is a number of any type, or text that is meant as one. A flag is not."""
    if isinstance(cell, str):
        return share_of_numbers([cell]) > 0
    return not isinstance(cell, bool | np.bool_) and not np.isnan(_number(cell))


def _number(cell: Any) -> float:
    """A cell's value, or NaN if it is no number."""
    if isinstance(cell, str):
        return float(cell) if _NUMBER.fullmatch(cell.strip()) else np.nan
    try:
        return np.nan if getattr(cell, "ndim", 0) else float(cell)
    except (OverflowError, TypeError, ValueError):
        return np.nan
