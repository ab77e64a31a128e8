"""Bipartite matching by Edmonds-Karp (CLRS 26.3), from node 0 to the last node.

One step is one level of the search for an augmenting path, or one edge of that path.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.adjacency import adjacency_mask
from clrs_data.samplers.algorithms import _preconditions
from clrs_data.samplers.algorithms.graphs._graph import FEWER_EDGES, GraphAlgorithm
from clrs_data.samplers.distributions import FlowNetworks, Graph
from clrs_data.samplers.engine import Description, PictureRoles, Probes
from clrs_data.samplers.ops import Bool, Int, first_case, first_true, indices, select
from clrs_data.specs import OutputClass

SOURCE = 0


class State(NamedTuple):
    """The residual network, and the search or the flipping that is under way in it."""

    residual: Array  # [n, n]
    augmenting: Bool
    level: Array  # [n] zero until reached
    reached: Array  # [n]
    parent: Array  # [n]
    u: Int  # The node that the augmentation has got back to.


class BipartiteMatching(GraphAlgorithm[State]):
    """Flips a shortest path from source to sink in the residual network, until none is left."""

    name = "bipartite_matching"
    takes_edge_list = False
    unordered = False  # The source is the first node, and the sink the last.
    distribution = FlowNetworks
    preconditions = (_preconditions.flow_network,)
    training_options = FEWER_EDGES
    picture_roles = PictureRoles(network=True, label=None)
    description = Description(
        task="Find a maximum flow through the network, whose edges all have capacity 1.",
        step="The search for a path grows by a level, or one edge of the path is flipped.",
        probes={
            "t": "the sink",
            "in_matching": "1 on the edges that carry flow and on the diagonal, 0 on other edges "
            "and on reversed ones, and -1 elsewhere",
            "A_h": "the residual network",
            "adj_h": "its edges, and the diagonal",
            "d": "each node's level",
            "msk": "the nodes reached",
            "pi": "each node's parent in the search",
            "u": "the node that the flipping has got back to",
            "phase": "1 while flipping",
        },
    )

    def init(self, problem: Graph) -> State:
        return _new_search(problem.A != 0, u=self.n - 1)

    def step(self, problem: Graph, state: State) -> State:
        residual = state.residual
        sink = self.n - 1
        u = state.u
        new, via = _frontier(state)
        parent = jnp.where(new, via, state.parent)
        level = jnp.where(new, state.level.max() + 1, state.level)
        searching = State(residual, False, level, state.reached | new, parent, u=sink)
        # While it augments, the benchmark shows `level` and `reached` one level behind `parent`.
        found = state._replace(augmenting=True, parent=parent, u=sink)

        before = state.parent[u]
        i = indices(len(residual))[:, None]
        j = indices(len(residual))[None, :]
        on_edge = (i == before) & (j == u) | (i == u) & (j == before)
        flipping = state._replace(residual=residual ^ on_edge, u=before)
        augmenting = select(u == SOURCE, _new_search(residual, u), flipping)
        return first_case((state.augmenting, augmenting), (new[sink], found), otherwise=searching)

    def done(self, problem: Graph, state: State) -> Bool:
        new, _ = _frontier(state)
        return ~(state.augmenting | new.any())

    def inputs(self, problem: Graph) -> Probes:
        return super().inputs(problem) | {"s": SOURCE, "t": self.n - 1}

    def hints(self, problem: Graph, state: State) -> Probes:
        return {
            "in_matching_h": _flow(problem, state),
            "A_h": state.residual,
            "adj_h": adjacency_mask(state.residual),
            "d": state.level,
            "msk": state.reached,
            "pi": state.parent,
            "u": state.u,
            "phase": state.augmenting,
        }

    def outputs(self, problem: Graph, state: State) -> Probes:
        return {"in_matching": _flow(problem, state)}

    def accepts(self, inputs: Probes, answer: Probes, truth: Probes) -> Bool:
        edges = inputs["A"] != 0
        theirs = answer["in_matching"]
        ours = truth["in_matching"]
        flow = theirs & edges
        node = indices(self.capacity)
        balanced = (flow.sum(0) == flow.sum(1)) | (node == inputs["s"]) | (node == inputs["t"])
        as_large = flow[inputs["s"]].sum() == (ours & edges)[inputs["s"]].sum()
        return jnp.all(edges | (theirs == ours)) & balanced.all() & as_large

    def max_steps(self, n: int) -> int:
        # Path j, from 0, has at most 2j + 3 edges: a row for each to find it, one for each to
        # flip it, and one between. The last, failing search has at most 2k + 2 levels.
        k = (n - 2) // 2
        return 2 * k * k + 7 * k + 2


def _new_search(residual: Array, u: Int) -> State:
    """The start of a search of the residual network, with only the source reached."""
    node = indices(len(residual))
    return State(residual, False, jnp.zeros_like(node), node == SOURCE, node, u)


def _frontier(state: State) -> tuple[Array, Array]:
    """The nodes of the next level, and the lowest-numbered parent of each."""
    via = first_true(state.residual & state.reached[:, None], axis=0)
    return (via < len(via)) & ~state.reached, via


def _flow(problem: Graph, state: State) -> Array:
    """The probe `in_matching`. The benchmark marks the diagonal too, and a used edge one way."""
    edges = adjacency_mask(problem.A)
    return jnp.where(edges | edges.T, edges & ~state.residual, int(OutputClass.MASKED))
