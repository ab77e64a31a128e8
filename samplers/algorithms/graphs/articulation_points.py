"""Articulation points (CLRS problem 22-2): the nodes whose removal splits a component."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.adjacency import Neighbours, as_graph
from clrs_data.samplers.algorithms import _growth
from clrs_data.samplers.algorithms.graphs._depth_first import SEARCH_MEANINGS, Event, ticks
from clrs_data.samplers.algorithms.graphs._low_links import LOW_LINK_RULE, LowLinks, LowLinkSearch
from clrs_data.samplers.distributions import Graph
from clrs_data.samplers.engine import Augmentation, Description, Probes
from clrs_data.samplers.ops import peek, poke


class State(NamedTuple):
    """The search, and the cut nodes among those that it has finished."""

    links: LowLinks
    children: Array  # [n] counts
    is_cut: Array  # [n]


class ArticulationPoints(LowLinkSearch[State]):
    """A root cuts if it has two children, and another node if a child has no link above it."""

    name = "articulation_points"
    augmentation = Augmentation(("pi_h",), _growth.attached_subgraph)
    description = Description(
        task="Find the nodes whose removal splits a component of the undirected graph.",
        step="A node is reached, discovered or finished, or a visited neighbour is seen again.",
        trace=f"{LOW_LINK_RULE} A node is marked in the step in which it is finished.",
        probes={
            **SEARCH_MEANINGS,
            "is_cut": "1 on those nodes, and 0 on the others",
            "child_cnt": "each node's number of children, in hundredths",
        },
    )

    def init(self, problem: Graph) -> State:
        n = len(problem.A)
        return State(LowLinks.start(n), jnp.zeros(n, jnp.int32), is_cut=jnp.zeros(n, bool))

    def step(self, problem: Graph, state: State) -> State:
        graph = as_graph(problem.A)
        links = state.links.advance(graph, self.n)
        row = links.row
        u = row.u
        finishing = row.event == Event.FINISH
        children = poke(state.children, u, peek(state.children, u) + 1, row.event == Event.DESCEND)

        def look(found: Array, edges: Neighbours) -> Array:
            return found | links.stranded_children(edges, links.clock.discovered[u]).any()

        strands_a_child = graph.visit(u, look, jnp.bool_(False), when=finishing)
        cuts = jnp.where(u == row.root, peek(children, u) > 1, strands_a_child)
        is_cut = poke(state.is_cut, u, cuts, when=finishing)
        return State(links, children, is_cut)

    def hints(self, problem: Graph, state: State) -> Probes:
        return state.links.hints() | {"is_cut_h": state.is_cut, "child_cnt": ticks(state.children)}

    def outputs(self, problem: Graph, state: State) -> Probes:
        return {"is_cut": state.is_cut}
