"""The longest common subsequence (CLRS 15.4). One step updates every cell at once."""

import types
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from clrs_data.samplers.algorithms import _preconditions
from clrs_data.samplers.algorithms._fixed_point import FixedPoint, Sweep
from clrs_data.samplers.algorithms._strings import STRING_MEANINGS, encode, string_inputs
from clrs_data.samplers.distributions import StringPair, TwoStrings
from clrs_data.samplers.engine import Description, PictureRoles, Probes
from clrs_data.samplers.ops import (
    Bool,
    Deferred,
    Int,
    fill_past,
    first_case,
    first_true,
    indices,
    one_hot,
    select,
    varying_like,
)
from clrs_data.specs import OutputClass

DIAGONAL, UP, LEFT, OUTSIDE = range(4)


class Table(NamedTuple):
    """For each pair of prefixes, a common subsequence's length and the cell that it came from."""

    length: Array  # [len(x), len(y)]
    arrow: Array  # [len(x), len(y)]


def _problem_from(x: str | np.ndarray, y: str | np.ndarray) -> StringPair:
    return StringPair(*encode(x=x, y=y))  # type: ignore[arg-type]


class LcsLength(FixedPoint[StringPair, Table]):
    """A cell is one more than its diagonal neighbour on a match, else the larger of up and left."""

    name = "lcs_length"
    problem = staticmethod(_problem_from)
    preconditions = (_preconditions.symbols_in_alphabet,)
    distribution = TwoStrings
    padding_value = -1  # No symbol, so that it shows where each string ends.
    padded_fields = types.MappingProxyType({"x": 1, "y": 1})
    picture_roles = PictureRoles(symbols="↖↑←")
    description = Description(
        task="Fill in the arrows of the table for the longest common subsequence of two strings.",
        step="Every cell is updated from its neighbours.",
        trace="A cell pairs a symbol of the first string with one of the second, and has a length "
        "and an arrow. Up is the cell of the first string's previous symbol, left is that of the "
        "second's, and a cell outside the table has length 0. If the symbols match, the arrow is "
        "0 and the length is 1 more than the cell up and left. Otherwise, if up is at least left, "
        "the arrow is 1 with up's length, and if not, 2 with left's. In the first step the cells "
        "of either string's first symbol are final, and the others have arrow 0 and length 0. A "
        "sweep updates all those others at once, from the lengths before the sweep. Each sweep "
        "that changes a length is one step. The first that changes none is no step, and its "
        "arrows are the answer.",
        probes={
            **STRING_MEANINGS,
            "b": "at [i][j], where key[i] is of the first string and key[j] of the second, 0 for a "
            "match, 1 to skip the first's symbol or 2 to skip the second's; -1 elsewhere",
            "c": "the length of each pair of prefixes' longest common subsequence so far",
        },
    )

    def sweep(self, problem: StringPair, table: Table) -> Table:
        diagonal, up, left = _neighbours(table.length)
        swept = first_case(
            (problem.x[:, None] == problem.y[None, :], Table(diagonal + 1, jnp.int32(DIAGONAL))),
            (up >= left, Table(up, jnp.int32(UP))),
            otherwise=Table(left, jnp.int32(LEFT)),
        )
        return select(self._grid(problem).inner_cells(), swept, table)

    def start(self, problem: StringPair) -> Table:
        """The first row and column, which no sweep changes."""
        x, y = problem
        i = indices(len(x))[:, None]
        j = indices(len(y))[None, :]
        in_column = (j == 0) & (i >= first_true(x == y[0]))
        in_row = (i == 0) & (j >= first_true(y == x[0]))
        # The benchmark starts the inner cells at class 0, which is DIAGONAL.
        is_diagonal = ((i > 0) & (j > 0)) | (x[:, None] == y[None, :])
        arrow = jnp.where(is_diagonal, DIAGONAL, jnp.where(in_row, LEFT, UP))
        return Table((in_column | in_row).astype(jnp.int32), arrow)

    def watched(self, table: Table) -> Array:
        return table.length

    def hints(self, problem: StringPair, state: Sweep[Table]) -> Probes:
        grid = self._grid(problem)
        length, arrow = state.shown
        return {"b_h": Deferred(_arrow_probe, grid.arrows(arrow)), "c": grid.lengths(length)}

    def outputs(self, problem: StringPair, state: Sweep[Table]) -> Probes:
        return {"b": _arrow_probe(problem, self._grid(problem).arrows(state.after.arrow))}

    def inputs(self, problem: StringPair) -> Probes:
        split = self._grid(problem).split
        node = indices(self.capacity)
        symbols = jnp.where(node < split, problem.x[node], problem.y[node - split])
        return string_inputs(symbols, split, self.n)

    def fields(self, inputs: Probes, like: StringPair) -> Probes:
        symbols = fill_past(inputs["key"].argmax(axis=-1), self.n, self.padding_value)
        split = first_true(inputs["string"] > 0)
        x = fill_past(symbols[: len(like.x)], split, self.padding_value)
        y = symbols.at[split + indices(len(like.y))].get(mode="fill", fill_value=self.padding_value)
        return {"x": x, "y": y}

    def accepts(self, inputs: Probes, answer: Probes, truth: Probes) -> Bool:
        """Any arrows that each lead to a longest subsequence."""
        second = inputs["string"]
        node = indices(self.capacity)
        cells = (~second & (node < self.n))[:, None] & second[None, :]
        matches = cells & (inputs["key"][:, None] == inputs["key"][None, :])

        def next_row(up: Array, match: Array) -> tuple[Array, tuple[Array, Array]]:
            row = lax.cummax(jnp.where(match, jnp.roll(up, 1) + 1, up))
            return row, (row == up, row == jnp.roll(row, 1))

        _, ties = lax.scan(next_row, varying_like(second, 0 * node), matches)
        up, left = ties
        arrow = answer["b"]
        right = (arrow == DIAGONAL) & matches | (arrow == UP) & up | (arrow == LEFT) & left
        return jnp.all(right | ~cells)

    def max_steps(self, n: int) -> int:
        # Row t has every cell with i + j <= t + 1 right, and the last has i + j = n - 2.
        return max(1, n - 2)

    def _grid(self, problem: StringPair) -> "_Grid":
        return _Grid(problem, self.n, self.capacity)


def _neighbours(cells: Array) -> tuple[Array, Array, Array]:
    """For each cell, the one up and to the left, the one above, and the one to the left."""
    padded = jnp.pad(cells, ((1, 0), (1, 0)))
    return padded[:-1, :-1], padded[:-1, 1:], padded[1:, :-1]


class _Grid(NamedTuple):
    """Where the table lies among the edges: cell (i, j) joins x's node i to y's node j."""

    strings: StringPair
    n: Int
    capacity: int

    @property
    def split(self) -> Int:
        """The length of x, without its padding."""
        x = self.strings.x
        return len(x) if isinstance(self.n, int) else first_true(x < 0)

    def inner_cells(self) -> Array:
        """The cells past the first row and column, and short of the padding."""
        rows = fill_past(indices(len(self.strings.x)) > 0, self.split, False)
        columns = fill_past(indices(len(self.strings.y)) > 0, self.n - self.split, False)
        return rows[:, None] & columns[None, :]

    def arrows(self, arrow: Array) -> Array:
        """The arrows on the edges, `[n, n]`."""
        return _on_edges(self._aligned(arrow.astype(jnp.int8), OUTSIDE), OUTSIDE, self.capacity)

    def lengths(self, length: Array) -> Deferred:
        """The hint `c`, which is recorded in the narrowest dtype that holds it."""
        narrow = length.astype(np.min_scalar_type(-self.capacity))
        return Deferred(_length_probe, self._aligned(narrow, 0), (self.capacity,))

    def _aligned(self, cells: Array, outside: int) -> Array:
        """A padded table, with its columns moved to y's nodes. An unpadded one stays as it is."""
        if isinstance(self.n, int):
            return cells
        column = indices(self.capacity)
        shifted = cells.take(column - self.split, axis=1, mode="clip")
        inside = (indices(len(cells)) < self.split)[:, None] & (column >= self.split)[None, :]
        return jnp.where(inside, shifted, outside)


def _on_edges(cells: Array, outside: int, n: int) -> Array:
    """The table in the top right corner of an `[n, n]` array that is otherwise `outside`."""
    rows, columns = cells.shape
    return jnp.pad(cells, ((0, n - rows), (n - columns, 0)), constant_values=outside)


def _length_probe(problem: StringPair, length: Array, n: int) -> Array:
    return _on_edges(length, 0, n)


def _arrow_probe(problem: StringPair, arrow: Array) -> Array:
    """Arrows as the benchmark's classes: one-hot, with -1 in the last class outside the table."""
    signs = np.array([[[1, 1, 1, OutputClass.MASKED]]], np.float32)
    return jnp.where(one_hot(arrow, 4) > 0, signs, 0)
