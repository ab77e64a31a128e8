"""Checks of answers on graphs, each in about as much time as the graph has edges."""

from typing import Any

import jax.numpy as jnp
from jax import Array, lax

from clrs_data.samplers.adjacency import Edges
from clrs_data.samplers.algorithms._forests import depths, diverging, to_root
from clrs_data.samplers.engine import TOLERANCE
from clrs_data.samplers.ops import Bool, Int, indices, varying_like

_ROUNDING = 2.0**-20  # The share of a path's length that adding in float32 may lose.


def parent_weights(graph: Any, parent: Array) -> tuple[Array, Bool]:
    """The weight of each node's edge from its parent, or 0 at a root, and whether all exist."""
    node = indices(len(parent))
    if isinstance(graph, Edges):
        used = graph.at_receivers(parent) == graph.senders
        weights = graph.total(jnp.where(used, graph.weights, 0).astype(float))
    else:  # Not a pass over the matrix, which floyd_warshall would make for each of n trees.
        weights = graph.weights[parent, node].astype(float)
    return jnp.where(parent == node, 0, weights), jnp.all((weights != 0) | (parent == node))


def spans_like(graph: Any, parent: Array, truth: Array) -> Bool:
    """Whether it is a forest of the graph's edges that gives each node the same root."""
    return (
        parent_weights(graph, parent)[1]
        & jnp.all(to_root(parent, ())[0] == to_root(truth, ())[0])
        & depths(parent)[1]
    )


def path_lengths(graph: Any, parent: Array) -> tuple[Array, Array]:
    """Each node's distance from its root, and the same with every weight taken as positive."""
    weights, _ = parent_weights(graph, parent)
    return to_root(parent, (weights, abs(weights)))[1]


def is_shortest_path_tree(graph: Any, parent: Array, truth: Array) -> Bool:
    """The tolerance follows the edges that differ, so a long stretch in common hides no detour."""
    weights, _ = parent_weights(graph, parent)
    _, (theirs, differing) = to_root(parent, (weights, jnp.where(parent != truth, abs(weights), 0)))
    ours, size = path_lengths(graph, truth)
    slack = TOLERANCE * jnp.minimum(differing, size) + _ROUNDING * size
    return spans_like(graph, parent, truth) & jnp.all(theirs <= ours + slack)


def same_weights(theirs: Array, ours: Array) -> Bool:
    """Minimum spanning forests agree in their sorted weights, so no tolerance is needed."""
    return jnp.all(jnp.sort(theirs.ravel()) == jnp.sort(ours.ravel()))


def count_components(graph: Any, edges: Array) -> Int:
    """Of a symmetric mask. Each round hangs every tree on its lowest neighbour."""
    node = indices(len(graph))

    def hang(carry: tuple[Array, Array]) -> tuple[Array, Array]:
        root, _ = carry
        lowest, _ = graph.best_offer(jnp.where(edges, graph.at_senders(root), len(node)))
        return to_root(root.at[root].min(lowest), ())[0], jnp.any(lowest < root)

    root, _ = lax.while_loop(
        lambda carry: carry[1], hang, varying_like(edges, (node, jnp.bool_(True)))
    )
    return jnp.sum(root == node)


def is_depth_first_forest(graph: Any, parent: Array) -> Bool:
    """An edge between two subtrees must lead to the earlier, so those edges must make no cycle."""
    depth, is_forest = depths(parent)
    tails, heads = (
        jnp.broadcast_to(x, graph.weights.shape) for x in (graph.senders, graph.receivers)
    )
    later, earlier = diverging(parent, depth, tails, heads)
    across = (graph.weights != 0) & (later != earlier)

    def peel(carry: tuple[Array, Array]) -> tuple[Array, Array]:
        left, _ = carry
        waits = jnp.zeros(len(parent), bool).at[later].max(left)
        return left & waits[earlier], jnp.any(left & ~waits[earlier])

    left, _ = lax.while_loop(
        lambda carry: carry[1], peel, varying_like(across, (across, jnp.bool_(True)))
    )
    return is_forest & parent_weights(graph, parent)[1] & ~left.any()


def any_tied_parent(graph: Any, parent: Array, noise: Array, weighted: bool) -> Array:
    """For each node, the least noisy parent that is as many edges from the root, and as far."""
    depth, _ = depths(parent)
    root, _ = to_root(parent, ())
    tied = (graph.weights != 0) & (graph.at_senders(root) == graph.at_receivers(root))
    tied &= graph.at_senders(depth) + 1 == graph.at_receivers(depth)
    if weighted:
        distance, size = path_lengths(graph, parent)
        # Each node may use a share of the tolerance that keeps any path within it.
        share = graph.at_receivers(TOLERANCE * size / (2 * jnp.maximum(depth.max(), 1)))
        own = (TOLERANCE * abs(graph.weights) + _ROUNDING * graph.at_receivers(size)) / 2
        allowed = graph.at_receivers(distance) + jnp.minimum(share, own)
        tied &= graph.at_senders(distance) + graph.weights <= allowed
    least, sender = graph.best_offer(jnp.where(tied, noise, jnp.inf))
    return jnp.where(least < jnp.inf, sender, parent)
