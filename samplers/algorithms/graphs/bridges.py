"""Bridges (CLRS problem 22-2): the edges whose removal splits a component."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.adjacency import Neighbours, adjacency_mask, as_graph
from clrs_data.samplers.algorithms import _growth
from clrs_data.samplers.algorithms.graphs._depth_first import SEARCH_MEANINGS, Event
from clrs_data.samplers.algorithms.graphs._low_links import LOW_LINK_RULE, LowLinks, LowLinkSearch
from clrs_data.samplers.distributions import Graph
from clrs_data.samplers.engine import Augmentation, Description, Probes
from clrs_data.samplers.ops import Deferred
from clrs_data.specs import OutputClass


class State(NamedTuple):
    """The search, and the bridges below the nodes that it has finished."""

    links: LowLinks
    bridge_to: Array  # [n] a node's parent if the edge between them is a bridge, or -1


class Bridges(LowLinkSearch[State]):
    """The edge from u to its child v is a bridge if v's subtree has no link to u or above."""

    name = "bridges"
    augmentation = Augmentation(("pi_h",), _growth.attached_subgraph)
    masked_off_edges = ("is_bridge", "is_bridge_h")
    description = Description(
        task="Find the edges whose removal splits a component of the undirected graph.",
        step="A node is reached, discovered or finished, or a visited neighbour is seen again.",
        trace=f"{LOW_LINK_RULE} A bridge from a parent to its child is marked in the step in "
        "which the parent is finished.",
        probes={
            **SEARCH_MEANINGS,
            "is_bridge": "1 on those edges in both directions, 0 on other edges and the diagonal, "
            "and -1 elsewhere",
        },
    )

    def init(self, problem: Graph) -> State:
        n = len(problem.A)
        return State(LowLinks.start(n), bridge_to=jnp.full(n, -1))

    def step(self, problem: Graph, state: State) -> State:
        graph = as_graph(problem.A)
        links = state.links.advance(graph, self.n)
        u = links.row.u

        def mark(bridge_to: Array, edges: Neighbours) -> Array:
            stranded = links.stranded_children(edges, links.clock.discovered[u] + 1)
            return edges.write(bridge_to, u, when=stranded)

        finishing = links.row.event == Event.FINISH
        return State(links, graph.visit(u, mark, state.bridge_to, when=finishing))

    def hints(self, problem: Graph, state: State) -> Probes:
        return state.links.hints() | {"is_bridge_h": Deferred(_on_edges, state.bridge_to)}

    def outputs(self, problem: Graph, state: State) -> Probes:
        return {"is_bridge": _on_edges(problem, state.bridge_to)}


def _on_edges(problem: Graph, bridge_to: Array) -> Array:
    """The probe `is_bridge`: 1 on a bridge in both directions, 0 on other edges, else -1."""
    graph = as_graph(problem.A)
    upwards = graph.at_senders(bridge_to) == graph.receivers
    downwards = graph.at_receivers(bridge_to) == graph.senders
    return jnp.where(adjacency_mask(problem.A), upwards | downwards, int(OutputClass.MASKED))
