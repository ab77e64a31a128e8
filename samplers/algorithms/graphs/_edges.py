"""Collections of undirected edges, each in less memory than a matrix."""

import dataclasses
from typing import Any, NamedTuple, Self, TypeAlias

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.adjacency import Edges, as_graph, indexed
from clrs_data.samplers.distributions import Graph
from clrs_data.samplers.ops import Bool, Int, argsort, first_min, indices, put

_WORD = 32


class EdgesByWeight(NamedTuple):
    """A graph's edges, lightest first. They are sorted lazily: only each node's next is known."""

    weight: Array  # [n] infinite if none is left
    to: Array  # [n] a higher-numbered node

    @classmethod
    def of(cls, A: Any) -> Self:
        graph = as_graph(A)
        from_above = (graph.weights > 0) & (graph.senders > graph.receivers)
        return cls(*graph.best_offer(jnp.where(from_above, graph.weights, jnp.inf)))

    @property
    def is_empty(self) -> Bool:
        return self.weight.min() == jnp.inf

    def pop(self, A: Any) -> tuple[Array, Array, "EdgesByWeight"]:
        """The ends of the lightest edge, and the rest."""
        lightest, u = first_min(self.weight)
        row, v, node = as_graph(A).row(u), self.to[u], indices(len(A))
        later = (row > lightest) | (row == lightest) & (node > v)
        weight, to = first_min(jnp.where(later & (node > u), row, jnp.inf))
        return u, v, EdgesByWeight(put(self.weight, u, weight), put(self.to, u, to))


class PackedPairs(NamedTuple):
    """A symmetric mask `[n, n]`, packed so that recording it on every row is cheap."""

    bits: Array  # [n, ceil(n / 32)]

    def add(self, A: Any, u: Int, v: Int, when: Bool) -> "PackedPairs":
        bits = self.bits
        row, word = indices(bits.shape[0])[:, None], indices(bits.shape[1])[None, :]
        for a, b in ((u, v), (v, u)):
            bits |= jnp.where(when & (row == a) & (word == b >> 5), 1 << (b & 31), 0)
        return PackedPairs(bits)

    def mask(self) -> Array:
        n = len(self.bits)
        unpacked = self.bits[:, :, None] >> indices(min(n, _WORD))[None, None, :] & 1
        return unpacked.reshape(n, -1)[:, :n] == 1


class MarkedEdges(NamedTuple):
    """A symmetric mask on an edge list."""

    marked: Array  # [E]

    def add(self, A: Any, u: Int, v: Int, when: Bool) -> "MarkedEdges":
        joins = (A.senders == u) & (A.receivers == v) | (A.senders == v) & (A.receivers == u)
        return MarkedEdges(self.marked | when & joins)

    def mask(self) -> Array:
        return self.marked


EdgeSet: TypeAlias = PackedPairs | MarkedEdges


def empty_edge_set(A: Any) -> EdgeSet:
    if isinstance(A, Edges):
        return MarkedEdges(jnp.zeros(len(A.weights), bool))
    return PackedPairs(jnp.zeros((len(A), -(-len(A) // _WORD)), jnp.int32))


def ranked(problem: Graph, noise: Array) -> Graph:
    """An undirected graph whose weights are the old ones' places, with ties decided by `noise`."""
    graph = as_graph(A := problem.A)
    if isinstance(graph, Edges):
        graph = indexed(graph, len(graph), two_way=True)
    weights, noise = graph.weights, noise + graph.reversed(noise)
    places = argsort(jnp.lexsort((noise.ravel(), weights.ravel()))).reshape(weights.shape) + 1
    places = jnp.where(weights != 0, jnp.minimum(places, graph.reversed(places)), 0).astype(A.dtype)
    return Graph(dataclasses.replace(A, weights=places) if isinstance(A, Edges) else places)
