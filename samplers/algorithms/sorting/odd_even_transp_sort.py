"""Odd-even transposition sort (Habermann, 1972), as in Engelmayer et al., 2023.

One step compares every other pair of neighbours at once. A row shows the swaps still to be made.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.algorithms._arrangement import Arrangement
from clrs_data.samplers.algorithms.sorting._sort import SORTED, Sort
from clrs_data.samplers.distributions import Keys
from clrs_data.samplers.engine import Augmentation, Description, Probes
from clrs_data.samplers.ops import Bool, Deferred, Int, indices, one_hot
from clrs_data.specs import notation as kinds


class State(NamedTuple):
    """The array before a round."""

    array: Arrangement
    row: Int  # The pairs that start at odd slots go first.


class OddEvenTranspSort(Sort[State]):
    """Puts the odd and the even pairs of neighbours in order by turns, for n rounds."""

    name = "odd_even_transp_sort"
    unordered = False  # Its hint `permutation` is by slot.
    augmentation = Augmentation()
    spec = kinds.spec(
        inputs=kinds.KEYS,
        outputs={"pred": kinds.NODE_ORDER},
        hints={"round": kinds.GRAPH_MASK, "permutation": kinds.EDGE_MASK, **kinds.ORDER},
    )
    description = Description(
        task="Sort the keys in ascending order.",
        step="Every other pair of neighbours is compared, and swapped if need be.",
        probes={
            **SORTED,
            "round": "1 if the pairs start at odd slots",
            "permutation": "the slot that each slot's key is about to move to",
        },
    )

    def init(self, problem: Keys) -> State:
        return State(Arrangement.identity(len(problem.key)), 0)

    def step(self, problem: Keys, state: State) -> State:
        move = self._moves(problem, state)
        return State(Arrangement(state.array.node[move], move[state.array.slot]), state.row + 1)

    def done(self, problem: Keys, state: State) -> Bool:
        return state.row == self.n + self.n % 2 - 1

    def hints(self, problem: Keys, state: State) -> Probes:
        return {
            "round": state.row % 2 == 0,
            "permutation": Deferred(_as_matrix, self._moves(problem, state)),
            "pred_h": state.array.predecessors(),
        }

    def outputs(self, problem: Keys, state: State) -> Probes:
        return super().outputs(problem, self.step(problem, state))

    def max_steps(self, n: int) -> int:
        return n + n % 2

    def _moves(self, problem: Keys, state: State) -> Array:
        """The slot that each slot's node goes to, `[n]`."""
        slot = indices(len(problem.key))
        key = problem.key[state.array.node]
        left = slot - (slot + state.row + 1) % 2
        swaps = (left >= 0) & (left + 1 < self.n) & (key[left] > key[left + 1])
        return jnp.where(swaps, 2 * left + 1 - slot, slot)


def _as_matrix(problem: Keys, moves: Array) -> Array:
    """The hint `permutation`: row i marks the slot that slot i's key moves to."""
    return one_hot(moves, len(moves))
