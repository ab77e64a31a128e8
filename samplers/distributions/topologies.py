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
from clrs_data.samplers.ops import fill_past, first_true, indices, put, varying_like
from clrs_data.samplers.random import Distribution, KeyedRandom
from clrs_data.samplers.runtime import checks, require_cpu

_ATTEMPTS = 10_000  # Ample: at worst, accepted options connect about one graph in a hundred.


@dataclasses.dataclass(frozen=True)
class Topology(Distribution):
    """Undirected graphs without self loops. Edges that touch the padding are arbitrary."""

    def __post_init__(self) -> None:
        """The algorithm's own distribution has checked the length."""

    @abc.abstractmethod
    def draw(self, random: Any) -> Array:
        """A symmetric mask `[n, n]`."""

    def resolved_options(self) -> dict[str, Any]:
        """The values of the defaults that depend on the length."""
        return {}

    def _shuffled(self, random: KeyedRandom, tails: Array, heads: Array) -> Array:
        """The graph with these edges, under labels that say nothing of its structure."""
        label = random.permutation(self.length, self.real_nodes)
        return _joining(self.length, label[tails], label[heads])

    def _connected(self, random: KeyedRandom, draw: Callable[[Any], Array]) -> Array:
        n = self.real_nodes
        return random.until(
            lambda random: fill_past(draw(random), n, False, axes=(0, 1)),
            lambda edges: fill_past(_reached(edges), n, True).all(),
            _ATTEMPTS,
        )

    def _by_size(self, function: Callable[[int], Any]) -> Any:
        """A Python function of the number of real nodes, which may be traced."""
        if isinstance(self.real_nodes, int):
            return function(self.real_nodes)
        return jnp.array([function(n + 1) for n in range(self.length)])[self.real_nodes - 1]


@dataclasses.dataclass(frozen=True)
class SparseErdosRenyi(Topology):
    """G(n, p), given that it is connected. By default p is uniform in [1, 2] * ln(n) / n."""

    p: tuple[float, ...] | None = None

    takes_padding = True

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

    def draw(self, random: Any) -> Array:
        n = self.length
        if self.p is None:
            p = (1 + random.uniform().astype(jnp.float32)) * jnp.float32(
                self._by_size(lambda n: math.log(n) / n)
            )
        else:
            p = random.choice(self.p)
        return self._connected(
            random, lambda random: _undirected(jnp.triu(random.bernoulli(p, (n, n))))
        )


@dataclasses.dataclass(frozen=True)
class WattsStrogatz(Topology):
    """A ring with `k // 2` neighbours on each side, each edge rewired with probability `p`."""

    k: int = 4
    p: tuple[float, ...] = (0.1,)

    takes_padding = True

    def __post_init__(self) -> None:
        self._set("k", checks.integer("k", self.k, 2))
        self._set("p", probabilities(self.p))
        if self.k > self.length:
            raise ValueError(
                f"length={self.length} is too small for k={self.k} neighbours. "
                "Raise the length or lower k."
            )

    def draw(self, random: Any) -> Array:
        p = random.choice(self.p)
        return self._connected(random, lambda random: self._rewired(random, p))

    def _rewired(self, random: Any, p: Any) -> Array:
        n, real, node = self.length, self.real_nodes, indices(self.length)

        def rewire(edges: Array, move: tuple[Array, ...]) -> tuple[Array, None]:
            u, old, chosen, word = move
            strangers = jnp.cumsum(
                fill_past(~edges[u] & (node != u), real, False), dtype=jnp.uint32
            )
            pick = first_true(strangers > word % jnp.maximum(strangers[-1], 1))
            new = jnp.where(chosen & (pick < n), pick, old)
            # A scatter, because a selection would rewrite the whole matrix for each edge.
            ends = jnp.stack([u, old, u, new]), jnp.stack([old, u, new, u])
            return edges.at[ends].set(jnp.stack([new == old] * 2 + [True] * 2)), None

        edge, label = indices(n * (self.k // 2)), random.permutation(n, real)
        place, in_ring = edge % n, edge % n < real  # The padding gets self loops.
        tails, heads = (
            label[place],
            label[jnp.where(in_ring, (place + edge // n + 1) % real, place)],
        )
        chosen = random.bernoulli(p, edge.shape) & in_ring
        ring = varying_like(chosen, _joining(n, tails, heads))
        return lax.scan(rewire, ring, (tails, heads, chosen, random.words(edge.shape)))[0]


@dataclasses.dataclass(frozen=True)
class BarabasiAlbert(Topology):
    """After a star of `m` edges, each node joins `m` earlier ones, in proportion to degree."""

    m: int = 2

    takes_padding = True

    def __post_init__(self) -> None:
        self._set("m", checks.integer("m", self.m, 1))
        if self.m >= self.length:
            raise ValueError(
                f"length={self.length} is too small for m={self.m} edges per node. "
                "Raise the length or lower m."
            )

    def draw(self, random: Any) -> Array:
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

    takes_padding = True

    def __post_init__(self) -> None:
        require_cpu("The delaunay family")

    def draw(self, random: Any) -> Array:
        n = self.length
        if n <= 3:
            return ~jnp.eye(n, dtype=bool)
        points = random.uniform((n, 2)).astype(jnp.float32)
        shape = jax.ShapeDtypeStruct((2 * n, 3), jnp.int32)
        corners = jax.pure_callback(
            _triangles, shape, points, self.real_nodes, vmap_method="sequential"
        )
        return self._shuffled(random, corners, jnp.roll(corners, 1, axis=1))


class Tree(Topology):
    """Uniform over the labelled trees, by Aldous's construction (1990)."""

    takes_padding = True

    def draw(self, random: Any) -> Array:
        child = indices(self.length)[1:]
        parent = jnp.minimum(random.integers(self.real_nodes, child.shape), child - 1)
        return self._shuffled(random, child, parent)


@dataclasses.dataclass(frozen=True)
class Grid(Topology):
    """A lattice, filled row by row. By default it is as square as can be."""

    columns: int | None = None

    takes_padding = True

    def __post_init__(self) -> None:
        if self.columns is not None:
            self._set("columns", checks.integer("columns", self.columns, 1, self.length))

    def resolved_options(self) -> dict[str, Any]:
        return {"columns": self._columns}

    @property
    def _columns(self) -> Any:
        return self.columns or self._by_size(lambda n: math.isqrt(n - 1) + 1)

    def draw(self, random: Any) -> Array:
        node, columns = indices(self.length), self._columns
        left = jnp.where(node % columns > 0, node - 1, node)
        above = jnp.where(node >= columns, node - columns, node)
        return self._shuffled(random, jnp.stack([node, node]), jnp.stack([left, above]))


class Path(Topology):
    takes_padding = True

    def draw(self, random: Any) -> Array:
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

    def draw(self, random: Any) -> Array:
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


def _reached(edges: Array) -> Array:
    """What node 0 reaches. It reads one row a step: whole frontiers would cost O(n^3) on a ring."""

    def visit(_: Array, search: tuple[Array, Array]) -> tuple[Array, Array]:
        reached, visited = search
        u = first_true(reached & ~visited) % len(edges)  # Node 0 again, once none is left.
        return reached | edges[u], put(visited, u, True)

    start = indices(len(edges)) == 0, jnp.zeros(len(edges), bool)
    return lax.fori_loop(0, len(edges), visit, varying_like(edges, start))[0]


def _triangles(points: Array, n: Array) -> np.ndarray:
    """The corners of fewer than 2n triangles, repeated to fill `[2n, 3]`."""
    from scipy import spatial

    real = np.asarray(points)[: np.asarray(n)]
    triangles = np.arange(len(real))
    if len(real) > 3:  # QJ keeps every point in the triangulation, even one that repeats.
        triangles = spatial.Delaunay(real, qhull_options="QJ").simplices
    return np.resize(triangles, (2 * len(points), 3)).astype(np.int32)
