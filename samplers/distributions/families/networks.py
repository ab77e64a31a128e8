"""Families that grow or rewire a graph."""

import dataclasses
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from clrs_data.samplers.distributions.families import _matrices
from clrs_data.samplers.distributions.families._pairs import (
    Pairs,
    compacted,
    is_connected,
    redrawn,
    repeats,
    require_room,
)
from clrs_data.samplers.distributions.families._parameters import (
    Counts,
    Reals,
    Uniform,
    chances,
    counts,
    picked,
    values_of,
)
from clrs_data.samplers.distributions.families._topology import Topology
from clrs_data.samplers.ops import argsort, fill_past, indices, put, varying_like
from clrs_data.samplers.random import threefry
from clrs_data.samplers.runtime import checks

_REWIRINGS = 32  # After this many clashes an edge stays where it was.
_FEWEST_SWAPS, _MOST_SWAPS = 4, 200


@dataclasses.dataclass(frozen=True)
class WattsStrogatz(Topology):
    """A ring with `k // 2` neighbours on each side, each edge rewired with probability `p`."""

    k: Counts = 4
    p: Reals = (0.1,)
    ring_order: bool = False

    takes_padding = True

    def __post_init__(self) -> None:
        self._set("k", counts("k", self.k, 2))
        self._set("p", chances(self.p))
        self._set("ring_order", checks.flag("ring_order", self.ring_order))
        self._require_length(max(values_of(self.k)), "k", "neighbours")

    def require_listable(self) -> None:
        if min(values_of(self.k)) < 4 and self.length * max(values_of(self.p)) > 10_000:
            raise ValueError(
                f"With k under 4, p={self.p} hardly ever leaves {self.length} nodes connected. "
                "Raise k or lower p."
            )

    def pairs(self, random: Any) -> Pairs:
        side, p = picked(random, self.k) // 2, picked(random, self.p)

        def attempt(random: Any) -> tuple[Pairs, Array]:
            pairs = self._rewired(random, side, p)
            return pairs, is_connected(pairs, self.length, self.real_nodes)

        pairs = redrawn(random, attempt)
        return pairs if self.ring_order else self._shuffled(random, *pairs[:2])

    @property
    def draws_matrix(self) -> bool:
        return isinstance(self.k, int) and not (isinstance(self.p, Uniform) or self.ring_order)

    def draw(self, random: Any) -> Array:
        n, real, p = self.length, self.real_nodes, picked(random, self.p)
        return _matrices.connected(
            random,
            real,
            lambda random: _matrices.rewired_ring(random, n, real, self.k, p),  # type: ignore[arg-type]
        )

    def _rewired(self, random: Any, side: Any, p: Any) -> Pairs:
        """All edges move at once, to nodes beyond their ring's. In a clash one tries again."""
        real = self.real_nodes
        tails, ring = _ring(self.length, real, 2 * side, max(values_of(self.k)) // 2)
        strangers, key = real - 1 - 2 * side, random.words((2,))
        moving = random.bernoulli(p, ring.shape) & (ring != tails) & (strangers > 0)

        def move(carry: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
            attempt, heads, moving = carry
            words = threefry.words(threefry.fold_in(key, attempt), len(ring))
            ahead = side + 1 + (words % jnp.uint32(jnp.maximum(strangers, 1))).astype(jnp.int32)
            heads = jnp.where(moving, (tails + ahead) % real, heads)
            return attempt + 1, heads, repeats(tails, heads, self.length)[0] & (heads != tails)

        def clashes(carry: tuple[Array, Array, Array]) -> Array:
            return carry[2].any() & (carry[0] < _REWIRINGS)

        _, heads, stuck = lax.while_loop(
            clashes, move, varying_like(key, (jnp.int32(0), ring, moving))
        )
        return Pairs(tails, jnp.where(stuck, ring, heads))


@dataclasses.dataclass(frozen=True)
class BarabasiAlbert(Topology):
    """After a star of `m` edges, each node joins `m` earlier ones, in proportion to degree."""

    m: Counts = 2

    takes_padding = True

    def __post_init__(self) -> None:
        self._set("m", counts("m", self.m, 1))
        self._require_length(max(values_of(self.m)) + 1, "m", "edges per node")

    def pairs(self, random: Any) -> Pairs:
        """A random end of a random edge is a node picked by its degree. Node `m` is the star's."""
        m, key = picked(random, self.m), random.words((2,))
        node, slot = indices(self.length), indices(max(values_of(self.m)))
        require_room(len(node) * len(slot))

        def arrive(new: Array, targets: Array) -> Array:
            def pick(carry: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
                attempt, count, chosen = carry
                word, coin = threefry.hash_pair(key, jnp.uint32(new), attempt)
                edge = (word % jnp.uint32((new - m) * m)).astype(jnp.int32)
                owner = m + edge // m
                target = jnp.where(coin & 1, owner, targets[owner, edge % m])
                is_new = jnp.all(chosen != target)
                return attempt + 1, count + is_new, put(chosen, count, target, when=is_new)

            chosen = jnp.where((new == m) & (slot < m), slot, new)
            start = varying_like(key, (jnp.uint32(0), jnp.int32(0), chosen))
            _, _, chosen = lax.while_loop(lambda carry: (carry[1] < m) & (new > m), pick, start)
            return targets.at[new].set(chosen)

        tails = jnp.broadcast_to(node[:, None], (len(node), len(slot)))
        targets = lax.fori_loop(
            jnp.int32(0), jnp.int32(len(node)), arrive, varying_like(key, tails)
        )
        return self._shuffled(random, tails, targets)

    @property
    def draws_matrix(self) -> bool:
        return isinstance(self.m, int)

    def draw(self, random: Any) -> Array:
        ends = _matrices.attached(random, self.length, self.m)  # type: ignore[arg-type]
        return _matrices.joining(self.length, *self._shuffled(random, *ends)[:2])


@dataclasses.dataclass(frozen=True)
class Regular(Topology):
    """Every node has `degree` neighbours. It is a ring, mixed by swapping the ends of edges."""

    degree: Counts = 4

    takes_padding = True

    def __post_init__(self) -> None:
        self._set("degree", counts("degree", self.degree, 1))
        self._require_length(max(values_of(self.degree)) + 1, "degree", "neighbours")
        if any(degree * self.length % 2 for degree in values_of(self.degree)):
            raise ValueError(
                f"No graph of {self.length} nodes has an odd degree everywhere. Use even lengths, "
                "or an even degree."
            )

    def pairs(self, random: Any) -> Pairs:
        real, degree, most = (
            self.real_nodes,
            picked(random, self.degree),
            max(values_of(self.degree)),
        )
        tails, heads = _ring(self.length, real, degree, (most + 1) // 2)
        ring, _ = compacted(Pairs(tails, heads), tails != heads, -(-self.length * most // 4) * 2)
        count, key = real * degree // 2, random.words((2,))

        def swap(number: Array, ends: tuple[Array, Array]) -> tuple[Array, Array]:
            words = threefry.words(threefry.fold_in(key, number), len(ring.tails))
            order = argsort(fill_past(words, count, np.uint32(2**32 - 1)))
            a, b, flipped = ends[0][order], ends[1][order], words[order] & 1
            tails, heads = jnp.where(flipped, b, a), jnp.where(flipped, a, b)
            partner = indices(len(order)) ^ 1
            offered = jnp.where((partner | 1) < count, heads[partner], tails)
            both = jnp.tile(tails, 2), jnp.concatenate([heads, offered])
            earlier, later = repeats(*both, self.length)
            clash = (earlier | later)[len(order) :] | (offered == tails)
            return tails, jnp.where(clash | clash[partner], heads, offered)

        # Enough that one graph in a hundred keeps an edge of the ring.
        density = jnp.float32(degree) / real
        accepted = ((1 - jnp.float32(degree + 1) / real) * jnp.exp(-density)) ** 2
        rounds = jnp.log(100 * jnp.float32(count)) / jnp.maximum(-jnp.log1p(-accepted), 1e-3)
        rounds = jnp.clip(jnp.ceil(rounds), _FEWEST_SWAPS, _MOST_SWAPS).astype(jnp.int32)
        ends = lax.fori_loop(jnp.int32(0), rounds, swap, varying_like(key, ring[:2]))
        return self._shuffled(random, *ends)


def _ring(n: int, real: Any, degree: Any, slots: int) -> tuple[Array, Array]:
    """Each node joined to its nearest, and to the opposite one if the degree is odd or full."""
    require_room(n * slots)
    edge = indices(n * slots)
    tails, ahead = edge % n, edge // n + 1
    ahead = jnp.where(2 * ahead <= degree, ahead, jnp.where(2 * ahead == degree + 1, real // 2, 0))
    kept = (tails < real) & ((2 * ahead < real) | (2 * tails < real))
    return tails, jnp.where(kept, (tails + ahead) % real, tails)
