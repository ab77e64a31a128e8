"""A light vertex cover by the primal-dual method. One step is one round over all edges.

The rounds and hints are those of "Primal-Dual Neural Algorithmic Reasoning" (dransyhe/pdnar).
"""

import dataclasses
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from clrs_data.samplers.adjacency import Edges, as_graph
from clrs_data.samplers.algorithms import _preconditions
from clrs_data.samplers.algorithms._selections import as_heavy
from clrs_data.samplers.algorithms.graphs._graph import UNWEIGHTED
from clrs_data.samplers.distributions import RandomGraphs
from clrs_data.samplers.engine import Description, Paddable, Probes
from clrs_data.samplers.ops import Bool, Deferred
from clrs_data.samplers.random import Random
from clrs_data.specs import notation as kinds

EPSILON = 0.1  # The cover weighs at most 2 / (1 - EPSILON) times the lightest.
_TIE = 1 + 1e-5  # A residual of just EPSILON times the weight is paid, however its sum rounds.


class NodeWeighted(NamedTuple):
    """An undirected graph `A` whose nodes have the weights `w`."""

    A: Array | Edges
    w: Array  # [n]


class NodeWeightedGraphs(RandomGraphs):
    """Random graphs with uniform weights on the nodes.

    They have no self loops, each of which would force its node into the cover.
    """

    takes_padding = True

    def _draw_extras(self, random: Random) -> Array:
        return random.uniform((self.length,))

    def _problem(self, A: Array | Edges, source: None, extras: Array) -> NodeWeighted:
        if isinstance(A, Edges):
            no_loops = A.weights & (A.senders != A.receivers)
            return NodeWeighted(dataclasses.replace(A, weights=no_loops), extras)
        return NodeWeighted(A & np.broadcast_to(~np.eye(self.length, dtype=bool), A.shape), extras)


class State(NamedTuple):
    """What is left of each node's weight, and the cover so far."""

    residual: Array  # [n]
    cover: Array  # [n]
    share: Array  # [n] what each node offered each of its live edges in the last round


def no_negative_node(problem: NodeWeighted) -> None:
    negative = np.flatnonzero(problem.w < 0)
    if negative.size:
        node = negative[0]
        raise ValueError(f"w[{node}] is {problem.w[node]:g}. Give each node a weight of 0 or more.")


class VertexCover(Paddable[NodeWeighted, State]):
    """Each uncovered edge takes the smaller of its ends' offers, and a nearly spent node joins."""

    name = "vertex_cover"
    problem = NodeWeighted
    distribution = NodeWeightedGraphs
    preconditions = (_preconditions.symmetric, no_negative_node)
    takes_edge_list = True
    undirected_only = True
    unordered = True
    text_layout = UNWEIGHTED
    spec = kinds.spec(
        inputs={
            **kinds.each(kinds.NODE_SCALAR, "pos", "w"),
            "A": kinds.EDGE_SCALAR,
            "adj": kinds.EDGE_MASK,
        },
        outputs={"cover": kinds.NODE_MASK},
        hints={
            "r": kinds.NODE_SCALAR,
            "delta": kinds.EDGE_SCALAR,
            "cover_h": kinds.NODE_MASK,
            "live": kinds.EDGE_MASK,
        },
    )
    description = Description(
        task="Find nodes of a low total weight, among which is an end of every edge.",
        step="Every uncovered edge takes from both its ends, and nodes that are nearly spent join.",
        probes={
            "w": "each node's weight",
            "cover": "1 on those nodes, and 0 on the others",
            "r": "what is left of each node's weight",
            "delta": "what each edge took in this round",
            "live": "the edges that are not covered yet",
        },
    )

    def init(self, problem: NodeWeighted) -> State:
        w = problem.w
        return State(w, cover=jnp.zeros(len(w), bool), share=jnp.zeros_like(w))

    def step(self, problem: NodeWeighted, state: State) -> State:
        graph = as_graph(problem.A)
        live = _live(problem, state.cover)
        degree = graph.total(live.astype(jnp.int32))
        share = jnp.where(degree > 0, state.residual / jnp.maximum(degree, 1), 0)
        # What its edges leave of a node's offers. Unlike a difference, this is 0 when all is taken.
        left = graph.total(jnp.where(live, graph.at_receivers(share) - _delta(problem, share), 0))
        residual = jnp.where(degree > 0, left, state.residual)
        return State(residual, state.cover | (residual <= _TIE * EPSILON * problem.w), share)

    def done(self, problem: NodeWeighted, state: State) -> Bool:
        return ~_live(problem, state.cover).any()

    def hints(self, problem: NodeWeighted, state: State) -> Probes:
        return {
            "r": state.residual,
            "delta": Deferred(_delta, state.share),
            "cover_h": state.cover,
            "live": Deferred(_live, state.cover),
        }

    def outputs(self, problem: NodeWeighted, state: State) -> Probes:
        return {"cover": state.cover}

    def accepts(self, inputs: Probes, answer: Probes, truth: Probes) -> Bool:
        """Any cover that is no heavier."""
        covers = ~_live(NodeWeighted(inputs["A"], inputs["w"]), answer["cover"]).any()
        return covers & as_heavy(-inputs["w"], answer["cover"], truth["cover"])

    def max_steps(self, n: int) -> int:
        # In each round the node with the smallest offer is spent.
        return n + 1


def _live(problem: NodeWeighted, cover: Array) -> Array:
    """The edges that have neither end in the cover."""
    graph = as_graph(problem.A)
    return (graph.weights != 0) & ~graph.at_senders(cover) & ~graph.at_receivers(cover)


def _delta(problem: NodeWeighted, share: Array) -> Array:
    """The smaller of each edge's two offers. A covered edge has an offer of 0."""
    graph = as_graph(problem.A)
    smaller = jnp.minimum(graph.at_senders(share), graph.at_receivers(share))
    return jnp.where(graph.weights != 0, smaller, 0)
