"""Floyd-Warshall (CLRS 25.2). Row k shows the paths before node k is allowed on them."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.algorithms import _preconditions
from clrs_data.samplers.algorithms.graphs._graph import GraphAlgorithm, adjacency
from clrs_data.samplers.distributions import Graph, WeightedGraphs
from clrs_data.samplers.engine import Probes
from clrs_data.samplers.ops import Bool, Int, finite, indices


class State(NamedTuple):
    k: Int
    distance: Array  # [n, n] infinite until a path is known
    predecessor: Array  # [n, n]


class FloydWarshall(GraphAlgorithm[State]):
    name = "floyd_warshall"
    takes_edge_list = False
    distribution = WeightedGraphs
    preconditions = (_preconditions.no_negative_cycle, _preconditions.no_rounded_loop_between_pairs)

    def init(self, problem: Graph) -> State:
        n = len(problem.A)
        # In the benchmark a self loop's weight replaces the zero on the diagonal.
        distance = jnp.where(adjacency(problem.A), problem.A, jnp.inf)
        return State(0, distance, predecessor=jnp.broadcast_to(indices(n)[:, None], (n, n)))

    def step(self, problem: Graph, state: State) -> State:
        k, distance, predecessor = state
        through_k = distance[:, k, None] + distance[None, k, :]
        shorter = through_k < distance
        return State(
            k + 1,
            jnp.where(shorter, through_k, distance),
            jnp.where(shorter, predecessor[None, k, :], predecessor),
        )

    def done(self, problem: Graph, state: State) -> Bool:
        return state.k == self.n - 1

    def hints(self, problem: Graph, state: State) -> Probes:
        k, distance, predecessor = state
        return {"Pi_h": predecessor, "D": finite(distance), "msk": distance < jnp.inf, "k": k}

    def outputs(self, problem: Graph, state: State) -> Probes:
        # The benchmark never shows the last round as a hint.
        return {"Pi": self.step(problem, state).predecessor}

    def max_steps(self, n: int) -> int:
        return n
