"""Floyd-Warshall (CLRS 25.2). Row k shows the paths before node k is allowed on them."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.adjacency import adjacency_mask, as_graph
from clrs_data.samplers.algorithms import _growth, _preconditions
from clrs_data.samplers.algorithms.graphs._certificates import is_shortest_path_tree
from clrs_data.samplers.algorithms.graphs._graph import GraphAlgorithm
from clrs_data.samplers.distributions import Graph, WeightedGraphs
from clrs_data.samplers.engine import Augmentation, Description, Probes
from clrs_data.samplers.ops import Bool, Int, finite, indices


class State(NamedTuple):
    """The shortest paths that pass through nodes below `k` alone."""

    k: Int
    distance: Array  # [n, n] infinite until a path is known
    predecessor: Array  # [n, n]


class FloydWarshall(GraphAlgorithm[State]):
    """distance[i, j] falls to distance[i, k] + distance[k, j], for each k in turn."""

    name = "floyd_warshall"
    augmentation = Augmentation(("Pi_h",), _growth.subgraph)
    takes_edge_list = False
    distribution = WeightedGraphs
    preconditions = (_preconditions.no_negative_cycle, _preconditions.no_rounded_loop_between_pairs)
    description = Description(
        task="Find a shortest path between every two nodes.",
        step="Paths may pass through one more node.",
        trace="In the first step Pi[i][j] is i. The distance D[i][j] is the edge's weight, or "
        "infinite without an edge. D[i][i] is the weight of i's self loop, or 0 without one. "
        "Round k updates all pairs at once, the diagonal included: where D[i][k] + D[k][j] is "
        "strictly below D[i][j], it becomes D[i][j], and Pi[i][j] becomes Pi[k][j]. Each round "
        "from 0 to n - 2 is one step. Round n - 1 is no step, and gives the answer.",
        probes={
            "Pi": "at [i][j], the node before j on the path from i, or i if there is no path. "
            "[i][i] is i, unless a longer cycle through i is lighter than i's self loop, and "
            "then the node before i on the lightest",
            "D": "the distances so far",
            "msk": "the pairs that have a path",
            "k": "the next node to be allowed",
        },
    )

    def init(self, problem: Graph) -> State:
        n = len(problem.A)
        # In the benchmark a self loop's weight replaces the zero on the diagonal.
        distance = jnp.where(adjacency_mask(problem.A), problem.A, jnp.inf)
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

    def accepts(self, inputs: Probes, answer: Probes, truth: Probes) -> Bool:
        A = inputs["A"]
        node = indices(self.capacity)

        def from_source(source: Array, theirs: Array, ours: Array) -> Bool:
            # A node that is not reached points to the source, and the diagonal may show a cycle.
            def tree(row: Array) -> Array:
                apart = (node == source) | (node >= self.n) | (row == source) & (A[source] == 0)
                return jnp.where(apart, node, row)

            on_diagonal = (theirs == source) | (theirs == ours)
            in_form = jnp.where(node == source, on_diagonal, (theirs != node) | (node >= self.n))
            return in_form.all() & is_shortest_path_tree(as_graph(A), tree(theirs), tree(ours))

        return jnp.all(jax.vmap(from_source)(node, answer["Pi"], truth["Pi"]) | (node >= self.n))

    def max_steps(self, n: int) -> int:
        return n
