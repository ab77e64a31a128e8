"""Quicksort (CLRS 7.1). One step is one comparison, or the placing of a pivot.

The recursion needs no stack: the next call always takes the leftmost run of two or more slots
that hold no placed pivot.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.algorithms._arrangement import (
    PARTITION_MEANINGS,
    PARTITION_RULE,
    Arrangement,
    Partition,
)
from clrs_data.samplers.algorithms.sorting._sort import SORTED, Sort
from clrs_data.samplers.distributions import Keys
from clrs_data.samplers.engine import Description, Probes
from clrs_data.samplers.ops import Bool, fill_past, first_true, indices, put, select


class State(NamedTuple):
    """The partition that is under way, and the pivots of those that have ended."""

    partition: Partition
    placed: Array  # [n] the slots of the pivots placed so far

    @property
    def array(self) -> Arrangement:
        return self.partition.array


class Quicksort(Sort[State]):
    """Partitions around the last key, and then sorts the left part and the right."""

    name = "quicksort"
    description = Description(
        task="Sort the keys in ascending order.",
        step="One key is compared with the pivot, or the pivot moves to its place.",
        trace=f"{PARTITION_RULE} Partition the whole array, then sort the part left of the pivot, "
        "and then the part right of it. A part with fewer than two keys has no step. The first "
        "step is the array after the first comparison, and not the array as given.",
        probes=SORTED | PARTITION_MEANINGS,
    )

    def init(self, problem: Keys) -> State:
        array = Arrangement.identity(len(problem.key))
        nothing = jnp.zeros(len(problem.key), bool)
        placed = fill_past(nothing, self.n, True)
        # The benchmark has no row for the untouched array.
        return _advance(problem, Partition.of(array, 0, self.n - 1), placed)

    def step(self, problem: Keys, state: State) -> State:
        p = _next_run(state.placed)
        r = first_true(state.placed & (indices(len(state.placed)) > p)) - 1
        next_call = Partition.of(state.array, p, r)
        partition = select(state.partition.finished, next_call, state.partition)
        return _advance(problem, partition, state.placed)

    def done(self, problem: Keys, state: State) -> Bool:
        return _next_run(state.placed) == len(state.placed)

    def hints(self, problem: Keys, state: State) -> Probes:
        return state.partition.hints()

    def max_steps(self, n: int) -> int:
        # Sorted keys are partitioned at every size from n down to 2.
        return max(1, n * (n + 1) // 2 - 1)


def _advance(problem: Keys, partition: Partition, placed: Array) -> State:
    """The state after one more comparison. A partition that this finishes has placed its pivot."""
    partition = partition.advance(problem.key)
    return State(partition, put(placed, partition.boundary, True, when=partition.finished))


def _next_run(placed: Array) -> Array:
    """The first of two neighbouring slots that both lack a pivot, or `n` if there is none."""
    return first_true(~placed & ~jnp.append(placed[1:], True))
