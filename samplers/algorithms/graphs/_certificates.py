"""Checks of answers on graphs, each in about as much time as the graph has edges."""

from collections.abc import Callable

import jax.numpy as jnp
from jax import Array, lax

from clrs_data.samplers.adjacency import Edges, Matrix
from clrs_data.samplers.algorithms._forests import branching_ancestors, depths, roots, to_root
from clrs_data.samplers.engine import TOLERANCE
from clrs_data.samplers.ops import Bool, Int, indices, varying_like

_ROUNDING = 2.0**-20  # The share of a path's length that adding in float32 may lose.


def parent_weights(graph: Matrix | Edges, parent: Array) -> tuple[Array, Bool]:
    """The weight of each node's edge from its parent, or 0 at a root, and whether all exist."""
    node = indices(len(parent))
    if isinstance(graph, Edges):
        used = graph.at_receivers(parent) == graph.senders
        weights = graph.total(jnp.where(used, graph.weights, 0).astype(float))
    else:  # Not a pass over the matrix, which floyd_warshall would make for each of n trees.
        weights = graph.weights[parent, node].astype(float)
    return jnp.where(parent == node, 0, weights), jnp.all((weights != 0) | (parent == node))


def spans_like(graph: Matrix | Edges, parent: Array, truth: Array) -> Bool:
    """Whether `parent` is a forest of the graph's edges, with the same roots as `truth`."""
    _, has_edges = parent_weights(graph, parent)
    _, is_forest = depths(parent)
    return has_edges & jnp.all(roots(parent) == roots(truth)) & is_forest


def path_lengths(graph: Matrix | Edges, parent: Array) -> tuple[Array, Array]:
    """Each node's distance from its root, and the same with every weight taken as positive."""
    weights, _ = parent_weights(graph, parent)
    _, (distance, size) = to_root(parent, (weights, abs(weights)))
    return distance, size


def is_shortest_path_tree(graph: Matrix | Edges, parent: Array, truth: Array) -> Bool:
    """Whether `parent` reaches every node by as short a path as `truth` does.

    The tolerance is a share of the edges on which the two differ, so that a long stretch in common
    cannot hide a detour.
    """
    weights, _ = parent_weights(graph, parent)
    _, (theirs, differing) = to_root(parent, (weights, jnp.where(parent != truth, abs(weights), 0)))
    ours, size = path_lengths(graph, truth)
    slack = TOLERANCE * jnp.minimum(differing, size) + _ROUNDING * size
    return spans_like(graph, parent, truth) & jnp.all(theirs <= ours + slack)


def same_weights(theirs: Array, ours: Array) -> Bool:
    """Whether two forests have the same weights in sorted order, as all minimum ones do exactly."""
    return jnp.all(jnp.sort(theirs.ravel()) == jnp.sort(ours.ravel()))


def count_components(graph: Matrix | Edges, edges: Array) -> Int:
    """The number of components that a symmetric mask of edges leaves.

    Each round hangs every tree on its lowest neighbour, until none has a lower one.
    """
    node = indices(len(graph))

    def hang(root: Array) -> tuple[Array, Array]:
        lowest, _ = graph.best_offer(jnp.where(edges, graph.at_senders(root), len(node)))
        return roots(root.at[root].min(lowest)), jnp.any(lowest < root)

    return jnp.sum(_until_unchanged(hang, node, like=edges) == node)


def is_depth_first_forest(graph: Matrix | Edges, parent: Array) -> Bool:
    """Whether a depth-first search that takes its nodes in some order gives this forest.

    An edge between two subtrees must lead to the one that was searched earlier. So such an order
    exists if those edges make no cycle, which is when peeling off their ends leaves none.
    """
    depth, is_forest = depths(parent)
    tails = jnp.broadcast_to(graph.senders, graph.weights.shape)
    heads = jnp.broadcast_to(graph.receivers, graph.weights.shape)
    later, earlier = branching_ancestors(parent, depth, tails, heads)
    across = (graph.weights != 0) & (later != earlier)

    def peel(left: Array) -> tuple[Array, Array]:
        waits = jnp.zeros(len(parent), bool).at[later].max(left)
        return left & waits[earlier], jnp.any(left & ~waits[earlier])

    left = _until_unchanged(peel, across, like=across)
    _, has_edges = parent_weights(graph, parent)
    return is_forest & has_edges & ~left.any()


def any_tied_parent(graph: Matrix | Edges, parent: Array, noise: Array, weighted: bool) -> Array:
    """Another tree of shortest paths, in which each node picks among its tied parents.

    A parent ties if it gives the node the same depth and, if `weighted`, the same distance. The
    one whose edge has the least `noise` is picked.
    """
    depth, _ = depths(parent)
    root = roots(parent)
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


def _until_unchanged(
    update: Callable[[Array], tuple[Array, Array]], start: Array, like: Array
) -> Array:
    """Repeats `update`, which gives new values and whether they differ, until they do not.

    Under `shard_map` the values vary over the devices as `like` does.
    """

    def has_changed(carry: tuple[Array, Array]) -> Array:
        _, changed = carry
        return changed

    def repeat(carry: tuple[Array, Array]) -> tuple[Array, Array]:
        values, _ = carry
        return update(values)

    values, _ = lax.while_loop(has_changed, repeat, varying_like(like, (start, jnp.bool_(True))))
    return values
