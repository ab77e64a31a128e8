"""Depth-first search (CLRS 22.3)."""

from typing import NamedTuple

from jax import Array

from clrs_data.samplers.adjacency import as_graph
from clrs_data.samplers.algorithms.graphs._certificates import is_depth_first_forest
from clrs_data.samplers.algorithms.graphs._depth_first import SEARCH_MEANINGS, Clock, Traversal
from clrs_data.samplers.algorithms.graphs._graph import ONE_EDGE, UNWEIGHTED, GraphAlgorithm
from clrs_data.samplers.distributions import Digraphs, Graph
from clrs_data.samplers.engine import Description, Probes
from clrs_data.samplers.ops import Bool, indices


class State(NamedTuple):
    """The traversal, with its timestamps and its forest."""

    row: Traversal
    clock: Clock
    parent: Array  # [n]


class Dfs(GraphAlgorithm[State]):
    """Descends to the lowest white neighbour, and finishes a node that has none."""

    name = "dfs"
    rests = True
    distribution = Digraphs
    text_layout = UNWEIGHTED
    picture_roles = ONE_EDGE
    description = Description(
        task="Search the whole directed graph depth first.",
        step="A node is reached, discovered or finished.",
        trace="Roots and neighbours are tried lowest index first. A node has a step when it is "
        "reached, in which it gets its parent, another right after that when it is discovered, "
        "and a third when it is finished. The first step reaches node 0. A node that is not yet "
        "reached is its own parent.",
        probes={
            **SEARCH_MEANINGS,
            "pi": "each node's parent in the search; a root has itself",
        },
    )

    def init(self, problem: Graph) -> State:
        n = len(problem.A)
        return State(Traversal.start(n), Clock.start(n), parent=indices(n))

    def step(self, problem: Graph, state: State) -> State:
        row = state.row.advance(as_graph(problem.A), self.n)
        return State(row, state.clock.record(row), row.record_parent(state.parent))

    def done(self, problem: Graph, state: State) -> Bool:
        return state.row.finished == self.n

    def hints(self, problem: Graph, state: State) -> Probes:
        return state.row.hints() | state.clock.hints() | {"pi_h": state.parent}

    def outputs(self, problem: Graph, state: State) -> Probes:
        return {"pi": state.parent}

    def accepts(self, inputs: Probes, answer: Probes, truth: Probes) -> Bool:
        return is_depth_first_forest(as_graph(inputs["A"]), answer["pi"])

    def max_steps(self, n: int) -> int:
        # Each node is reached, discovered and finished.
        return 3 * n
