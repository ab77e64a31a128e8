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
from clrs_data.samplers.ops import Bool, Int, first_from, first_true, indices, poke


class RootsByScan(NamedTuple):
    """Picks each tree's root by a pass over all the nodes."""

    def pick(self, row: Traversal, clock: Clock, transposed: Bool) -> tuple[Array, "RootsByScan"]:
        """The lowest white node or, in the second search, the white node that finished last."""
        white = row.color == WHITE
        finish = jnp.where(white & transposed, clock.finished, 0)
        return first_true(white & (finish == finish.max())), self

    def record(self, row: Traversal, n: Int, when: Bool) -> "RootsByScan":
        """Notes a node that finishes on this row, if `when` holds."""
        return self


class RootsInOrder(NamedTuple):
    """Picks the same roots on a long list of edges, by going once through the candidates."""

    latest_first: Array  # [n] the nodes by falling finishing time in the first search
    place: Int  # That of the second search's current root.

    def pick(self, row: Traversal, clock: Clock, transposed: Bool) -> tuple[Array, "RootsInOrder"]:
        moving = jnp.logical_and(transposed, row.tree_finished)
        place = first_from(self.place, self.latest_first, lambda u: row.color[u] == WHITE, moving)
        root = jnp.where(moving, self.latest_first[place], row.first_white(when=~moving))
        return root, self._replace(place=jnp.where(moving, place, self.place))

    def record(self, row: Traversal, n: Int, when: Bool) -> "RootsInOrder":
        finishing = when & (row.event == Event.FINISH)
        return self._replace(
            latest_first=poke(self.latest_first, n - row.finished, row.u, finishing)
        )


class State(NamedTuple):
    """One of the two searches, and the components found so far."""

    transposed: Bool
    row: Traversal
    clock: Clock
    roots: RootsByScan | RootsInOrder
    component: Array  # [n] named by its root in the second search


class StronglyConnectedComponents(ComponentSearch[State]):
    """With roots taken by falling finishing time, each tree of the second search is a component."""

    name = "strongly_connected_components"
    augmentation = Augmentation(("scc_id_h", "color", "s_prev"), _growth.attached_subgraph)
    two_way = True
    rests = True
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
        roots = RootsInOrder(indices(n), place=0) if as_graph(problem.A).is_long else RootsByScan()
        return State(False, Traversal.start(n), Clock.start(n), roots, component=indices(n))

    def step(self, problem: Graph, state: State) -> State:
        graph = as_graph(problem.A)
        first_search = jnp.logical_not(state.transposed)
        roots = state.roots.record(state.row, self.n, when=first_search)
        next_root, roots = roots.pick(state.row, state.clock, state.transposed)
        row = state.row.advance(
            graph,
            self.n,
            next_root=next_root,
            backwards=state.transposed,
            # In the benchmark's second search, only the roots get a new discovery time.
            discover_children=first_search,
        )
        turning = first_search & (row.event == Event.REST)
        row = row.restarted(graph, when=turning)
        transposed = state.transposed | turning
        # The benchmark labels a node on the row after it is reached.
        labelling = transposed & (row.event != Event.ROOT)
        component = poke(state.component, row.u, row.root, when=labelling)
        return State(transposed, row, state.clock.record(row), roots, component)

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
