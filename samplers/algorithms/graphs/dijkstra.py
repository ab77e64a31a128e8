"""Dijkstra's shortest paths (CLRS 24.3): a node's key is its distance from the source."""

from jax import Array

from clrs_data.samplers.algorithms import _preconditions
from clrs_data.samplers.algorithms.graphs._best_first import BestFirst


class Dijkstra(BestFirst):
    name = "dijkstra"
    key_hint = "d"
    preconditions = (_preconditions.no_negative_weight,)

    def offer(self, key: Array, weights: Array) -> Array:
        return key + weights
