"""Dijkstra's shortest paths (CLRS 24.3): a node's key is its distance from the source."""

from jax import Array

from clrs_data.samplers.adjacency import as_graph
from clrs_data.samplers.algorithms import _preconditions
from clrs_data.samplers.algorithms.graphs._best_first import BestFirst
from clrs_data.samplers.algorithms.graphs._certificates import is_shortest_path_tree
from clrs_data.samplers.engine import Probes
from clrs_data.samplers.ops import Bool


class Dijkstra(BestFirst):
    name = "dijkstra"
    contrasted_hints = ("pi_h",)
    key_hint = "d"
    preconditions = (_preconditions.no_negative_weight,)

    def offer(self, key: Array, weights: Array) -> Array:
        return key + weights

    def accepts(self, inputs: Probes, answer: Probes, truth: Probes) -> Bool:
        return is_shortest_path_tree(as_graph(inputs["A"]), answer["pi"], truth["pi"])
