"""Dijkstra's shortest paths (CLRS 24.3): a node's key is its distance from the source."""

from jax import Array

from clrs_data.samplers.adjacency import as_graph
from clrs_data.samplers.algorithms import _growth, _preconditions
from clrs_data.samplers.algorithms.graphs._best_first import QUEUE_MEANINGS, BestFirst
from clrs_data.samplers.algorithms.graphs._certificates import is_shortest_path_tree
from clrs_data.samplers.algorithms.graphs._graph import PARENTS
from clrs_data.samplers.engine import Augmentation, Description, Probes
from clrs_data.samplers.ops import Bool


class Dijkstra(BestFirst):
    """An extracted node offers each neighbour its own distance plus the edge's weight."""

    name = "dijkstra"
    augmentation = Augmentation(("pi_h",), _growth.subgraph)
    key_hint = "d"
    preconditions = (_preconditions.no_negative_weight,)
    description = Description(
        task="Find a shortest path from the source to every node.",
        step="The nearest node is extracted, and its edges are relaxed.",
        trace="In the first step every node is its own parent, and only the source is reached. "
        "Each later step extracts the reached node with the least distance that is not yet "
        "extracted, the lowest index of equals, beginning with the source. In that step it "
        "becomes the parent of each neighbour that is not extracted and whose distance it "
        "strictly lowers. The last step extracts the last reached node.",
        probes={
            **PARENTS,
            **QUEUE_MEANINGS,
            "d": "each node's distance so far",
        },
    )

    def offer(self, key: Array, weights: Array) -> Array:
        return key + weights

    def accepts(self, inputs: Probes, answer: Probes, truth: Probes) -> Bool:
        return is_shortest_path_tree(as_graph(inputs["A"]), answer["pi"], truth["pi"])
