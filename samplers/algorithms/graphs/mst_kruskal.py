"""Kruskal's minimum spanning forest (CLRS 23.2).

Each edge takes a step to open, one per hop from its ends up to their roots, and one to join them.
"""

from typing import NamedTuple, Self

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.algorithms import _preconditions
from clrs_data.samplers.algorithms.graphs._graph import GraphAlgorithm
from clrs_data.samplers.distributions import Graph, SparseWeightedGraphs
from clrs_data.samplers.engine import Probes
from clrs_data.samplers.ops import Bool, Deferred, Int, first_min, indices, one_of, put, select

JOIN, FIND_U, FIND_V = range(3)


class Find(NamedTuple):
    """A walk from one end of the edge up to its root."""

    start: Int
    at: Int
    path: Array  # [n] the nodes passed

    @classmethod
    def begin(cls, node: Int, n: int) -> Self:
        return cls(node, node, indices(n) == node)

    def hop(self, parent: Array) -> tuple["Find", Array]:
        """Goes one node up, and hangs the whole path on it."""
        above = parent[self.at]
        compressed = jnp.where(self.path, above, parent)
        return Find(self.start, above, put(self.path, above, True)), compressed


class Edges(NamedTuple):
    """The edges not yet opened, lightest first. Only each node's next one is known."""

    weight: Array  # [n] infinite if none is left
    to: Array  # [n] a higher-numbered node

    @classmethod
    def of(cls, weights: Array) -> Self:
        node = indices(len(weights))
        upward = (weights > 0) & (node[:, None] < node[None, :])
        return cls(*first_min(jnp.where(upward, weights, jnp.inf), axis=1))

    def pop(self, weights: Array) -> tuple[Array, Array, "Edges"]:
        lightest, u = first_min(self.weight)
        row, v, node = weights[u], self.to[u], indices(len(weights))
        later = (row > lightest) | (row == lightest) & (node > v)
        weight, to = first_min(jnp.where(later & (node > u), row, jnp.inf))
        return u, v, Edges(put(self.weight, u, weight), put(self.to, u, to))


class State(NamedTuple):
    edges: Edges
    phase: Int
    u: Find
    v: Find
    parent: Array  # [n] the disjoint-set forest
    chosen: Array  # [n, ceil(n / 32)] the edges of the result, as bits


class MstKruskal(GraphAlgorithm[State]):
    name = "mst_kruskal"
    distribution = SparseWeightedGraphs
    preconditions = (_preconditions.symmetric, _preconditions.no_negative_weight)

    def init(self, problem: Graph) -> State:
        n = len(problem.A)
        idle, nothing = Find(0, 0, jnp.zeros(n, bool)), jnp.zeros((n, -(-n // 32)), jnp.int32)
        return State(Edges.of(problem.A), JOIN, idle, idle, indices(n), nothing)

    def step(self, problem: Graph, state: State) -> State:
        n, u, v, parent = len(problem.A), state.u, state.v, state.parent
        first, second, edges = state.edges.pop(problem.A)
        opening = state._replace(
            edges=edges, phase=FIND_U, u=Find.begin(first, n), v=Find.begin(second, n)
        )

        hopped_u, parent_u = u.hop(parent)
        hopped_v, parent_v = v.hop(parent)
        finding_u = state._replace(u=hopped_u, parent=parent_u)
        finding_v = state._replace(phase=FIND_V, v=hopped_v, parent=parent_v)

        # The benchmark joins by index, not by rank.
        lower, higher = jnp.minimum(u.at, v.at), jnp.maximum(u.at, v.at)
        joining = state._replace(
            phase=JOIN,
            parent=put(parent, lower, higher),
            chosen=jnp.where(
                lower != higher, _with_edge(state.chosen, u.start, v.start), state.chosen
            ),
        )
        searching = select(
            hopped_u.at != u.at, finding_u, select(hopped_v.at != v.at, finding_v, joining)
        )
        return select(state.phase == JOIN, opening, searching)

    def done(self, problem: Graph, state: State) -> Bool:
        return (state.phase == JOIN) & (state.edges.weight.min() == jnp.inf)

    def hints(self, problem: Graph, state: State) -> Probes:
        u, v = state.u, state.v
        return {
            "in_mst_h": Deferred(_forest, state.chosen),
            "pi": state.parent,
            "u": u.start,
            "v": v.start,
            "root_u": u.at,
            "root_v": v.at,
            "mask_u": u.path,
            "mask_v": v.path,
            "phase": one_of(state.phase, 3),
        }

    def outputs(self, problem: Graph, state: State) -> Probes:
        return {"in_mst": _forest(problem, state.chosen)}

    def max_steps(self, n: int) -> int:
        # Per edge: opening, joining and each walk's first hop. Any later hop raises some node's
        # parent, which can happen (n - 1)(n - 2) / 2 times in all.
        return 1 + 2 * n * (n - 1) + (n - 1) * (n - 2) // 2


def _with_edge(bits: Array, u: Int, v: Int) -> Array:
    row, word = indices(bits.shape[0])[:, None], indices(bits.shape[1])[None, :]
    for a, b in ((u, v), (v, u)):
        bits |= jnp.where((row == a) & (word == b >> 5), 1 << (b & 31), 0)
    return bits


def _forest(problem: Graph, bits: Array) -> Array:
    n = len(problem.A)
    unpacked = bits[:, :, None] >> indices(min(n, 32))[None, None, :] & 1
    return unpacked.reshape(n, -1)[:, :n] == 1
