"""Undirected edges as two arrays of nodes, and how to draw and check them in little memory."""

import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from clrs_data.samplers.adjacency import by_nodes
from clrs_data.samplers.ops import Int, Real, Tree, indices, varying_like
from clrs_data.samplers.random import KeyedRandom
from clrs_data.samplers.runtime import memory

ATTEMPTS = 10_000  # Ample: at worst, accepted options connect about one graph in a hundred.


class Pairs(NamedTuple):
    """Undirected edges. No pair comes twice, in either order, and one with equal ends is spare."""

    tails: Array  # [P]
    heads: Array  # [P]
    lengths: Any = None  # [P] where the family has weights of its own


def ample(mean: float) -> int:
    """Room for a count of independent events with this mean: too little once in a billion times."""
    return math.ceil(mean + 6 * math.sqrt(mean) + 6)


def require_room(entries: int) -> None:
    """Refuses to draw so many candidate edges, if memory or int32 cannot hold them."""
    request = f"Drawing {entries:,} possible edges"
    remedy = "Use a smaller or sparser graph"
    memory.require(16 * entries, request, remedy)
    if entries >= 2**30:
        raise ValueError(f"{request} passes the limit of 2**30. {remedy}.")


def compact(pairs: Pairs, kept: Array, capacity: int) -> tuple[Pairs, Array]:
    """The entries that `kept` marks, moved to the front of `capacity`, and whether all fit.

    The arrays of `pairs` broadcast to the shape of `kept`.
    """
    place = jnp.cumsum(kept.ravel(), dtype=jnp.int32) - 1
    target = jnp.where(kept.ravel(), place, capacity)

    def move(values: Array) -> Array:
        flat = jnp.broadcast_to(values, kept.shape).ravel()
        return jnp.zeros(capacity, values.dtype).at[target].set(flat, mode="drop")

    return jax.tree.map(move, pairs), place[-1] < capacity


def draw_valid(random: KeyedRandom, draw: Callable[[KeyedRandom], tuple[Tree, Array]]) -> Tree:
    """The first valid result of `draw`, which gives a result and whether that is valid."""
    result, _ = random.until(draw, operator.itemgetter(1), ATTEMPTS)
    return result


def random_pairs(
    random: KeyedRandom, first: Array, size: Array, largest: int, p: Real, largest_p: float
) -> tuple[Pairs, Array]:
    """Each pair within a group with probability `p`, and whether all of them fit.

    A node's group is the `size` nodes from `first`, both `[n]`. It owns the half of them that
    follow it round the group, and skips along those by geometric gaps (Batagelj and Brandes, 2005).
    """
    n = len(first)
    most = max(largest // 2, 1)
    slots = min(ample(largest_p * most), most)
    require_room(n * slots)
    node = indices(n)
    place = node - first
    owned = jnp.where(place < size, (size - 1) // 2 + (size % 2 == 0) * (2 * place < size), 0)
    # For a uniform u, floor(log(1 - u) / log(1 - p)) is how many pairs are skipped.
    logs = jnp.log1p(-random.uniform((n, slots + 1)).astype(jnp.float32))
    gaps = jnp.where(p > 0, jnp.minimum(logs / jnp.log1p(-jnp.float32(p)), most), most)
    ahead = jnp.cumsum(gaps.astype(jnp.int32) + 1, axis=1, dtype=jnp.int32)
    heads = first[:, None] + (place[:, None] + ahead) % jnp.maximum(size, 1)[:, None]
    kept = ahead <= owned[:, None]
    possible = max(n * (largest - 1) // 2, 1)
    capacity = min(ample(largest_p * possible), possible)
    pairs, fit = compact(Pairs(node[:, None], heads), kept, capacity)
    return pairs, fit & ~kept[:, -1].any()


def repeats(tails: Array, heads: Array, num_nodes: int) -> tuple[Array, Array]:
    """Which entries have the pair of an earlier one, and which that of a later one."""
    ends = jnp.minimum(tails, heads), jnp.maximum(tails, heads)
    low, high, order = by_nodes(ends, indices(len(tails)), num_nodes)
    same = (low[1:] == low[:-1]) & (high[1:] == high[:-1])
    blank = jnp.zeros(len(tails), bool)
    return blank.at[order[1:]].set(same), blank.at[order[:-1]].set(same)


def is_connected(pairs: Pairs, num_nodes: int, real_nodes: Int) -> Array:
    """Whether the pairs connect the real nodes.

    Each round hangs every tree on its lowest neighbour, so about log(n) rounds suffice.
    """

    def hang(root: Array) -> Array:
        a = root[pairs.tails]
        b = root[pairs.heads]
        parent = root.at[jnp.maximum(a, b)].min(jnp.minimum(a, b))
        return lax.while_loop(lambda up: jnp.any(up[up] != up), lambda up: up[up], parent)

    def has_crossing(root: Array) -> Array:
        return jnp.any(root[pairs.tails] != root[pairs.heads])

    root = lax.while_loop(has_crossing, hang, varying_like(pairs, indices(num_nodes)))
    return jnp.sum(root == 0) == real_nodes
