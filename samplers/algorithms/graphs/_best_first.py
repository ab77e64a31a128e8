"""The search that Prim's and Dijkstra's algorithms both are. One step extracts one node."""

import abc
from typing import ClassVar, NamedTuple

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.adjacency import as_graph
from clrs_data.samplers.algorithms.graphs._graph import RootedGraphAlgorithm
from clrs_data.samplers.distributions import RootedGraph, RootedWeightedGraphs
from clrs_data.samplers.engine import Probes
from clrs_data.samplers.ops import Bool, Int, finite, first_min, indices, put, select

QUEUE_MEANINGS = {
    "mark": "the nodes that have been extracted",
    "in_queue": "the nodes that are reached and not yet extracted",
    "u": "the node just extracted",
}


class State(NamedTuple):
    key: Array  # [n] infinite until reached
    parent: Array  # [n]
    extracted: Array  # [n]
    u: Int  # The node just extracted; at first, the source.

    @property
    def in_queue(self) -> Array:
        return (self.key < jnp.inf) & ~self.extracted


class BestFirst(RootedGraphAlgorithm[State]):
    distribution = RootedWeightedGraphs
    key_hint: ClassVar[str]

    @abc.abstractmethod
    def offer(self, key: Array, weights: Array) -> Array:
        """The keys `[n]` that a node with this key offers along edges with these weights."""

    def init(self, problem: RootedGraph) -> State:
        node = indices(len(problem.A))
        key = jnp.where(node == problem.s, 0, jnp.inf).astype(problem.A.dtype)
        return State(key, parent=node, extracted=jnp.zeros(len(node), bool), u=problem.s)

    def step(self, problem: RootedGraph, state: State) -> State:
        smallest, u = first_min(jnp.where(state.extracted, jnp.inf, state.key))
        extracted = put(state.extracted, u, True)
        weights = as_graph(problem.A).row(u)
        offered = self.offer(smallest, weights)
        better = (weights != 0) & ~extracted & (offered < state.key)
        key, parent = select(better, (offered, u), (state.key, state.parent))
        return State(key, parent, extracted, u)

    def done(self, problem: RootedGraph, state: State) -> Bool:
        return ~state.in_queue.any()

    def hints(self, problem: RootedGraph, state: State) -> Probes:
        return {
            "pi_h": state.parent,
            self.key_hint: finite(state.key),
            "mark": state.extracted,
            "in_queue": state.in_queue,
            "u": state.u,
        }

    def outputs(self, problem: RootedGraph, state: State) -> Probes:
        return {"pi": state.parent}

    def max_steps(self, n: int) -> int:
        return n + 1
