"""Families whose edges are independent of each other."""

import dataclasses
import math
from typing import Any

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.distributions.families import _matrices
from clrs_data.samplers.distributions.families._pairs import (
    Pairs,
    draw_valid,
    is_connected,
    random_pairs,
)
from clrs_data.samplers.distributions.families._parameters import (
    Counts,
    Reals,
    Uniform,
    chances,
    counts,
    picked,
    reals,
    values_of,
)
from clrs_data.samplers.distributions.families._topology import Links, Topology
from clrs_data.samplers.ops import Int, Real, indices
from clrs_data.samplers.random import KeyedRandom


class _Independent(Topology):
    """A family whose nodes fall into blocks, with one probability for each pair within a block.

    Each draw takes its probability `p`, which may be traced, and the `largest_p` that the options
    allow, which fixes the size of the arrays.
    """

    def _within(
        self, random: KeyedRandom, blocks: Int, choices: Counts, p: Real, largest_p: Real
    ) -> tuple[Pairs, Array]:
        """Pairs inside each of `blocks` runs of nodes, and whether all of them found room.

        The last run takes the spare nodes. `choices` are the values that `blocks` may have.
        """
        n = self.length
        real = self.real_nodes
        first = self._block_of(indices(n), blocks) * (real // blocks)
        size = jnp.where(self._block_of(first, blocks) == blocks - 1, real - first, real // blocks)
        largest = max(n // count + count - 1 for count in values_of(choices))
        return random_pairs(random, first, size, min(largest, n), p, float(largest_p))

    def _among_all(self, random: KeyedRandom, p: Real, largest_p: Real) -> tuple[Pairs, Array]:
        """Pairs among all the nodes, and whether all of them found room."""
        return self._within(random, 1, 1, p, largest_p)

    def _across(self, random: KeyedRandom, blocks: Int, p: Real, largest_p: Real) -> Pairs:
        """Pairs between two blocks, with the tail in the earlier."""
        tails, heads, _ = draw_valid(random, lambda random: self._among_all(random, p, largest_p))
        low = jnp.minimum(tails, heads)
        high = jnp.maximum(tails, heads)
        apart = self._block_of(low, blocks) != self._block_of(high, blocks)
        return Pairs(low, jnp.where(apart, high, low))

    def _block_of(self, node: Array, blocks: Int) -> Array:
        return jnp.minimum(node // (self.real_nodes // blocks), blocks - 1)


@dataclasses.dataclass(frozen=True)
class ErdosRenyi(_Independent):
    """The benchmark's graphs, as `RandomGraphs` draws them."""

    p: Reals = (0.5,)

    takes_padding = True

    def __post_init__(self) -> None:
        self._set("p", chances(self.p))

    def links(self, random: Any, directed: bool, acyclic: bool) -> Links:
        p = picked(random, self.p)
        largest_p = max(values_of(self.p))

        def linked(p: Real) -> Real:
            """The probability that two nodes have an edge in at least one direction."""
            if acyclic:
                return p
            return _either(p) if directed else p * p

        pairs = draw_valid(
            random, lambda random: self._among_all(random, linked(p), linked(largest_p))
        )
        real = pairs.tails != pairs.heads
        if acyclic:
            earlier = jnp.minimum(pairs.tails, pairs.heads)
            later = jnp.maximum(pairs.tails, pairs.heads)
            return Links(self._shuffle_labels(random, earlier, later), real, None)
        loops = random.bernoulli(p, (self.length,))
        forward, backward = _directions(random, real, p) if directed else (real, real)
        return Links(pairs, forward, backward, loops)


@dataclasses.dataclass(frozen=True)
class NoisyCommunities(_Independent):
    """The benchmark's graphs for strong components, as `Communities` draws them."""

    k: Counts = 4
    p: Reals = (0.5,)
    eps: Reals = 0.01  # type: ignore[assignment]

    takes_padding = True

    def __post_init__(self) -> None:
        self._set("k", counts("k", self.k, 1))
        self._set("p", chances(self.p))
        self._set("eps", reals("eps", self.eps, 0, 1))
        self._require_length(max(values_of(self.k)), "k", "communities")

    def links(self, random: Any, directed: bool, acyclic: bool) -> Links:
        def flipped(p: Real, eps: Real) -> Real:
            """The probability of an edge, once each entry is flipped with probability `eps`."""
            return p + eps - 2 * p * eps

        k = picked(random, self.k)
        eps = picked(random, self.eps)
        p = flipped(picked(random, self.p), eps)
        largest_p = max(flipped(p, eps) for p in values_of(self.p) for eps in values_of(self.eps))
        inside = draw_valid(
            random, lambda r: self._within(r, k, self.k, _either(p), _either(largest_p))
        )
        across = self._across(random, k, eps, max(values_of(self.eps)))
        forward, backward = _directions(random, inside.tails != inside.heads, p)
        forward = jnp.concatenate([forward, across.tails != across.heads])
        backward = jnp.pad(backward, (0, len(across.tails)))
        if not directed:
            forward = backward = forward | backward
        pairs = self._shuffle_labels(random, *_all_ends(inside, across))
        return Links(pairs, forward, backward, random.bernoulli(p, (self.length,)))


@dataclasses.dataclass(frozen=True)
class SparseErdosRenyi(_Independent):
    """G(n, p), given that it is connected. By default p is uniform in [1, 2] * ln(n) / n."""

    p: Reals | None = None

    takes_padding = True

    def __post_init__(self) -> None:
        if self.p is None:
            return
        self._set("p", chances(self.p))
        least = min(max(math.log(self.length) - 1, 1) / self.length, 0.15)
        if min(values_of(self.p)) < least:
            raise ValueError(
                f"p={min(values_of(self.p))} hardly ever connects {self.length} nodes. "
                f"Use more than {least:.3g}, or leave p out."
            )

    def pairs(self, random: KeyedRandom) -> Pairs:
        n = self.length
        p = self._draw_p(random)
        largest_p = 2 * math.log(max(n, 3)) / n if self.p is None else max(values_of(self.p))

        def attempt(random: KeyedRandom) -> tuple[Pairs, Array]:
            pairs, fit = self._among_all(random, p, largest_p)
            return pairs, fit & is_connected(pairs, n, self.real_nodes)

        return draw_valid(random, attempt)

    @property
    def draws_matrix(self) -> bool:
        return not isinstance(self.p, Uniform)

    def draw(self, random: Any) -> Array:
        n = self.length
        p = self._draw_p(random)

        def attempt(random: KeyedRandom) -> Array:
            return _matrices.undirected(jnp.triu(random.bernoulli(p, (n, n))))

        return _matrices.draw_connected(random, self.real_nodes, attempt)

    def _draw_p(self, random: KeyedRandom) -> Real:
        if self.p is not None:
            return picked(random, self.p)
        threshold = jnp.float32(self._by_size(lambda n: math.log(n) / n))
        return (1 + random.uniform().astype(jnp.float32)) * threshold


@dataclasses.dataclass(frozen=True)
class BlockModel(_Independent):
    """Blocks of equal size, with each edge's probability `p` inside one and `q` between two."""

    blocks: Counts = 2
    p: Reals = (0.5,)
    q: Reals = (0.05,)

    takes_padding = True

    def __post_init__(self) -> None:
        self._set("blocks", counts("blocks", self.blocks, 1))
        self._set("p", reals("p", self.p, 0, 1))
        self._set("q", reals("q", self.q, 0, 1))
        self._require_length(max(values_of(self.blocks)), "blocks", "blocks")

    def pairs(self, random: KeyedRandom) -> Pairs:
        blocks, p, q = (picked(random, each) for each in (self.blocks, self.p, self.q))
        most_p = max(values_of(self.p))
        most_q = max(values_of(self.q))
        inside = draw_valid(random, lambda r: self._within(r, blocks, self.blocks, p, most_p))
        across = self._across(random, blocks, q, most_q)
        return self._shuffle_labels(random, *_all_ends(inside, across))


def _either(p: Real) -> Real:
    """The probability that at least one of two independent events of probability `p` happens."""
    return p * (2 - p)


def _directions(random: KeyedRandom, linked: Array, p: Real) -> tuple[Array, Array]:
    """Two independent directions of probability `p`, given that at least one comes up."""
    both = random.bernoulli(p / (2 - p), linked.shape)
    coin = random.bernoulli(0.5, linked.shape)
    return linked & (both | coin), linked & (both | ~coin)


def _all_ends(first: Pairs, second: Pairs) -> tuple[Array, Array]:
    """The tails and the heads of two lists, one after the other."""
    tails = jnp.concatenate([first.tails, second.tails])
    heads = jnp.concatenate([first.heads, second.heads])
    return tails, heads
