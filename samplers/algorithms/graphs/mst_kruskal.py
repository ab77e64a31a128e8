"""Kruskal's minimum spanning forest (CLRS 23.2).

Each edge takes a step to open, one per hop from its ends up to their roots, and one to join them.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.adjacency import Edges, Matrix, Stack, as_graph, empty_stack
from clrs_data.samplers.algorithms import _growth, _preconditions
from clrs_data.samplers.algorithms.graphs._certificates import count_components, same_weights
from clrs_data.samplers.algorithms.graphs._edges import (
    EdgesByWeight,
    EdgeSet,
    edges_by_weight,
    empty_edge_set,
    with_ranked_weights,
)
from clrs_data.samplers.algorithms.graphs._graph import FEWER_EDGES, ONE_EDGE, GraphAlgorithm
from clrs_data.samplers.distributions import Graph, SparseWeightedGraphs
from clrs_data.samplers.engine import Augmentation, Description, Probes
from clrs_data.samplers.ops import Bool, Deferred, Int, first_case, indices, one_of, poke, select

JOIN, FIND_U, FIND_V = range(3)


class Find(NamedTuple):
    """A walk from one end of the edge up to its root."""

    start: Int
    at: Int
    path: Stack  # The nodes passed.

    def restarted(self, graph: Matrix | Edges, node: Int, when: Bool) -> "Find":
        """A new walk from `node`, if `when` holds."""
        start, at = select(when, (node, node), (self.start, self.at))
        return Find(start, at, self.path.restarted(graph, node, when))

    def hop(
        self, graph: Matrix | Edges, above: Int, parent: Array, when: Bool
    ) -> tuple["Find", Array]:
        """If `when` holds, the walk one node up, and the parents with its path hung there."""
        path, parent = self.path.push_over(graph, above, parent, when)
        return Find(self.start, jnp.where(when, above, self.at), path), parent


class State(NamedTuple):
    """The edges that are left, the walks from the open edge's ends, and the forest so far."""

    unopened: EdgesByWeight
    phase: Int
    u: Find
    v: Find
    parent: Array  # [n] the disjoint sets
    forest: EdgeSet


class MstKruskal(GraphAlgorithm[State]):
    """Takes the edges lightest first, and keeps each that joins two different sets."""

    name = "mst_kruskal"
    rests = True
    pointers_along_edges = ()  # Its `pi` is a forest of sets.
    augmentation = Augmentation(("pi",), _growth.subgraph, noisy_problem=with_ranked_weights)
    distribution = SparseWeightedGraphs
    preconditions = (_preconditions.symmetric, _preconditions.no_negative_weight)
    undirected_only = True
    training_options = FEWER_EDGES
    picture_roles = ONE_EDGE
    description = Description(
        task="Find a minimum spanning forest of the undirected graph.",
        step="The next lightest edge is opened, one end hops towards its root, or the sets are "
        "joined.",
        trace="In the first step no edge is chosen, and each node is a root. Take every edge (u, "
        "v) with u < v, even once the forest is complete, by ascending weight, then u, then v. "
        "One step opens the edge. Then walk from u up to its root, and after that from v, with "
        "one step for each hop to a parent. A hop makes the node reached the parent of every node "
        "passed on this walk, including its start. One more step closes the edge: if the two "
        "roots differ, the edge is chosen in this step, and the higher-numbered root becomes the "
        "parent of the lower.",
        probes={
            "in_mst": "1 on the forest's edges in both directions, and 0 elsewhere",
            "pi": "each node's parent among the disjoint sets",
            "u": "one end of the edge",
            "v": "its other end",
            "root_u": "the node that the walk from u has reached",
            "root_v": "the node that the walk from v has reached",
            "mask_u": "the nodes passed from u",
            "mask_v": "the nodes passed from v",
            "phase": "0 on a join, 1 on the walk from u, and 2 on the walk from v",
        },
    )

    def init(self, problem: Graph) -> State:
        n = len(problem.A)
        idle = Find(0, 0, empty_stack(as_graph(problem.A)))
        unopened = edges_by_weight(problem.A)
        forest = empty_edge_set(problem.A)
        return State(unopened, JOIN, idle, idle, indices(n), forest)

    def step(self, problem: Graph, state: State) -> State:
        graph = as_graph(problem.A)
        u = state.u
        v = state.v
        above_u = state.parent[u.at]
        above_v = state.parent[v.at]
        is_open = jnp.not_equal(state.phase, JOIN)
        opening = ~is_open & ~state.unopened.is_empty
        u_hops = is_open & (above_u != u.at)
        v_hops = is_open & ~u_hops & (above_v != v.at)
        joining = is_open & ~u_hops & ~v_hops

        # The benchmark joins by index, not by rank.
        parent = poke(state.parent, jnp.minimum(u.at, v.at), jnp.maximum(u.at, v.at), when=joining)
        forest = state.forest.add(problem.A, u.start, v.start, when=joining & (u.at != v.at))
        u, parent = u.hop(graph, above_u, parent, when=u_hops)
        v, parent = v.hop(graph, above_v, parent, when=v_hops)
        first, second, unopened = state.unopened.pop(problem.A, when=opening)
        u = u.restarted(graph, first, when=opening)
        v = v.restarted(graph, second, when=opening)
        phase = first_case(
            (opening, FIND_U), (v_hops, FIND_V), (joining, JOIN), otherwise=state.phase
        )
        return State(unopened, phase, u, v, parent, forest)

    def done(self, problem: Graph, state: State) -> Bool:
        return (state.phase == JOIN) & state.unopened.is_empty

    def hints(self, problem: Graph, state: State) -> Probes:
        u = state.u
        v = state.v
        return {
            "in_mst_h": Deferred(_as_mask, state.forest),
            "pi": state.parent,
            "u": u.start,
            "v": v.start,
            "root_u": u.at,
            "root_v": v.at,
            "mask_u": u.path.mask,
            "mask_v": v.path.mask,
            "phase": one_of(state.phase, 3),
        }

    def outputs(self, problem: Graph, state: State) -> Probes:
        return {"in_mst": state.forest.mask()}

    def accepts(self, inputs: Probes, answer: Probes, truth: Probes) -> Bool:
        graph = as_graph(inputs["A"])
        chosen = answer["in_mst"]
        is_graph = jnp.all((chosen == graph.reversed(chosen)) & ~(chosen & (graph.weights == 0)))
        is_forest = chosen.sum() == 2 * (len(graph) - count_components(graph, chosen))
        weights = (jnp.where(x["in_mst"], graph.weights, 0) for x in (answer, truth))
        return is_graph & is_forest & same_weights(*weights)

    def max_steps(self, n: int) -> int:
        # Per edge: opening, joining and each walk's first hop. Any later hop raises some node's
        # parent, which can happen (n - 1)(n - 2) / 2 times in all.
        return 1 + 2 * n * (n - 1) + (n - 1) * (n - 2) // 2


def _as_mask(problem: Graph, forest: EdgeSet) -> Array:
    return forest.mask()
