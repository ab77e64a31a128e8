"""Draws that take O(n^2) memory. They serve the dense tasks whose data is pinned by them."""

from collections.abc import Callable

import jax.numpy as jnp
from jax import Array, lax

from clrs_data.samplers.distributions.families._pairs import ATTEMPTS
from clrs_data.samplers.ops import Int, Real, fill_past, first_true, indices, put, varying_like
from clrs_data.samplers.random import KeyedRandom


def undirected(edges: Array) -> Array:
    """A mask `[n, n]` with each edge in both directions, and no self loops."""
    return (edges | edges.T) & ~jnp.eye(len(edges), dtype=bool)


def matrix_of(n: int, tails: Array, heads: Array) -> Array:
    """The symmetric mask `[n, n]` of the edges with these ends, less any self loops."""
    ends = jnp.stack([tails, heads])
    return jnp.zeros((n, n), bool).at[ends, ends[::-1]].set(ends != ends[::-1])


def draw_connected(random: KeyedRandom, real: Int, draw: Callable[[KeyedRandom], Array]) -> Array:
    """The first graph from `draw` that connects its `real` nodes, with no edge on the padding."""

    def attempt(random: KeyedRandom) -> Array:
        return fill_past(draw(random), real, False, axes=(0, 1))

    def is_connected(edges: Array) -> Array:
        return fill_past(_reached(edges), real, True).all()

    return random.until(attempt, is_connected, ATTEMPTS)


def rewired_ring(random: KeyedRandom, n: int, real: Int, k: int, p: Real) -> Array:
    """A Watts-Strogatz graph: each edge of a ring in turn moves, with probability `p`.

    An edge keeps its tail, and takes for its head a uniform node that the tail has no edge to.
    """
    node = indices(n)

    def rewire(edges: Array, move: tuple[Array, ...]) -> tuple[Array, None]:
        u, old, chosen, word = move
        strangers = jnp.cumsum(fill_past(~edges[u] & (node != u), real, False), dtype=jnp.uint32)
        pick = first_true(strangers > word % jnp.maximum(strangers[-1], 1))
        new = jnp.where(chosen & (pick < n), pick, old)
        # A scatter, because a selection would rewrite the whole matrix for each edge.
        ends = jnp.stack([u, old, u, new]), jnp.stack([old, u, new, u])
        stays = new == old
        return edges.at[ends].set(jnp.stack([stays, stays, True, True])), None

    edge = indices(n * (k // 2))
    label = random.permutation(n, real)
    place = edge % n
    in_ring = place < real
    # The padding gets self loops.
    neighbour = jnp.where(in_ring, (place + edge // n + 1) % real, place)
    tails = label[place]
    heads = label[neighbour]
    chosen = random.bernoulli(p, edge.shape) & in_ring
    ring = varying_like(chosen, matrix_of(n, tails, heads))
    edges, _ = lax.scan(rewire, ring, (tails, heads, chosen, random.words(edge.shape)))
    return edges


def preferential_edges(random: KeyedRandom, n: int, m: int) -> tuple[Array, Array]:
    """The ends of a Barabási-Albert graph's edges, with nodes in order of arrival."""
    node = indices(n)

    def attach(degree: Array, arrival: tuple[Array, Array]) -> tuple[Array, Array]:
        new, uniform = arrival
        # The first m of exponential clocks are a weighted sample without replacement.
        lead = jnp.where(node < new, jnp.log1p(-uniform) / degree, -jnp.inf)
        _, targets = lax.top_k(lead, m)
        return degree.at[targets].add(1), targets

    leaves = node[1 : m + 1]
    later = node[m + 1 :]
    degree = jnp.where((node >= 1) & (node <= m), 1, m).astype(jnp.float32)  # On arrival.
    uniform = random.uniform((n, n)).astype(jnp.float32)
    _, targets = lax.scan(attach, varying_like(uniform, degree), (later, uniform[m + 1 :]))
    tails = jnp.concatenate([leaves, later.repeat(m)])
    return tails, jnp.concatenate([jnp.zeros_like(leaves), targets.ravel()])


def _reached(edges: Array) -> Array:
    """The nodes that node 0 reaches. A step reads one row, as frontiers cost O(n^3) on a ring."""

    def visit(_: Array, search: tuple[Array, Array]) -> tuple[Array, Array]:
        reached, visited = search
        u = first_true(reached & ~visited) % len(edges)  # Node 0 again, once none is left.
        return reached | edges[u], put(visited, u, True)

    start = indices(len(edges)) == 0, jnp.zeros(len(edges), bool)
    reached, _ = lax.fori_loop(0, len(edges), visit, varying_like(edges, start))
    return reached
