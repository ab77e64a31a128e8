"""Shortest paths in a DAG (CLRS 24.2): sort what the source reaches, then relax in that order."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.adjacency import Neighbours, as_graph
from clrs_data.samplers.algorithms import _growth, _preconditions
from clrs_data.samplers.algorithms.graphs._certificates import is_shortest_path_tree
from clrs_data.samplers.algorithms.graphs._depth_first import (
    SEARCH_MEANINGS,
    Event,
    FinishOrder,
    Traversal,
)
from clrs_data.samplers.algorithms.graphs._graph import ONE_EDGE, PARENTS, RootedGraphAlgorithm
from clrs_data.samplers.distributions import RootedGraph, RootedWeightedDags
from clrs_data.samplers.engine import Augmentation, Description, Probes
from clrs_data.samplers.ops import Bool, Int, finite, indices, poke


class State(NamedTuple):
    """The sort, and after it the relaxation."""

    row: Traversal
    order: FinishOrder  # While relaxing, its head is the next node to relax.
    following: Int  # The node after the head. XLA would copy the order if `done` read it there.
    distance: Array  # [n] infinite until reached
    parent: Array  # [n]

    @property
    def relaxing(self) -> Bool:
        return self.row.event == Event.REST


class DagShortestPaths(RootedGraphAlgorithm[State]):
    """In topological order, relaxing each node's edges once makes every distance final."""

    name = "dag_shortest_paths"
    rests = True
    augmentation = Augmentation(("pi_h", "topo_h", "color"), _growth.subgraph)
    distribution = RootedWeightedDags
    preconditions = (_preconditions.acyclic,)
    picture_roles = ONE_EDGE
    description = Description(
        task="Find a shortest path from the source to every node.",
        step="A node is reached or finished; later, its edges are relaxed.",
        trace="At first every node is its own parent. Search depth first from the source alone, "
        "trying neighbours lowest index first. The source has three steps, of which one is the "
        "very first, and every other node that it reaches has two. One more step sets the "
        "source's distance to 0. None of those changes a parent. Then each reached node except "
        "the last has one step, by descending finish time, in which it becomes the parent of each "
        "neighbour whose distance it strictly lowers.",
        probes={
            **SEARCH_MEANINGS,
            **PARENTS,
            "s": "the source node",
            "pi_h": "pi so far",
            "d": "each node's distance so far",
            "mark": "the nodes that have a distance",
            "topo_h": "the node after each in the topological order so far",
            "topo_head_h": "the order's first node; later, the next to relax",
            "phase": "1 while relaxing",
        },
    )

    def init(self, problem: RootedGraph) -> State:
        n = len(problem.A)
        unreached = jnp.full(n, jnp.inf, problem.A.dtype)
        return State(
            row=Traversal.start(n, problem.s),
            order=FinishOrder.start(n),
            following=0,
            distance=unreached,
            parent=indices(n),
        )

    def step(self, problem: RootedGraph, state: State) -> State:
        graph = as_graph(problem.A)
        row = state.row.advance(graph, self.n, discover_children=False, one_tree=True)
        u = state.order.head
        to_u = state.distance[u]
        relaxing = state.relaxing & (state.following != u)

        def relax(tree: tuple[Array, Array], edges: Neighbours) -> tuple[Array, Array]:
            distance, parent = tree
            through_u = to_u + edges.weights
            is_edge = relaxing & (edges.weights != 0)
            shorter = graph.settled(is_edge & (through_u < edges.read(distance)))
            return edges.write(distance, through_u, shorter), edges.write(parent, u, shorter)

        distance, parent = graph.visit(u, relax, (state.distance, state.parent), when=relaxing)
        distance = poke(distance, problem.s, 0, when=state.row.tree_finished)
        order = state.order._replace(head=jnp.where(relaxing, state.following, u)).record(row)
        return State(row, order, order.after[order.head], distance, parent)

    def done(self, problem: RootedGraph, state: State) -> Bool:
        return state.relaxing & (state.following == state.order.head)

    def hints(self, problem: RootedGraph, state: State) -> Probes:
        return {
            **state.row.hints(),
            **state.order.hints(),
            "pi_h": state.parent,
            "d": finite(state.distance),
            "mark": state.distance < jnp.inf,
            "phase": state.relaxing,
        }

    def outputs(self, problem: RootedGraph, state: State) -> Probes:
        return {"pi": state.parent}

    def accepts(self, inputs: Probes, answer: Probes, truth: Probes) -> Bool:
        return is_shortest_path_tree(as_graph(inputs["A"]), answer["pi"], truth["pi"])

    def max_steps(self, n: int) -> int:
        # Each node is reached, finished and relaxed, and the source is discovered.
        return 3 * n + 1
