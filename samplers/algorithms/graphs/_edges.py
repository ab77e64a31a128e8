"""Collections of undirected edges, each in less memory than a matrix."""

import dataclasses
from typing import NamedTuple, TypeAlias

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.adjacency import Edges, as_graph, indexed
from clrs_data.samplers.distributions import Graph
from clrs_data.samplers.ops import Bool, Int, argsort, first_min, indices, poke, put

_WORD = 32


class LightestOfRows(NamedTuple):
    """A matrix's edges, lightest first. They are sorted lazily: only each node's next is known."""

    weight: Array  # [n] infinite if none is left
    to: Array  # [n] a higher-numbered node

    @property
    def is_empty(self) -> Bool:
        return self.weight.min() == jnp.inf

    def pop(self, A: Array | Edges, when: Bool) -> tuple[Array, Array, "LightestOfRows"]:
        """The ends of the lightest edge, and the edges that are left. It stays unless `when`."""
        lightest, u = first_min(self.weight)
        row = as_graph(A).row(u)
        v = self.to[u]
        node = indices(len(A))
        later = (row > lightest) | (row == lightest) & (node > v)
        weight, to = first_min(jnp.where(later & (node > u), row, jnp.inf))
        return u, v, LightestOfRows(put(self.weight, u, weight, when), put(self.to, u, to, when))


class SortedEdges(NamedTuple):
    """A list's edges, lightest first. It has the operations of `LightestOfRows`."""

    order: Array  # [E] places in the list, of which the first `size` hold edges
    size: Array
    popped: Int

    @property
    def is_empty(self) -> Bool:
        return self.popped == self.size

    def pop(self, A: Array | Edges, when: Bool) -> tuple[Array, Array, "SortedEdges"]:
        graph = as_graph(A)
        edge = self.order[self.popped]
        return graph.senders[edge], graph.receivers[edge], self._replace(popped=self.popped + when)


EdgesByWeight: TypeAlias = LightestOfRows | SortedEdges


def edges_by_weight(A: Array | Edges) -> EdgesByWeight:
    """An undirected graph's edges, each from its lower end. Ties go by that end, then the other."""
    graph = as_graph(A)
    if isinstance(graph, Edges):
        upwards = (graph.weights > 0) & (graph.senders < graph.receivers)
        weights = jnp.where(upwards, graph.weights, jnp.inf)
        return SortedEdges(argsort(weights), jnp.sum(weights < jnp.inf, dtype=jnp.int32), popped=0)
    from_above = (graph.weights > 0) & (graph.senders > graph.receivers)
    return LightestOfRows(*graph.best_offer(jnp.where(from_above, graph.weights, jnp.inf)))


class PackedPairs(NamedTuple):
    """A symmetric mask `[n, n]`, packed so that recording it on every row is cheap."""

    bits: Array  # [n, ceil(n / 32)]

    def add(self, A: Array | Edges, u: Int, v: Int, when: Bool) -> "PackedPairs":
        """The set with the edge between `u` and `v`, if `when` holds."""
        bits = self.bits
        row = indices(bits.shape[0])[:, None]
        word = indices(bits.shape[1])[None, :]
        for a, b in ((u, v), (v, u)):
            bits |= jnp.where(when & (row == a) & (word == b >> 5), 1 << (b & 31), 0)
        return PackedPairs(bits)

    def mask(self) -> Array:
        """The set as booleans `[n, n]`."""
        n = len(self.bits)
        unpacked = self.bits[:, :, None] >> indices(min(n, _WORD))[None, None, :] & 1
        return unpacked.reshape(n, -1)[:, :n] == 1


class MarkedEdges(NamedTuple):
    """A symmetric mask on an edge list."""

    marked: Array  # [E]

    def add(self, A: Array | Edges, u: Int, v: Int, when: Bool) -> "MarkedEdges":
        """The set with the edge between `u` and `v`, if `when` holds."""
        graph = as_graph(A)
        if isinstance(graph, Edges) and graph.is_long:
            marked = poke(self.marked, graph.position(u, v, when), True, when)
            return MarkedEdges(poke(marked, graph.position(v, u, when), True, when))
        forward = (graph.senders == u) & (graph.receivers == v)
        backward = (graph.senders == v) & (graph.receivers == u)
        return MarkedEdges(self.marked | when & (forward | backward))

    def mask(self) -> Array:
        return self.marked


EdgeSet: TypeAlias = PackedPairs | MarkedEdges


def empty_edge_set(A: Array | Edges) -> EdgeSet:
    """A set of no edges, in the form that suits this graph."""
    if isinstance(A, Edges):
        return MarkedEdges(jnp.zeros(len(A.weights), bool))
    return PackedPairs(jnp.zeros((len(A), -(-len(A) // _WORD)), jnp.int32))


def with_ranked_weights(problem: Graph, noise: Array) -> Graph:
    """An undirected graph with each weight replaced by its rank. `noise` decides the ties."""
    A = problem.A
    graph = as_graph(A)
    if isinstance(graph, Edges):
        graph = indexed(graph, len(graph), two_way=True)
    weights = graph.weights
    symmetric_noise = noise + graph.reversed(noise)
    order = jnp.lexsort((symmetric_noise.ravel(), weights.ravel()))
    ranks = argsort(order).reshape(weights.shape) + 1
    ranks = jnp.minimum(ranks, graph.reversed(ranks))  # Both directions of an edge get one rank.
    ranks = jnp.where(weights != 0, ranks, 0).astype(A.dtype)
    return Graph(dataclasses.replace(A, weights=ranks) if isinstance(A, Edges) else ranks)
