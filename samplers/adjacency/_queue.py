"""A priority queue of nodes. Ties go to the lowest node."""

from typing import NamedTuple, Self

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.adjacency._neighbours import Neighbours
from clrs_data.samplers.ops import Bool, first_min, is_long, poke, run_at

_FAN = 64  # How many entries of a level each entry of the next stands for.


class Queue(NamedTuple):
    """The nodes that wait, by key. A node waits from when its key is finite until it is extracted.

    With `minima` the queue is a tree over the nodes, in which an operation takes O(log n).
    """

    key: Array  # [n]
    extracted: Array  # [n]
    minima: tuple[Array, ...] = ()  # The least waiting key in each run of nodes, finest first.

    @classmethod
    def flat(cls, key: Array) -> Self:
        """A queue that scans all its keys at each operation."""
        return cls(key, jnp.zeros(len(key), bool))

    @classmethod
    def tree(cls, key: Array) -> Self:
        """A queue with levels of minima, if it has enough nodes to repay them."""
        levels = [key]
        while is_long(len(key)) and len(levels[-1]) > _FAN:
            whole = jnp.pad(levels[-1], (0, -len(levels[-1]) % _FAN), constant_values=jnp.inf)
            levels.append(whole.reshape(-1, _FAN).min(axis=1))
        return cls.flat(key)._replace(minima=tuple(levels[1:]))

    @property
    def waiting(self) -> Array:
        """The nodes that wait, as a mask `[n]`."""
        return (self.key < jnp.inf) & ~self.extracted

    def least(self) -> tuple[Array, Array]:
        """The least waiting key, which is infinite if there is none, and its node."""
        if not self.minima:
            return first_min(jnp.where(self.extracted, jnp.inf, self.key))
        key, at = first_min(self.minima[-1])
        for level in reversed(range(len(self.minima))):
            places, keys = self._run(level, at)
            at = jnp.min(jnp.where(keys == key, places, len(self.key)))
        return key, at

    def without(self, u: Array, when: Bool) -> "Queue":
        """The queue with `u` extracted, if `when` holds."""
        queue = self._replace(extracted=poke(self.extracted, u, True, when))
        minima = list(self.minima)
        for level in range(len(minima)):
            u = u // _FAN
            _, keys = queue._run(level, u)
            minima[level] = minima[level].at[u].set(keys.min(), mode="drop")
            queue = queue._replace(minima=tuple(minima))
        return queue

    def lowered(self, edges: Neighbours, key: Array, when: Array) -> "Queue":
        """The queue with lower keys at the ends of the edges that `when` marks."""
        at = edges.nodes
        offered = jnp.where(when, key, jnp.inf)
        minima = []
        for level in self.minima:
            at = at // _FAN
            minima.append(level.at[at].min(offered, mode="drop", wrap_negative_indices=False))
        return Queue(edges.write(self.key, key, when), self.extracted, tuple(minima))

    def _run(self, level: int, number: Array) -> tuple[Array, Array]:
        """The places `[_FAN]` and the keys of which `minima[level][number]` is the least."""
        start = number * _FAN
        if level:
            places, keys = run_at(self.minima[level - 1], start, _FAN)
        else:
            places, keys = run_at(self.key, start, _FAN)
            _, extracted = run_at(self.extracted, start, _FAN)
            keys = jnp.where(extracted, jnp.inf, keys)
        return places, jnp.where(places < start, jnp.inf, keys)  # The last run may be short.
