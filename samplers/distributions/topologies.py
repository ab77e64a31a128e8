"""The shapes of graph that `make(graph=...)` offers. Each takes O(n^2) memory."""

import abc
import dataclasses
import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from clrs_data.samplers.distributions._options import probabilities
from clrs_data.samplers.ops import first_true, indices, put, varying_like
from clrs_data.samplers.random import KeyedRandom
from clrs_data.samplers.runtime import checks

_ATTEMPTS = 10_000  # Ample: at worst, accepted options connect about one graph in a hundred.


@dataclasses.dataclass(frozen=True)
class Topology(abc.ABC):
    """Undirected graphs without self loops. The fields after `length` are the options."""

    length: int

    @abc.abstractmethod
    def draw(self, random: KeyedRandom) -> Array:
        """A symmetric mask `[n, n]`."""

    def _shuffled(self, random: KeyedRandom, tails: Array, heads: Array) -> Array:
        """The graph with these edges, under labels that say nothing of its structure."""
        label = random.permutation(self.length)
        return _joining(self.length, label[tails], label[heads])

    def _set(self, option: str, value: Any) -> None:
        object.__setattr__(self, option, value)


@dataclasses.dataclass(frozen=True)
class SparseErdosRenyi(Topology):
    """G(n, p), given that it is connected. By default p is uniform in [1, 2] * ln(n) / n."""

    p: tuple[float, ...] | None = None

    def __post_init__(self) -> None:
        if self.p is None:
            return
        self._set("p", probabilities(self.p))
        least = max(math.log(self.length) - 1, 1) / self.length
        if min(self.p) < least:
            raise ValueError(
                f"p={min(self.p)} hardly ever connects {self.length} nodes. "
                f"Use more than {least:.3g}, or leave p out."
            )

    def draw(self, random: KeyedRandom) -> Array:
        n = self.length
        if self.p is None:
            p = (1 + random.uniform().astype(jnp.float32)) * (math.log(n) / n)
        else:
            p = random.choice(self.p)
        return random.until(
            lambda random: _undirected(jnp.triu(random.bernoulli(p, (n, n)))),
            _is_connected,
            _ATTEMPTS,
        )


@dataclasses.dataclass(frozen=True)
class WattsStrogatz(Topology):
    """A ring with `k // 2` neighbours on each side, each edge rewired with probability `p`."""

    k: int = 4
    p: tuple[float, ...] = (0.1,)

    def __post_init__(self) -> None:
        self._set("k", checks.integer("k", self.k, 2))
        self._set("p", probabilities(self.p))
        if self.k > self.length:
            raise ValueError(
                f"length={self.length} is too small for k={self.k} neighbours. "
                "Raise the length or lower k."
            )

    def draw(self, random: KeyedRandom) -> Array:
        p = random.choice(self.p)
        return random.until(lambda random: self._rewired(random, p), _is_connected, _ATTEMPTS)

    def _rewired(self, random: Any, p: Any) -> Array:
        n, node = self.length, indices(self.length)

        def rewire(edges: Array, move: tuple[Array, ...]) -> tuple[Array, None]:
            u, old, chosen, word = move
            strangers = jnp.cumsum(~edges[u] & (node != u), dtype=jnp.uint32)
            pick = first_true(strangers > word % jnp.maximum(strangers[-1], 1))
            new = jnp.where(chosen & (pick < n), pick, old)
            # A scatter, because a selection would rewrite the whole matrix for each edge.
            ends = jnp.stack([u, old, u, new]), jnp.stack([old, u, new, u])
            return edges.at[ends].set(jnp.stack([new == old] * 2 + [True] * 2)), None

        edge, label = indices(n * (self.k // 2)), random.permutation(n)
        tails, heads = label[edge % n], label[(edge + edge // n + 1) % n]
        chosen = random.bernoulli(p, edge.shape)
        ring = varying_like(chosen, _joining(n, tails, heads))
        return lax.scan(rewire, ring, (tails, heads, chosen, random.words(edge.shape)))[0]


@dataclasses.dataclass(frozen=True)
class BarabasiAlbert(Topology):
    """After a star of `m` edges, each node joins `m` earlier ones, in proportion to degree."""

    m: int = 2

    def __post_init__(self) -> None:
        self._set("m", checks.integer("m", self.m, 1))
        if self.m >= self.length:
            raise ValueError(
                f"length={self.length} is too small for m={self.m} edges per node. "
                "Raise the length or lower m."
            )

    def draw(self, random: KeyedRandom) -> Array:
        n, m, node = self.length, self.m, indices(self.length)

        def attach(degree: Array, arrival: tuple[Array, Array]) -> tuple[Array, Array]:
            new, uniform = arrival
            # The first m of exponential clocks are a weighted sample without replacement.
            lead = jnp.where(node < new, jnp.log1p(-uniform) / degree, -jnp.inf)
            targets = lax.top_k(lead, m)[1]
            return degree.at[targets].add(1), targets

        leaves, later = node[1 : m + 1], node[m + 1 :]
        degree = jnp.where((node >= 1) & (node <= m), 1, m).astype(jnp.float32)  # On arrival.
        uniform = random.uniform((n, n)).astype(jnp.float32)
        _, targets = lax.scan(attach, varying_like(uniform, degree), (later, uniform[m + 1 :]))
        tails = jnp.concatenate([leaves, later.repeat(m)])
        heads = jnp.concatenate([jnp.zeros_like(leaves), targets.ravel()])
        return self._shuffled(random, tails, heads)


class Delaunay(Topology):
    """The Delaunay triangulation of uniform points in a square, which SciPy finds on the host."""

    def draw(self, random: KeyedRandom) -> Array:
        n = self.length
        if n <= 3:
            return ~jnp.eye(n, dtype=bool)
        points = random.uniform((n, 2)).astype(jnp.float32)
        shape = jax.ShapeDtypeStruct((2 * n, 3), jnp.int32)
        corners = jax.pure_callback(_triangles, shape, points, vmap_method="sequential")
        return self._shuffled(random, corners, jnp.roll(corners, 1, axis=1))


class Tree(Topology):
    """Uniform over the labelled trees, by Aldous's construction (1990)."""

    def draw(self, random: KeyedRandom) -> Array:
        child = indices(self.length)[1:]
        parent = jnp.minimum(random.integers(self.length, child.shape), child - 1)
        return self._shuffled(random, child, parent)


@dataclasses.dataclass(frozen=True)
class Grid(Topology):
    """A lattice, filled row by row. By default it is as square as can be."""

    columns: int | None = None

    def __post_init__(self) -> None:
        columns = math.isqrt(self.length - 1) + 1 if self.columns is None else self.columns
        self._set("columns", checks.integer("columns", columns, 1, self.length))

    def draw(self, random: KeyedRandom) -> Array:
        node, columns = indices(self.length), self.columns or 1
        left = jnp.where(node % columns > 0, node - 1, node)
        above = jnp.where(node >= columns, node - columns, node)
        return self._shuffled(random, jnp.stack([node, node]), jnp.stack([left, above]))


class Path(Topology):
    def draw(self, random: KeyedRandom) -> Array:
        node = indices(self.length)
        return self._shuffled(random, node[:-1], node[1:])


@dataclasses.dataclass(frozen=True)
class FromFunction(Topology):
    """The user's `graph(key, n)`. A nonzero entry in either direction is an edge.

    The labels stay: the function has a key to shuffle with, but could not undo our shuffle.
    """

    graph: Callable[[Array, int], Any]

    def __post_init__(self) -> None:
        with jax.numpy_dtype_promotion("standard"):
            jax.eval_shape(lambda: self.draw(KeyedRandom(None)))

    def draw(self, random: KeyedRandom) -> Array:
        n = self.length
        matrix = self.graph(jax.random.wrap_key_data(random.words((2,)), impl="threefry2x32"), n)
        if (shape := getattr(matrix, "shape", None)) != (n, n):
            raise ValueError(
                f"graph(key, {n}) must return an adjacency matrix of shape {(n, n)}, but gave "
                f"{type(matrix).__name__ if shape is None else shape}."
            )
        return _undirected(jnp.asarray(matrix != 0))


FAMILIES: dict[str, type[Topology]] = {
    "sparse_erdos_renyi": SparseErdosRenyi,
    "watts_strogatz": WattsStrogatz,
    "barabasi_albert": BarabasiAlbert,
    "delaunay": Delaunay,
    "tree": Tree,
    "grid": Grid,
    "path": Path,
}


def _undirected(edges: Array) -> Array:
    return (edges | edges.T) & ~jnp.eye(len(edges), dtype=bool)


def _joining(n: int, tails: Array, heads: Array) -> Array:
    """The graph with these edges, less any self loops."""
    ends = jnp.stack([tails, heads])
    return jnp.zeros((n, n), bool).at[ends, ends[::-1]].set(ends != ends[::-1])


def _is_connected(edges: Array) -> Array:
    """A search that reads one row a step: whole frontiers would cost O(n^3) on a ring."""

    def visit(_: Array, search: tuple[Array, Array]) -> tuple[Array, Array]:
        reached, visited = search
        u = first_true(reached & ~visited) % len(edges)  # Node 0 again, once none is left.
        return reached | edges[u], put(visited, u, True)

    start = indices(len(edges)) == 0, jnp.zeros(len(edges), bool)
    return lax.fori_loop(0, len(edges), visit, varying_like(edges, start))[0].all()


def _triangles(points: Array) -> np.ndarray:
    """The corners of fewer than 2n triangles, repeated to fill `[2n, 3]`."""
    from scipy import spatial

    # QJ keeps every point in the triangulation, even one that repeats.
    triangles = spatial.Delaunay(np.asarray(points), qhull_options="QJ").simplices
    return np.resize(triangles, (2 * len(points), 3)).astype(np.int32)
