"""The longest common subsequence (CLRS 15.4). One step updates every cell at once."""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from clrs_data.samplers.algorithms._fixed_point import FixedPoint, Sweep
from clrs_data.samplers.algorithms._strings import encode, string_inputs
from clrs_data.samplers.distributions import StringPair, TwoStrings
from clrs_data.samplers.engine import Probes
from clrs_data.samplers.ops import Deferred, first_true, indices, one_hot, select
from clrs_data.specs import OutputClass

DIAGONAL, UP, LEFT, OUTSIDE = range(4)


class Table(NamedTuple):
    length: Array  # [len(x), len(y)]
    arrow: Array  # [len(x), len(y)]


def _pose(x: Any, y: Any) -> StringPair:
    return StringPair(*encode(x=x, y=y))


class LcsLength(FixedPoint[StringPair, Table]):
    name = "lcs_length"
    problem = staticmethod(_pose)
    distribution = TwoStrings

    def start(self, problem: StringPair) -> Table:
        x, y = problem
        i, j = indices(len(x))[:, None], indices(len(y))[None, :]
        in_column = (j == 0) & (i >= first_true(x == y[0]))
        in_row = (i == 0) & (j >= first_true(y == x[0]))
        is_zero = ((i > 0) & (j > 0)) | (x[:, None] == y[None, :])
        arrow = jnp.where(is_zero, DIAGONAL, jnp.where(in_row, LEFT, UP))
        return Table((in_column | in_row).astype(jnp.int32), arrow)

    def sweep(self, problem: StringPair, table: Table) -> Table:
        x, y = problem
        padded = jnp.pad(table.length, ((1, 0), (1, 0)))
        diagonal, up, left = padded[:-1, :-1], padded[:-1, 1:], padded[1:, :-1]
        skipped = select(up >= left, Table(up, jnp.int32(UP)), Table(left, jnp.int32(LEFT)))
        swept = select(x[:, None] == y[None, :], Table(diagonal + 1, jnp.int32(DIAGONAL)), skipped)
        return select((indices(len(x)) > 0)[:, None] & (indices(len(y)) > 0)[None, :], swept, table)

    def watched(self, table: Table) -> Array:
        return table.length

    def inputs(self, problem: StringPair) -> Probes:
        return string_inputs(jnp.concatenate(problem), split=len(problem.x))

    def hints(self, problem: StringPair, state: Sweep[Table]) -> Probes:
        length, arrow = state.shown
        return {
            "b_h": Deferred(_arrows, _on_edges(arrow.astype(jnp.int8), OUTSIDE)),
            "c": Deferred(_lengths, length),
        }

    def outputs(self, problem: StringPair, state: Sweep[Table]) -> Probes:
        return {"b": _arrows(problem, _on_edges(state.after.arrow, OUTSIDE))}

    def max_steps(self, n: int) -> int:
        # Row t has every cell with i + j <= t + 1 right, and the last has i + j = n - 2.
        return max(1, n - 2)


def _on_edges(cells: Array, outside: int) -> Array:
    """Puts cell (i, j) on the edge from x's node i to y's node j."""
    rows, columns = cells.shape
    return jnp.pad(cells, ((0, columns), (rows, 0)), constant_values=outside)


def _lengths(problem: StringPair, length: Array) -> Array:
    return _on_edges(length, 0)


def _arrows(problem: StringPair, arrow: Array) -> Array:
    signs = np.array([[[1, 1, 1, OutputClass.MASKED]]], np.float32)
    return jnp.where(one_hot(arrow, 4) > 0, signs, 0)
