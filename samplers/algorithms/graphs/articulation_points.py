"""Articulation points (CLRS problem 22-2): the nodes whose removal splits a component."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.algorithms import _growth
from clrs_data.samplers.algorithms.graphs._depth_first import SEARCH_MEANINGS, Event, ticks
from clrs_data.samplers.algorithms.graphs._low_links import LOW_LINK_RULE, LowLinks, LowLinkSearch
from clrs_data.samplers.distributions import Graph
from clrs_data.samplers.engine import Augmentation, Description, Probes
from clrs_data.samplers.ops import put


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
        links = state.links.advance(problem.A, self.n)
        row = links.row
        children = put(state.children, row.u, state.children + 1, when=row.event == Event.DESCEND)
        cannot_pass_u = links.low >= links.clock.discovered[row.u]
        strands_a_child = jnp.any(links.settled_children & cannot_pass_u)
        cuts = jnp.where(row.u == row.root, children > 1, strands_a_child)
        is_cut = put(state.is_cut, row.u, cuts, when=row.event == Event.FINISH)
        return State(links, children, is_cut)

    def hints(self, problem: Graph, state: State) -> Probes:
        return state.links.hints() | {"is_cut_h": state.is_cut, "child_cnt": ticks(state.children)}

    def outputs(self, problem: Graph, state: State) -> Probes:
        return {"is_cut": state.is_cut}
