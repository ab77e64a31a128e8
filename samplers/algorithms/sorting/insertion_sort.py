"""Insertion sort (CLRS 2.1). One step is one whole insertion."""

from typing import NamedTuple

import jax.numpy as jnp

from clrs_data.samplers.algorithms._arrangement import Arrangement
from clrs_data.samplers.algorithms.sorting._sort import SORTED, Sort
from clrs_data.samplers.distributions import Keys
from clrs_data.samplers.engine import Description, Probes
from clrs_data.samplers.ops import Bool, Int, indices, put


class State(NamedTuple):
    """The array, which is sorted up to the node just inserted."""

    array: Arrangement
    inserted: Int  # A node.
    displaced: Int  # The node that held its slot.


class InsertionSort(Sort[State]):
    """Moves each key in turn to just after the earlier keys that are no larger."""

    name = "insertion_sort"
    description = Description(
        task="Sort the keys in ascending order.",
        step="One key is inserted among those before it.",
        trace="The first step is the array as given. Each later step inserts the next key, from "
        "index 1 on, among the sorted keys before it, even if it stays where it is.",
        probes={
            **SORTED,
            "i": "the node that held the slot which it went to",
            "j": "the node just inserted",
        },
    )

    def init(self, problem: Keys) -> State:
        return State(Arrangement.identity(len(problem.key)), inserted=0, displaced=0)

    def step(self, problem: Keys, state: State) -> State:
        key = problem.key
        node, slot = state.array
        j = state.inserted + 1
        index = indices(len(key))
        target = jnp.sum((index < j) & (key <= key[j]), dtype=jnp.int32)
        shifted = Arrangement(
            node=jnp.where((target < index) & (index <= j), jnp.roll(node, 1), node),
            slot=slot + ((target <= slot) & (slot < j)),
        )
        array = Arrangement(put(shifted.node, target, j), put(shifted.slot, j, target))
        return State(array, inserted=j, displaced=node[target])

    def done(self, problem: Keys, state: State) -> Bool:
        return state.inserted == self.n - 1

    def hints(self, problem: Keys, state: State) -> Probes:
        return {"pred_h": state.array.predecessors(), "i": state.displaced, "j": state.inserted}

    def max_steps(self, n: int) -> int:
        return n
