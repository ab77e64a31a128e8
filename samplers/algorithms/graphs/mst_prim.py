"""Prim's tree (CLRS 23.2) of the source's component: a node's key is its lightest edge to it."""

from jax import Array

from clrs_data.samplers.adjacency import as_graph
from clrs_data.samplers.algorithms import _growth, _preconditions
from clrs_data.samplers.algorithms.graphs._best_first import QUEUE_MEANINGS, BestFirst
from clrs_data.samplers.algorithms.graphs._certificates import (
    parent_weights,
    same_weights,
    spans_like,
)
from clrs_data.samplers.algorithms.graphs._graph import PARENTS
from clrs_data.samplers.engine import Augmentation, Description, Probes
from clrs_data.samplers.ops import Bool


class MstPrim(BestFirst):
    """An extracted node offers each neighbour the weight of the edge between them."""

    name = "mst_prim"
    augmentation = Augmentation(("pi_h",), _growth.subgraph)
    key_hint = "key"
    preconditions = (_preconditions.symmetric,)
    undirected_only = True
    description = Description(
        task="Find a minimum spanning tree of the source's component, rooted at the source.",
        step="The node nearest to the tree joins it.",
        trace="In the first step every node is its own parent, and only the source is reached. "
        "Each later step extracts the reached node with the least key that is not yet extracted, "
        "the lowest index of equals, beginning with the source. In that step it becomes the "
        "parent of each neighbour that is not extracted and to which it has a strictly lighter "
        "edge than any so far, and that edge's weight becomes the neighbour's key. The last step "
        "extracts the last reached node.",
        probes={
            **PARENTS,
            **QUEUE_MEANINGS,
            "key": "each node's lightest edge to the tree",
        },
    )

    def offer(self, key: Array, weights: Array) -> Array:
        return weights

    def accepts(self, inputs: Probes, answer: Probes, truth: Probes) -> Bool:
        graph = as_graph(inputs["A"])
        theirs, _ = parent_weights(graph, answer["pi"])
        ours, _ = parent_weights(graph, truth["pi"])
        return spans_like(graph, answer["pi"], truth["pi"]) & same_weights(theirs, ours)
