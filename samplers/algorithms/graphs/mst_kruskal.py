"""Kruskal's minimum spanning forest (CLRS 23.2).

Each edge takes a step to open, one per hop from its ends up to their roots, and one to join them.
"""

from typing import NamedTuple, Self

import jax.numpy as jnp
import numpy as np
from jax import Array

from clrs_data.samplers._algorithm import Probes
from clrs_data.samplers._ops import Bool, Int, argsort, indices, one_hot, put, select
from clrs_data.samplers._problems import Graph
from clrs_data.samplers.algorithms import _preconditions
from clrs_data.samplers.algorithms.graphs._graph import GraphAlgorithm
from clrs_data.samplers.distributions.graphs import SparseWeightedGraphs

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
        return Find(self.start, above, put(self.path, above, True)), jnp.where(
            self.path, above, parent
        )


class State(NamedTuple):
    by_weight: Array  # [n (n - 1) / 2] each pair as u * n + v with u < v; the edges come first
    num_edges: Int
    opened: Int  # A count of edges.
    phase: Int
    u: Find
    v: Find
    parent: Array  # [n] the disjoint-set forest
    joined_by: Array  # [n] the edge that ended a node's time as a root, or -1


class MstKruskal(GraphAlgorithm[State]):
    name = "mst_kruskal"
    distribution = SparseWeightedGraphs
    preconditions = (_preconditions.symmetric, _preconditions.no_negative_weight)

    def init(self, problem: Graph) -> State:
        n = len(problem.A)
        u, v = np.triu_indices(n, min(1, n - 1))  # A lone node's pair keeps the list non-empty.
        pairs = jnp.asarray(u * n + v, jnp.int32)
        weights = problem.A.ravel()[pairs]
        is_edge = (weights > 0) & (n > 1)
        by_weight = pairs[argsort(jnp.where(is_edge, weights, jnp.inf))]
        idle = Find(0, 0, jnp.zeros(n, bool))
        return State(by_weight, is_edge.sum(), 0, JOIN, idle, idle, indices(n), jnp.full(n, -1))

    def step(self, problem: Graph, state: State) -> State:
        n, u, v, parent = len(problem.A), state.u, state.v, state.parent
        first, second = jnp.divmod(state.by_weight[state.opened], n)
        opening = state._replace(
            opened=state.opened + 1, phase=FIND_U, u=Find.begin(first, n), v=Find.begin(second, n)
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
            joined_by=put(state.joined_by, lower, u.start * n + v.start, when=lower != higher),
        )
        searching = select(
            hopped_u.at != u.at, finding_u, select(hopped_v.at != v.at, finding_v, joining)
        )
        return select(state.phase == JOIN, opening, searching)

    def done(self, problem: Graph, state: State) -> Bool:
        return (state.phase == JOIN) & (state.opened == state.num_edges)

    def hints(self, problem: Graph, state: State) -> Probes:
        u, v = state.u, state.v
        return {
            "in_mst_h": _forest(state),
            "pi": state.parent,
            "u": u.start,
            "v": v.start,
            "root_u": u.at,
            "root_v": v.at,
            "mask_u": u.path,
            "mask_v": v.path,
            "phase": one_hot(state.phase, 3),
        }

    def outputs(self, problem: Graph, state: State) -> Probes:
        return {"in_mst": _forest(state)}

    def max_steps(self, n: int) -> int:
        # Per edge: opening, joining and each walk's first hop. Any later hop raises some node's
        # parent, which can happen (n - 1)(n - 2) / 2 times in all.
        return 1 + 2 * n * (n - 1) + (n - 1) * (n - 2) // 2


def _forest(state: State) -> Array:
    n = len(state.parent)
    u, v = jnp.divmod(state.joined_by, n)
    both_ways = jnp.concatenate([u * n + v, v * n + u])
    entries = jnp.where(jnp.tile(state.joined_by >= 0, 2), both_ways, n * n)
    return jnp.zeros(n * n, bool).at[entries].set(True, mode="drop").reshape(n, n)
