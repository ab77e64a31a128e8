"""Prim's tree (CLRS 23.2) of the source's component: a node's key is its lightest edge to it."""

from jax import Array

from clrs_data.samplers.algorithms import _preconditions
from clrs_data.samplers.algorithms.graphs._best_first import BestFirst


class MstPrim(BestFirst):
    name = "mst_prim"
    key_hint = "key"
    preconditions = (_preconditions.symmetric,)
    undirected_only = True

    def offer(self, key: Array, weights: Array) -> Array:
        return weights
