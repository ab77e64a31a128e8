"""Bellman-Ford (CLRS 24.1). One step relaxes every edge at once."""

import functools
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.adjacency import as_graph
from clrs_data.samplers.algorithms import _growth, _preconditions
from clrs_data.samplers.algorithms._fixed_point import FixedPoint, Sweep
from clrs_data.samplers.algorithms.graphs._certificates import is_shortest_path_tree
from clrs_data.samplers.algorithms.graphs._graph import (
    PARENTS,
    RootedGraphAlgorithm,
    repick_parents,
)
from clrs_data.samplers.distributions import RootedGraph, RootedWeightedGraphs
from clrs_data.samplers.engine import Augmentation, Description, Probes
from clrs_data.samplers.ops import Bool, finite, indices, select


class Paths(NamedTuple):
    """The shortest path so far from the source to each node."""

    distance: Array  # [n] infinite until reached
    parent: Array  # [n]


class BellmanFord(RootedGraphAlgorithm[Sweep[Paths]], FixedPoint[RootedGraph, Paths]):
    """distance[v] falls to the least distance[u] + A[u, v], until no distance changes."""

    name = "bellman_ford"
    augmentation = Augmentation(
        ("pi_h",), _growth.subgraph, noisy_outputs=functools.partial(repick_parents, weighted=True)
    )
    distribution = RootedWeightedGraphs
    preconditions = (_preconditions.no_negative_cycle, _preconditions.no_rounded_loop_from_source)
    description = Description(
        task="Find a shortest path from the source to every node.",
        step="Every edge is relaxed.",
        trace="In the first step every node is its own parent, and only the source has a "
        "distance. A sweep relaxes all edges at once, from the distances before the sweep. A node "
        "changes its parent only for a strictly shorter distance, and takes the best offer, the "
        "lowest index of equals. Each sweep that changes a distance is one step. The first that "
        "changes none is no step, and ends the run.",
        probes={
            **PARENTS,
            "d": "each node's distance so far",
            "msk": "the nodes reached so far",
        },
    )

    def start(self, problem: RootedGraph) -> Paths:
        node = indices(len(problem.A))
        return Paths(jnp.where(node == problem.s, 0, jnp.inf).astype(problem.A.dtype), parent=node)

    def sweep(self, problem: RootedGraph, table: Paths) -> Paths:
        graph = as_graph(problem.A)
        through = graph.at_senders(table.distance) + graph.weights
        best = Paths(*graph.best_offer(jnp.where(graph.weights != 0, through, jnp.inf)))
        return select(best.distance < table.distance, best, table)

    def watched(self, table: Paths) -> Array:
        return table.distance

    def hints(self, problem: RootedGraph, state: Sweep[Paths]) -> Probes:
        distance, parent = state.shown
        return {"pi_h": parent, "d": finite(distance), "msk": distance < jnp.inf}

    def outputs(self, problem: RootedGraph, state: Sweep[Paths]) -> Probes:
        return {"pi": state.after.parent}

    def accepts(self, inputs: Probes, answer: Probes, truth: Probes) -> Bool:
        return is_shortest_path_tree(as_graph(inputs["A"]), answer["pi"], truth["pi"])

    def max_steps(self, n: int) -> int:
        # Row t knows every shortest path of t edges, and none has more than n - 1.
        return n
