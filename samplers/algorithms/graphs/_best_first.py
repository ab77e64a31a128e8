"""The search that Prim's and Dijkstra's algorithms both are. One step extracts one node."""

import abc
from typing import ClassVar, NamedTuple

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.adjacency import Neighbours, Queue, as_graph
from clrs_data.samplers.algorithms.graphs._graph import RootedGraphAlgorithm
from clrs_data.samplers.distributions import RootedGraph, RootedWeightedGraphs
from clrs_data.samplers.engine import Probes
from clrs_data.samplers.ops import Bool, Int, finite, indices, select

QUEUE_MEANINGS = {
    "mark": "the nodes that have been extracted",
    "in_queue": "the nodes that are reached and not yet extracted",
    "u": "the node just extracted",
}


class State(NamedTuple):
    """The queue, and the tree that the search has grown."""

    queue: Queue
    parent: Array  # [n]
    u: Int  # The node just extracted; at first, the source.


class BestFirst(RootedGraphAlgorithm[State]):
    """A search that extracts the waiting node of least key, and offers its neighbours new keys.

    Attributes:
      key_hint: The name of the hint that shows the keys.
    """

    distribution = RootedWeightedGraphs
    rests = True
    key_hint: ClassVar[str]

    @abc.abstractmethod
    def offer(self, key: Array, weights: Array) -> Array:
        """The keys that a node with this key offers along edges with these weights."""

    def init(self, problem: RootedGraph) -> State:
        node = indices(len(problem.A))
        key = jnp.where(node == problem.s, 0, jnp.inf).astype(problem.A.dtype)
        return State(as_graph(problem.A).queue(key), parent=node, u=problem.s)

    def step(self, problem: RootedGraph, state: State) -> State:
        graph = as_graph(problem.A)
        key, u = state.queue.least()
        found = key < jnp.inf

        def relax(state: State, edges: Neighbours) -> State:
            queue = state.queue
            offered = self.offer(key, edges.weights)
            is_open = found & (edges.weights != 0) & ~edges.read(queue.extracted)
            better = graph.settled(is_open & (offered < edges.read(queue.key)))
            parent = edges.write(state.parent, u, when=better)
            return state._replace(queue=queue.lowered(edges, offered, when=better), parent=parent)

        state = State(state.queue.without(u, when=found), state.parent, select(found, u, state.u))
        return graph.visit(u, relax, state, when=found)

    def done(self, problem: RootedGraph, state: State) -> Bool:
        key, _ = state.queue.least()
        return key == jnp.inf

    def hints(self, problem: RootedGraph, state: State) -> Probes:
        return {
            "pi_h": state.parent,
            self.key_hint: finite(state.queue.key),
            "mark": state.queue.extracted,
            "in_queue": state.queue.waiting,
            "u": state.u,
        }

    def outputs(self, problem: RootedGraph, state: State) -> Probes:
        return {"pi": state.parent}

    def max_steps(self, n: int) -> int:
        return n + 1
