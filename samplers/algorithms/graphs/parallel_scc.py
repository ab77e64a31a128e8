"""Strong components as what a node both reaches and is reached by (Engelmayer et al., 2023).

One step grows both by a layer, or starts again from the lowest node that has no component.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.adjacency import as_graph
from clrs_data.samplers.algorithms.graphs._components import COMPONENTS, ComponentSearch
from clrs_data.samplers.distributions import Graph
from clrs_data.samplers.engine import Description, Probes
from clrs_data.samplers.ops import Bool, Int, first_true, indices, select
from clrs_data.specs import notation as kinds


class State(NamedTuple):
    """The two searches from one source, and the components found so far."""

    source: Int
    descendants: Array  # [n]
    ancestors: Array  # [n]
    component: Array  # [n] named by its lowest node
    unassigned: Array  # [n]


class ParallelScc(ComponentSearch[State]):
    """A source's component is the intersection of its descendants and its ancestors."""

    name = "parallel_scc"
    two_way = True
    spec = kinds.spec(
        inputs=kinds.GRAPH,
        outputs={"scc_id": kinds.NODE_POINTER},
        hints={
            "s": kinds.ONE_NODE,
            **kinds.each(kinds.NODE_MASK, "desc", "pred", "scc"),
            "scc_id_h": kinds.NODE_POINTER,
            "unassigned": kinds.NODE_MASK,
        },
    )
    description = Description(
        task="Find the strongly connected components of the directed graph.",
        step="Both searches grow by a layer, or start again from another node.",
        probes={
            **COMPONENTS,
            "s": "the node that the searches start from",
            "desc": "the nodes that it reaches so far",
            "pred": "the nodes that reach it so far",
            "scc": "the nodes in both",
            "unassigned": "the nodes that have no component yet",
        },
    )

    def init(self, problem: Graph) -> State:
        node = indices(len(problem.A))
        return _new_search(node, unassigned=node < self.n)

    def step(self, problem: Graph, state: State) -> State:
        descendants, ancestors, grew = _next_layer(problem, state)
        both = descendants & ancestors
        component = jnp.where(both, state.source, state.component)
        growing = State(state.source, descendants, ancestors, component, state.unassigned & ~both)
        return select(grew, growing, _new_search(state.component, state.unassigned))

    def done(self, problem: Graph, state: State) -> Bool:
        _, _, grew = _next_layer(problem, state)
        return ~state.unassigned.any() & ~grew

    def hints(self, problem: Graph, state: State) -> Probes:
        return {
            "s": state.source,
            "desc": state.descendants,
            "pred": state.ancestors,
            "scc": state.descendants & state.ancestors,
            "scc_id_h": state.component,
            "unassigned": state.unassigned,
        }

    def max_steps(self, n: int) -> int:
        # Each source has a first row, and at most n - 1 layers.
        return n * n


def _new_search(component: Array, unassigned: Array) -> State:
    """The start of both searches from the lowest node that has no component."""
    source = first_true(unassigned)
    alone = indices(len(component)) == source
    return State(source, alone, alone, component, unassigned & ~alone)


def _next_layer(problem: Graph, state: State) -> tuple[Array, Array, Array]:
    """The descendants and the ancestors one edge further out, and whether either has grown.

    The search passes through nodes that have a component, as the published one does.
    """
    graph = as_graph(problem.A)
    edges = graph.weights != 0
    below = state.descendants | graph.any(edges & graph.at_senders(state.descendants))
    above = state.ancestors | graph.any(graph.reversed(edges) & graph.at_senders(state.ancestors))
    return below, above, jnp.any((below != state.descendants) | (above != state.ancestors))
