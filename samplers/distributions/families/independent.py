"""Families whose edges are independent of each other."""

import dataclasses
import math
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.distributions.families import _matrices
from clrs_data.samplers.distributions.families._pairs import (
    Pairs,
    is_connected,
    random_pairs,
    redrawn,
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
from clrs_data.samplers.ops import indices


class _Independent(Topology):
    takes_padding = True

    def _within(
        self, random: Any, blocks: Any, choices: Counts, p: Any, most: float
    ) -> tuple[Pairs, Array]:
        """Pairs inside each of `blocks` runs of nodes. The last takes the spare nodes."""
        n, real = self.length, self.real_nodes
        first = self._block_of(indices(n), blocks) * (real // blocks)
        size = jnp.where(self._block_of(first, blocks) == blocks - 1, real - first, real // blocks)
        largest = max(n // count + count - 1 for count in values_of(choices))
        return random_pairs(random, first, size, min(largest, n), p, most)

    def _all(self, random: Any, p: Any, most: float) -> tuple[Pairs, Array]:
        return self._within(random, 1, 1, p, most)

    def _across(self, random: Any, blocks: Any, p: Any, most: float) -> Pairs:
        """Pairs between two blocks, with the tail in the earlier."""
        tails, heads, _ = redrawn(random, lambda random: self._all(random, p, most))
        low, high = jnp.minimum(tails, heads), jnp.maximum(tails, heads)
        apart = self._block_of(low, blocks) != self._block_of(high, blocks)
        return Pairs(low, jnp.where(apart, high, low))

    def _block_of(self, node: Array, blocks: Any) -> Array:
        return jnp.minimum(node // (self.real_nodes // blocks), blocks - 1)


@dataclasses.dataclass(frozen=True)
class ErdosRenyi(_Independent):
    """The benchmark's graphs, as `RandomGraphs` draws them."""

    p: Reals = (0.5,)

    def __post_init__(self) -> None:
        self._set("p", chances(self.p))

    def links(self, random: Any, directed: bool, acyclic: bool) -> Links:
        p, most = picked(random, self.p), max(values_of(self.p))
        linked = (lambda p: p) if acyclic else _either if directed else (lambda p: p * p)
        pairs = redrawn(random, lambda random: self._all(random, linked(p), linked(most)))
        real = pairs.tails != pairs.heads
        if acyclic:
            ends = jnp.minimum(*pairs[:2]), jnp.maximum(*pairs[:2])
            return Links(self._shuffled(random, *ends), real, None)
        loops = random.bernoulli(p, (self.length,))
        forward, backward = _directions(random, real, p) if directed else (real, real)
        return Links(pairs, forward, backward, loops)


@dataclasses.dataclass(frozen=True)
class NoisyCommunities(_Independent):
    """The benchmark's graphs for strong components, as `Communities` draws them."""

    k: Counts = 4
    p: Reals = (0.5,)
    eps: Reals = 0.01  # type: ignore[assignment]

    def __post_init__(self) -> None:
        self._set("k", counts("k", self.k, 1))
        self._set("p", chances(self.p))
        self._set("eps", reals("eps", self.eps, 0, 1))
        self._require_length(max(values_of(self.k)), "k", "communities")

    def links(self, random: Any, directed: bool, acyclic: bool) -> Links:
        def flipped(p: Any, eps: Any) -> Any:
            return p + eps - 2 * p * eps

        k, eps = picked(random, self.k), picked(random, self.eps)
        p = flipped(picked(random, self.p), eps)
        most = max(flipped(p, eps) for p in values_of(self.p) for eps in values_of(self.eps))
        inside = redrawn(random, lambda r: self._within(r, k, self.k, _either(p), _either(most)))
        across = self._across(random, k, eps, max(values_of(self.eps)))
        forward, backward = _directions(random, inside.tails != inside.heads, p)
        forward = jnp.concatenate([forward, across.tails != across.heads])
        backward = jnp.pad(backward, (0, len(across.tails)))
        if not directed:
            forward = backward = forward | backward
        pairs = self._shuffled(random, *_joined(inside, across)[:2])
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

    def pairs(self, random: Any) -> Pairs:
        n, p = self.length, self._p(random)
        most = 2 * math.log(max(n, 3)) / n if self.p is None else max(values_of(self.p))

        def attempt(random: Any) -> tuple[Pairs, Array]:
            pairs, fit = self._all(random, p, most)
            return pairs, fit & is_connected(pairs, n, self.real_nodes)

        return redrawn(random, attempt)

    @property
    def draws_matrix(self) -> bool:
        return not isinstance(self.p, Uniform)

    def draw(self, random: Any) -> Array:
        n, p = self.length, self._p(random)
        return _matrices.connected(
            random,
            self.real_nodes,
            lambda random: _matrices.undirected(jnp.triu(random.bernoulli(p, (n, n)))),
        )

    def _p(self, random: Any) -> Any:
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

    def __post_init__(self) -> None:
        self._set("blocks", counts("blocks", self.blocks, 1))
        self._set("p", reals("p", self.p, 0, 1))
        self._set("q", reals("q", self.q, 0, 1))
        self._require_length(max(values_of(self.blocks)), "blocks", "blocks")

    def pairs(self, random: Any) -> Pairs:
        blocks, p, q = (picked(random, each) for each in (self.blocks, self.p, self.q))
        most_p, most_q = max(values_of(self.p)), max(values_of(self.q))
        inside = redrawn(random, lambda r: self._within(r, blocks, self.blocks, p, most_p))
        across = self._across(random, blocks, q, most_q)
        return self._shuffled(random, *_joined(inside, across)[:2])


def _either(p: Any) -> Any:
    return p * (2 - p)


def _directions(random: Any, linked: Array, p: Any) -> tuple[Array, Array]:
    """Two independent directions of probability `p`, given that at least one comes up."""
    both, coin = random.bernoulli(p / (2 - p), linked.shape), random.bernoulli(0.5, linked.shape)
    return linked & (both | coin), linked & (both | ~coin)


def _joined(*parts: Pairs) -> Pairs:
    return jax.tree.map(lambda *columns: jnp.concatenate(columns), *parts)
