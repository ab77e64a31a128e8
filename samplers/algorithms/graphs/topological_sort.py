"""Topological sort (CLRS 22.4): the nodes in the reverse of the order they finish in."""

from typing import NamedTuple

import jax.numpy as jnp

from clrs_data.samplers.adjacency import as_graph
from clrs_data.samplers.algorithms import _growth, _preconditions
from clrs_data.samplers.algorithms._forests import chain_places
from clrs_data.samplers.algorithms.graphs._depth_first import (
    SEARCH_MEANINGS,
    FinishOrder,
    Traversal,
)
from clrs_data.samplers.algorithms.graphs._graph import ONE_EDGE, UNWEIGHTED, GraphAlgorithm
from clrs_data.samplers.distributions import Dags, Graph
from clrs_data.samplers.engine import Augmentation, Description, Probes
from clrs_data.samplers.ops import Bool


class State(NamedTuple):
    """The search, and the list of the nodes that it has finished."""

    row: Traversal
    order: FinishOrder


class TopologicalSort(GraphAlgorithm[State]):
    """Puts each node at the front of a list when a depth-first search finishes it."""

    name = "topological_sort"
    rests = True
    augmentation = Augmentation(("topo_h", "color", "s_prev"), _growth.attached_subgraph)
    distribution = Dags
    preconditions = (_preconditions.acyclic,)
    text_layout = UNWEIGHTED
    picture_roles = ONE_EDGE
    description = Description(
        task="Order the nodes so that every edge points forwards.",
        step="A node is reached or finished.",
        trace="Search depth first, trying roots and neighbours lowest index first. A root has two "
        "steps when it is reached and any other node one, and every node has one more when it is "
        "finished. The first step is the first of node 0's two. At first each node is followed by "
        "itself, and the head is 0. In the step in which a node is finished it becomes the head, "
        "and is followed by the node that finished before it, if there is one.",
        probes={
            **SEARCH_MEANINGS,
            "topo": "the node after each in that order; the last has itself",
            "topo_head": "the first node",
        },
    )

    def init(self, problem: Graph) -> State:
        n = len(problem.A)
        return State(Traversal.start(n), FinishOrder.start(n))

    def step(self, problem: Graph, state: State) -> State:
        row = state.row.advance(as_graph(problem.A), self.n, discover_children=False)
        return State(row, state.order.record(row))

    def done(self, problem: Graph, state: State) -> Bool:
        return state.row.finished == self.n

    def hints(self, problem: Graph, state: State) -> Probes:
        return state.row.hints() | state.order.hints()

    def outputs(self, problem: Graph, state: State) -> Probes:
        return {"topo": state.order.after, "topo_head": state.order.head}

    def accepts(self, inputs: Probes, answer: Probes, truth: Probes) -> Bool:
        graph = as_graph(inputs["A"])
        # How many nodes follow each in the answer's order.
        following, is_list = chain_places(answer["topo"], self.n)
        forwards = graph.at_senders(following) > graph.at_receivers(following)
        has_head = following[answer["topo_head"]] == self.n - 1
        return is_list & has_head & jnp.all(forwards | (graph.weights == 0))

    def max_steps(self, n: int) -> int:
        # Each node is reached and finished, and each root is discovered.
        return 3 * n
