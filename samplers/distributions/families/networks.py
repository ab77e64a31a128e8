"""Families that grow or rewire a graph."""

import dataclasses
import math
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from clrs_data.samplers.distributions.families import _matrices
from clrs_data.samplers.distributions.families._pairs import (
    Pairs,
    compact,
    draw_valid,
    is_connected,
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
from clrs_data.samplers.ops import Int, Real, argsort, fill_past, indices, put, varying_like
from clrs_data.samplers.random import KeyedRandom, threefry
from clrs_data.samplers.runtime import checks

_REWIRINGS = 32  # After this many clashes an edge stays where it was.
_FEWEST_SWAPS = 4
_MOST_SWAPS = 200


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

    def pairs(self, random: KeyedRandom) -> Pairs:
        side = picked(random, self.k) // 2
        p = picked(random, self.p)

        def attempt(random: KeyedRandom) -> tuple[Pairs, Array]:
            pairs = self._rewire_ring(random, side, p)
            return pairs, is_connected(pairs, self.length, self.real_nodes)

        pairs = draw_valid(random, attempt)
        if self.ring_order:
            return pairs
        return self._shuffle_labels(random, pairs.tails, pairs.heads)

    @property
    def draws_matrix(self) -> bool:
        return isinstance(self.k, int) and not (isinstance(self.p, Uniform) or self.ring_order)

    def draw(self, random: Any) -> Array:
        n = self.length
        real = self.real_nodes
        p = picked(random, self.p)
        (k,) = values_of(self.k)
        return _matrices.draw_connected(
            random, real, lambda random: _matrices.rewired_ring(random, n, real, k, p)
        )

    def _rewire_ring(self, random: KeyedRandom, side: Int, p: Real) -> Pairs:
        """A ring with `side` neighbours on each side, whose edges each move with probability `p`.

        All edges move at once, each to a node beyond its tail's neighbours on the ring. One that
        lands on another edge tries again.
        """
        real = self.real_nodes
        tails, ring = _ring(self.length, real, 2 * side, max(values_of(self.k)) // 2)
        strangers = real - 1 - 2 * side
        key = random.words((2,))
        moving = random.bernoulli(p, ring.shape) & (ring != tails) & (strangers > 0)

        def move(carry: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
            attempt, heads, moving = carry
            words = threefry.words(threefry.fold_in(key, attempt), len(ring))
            ahead = side + 1 + (words % jnp.uint32(jnp.maximum(strangers, 1))).astype(jnp.int32)
            heads = jnp.where(moving, (tails + ahead) % real, heads)
            repeated, _ = repeats(tails, heads, self.length)
            return attempt + 1, heads, repeated & (heads != tails)

        def clashes(carry: tuple[Array, Array, Array]) -> Array:
            attempt, _, moving = carry
            return moving.any() & (attempt < _REWIRINGS)

        start = varying_like(key, (jnp.int32(0), ring, moving))
        _, heads, stuck = lax.while_loop(clashes, move, start)
        return Pairs(tails, jnp.where(stuck, ring, heads))


@dataclasses.dataclass(frozen=True)
class BarabasiAlbert(Topology):
    """After a star of `m` edges, each node joins `m` earlier ones, in proportion to degree."""

    m: Counts = 2

    takes_padding = True

    def __post_init__(self) -> None:
        self._set("m", counts("m", self.m, 1))
        self._require_length(max(values_of(self.m)) + 1, "m", "edges per node")

    def pairs(self, random: KeyedRandom) -> Pairs:
        """The edges of each node as it arrives, starting with the star's centre, node `m`.

        A random end of a random earlier edge is a node picked in proportion to its degree.
        """
        m = picked(random, self.m)
        key = random.words((2,))
        node = indices(self.length)
        slot = indices(max(values_of(self.m)))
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

            def needs_more(carry: tuple[Array, Array, Array]) -> Array:
                _, count, _ = carry
                return (count < m) & (new > m)

            chosen = jnp.where((new == m) & (slot < m), slot, new)
            start = varying_like(key, (jnp.uint32(0), jnp.int32(0), chosen))
            _, _, chosen = lax.while_loop(needs_more, pick, start)
            return targets.at[new].set(chosen)

        tails = jnp.broadcast_to(node[:, None], (len(node), len(slot)))
        targets = lax.fori_loop(
            jnp.int32(0), jnp.int32(len(node)), arrive, varying_like(key, tails)
        )
        return self._shuffle_labels(random, tails, targets)

    @property
    def draws_matrix(self) -> bool:
        return isinstance(self.m, int)

    def draw(self, random: Any) -> Array:
        (m,) = values_of(self.m)
        tails, heads = _matrices.preferential_edges(random, self.length, m)
        pairs = self._shuffle_labels(random, tails, heads)
        return _matrices.matrix_of(self.length, pairs.tails, pairs.heads)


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

    def pairs(self, random: KeyedRandom) -> Pairs:
        real = self.real_nodes
        degree = picked(random, self.degree)
        most = max(values_of(self.degree))
        tails, heads = _ring(self.length, real, degree, (most + 1) // 2)
        capacity = 2 * math.ceil(self.length * most / 4)  # Even, so that each edge has a partner.
        ring, _ = compact(Pairs(tails, heads), tails != heads, capacity)
        count = real * degree // 2
        key = random.words((2,))

        def swap(number: Array, ends: tuple[Array, Array]) -> tuple[Array, Array]:
            """Pairs the edges off at random. Each pair swaps heads, unless that repeats an edge."""
            words = threefry.words(threefry.fold_in(key, number), len(ring.tails))
            order = argsort(fill_past(words, count, np.uint32(2**32 - 1)))
            a, b = (nodes[order] for nodes in ends)
            flipped = words[order] & 1
            tails = jnp.where(flipped, b, a)
            heads = jnp.where(flipped, a, b)
            partner = indices(len(order)) ^ 1
            offered = jnp.where((partner | 1) < count, heads[partner], tails)
            both = jnp.tile(tails, 2), jnp.concatenate([heads, offered])
            earlier, later = repeats(*both, self.length)
            clash = (earlier | later)[len(order) :] | (offered == tails)
            return tails, jnp.where(clash | clash[partner], heads, offered)

        rounds = _rounds_of_swaps(real, degree, count)
        start = varying_like(key, (ring.tails, ring.heads))
        ends = lax.fori_loop(jnp.int32(0), rounds, swap, start)
        return self._shuffle_labels(random, *ends)


def _rounds_of_swaps(n: Int, degree: Int, num_edges: Int) -> Array:
    """Enough rounds that only one graph in a hundred keeps an edge of the ring unswapped."""
    density = jnp.float32(degree) / n
    accepted = ((1 - jnp.float32(degree + 1) / n) * jnp.exp(-density)) ** 2
    rounds = jnp.log(100 * jnp.float32(num_edges)) / jnp.maximum(-jnp.log1p(-accepted), 1e-3)
    return jnp.clip(jnp.ceil(rounds), _FEWEST_SWAPS, _MOST_SWAPS).astype(jnp.int32)


def _ring(n: int, real: Int, degree: Int, slots: int) -> tuple[Array, Array]:
    """The ends of a ring's edges, `slots` for each node, of which the spare ones are self loops.

    Each node is joined to its `degree` nearest, among which is the opposite node if that is odd.
    """
    require_room(n * slots)
    edge = indices(n * slots)
    tails = edge % n
    ahead = edge // n + 1
    opposite = jnp.where(2 * ahead == degree + 1, real // 2, 0)
    ahead = jnp.where(2 * ahead <= degree, ahead, opposite)
    kept = (tails < real) & ((2 * ahead < real) | (2 * tails < real))
    return tails, jnp.where(kept, (tails + ahead) % real, tails)
