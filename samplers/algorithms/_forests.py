"""Questions about pointers to parents, answered by doubling. A root points to itself."""

import jax
import jax.numpy as jnp
from jax import Array, lax

from clrs_data.samplers.ops import Bool, Int, Tree, indices, varying_like


def to_root(parent: Array, values: Tree) -> tuple[Array, Tree]:
    """Each node's root, and the sums of `values`, arrays `[n]`, along its path to that root.

    The values must be 0 on the roots. A node on or below a cycle gets a "root" that is none.
    """

    def double(_: Array, carry: tuple[Array, Tree]) -> tuple[Array, Tree]:
        up, sums = carry
        return up[up], jax.tree.map(lambda x: x + x[up], sums)

    start = varying_like(parent, (parent, values))
    return lax.fori_loop(0, len(parent).bit_length(), double, start)


def roots(parent: Array) -> Array:
    """Each node's root, as `to_root` finds it."""
    root, _ = to_root(parent, ())
    return root


def depths(parent: Array) -> tuple[Array, Bool]:
    """Each node's number of ancestors, and whether there is no cycle."""
    root, depth = to_root(parent, (parent != indices(len(parent))).astype(jnp.int32))
    return depth, jnp.all(parent[root] == root)


def chain_places(parent: Array, n: Int) -> tuple[Array, Bool]:
    """Each node's number of ancestors, and whether the first `n` nodes form one linked list."""
    depth, is_forest = depths(parent)
    return depth, is_forest & (depth.max() == n - 1)


def ancestors(parent: Array, node: Int) -> Array:
    """The path from a node to its root, as a mask `[n]`."""
    marked = indices(len(parent)) == node
    for _ in range((len(parent) - 1).bit_length()):
        marked = marked.at[parent].max(marked)
        parent = parent[parent]
    return marked


def branching_ancestors(parent: Array, depth: Array, u: Array, v: Array) -> tuple[Array, Array]:
    """The ancestors of `u` and of `v` at which their paths from the root part, for arrays of pairs.

    These are siblings, or else the roots of two trees. They are one node if `u` or `v` is an
    ancestor of the other.
    """
    levels = len(parent).bit_length()
    # jumps[i] is each node's ancestor 2**i levels up.
    _, jumps = lax.scan(lambda up, _: (up[up], up), parent, length=levels)

    def lift(node: Array, count: Array) -> Array:
        def jump_by_bit(i: Array, at: Array) -> Array:
            return jnp.where(count >> i & 1, jumps[i, at], at)

        return lax.fori_loop(0, levels, jump_by_bit, node)

    def climb(ends: tuple[Array, Array], jump: Array) -> tuple[tuple[Array, Array], None]:
        a, b = ends
        apart = jump[a] != jump[b]
        return (jnp.where(apart, jump[a], a), jnp.where(apart, jump[b], b)), None

    level = jnp.minimum(depth[u], depth[v])
    u, v = varying_like(parent, (u, v))
    ends = lift(u, depth[u] - level), lift(v, depth[v] - level)
    ends, _ = lax.scan(climb, ends, jumps, reverse=True)
    return ends
