"""The array that a sort or a selection rearranges, and the partition that two of them share."""

from typing import NamedTuple, Self

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.engine import Probes
from clrs_data.samplers.ops import Bool, Int, indices, put

PARTITION_RULE = (
    "To partition a part, take its last key as the pivot and let i be its first slot. Compare "
    "each other key with the pivot, from left to right: if it is not greater, swap it with the "
    "key in slot i, and add 1 to i. Each comparison is one step. Swapping the pivot with the key "
    "in slot i is one more step."
)
PARTITION_MEANINGS = {
    "p": "the first node of the part being partitioned",
    "r": "its last node",
    "i": "the first node after the small keys",
    "j": "the node just compared with the pivot",
}


class Arrangement(NamedTuple):
    """Which node is in which slot. Keys stay with their nodes; only this permutation moves."""

    node: Array  # [n] by slot
    slot: Array  # [n] by node

    @classmethod
    def identity(cls, n: int) -> Self:
        """The untouched array, with node i in slot i."""
        return cls(indices(n), indices(n))

    def swap(self, a: Int, b: Int, when: Bool = True) -> "Arrangement":
        """Exchanges the nodes in slots `a` and `b`."""
        node_a = self.node[a]
        node_b = self.node[b]
        return Arrangement(
            node=put(put(self.node, a, node_b, when), b, node_a, when),
            slot=put(put(self.slot, node_a, b, when), node_b, a, when),
        )

    def predecessors(self) -> Array:
        """For each node, the one in the slot before. The first points to itself."""
        return self.node[jnp.maximum(self.slot - 1, 0)]


class Partition(NamedTuple):
    """The textbook's PARTITION of slots `p` to `r` around the key in slot `r`."""

    array: Arrangement
    p: Int
    r: Int
    boundary: Int  # The textbook's i + 1: the first slot after the small keys.
    j: Int  # The slot just examined.

    @classmethod
    def of(cls, array: Arrangement, p: Int, r: Int) -> Self:
        """The partition before it has examined any slot."""
        return cls(array, p, r, boundary=p, j=p - 1)

    @property
    def finished(self) -> Bool:
        """Whether the pivot has moved to its place, `boundary`."""
        return self.j == self.r

    def advance(self, key: Array) -> "Partition":
        """The partition after one more slot is compared with the pivot."""
        j = self.j + 1
        # The pivot comes last and counts as small, which swaps it into place.
        small = key[self.array.node[j]] <= key[self.array.node[self.r]]
        array = self.array.swap(self.boundary, j, when=small)
        return self._replace(array=array, boundary=self.boundary + (small & (j < self.r)), j=j)

    def hints(self) -> Probes:
        """The order of the array, and the nodes that are in the partition's four slots."""
        slots = {"p": self.p, "r": self.r, "i": self.boundary, "j": self.j}
        nodes = {name: self.array.node[slot] for name, slot in slots.items()}
        return {"pred_h": self.array.predecessors(), **nodes}
