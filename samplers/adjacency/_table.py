"""A user's graph as a table of edges: the one rule for its weights, and its one way to a matrix."""

import re
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np

from clrs_data.samplers.runtime import memory

NUMBER = r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?"
_NUMBER = re.compile(NUMBER)
# Also 9,5 or $3 or 2 miles.
_MEANT_AS_NUMBER = re.compile(rf"{NUMBER}|\W{{0,3}}\d[\d\s.,'\u2019_]*+(\D{{0,4}}|[a-z]+)")
_NO_VALUE = re.compile(r"\W*|n/?a|#n/a|nan|null|none", re.IGNORECASE)
_INDEX = re.compile(r"(.* )?((edge|link|row|osm|su|[efgou])?id|index|idx|key)( \d+)?")
_ROW_NUMBER = re.compile(
    r"(row|edge|line|record|seq)( (no|nr|num|number))?|no|nr|level \d|unnamed 0|"
)
_TIMESTAMP = re.compile(
    r"(?!.*\bper\b)(.* )?(time ?stamp|date|datetime|year|epoch|unix\w*|ts)( .*)?"
    r"|.* at|day|month|created|updated"
)
_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(\d{6})?|(\d\d?\.){2}\d{4}")
_QUANTITY = re.compile(r"weight|capacity|cost|length|dist(ance)?|km")


class EdgeTable(NamedTuple):
    """Edges as they were given, before any is merged or weighed."""

    tails: Sequence[Any]
    heads: Sequence[Any]
    columns: Mapping[str, Sequence[Any]]  # Or attributes, with None for an edge that lacks one.
    two_way: Any = False  # Of all edges, or of each.
    lines: Sequence[int] | None = None  # Where a file has each edge.

    @classmethod
    def of(cls, edges: Iterable[tuple[Any, Any, Mapping[Any, Any]]], two_way: Any) -> Self:
        """From ends and attributes, as NetworkX's `edges(data=True)` gives them."""
        edges = list(edges)
        spellings: dict[str, str] = {}
        columns: dict[str, list[Any]] = {}
        for number, (_, _, attributes) in enumerate(edges):
            for key, value in attributes.items():
                name = spellings.setdefault(str(key).casefold(), str(key))
                if name not in columns:
                    memory.require(8 * len(edges) * len(spellings), "The table", "Drop attributes")
                    columns[name] = [None] * len(edges)
                if columns[name][number] is None or key == name.casefold():
                    columns[name][number] = "" if value is None else value
        return cls([edge[0] for edge in edges], [edge[1] for edge in edges], columns, two_way)

    def edge(self, number: int) -> str:
        line = "" if self.lines is None else f" on line {self.lines[number]}"
        return f"edge from {self.tails[number]!r} to {self.heads[number]!r}{line}"

    @staticmethod
    def is_quantity(name: str) -> bool:
        """Such a column holds numbers, and is no end, index or timestamp, whatever its values."""
        return bool(_QUANTITY.fullmatch(words_of(name)))

    @classmethod
    def is_timestamp(cls, name: str, cells: Sequence[Any]) -> bool:
        """By its name, or by dates or Unix times from 1985 to 2039. Other times are durations."""
        if _TIMESTAMP.fullmatch(words_of(name)):
            return True
        if cls.is_quantity(name) or not cells:
            return False
        values = np.array([_number(cell) for cell in cells], float)
        seconds = values / [[1], [1e3], [1e6], [1e9]]  # From each unit, down to nanoseconds.
        is_unix = ((seconds > 5e8) & (seconds < 2.2e9)).any(axis=0)
        if "time" in name.casefold() and is_unix.any():
            return True
        if is_unix.all():
            return bool((values % 1e6).any())  # Round ones, such as 1000000000, are capacities.
        return all(_DATE.fullmatch(str(cell)) for cell in cells)

    def weight_names(self, capacities: bool) -> tuple[list[str], list[str]]:
        """The column that is the weight by its name; or else the others that could be."""
        for wanted in ("capacity", "weight") if capacities else ("weight",):
            if named := [name for name in self.columns if name.casefold() == wanted]:
                return named, []
        shares = {
            name: self.is_quantity(name) or share_of_numbers(cells)
            for name, cells in self.columns.items()
            if not is_index(name) and not self.is_timestamp(name, cells)
        }
        # One that is mostly text counts only if no other does: its text is then an error.
        mostly = [name for name, share in shares.items() if share >= 0.5]
        return [], mostly or [name for name, share in shares.items() if share > 0]

    def weights(self, name: str | None) -> np.ndarray:
        """A column's numbers. An edge without the attribute `weight` weighs 1, as in NetworkX."""
        if name is None:
            return np.ones(len(self.tails))
        usual = 1 if name.casefold() == "weight" else ""
        cells = [usual if cell is None else cell for cell in self.columns[name]]
        weights = np.array([_number(cell) for cell in cells], float)
        for number in np.flatnonzero(~np.isfinite(weights))[:1]:
            cell = cells[number]
            found = "no value" if isinstance(cell, str) and not cell else reprlib.repr(cell)
            raise ValueError(
                f"The {self.edge(number)} has {found} for {name!r}. Use a finite number, with a "
                "point in decimals and no units."
            )
        return weights

    def as_csr(
        self, numbers: Mapping[Any, int], weights: np.ndarray, capacities: bool
    ) -> tuple[Any, np.ndarray]:
        """SciPy's matrix on nodes that are so numbered, and the edges that repeat another.

        Parallel capacities add up. Of other parallel edges the lightest is kept.
        """
        from scipy import sparse

        for number in np.flatnonzero(capacities & (weights < 0))[:1]:  # A sum could hide it.
            raise ValueError(f"Negative capacity on the {self.edge(number)}. Use 0 or more.")
        n = max(numbers.values()) + 1
        ends = np.array([[numbers[x] for x in side] for side in (self.tails, self.heads)], np.int64)
        mirrored = np.flatnonzero(np.logical_and(self.two_way, ends[0] != ends[1]))
        edge = np.append(np.arange(len(weights)), mirrored)
        tails, heads = np.hstack([ends, ends[::-1, mirrored]])
        order = np.lexsort((edge, tails * n + heads))
        edge, tails, heads = edge[order], tails[order], heads[order]
        is_first = np.diff(tails * n + heads, prepend=-1) != 0
        merged = (np.add if capacities else np.minimum).reduceat(
            weights[edge], np.flatnonzero(is_first)
        )
        matrix = sparse.csr_array((merged, (tails[is_first], heads[is_first])), (n, n))
        matrix.eliminate_zeros()
        return matrix, np.unique(edge[~is_first])


def words_of(name: str) -> str:
    """`edge id` for `edge_id`, `EdgeID` and `Edge Id` alike."""
    return " ".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def is_index(name: str) -> bool:
    return any(pattern.fullmatch(words_of(name)) for pattern in (_INDEX, _ROW_NUMBER))


def share_of_numbers(cells: Iterable[Any]) -> float:
    """Among the cells that hold anything. A number that is badly written counts as one."""
    texts = [str(cell).strip() for cell in cells if isinstance(cell, str | Real)]
    filled = [text for text in texts if not _NO_VALUE.fullmatch(text)]
    return sum(bool(_MEANT_AS_NUMBER.fullmatch(text)) for text in filled) / max(len(filled), 1)


def _number(cell: Any) -> float:
    """NaN for what is none."""
    if isinstance(cell, str):
        return float(cell) if _NUMBER.fullmatch(cell.strip()) else np.nan
    try:
        return np.nan if getattr(cell, "ndim", 0) else float(cell)
    except (OverflowError, TypeError, ValueError):
        return np.nan
