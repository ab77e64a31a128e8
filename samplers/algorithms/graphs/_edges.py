"""Collections of undirected edges, each in less memory than a matrix."""

from typing import NamedTuple, Self

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.ops import Bool, Int, first_min, indices, put

_WORD = 32


class EdgesByWeight(NamedTuple):
    """A graph's edges, lightest first. They are sorted lazily: only each node's next is known."""

    weight: Array  # [n] infinite if none is left
    to: Array  # [n] a higher-numbered node

    @classmethod
    def of(cls, weights: Array) -> Self:
        node = indices(len(weights))
        upward = (weights > 0) & (node[:, None] < node[None, :])
        return cls(*first_min(jnp.where(upward, weights, jnp.inf), axis=1))

    @property
    def is_empty(self) -> Bool:
        return self.weight.min() == jnp.inf

    def pop(self, weights: Array) -> tuple[Array, Array, "EdgesByWeight"]:
        """The ends of the lightest edge, and the rest."""
        lightest, u = first_min(self.weight)
        row, v, node = weights[u], self.to[u], indices(len(weights))
        later = (row > lightest) | (row == lightest) & (node > v)
        weight, to = first_min(jnp.where(later & (node > u), row, jnp.inf))
        return u, v, EdgesByWeight(put(self.weight, u, weight), put(self.to, u, to))


class EdgeSet(NamedTuple):
    """A symmetric mask, packed so that recording it on every row is cheap."""

    bits: Array  # [n, ceil(n / 32)]

    @classmethod
    def empty(cls, n: int) -> Self:
        return cls(jnp.zeros((n, -(-n // _WORD)), jnp.int32))

    def add(self, u: Int, v: Int, when: Bool) -> "EdgeSet":
        bits = self.bits
        row, word = indices(bits.shape[0])[:, None], indices(bits.shape[1])[None, :]
        for a, b in ((u, v), (v, u)):
            bits |= jnp.where(when & (row == a) & (word == b >> 5), 1 << (b & 31), 0)
        return EdgeSet(bits)

    def mask(self) -> Array:
        """`[n, n]`."""
        n = len(self.bits)
        unpacked = self.bits[:, :, None] >> indices(min(n, _WORD))[None, None, :] & 1
        return unpacked.reshape(n, -1)[:, :n] == 1
