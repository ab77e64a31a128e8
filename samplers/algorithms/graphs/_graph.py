"""What the graph algorithms share."""

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.distributions import Graph, RootedGraph
from clrs_data.samplers.engine import Algorithm, Probes, State


def adjacency(weights: Array) -> Array:
    """The edges as a mask. The benchmark's includes the diagonal."""
    return (weights != 0) | jnp.eye(len(weights), dtype=bool)


class GraphAlgorithm(Algorithm[Graph, State]):
    problem = Graph

    def inputs(self, problem: Graph) -> Probes:
        return {"A": problem.A, "adj": adjacency(problem.A)}


class RootedGraphAlgorithm(Algorithm[RootedGraph, State]):
    problem = RootedGraph

    def inputs(self, problem: RootedGraph) -> Probes:
        return {"s": problem.s, "A": problem.A, "adj": adjacency(problem.A)}
