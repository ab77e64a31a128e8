"""Bubble sort (CLRS problem 2-2). One step is one comparison; there is no early exit."""

from typing import NamedTuple

import jax.numpy as jnp

from clrs_data.samplers.algorithms._arrangement import Arrangement
from clrs_data.samplers.algorithms.sorting._sort import SORTED, Sort
from clrs_data.samplers.distributions import Keys
from clrs_data.samplers.engine import Description, Probes
from clrs_data.samplers.ops import Bool, Int


class State(NamedTuple):
    """The array, and the place of the two loops."""

    array: Arrangement
    i: Int  # The slot that this pass fills; -1 before the first.
    j: Int  # The slot just compared with the one before it.


class BubbleSort(Sort[State]):
    """Pass i carries the smallest key that is left from the last slot down to slot i."""

    name = "bubble_sort"
    description = Description(
        task="Sort the keys in ascending order.",
        step="Two neighbours are compared, and swapped if need be.",
        trace="The first step is the array as given. For i from 0 to n - 2, and within that for j "
        "from n - 1 down to i + 1, swap slots j - 1 and j if the key in slot j is smaller. Each "
        "comparison is one step, with or without a swap. There is no early exit.",
        probes={
            **SORTED,
            "i": "the node in the slot that this pass fills",
            "j": "the node in the slot just compared with the one before it",
        },
    )

    def init(self, problem: Keys) -> State:
        return State(Arrangement.identity(len(problem.key)), i=-1, j=0)

    def step(self, problem: Keys, state: State) -> State:
        key = problem.key
        node = state.array.node
        new_pass = state.j == state.i + 1
        j = jnp.where(new_pass, self.n - 1, state.j - 1)
        array = state.array.swap(j - 1, j, when=key[node[j]] < key[node[j - 1]])
        return State(array, i=state.i + new_pass, j=j)

    def done(self, problem: Keys, state: State) -> Bool:
        return state.i == self.n - 2

    def hints(self, problem: Keys, state: State) -> Probes:
        node = state.array.node
        return {
            "pred_h": state.array.predecessors(),
            "i": node[jnp.maximum(state.i, 0)],
            "j": node[state.j],
        }

    def max_steps(self, n: int) -> int:
        return 1 + n * (n - 1) // 2
