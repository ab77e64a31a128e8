"""Heapsort (CLRS 6.4). One step is one level of MAX-HEAPIFY, or one extraction."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.algorithms import _growth
from clrs_data.samplers.algorithms._arrangement import Arrangement
from clrs_data.samplers.algorithms.sorting._sort import SORTED, Sort
from clrs_data.samplers.distributions import Keys
from clrs_data.samplers.engine import Augmentation, Description, Probes
from clrs_data.samplers.ops import Bool, Int, one_of, select

BUILD, EXTRACT, RESTORE = range(3)


class State(NamedTuple):
    """The array, whose first `heap_size` slots are the heap, and the place of the loops."""

    array: Arrangement
    phase: Int
    heap_size: Int
    i: Int  # The slot of the outer loop.
    j: Int  # The slot just heapified.
    largest: Int  # The slot that it was swapped with, or j.

    @property
    def sifting(self) -> Bool:
        """Whether the key in slot `largest` has yet to be compared with its children."""
        return (self.largest != self.j) | (self.phase == EXTRACT)


class Heapsort(Sort[State]):
    """Builds a max-heap, and then swaps its root to the end until one key is left."""

    name = "heapsort"
    augmentation = Augmentation(("pred_h", "parent"), _growth.more_keys)
    description = Description(
        task="Sort the keys in ascending order.",
        step="A key sinks one level of the heap, or the largest is extracted.",
        trace="The first step is the array as given. Slot j has the children 2j + 1 and 2j + 2, "
        "if those are in the heap. A visit to a slot is one step: if its larger child, the left "
        "of equals, has a greater key, the two are swapped and that child's slot is visited next, "
        "even if it is a leaf. First visit every slot from n - 1 down to 0, leaves included. "
        "Then, until the heap has one key, swap slot 0 with the heap's last slot, which leaves "
        "the heap, as one step, and visit slot 0. That visit follows the last swap too.",
        probes={
            **SORTED,
            "parent": "each node's parent in the heap",
            "i": "the node in the slot being heapified or filled",
            "j": "the node in the slot that the sinking has reached",
            "largest": "the largest of that node and its children",
            "heap_size": "the heap's last node",
            "phase": "0 while building the heap, 1 on an extraction, and 2 while restoring it",
        },
    )

    def init(self, problem: Keys) -> State:
        n = self.n
        array = Arrangement.identity(len(problem.key))
        return State(array, BUILD, heap_size=n, i=n, j=n - 1, largest=n - 1)

    def step(self, problem: Keys, state: State) -> State:
        # The benchmark's build starts at the last leaf, not at the last parent.
        i = jnp.where(state.sifting, state.i, state.i - 1)
        j = jnp.where(state.sifting, state.largest, i)
        heapify = state._replace(
            phase=jnp.where(state.phase == BUILD, BUILD, RESTORE),
            i=i,
            j=j,
            largest=_largest(problem.key, state, j),
        )
        last = state.heap_size - 1
        extract = state._replace(phase=EXTRACT, heap_size=last, i=last, j=last, largest=0)
        building = (state.phase == BUILD) & (state.i > 0)
        state = select(state.sifting | building, heapify, extract)
        return state._replace(array=state.array.swap(state.j, state.largest))

    def done(self, problem: Keys, state: State) -> Bool:
        return (state.heap_size == 1) & ((state.phase == RESTORE) | (state.i == 0))

    def hints(self, problem: Keys, state: State) -> Probes:
        node, slot = state.array
        extracting = state.phase == EXTRACT
        parent_slot = jnp.where(slot < state.heap_size, jnp.maximum(slot - 1, 0) >> 1, slot)
        return {
            "pred_h": state.array.predecessors(),
            "parent": node[parent_slot],
            "i": node[jnp.where(extracting, 0, jnp.minimum(state.i, self.n - 1))],
            "j": node[state.j],
            # On an extraction the benchmark marks node 0, not the node in slot 0.
            "largest": jnp.where(extracting, 0, node[state.largest]),
            "heap_size": node[state.heap_size - 1],
            "phase": one_of(state.phase, 3),
        }

    def max_steps(self, n: int) -> int:
        # The build takes a step per node and per unit of height. Each extraction takes one, and
        # one per level of the heap that is left.
        build = 2 * n - n.bit_count()
        levels = (n - 1).bit_length()
        return 1 + build + n * (1 + levels) - 2**levels


def _largest(key: Array, state: State, parent: Int) -> Int:
    """The slot with the largest key among a parent and its children."""
    node = state.array.node
    largest = parent
    for child in (2 * parent + 1, 2 * parent + 2):
        larger = (child < state.heap_size) & (key[node[child]] > key[node[largest]])
        largest = jnp.where(larger, child, largest)
    return largest
