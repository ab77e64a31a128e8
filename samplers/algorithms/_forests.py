"""Questions about pointers to parents, answered by doubling. A root points to itself."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from clrs_data.samplers.ops import Bool, Int, indices, varying_like


def to_root(parent: Array, values: Any) -> tuple[Array, Any]:
    """Each node's root, and sums of `values` `[n]` on the way. Those must be 0 on the roots.

    A node on or below a cycle gets a "root" that is none.
    """

    def double(_: Array, carry: tuple[Array, Any]) -> tuple[Array, Any]:
        up, sums = carry
        return up[up], jax.tree.map(lambda x: x + x[up], sums)

    return lax.fori_loop(
        0, len(parent).bit_length(), double, varying_like(parent, (parent, values))
    )


def depths(parent: Array) -> tuple[Array, Bool]:
    """Each node's number of ancestors, and whether there is no cycle."""
    root, depth = to_root(parent, (parent != indices(len(parent))).astype(jnp.int32))
    return depth, jnp.all(parent[root] == root)


def chain_places(parent: Array, n: Int) -> tuple[Array, Bool]:
    """As `depths`, and whether the first `n` nodes form one list."""
    depth, is_forest = depths(parent)
    return depth, is_forest & (depth.max() == n - 1)


def ancestors(parent: Array, node: Int) -> Array:
    """The path from a node to its root, as a mask `[n]`."""
    marked = indices(len(parent)) == node
    for _ in range((len(parent) - 1).bit_length()):
        marked, parent = marked.at[parent].max(marked), parent[parent]
    return marked


def diverging(parent: Array, depth: Array, u: Array, v: Array) -> tuple[Array, Array]:
    """For pairs of nodes, their ancestors that are siblings or roots. Equal if one is above."""
    levels = len(parent).bit_length()
    _, jumps = lax.scan(lambda up, _: (up[up], up), parent, length=levels)

    def lift(node: Array, count: Array) -> Array:
        return lax.fori_loop(
            0, levels, lambda i, x: jnp.where(count >> i & 1, jumps[i, x], x), node
        )

    def climb(ends: tuple[Array, Array], jump: Array) -> tuple[tuple[Array, Array], None]:
        a, b = ends
        apart = jump[a] != jump[b]
        return (jnp.where(apart, jump[a], a), jnp.where(apart, jump[b], b)), None

    level = jnp.minimum(depth[u], depth[v])
    u, v = varying_like(parent, (u, v))
    ends = lift(u, depth[u] - level), lift(v, depth[v] - level)
    return lax.scan(climb, ends, jumps, reverse=True)[0]
