"""Undirected edges as two arrays of nodes, and how to draw and check them in little memory."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from clrs_data.samplers.adjacency import by_nodes
from clrs_data.samplers.ops import Int, indices, varying_like
from clrs_data.samplers.random import KeyedRandom
from clrs_data.samplers.runtime import memory

ATTEMPTS = 10_000  # Ample: at worst, accepted options connect about one graph in a hundred.


class Pairs(NamedTuple):
    """No pair comes twice, in either order. An entry whose ends are equal is spare."""

    tails: Array  # [P]
    heads: Array  # [P]
    lengths: Any = None  # [P] where the family has weights of its own


def ample(mean: float) -> int:
    """A count of independent events with this mean passes it about once in a billion times."""
    return math.ceil(mean + 6 * math.sqrt(mean) + 6)


def require_room(entries: int) -> None:
    request, remedy = f"Drawing {entries:,} possible edges", "Use a smaller or sparser graph"
    memory.require(16 * entries, request, remedy)
    if entries >= 2**30:
        raise ValueError(f"{request} passes the limit of 2**30. {remedy}.")


def compacted(pairs: Pairs, kept: Array, capacity: int) -> tuple[Pairs, Array]:
    """The kept entries of arrays that broadcast to `kept`, and whether all of them fit."""
    place = jnp.cumsum(kept.ravel(), dtype=jnp.int32) - 1
    target = jnp.where(kept.ravel(), place, capacity)

    def moved(values: Any) -> Any:
        if values is None:
            return None
        flat = jnp.broadcast_to(values, kept.shape).ravel()
        return jnp.zeros(capacity, values.dtype).at[target].set(flat, mode="drop")

    return Pairs(*map(moved, pairs)), place[-1] < capacity


def redrawn(random: KeyedRandom, draw: Callable[[Any], tuple[Any, Array]]) -> Any:
    """The first draw that calls itself good."""
    return random.until(draw, lambda drawn: drawn[1], ATTEMPTS)[0]


def random_pairs(
    random: KeyedRandom, first: Array, size: Array, largest: int, p: Any, largest_p: float
) -> tuple[Pairs, Array]:
    """Each pair within a group with probability `p`, and whether all of them fit.

    A node's group is the `size` nodes from `first`, both `[n]`. It owns the half of them that
    follow it round the group, and skips along those by geometric gaps (Batagelj and Brandes, 2005).
    """
    n, most = len(first), max(largest // 2, 1)
    slots = min(ample(largest_p * most), most)
    require_room(n * slots)
    node = indices(n)
    place = node - first
    owned = jnp.where(place < size, (size - 1) // 2 + (size % 2 == 0) * (2 * place < size), 0)
    gaps = jnp.log1p(-random.uniform((n, slots + 1)).astype(jnp.float32))
    gaps = jnp.where(p > 0, jnp.minimum(gaps / jnp.log1p(-jnp.float32(p)), most), most)
    ahead = jnp.cumsum(gaps.astype(jnp.int32) + 1, axis=1, dtype=jnp.int32)
    heads = first[:, None] + (place[:, None] + ahead) % jnp.maximum(size, 1)[:, None]
    kept = ahead <= owned[:, None]
    possible = max(n * (largest - 1) // 2, 1)
    capacity = min(ample(largest_p * possible), possible)
    pairs, fit = compacted(Pairs(node[:, None], heads), kept, capacity)
    return pairs, fit & ~kept[:, -1].any()


def repeats(tails: Array, heads: Array, num_nodes: int) -> tuple[Array, Array]:
    """Which entries have the pair of an earlier one, and which that of a later one."""
    ends = jnp.minimum(tails, heads), jnp.maximum(tails, heads)
    low, high, order = by_nodes(ends, indices(len(tails)), num_nodes)
    same = (low[1:] == low[:-1]) & (high[1:] == high[:-1])
    blank = jnp.zeros(len(tails), bool)
    return blank.at[order[1:]].set(same), blank.at[order[:-1]].set(same)


def is_connected(pairs: Pairs, num_nodes: int, real_nodes: Int) -> Array:
    """Each round hangs every tree on its lowest neighbour, so about log(n) of them suffice."""

    def hang(root: Array) -> Array:
        a, b = root[pairs.tails], root[pairs.heads]
        parent = root.at[jnp.maximum(a, b)].min(jnp.minimum(a, b))
        return lax.while_loop(lambda up: jnp.any(up[up] != up), lambda up: up[up], parent)

    def has_crossing(root: Array) -> Array:
        return jnp.any(root[pairs.tails] != root[pairs.heads])

    root = lax.while_loop(has_crossing, hang, varying_like(pairs, indices(num_nodes)))
    return jnp.sum(root == 0) == real_nodes
