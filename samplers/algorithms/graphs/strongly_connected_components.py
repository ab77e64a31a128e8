"""Kosaraju's strongly connected components (CLRS 22.5): a search, then one of the transpose."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.adjacency import adjacency_mask, as_graph
from clrs_data.samplers.algorithms import _growth
from clrs_data.samplers.algorithms.graphs._components import COMPONENTS, ComponentSearch
from clrs_data.samplers.algorithms.graphs._depth_first import (
    SEARCH_MEANINGS,
    WHITE,
    Clock,
    Event,
    Traversal,
)
from clrs_data.samplers.algorithms.graphs._graph import ONE_EDGE
from clrs_data.samplers.distributions import Graph
from clrs_data.samplers.engine import Augmentation, Description, Probes
from clrs_data.samplers.ops import Bool, first_true, indices, put, select


class State(NamedTuple):
    """One of the two searches, and the components found so far."""

    transposed: Bool
    row: Traversal
    clock: Clock
    component: Array  # [n] named by its root in the second search


class StronglyConnectedComponents(ComponentSearch[State]):
    """With roots taken by falling finishing time, each tree of the second search is a component."""

    name = "strongly_connected_components"
    augmentation = Augmentation(("scc_id_h", "color", "s_prev"), _growth.attached_subgraph)
    two_way = True
    picture_roles = ONE_EDGE
    description = Description(
        task="Find the strongly connected components of the directed graph.",
        step="A node is reached, discovered or finished.",
        trace="Each node starts as its own label. Search the whole graph depth first, trying "
        "roots and neighbours lowest index first. Each node has three steps, which change no "
        "label, and the very first step is one of node 0's. Then search the reversed graph, with "
        "roots by descending finish time of the first search, and neighbours lowest index first. "
        "There a root has two steps when it is reached and any other node one, and every node has "
        "one more when it is finished. A node takes its root as its label one step after the step "
        "that reaches it.",
        probes={
            **SEARCH_MEANINGS,
            **COMPONENTS,
            "A_t": "adj with its edges reversed",
            "phase": "1 in the second search, which is of the reversed graph",
        },
    )

    def init(self, problem: Graph) -> State:
        n = len(problem.A)
        return State(False, Traversal.start(n), Clock.start(n), component=indices(n))

    def step(self, problem: Graph, state: State) -> State:
        transposed, row, clock, component = state
        graph = as_graph(problem.A)
        first_search = jnp.logical_not(transposed)
        white = row.color == WHITE
        finish = jnp.where(white, clock.finished, 0)
        advanced = row.advance(
            graph,
            self.n,
            next_root=first_true(white & (first_search | (finish == finish.max()))),
            backwards=transposed,
            # In the benchmark's second search, only the roots get a new discovery time.
            discover_children=first_search,
        )
        restarted = Traversal.start(len(component), root=row.u)  # The last node to finish.
        all_finished = row.finished == self.n
        transposed = transposed | all_finished
        row = select(all_finished, restarted, advanced)
        # The benchmark labels a node on the row after it is reached.
        component = put(component, row.u, row.root, when=transposed & (row.event != Event.ROOT))
        return State(transposed, row, clock.record(row), component)

    def done(self, problem: Graph, state: State) -> Bool:
        return state.transposed & (state.row.finished == self.n)

    def inputs(self, problem: Graph) -> Probes:
        transposed = as_graph(problem.A).reversed(adjacency_mask(problem.A))
        return {"A": problem.A, "A_t": transposed}

    def hints(self, problem: Graph, state: State) -> Probes:
        labels = {"scc_id_h": state.component, "phase": state.transposed}
        return state.row.hints() | state.clock.hints() | labels

    def max_steps(self, n: int) -> int:
        # Three rows per node in the first search; two, and one per root, in the second.
        return 6 * n
