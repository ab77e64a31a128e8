"""Tarjan's strongly connected components (1972), in one depth-first search.

A node's low link is settled when it finishes. If that is its own discovery, it pops a component.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.adjacency import Neighbours, Stack, as_graph, empty_stack
from clrs_data.samplers.algorithms.graphs._components import COMPONENTS, ComponentSearch
from clrs_data.samplers.algorithms.graphs._depth_first import (
    SEARCH_MEANINGS,
    Clock,
    Event,
    Traversal,
    ticks,
)
from clrs_data.samplers.distributions import Graph
from clrs_data.samplers.engine import Description, PictureRoles, Probes, TextLayout
from clrs_data.samplers.ops import Bool, indices, poke
from clrs_data.specs import notation as kinds


class State(NamedTuple):
    """The search, with its low links and its stack of nodes that have no component."""

    row: Traversal
    clock: Clock
    parent: Array  # [n]
    low: Array  # [n] the earliest discovery on the stack that a node's subtree has an edge to
    stack: Stack  # The nodes that are discovered, and in no component yet.
    component: Array  # [n] named by its first node to be discovered


class TarjanScc(ComponentSearch[State]):
    """A component is the stack above a node whose subtree has no link to an earlier one on it."""

    name = "tarjan_scc"
    rests = True
    text_layout = TextLayout(integers=("A",))
    picture_roles = PictureRoles(cursors=("u", "v"), fills=("color",), label="low")
    spec = kinds.spec(
        inputs=kinds.GRAPH,
        outputs={"scc_id": kinds.NODE_POINTER},
        hints={
            **kinds.each(kinds.NODE_POINTER, "scc_id_h", "pi_h"),
            **kinds.VISITS,
            "low": kinds.NODE_SCALAR,
            "on_stack": kinds.NODE_MASK,
            **kinds.STACK,
            "time": kinds.GRAPH_SCALAR,
        },
    )
    description = Description(
        task="Find the strongly connected components of the directed graph.",
        step="A node is reached, discovered or finished.",
        probes={
            **SEARCH_MEANINGS,
            **COMPONENTS,
            "on_stack": "the nodes that are discovered and in no component yet",
        },
    )

    def init(self, problem: Graph) -> State:
        n = len(problem.A)
        node = indices(n)
        return State(
            row=Traversal.start(n),
            clock=Clock.start(n),
            parent=node,
            low=jnp.zeros(n, jnp.int32),
            stack=empty_stack(as_graph(problem.A)),
            component=node,
        )

    def step(self, problem: Graph, state: State) -> State:
        graph = as_graph(problem.A)
        row = state.row.advance(graph, self.n)
        clock = state.clock.record(row)
        parent = row.record_parent(state.parent)
        u = row.u
        discovering = row.event == Event.DISCOVER
        finishing = row.event == Event.FINISH
        stack = state.stack.push(u, when=discovering)

        def follow(lowest: Array, edges: Neighbours) -> Array:
            is_child = edges.read(parent) == u
            links = jnp.where(is_child, edges.read(state.low), edges.read(clock.discovered))
            linked = (edges.weights != 0) & edges.read(stack.mask)
            return jnp.min(jnp.where(linked, links, lowest), initial=lowest)

        lowest = graph.visit(u, follow, clock.discovered[u], when=finishing)
        low = poke(state.low, u, jnp.where(finishing, lowest, clock.time), discovering | finishing)
        is_root = finishing & (lowest == clock.discovered[u])
        stack, component = stack.pop_through(graph, u, clock.discovered, state.component, is_root)
        return State(row, clock, parent, low, stack, component)

    def done(self, problem: Graph, state: State) -> Bool:
        return state.row.finished == self.n

    def hints(self, problem: Graph, state: State) -> Probes:
        return {
            **state.row.hints(),
            **state.clock.hints(),
            "scc_id_h": state.component,
            "pi_h": state.parent,
            "low": ticks(state.low),
            "on_stack": state.stack.mask,
        }

    def max_steps(self, n: int) -> int:
        # Each node is reached, discovered and finished.
        return 3 * n
