"""Families of uniform points in the unit square."""

import dataclasses
import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from clrs_data.samplers.distributions.families._pairs import (
    Pairs,
    ample,
    compacted,
    redrawn,
    require_room,
)
from clrs_data.samplers.distributions.families._parameters import Reals, picked, reals, values_of
from clrs_data.samplers.distributions.families._topology import Topology
from clrs_data.samplers.ops import argsort, fill_past, indices
from clrs_data.samplers.runtime import require_cpu

_GRAIN = 2.0**-24  # Of a coordinate. Points that coincide are this far apart, since 0 is no edge.


class Delaunay(Topology):
    """Their Delaunay triangulation, which SciPy finds on the host."""

    takes_padding = draws_matrix = True

    def __post_init__(self) -> None:
        require_cpu("The delaunay family")

    def pairs(self, random: Any) -> Pairs:
        n = self.length
        if n <= 3:
            return Pairs(*jnp.array(np.triu_indices(n, 1), jnp.int32))
        points = random.uniform((n, 2)).astype(jnp.float32)
        shape = jax.ShapeDtypeStruct((2, 3 * n - 6), jnp.int32)
        ends = jax.pure_callback(_sides, shape, points, self.real_nodes, vmap_method="sequential")
        return self._shuffled(random, *ends)


@dataclasses.dataclass(frozen=True)
class Geometric(Topology):
    """Points within `radius` are joined. By default a point far from the sides has 2 ln(n) such."""

    radius: Reals | None = None

    takes_padding = has_lengths = True

    def __post_init__(self) -> None:
        if self.radius is not None:
            self._set("radius", reals("radius", self.radius, _GRAIN, 2))

    def pairs(self, random: Any) -> Pairs:
        if self.radius is None:
            radius, largest = self._by_size(_usual_radius), _usual_radius(self.length)
        else:
            radius, largest = picked(random, self.radius), max(values_of(self.radius))
        return redrawn(random, lambda random: self._near(random, jnp.float32(radius), largest))

    def _near(self, random: Any, radius: Array, largest: float) -> tuple[Pairs, Array]:
        """Sorted by cells of a grid, a point's later neighbours lie in two runs of points."""
        n, real, finest = self.length, self.real_nodes, math.isqrt(self.length)
        per_cell = max(1.15 * n / max(min(int(1 / largest), finest), 1) ** 2, 4)
        widths = [min(ample(cells * per_cell), n) for cells in (2, 3)]
        require_room(2 * n * sum(widths))
        x, y = random.uniform((2, n)).astype(jnp.float32)
        side = jnp.clip(1 / radius, 1, finest).astype(jnp.int32)
        column, row = (jnp.minimum((each * side).astype(jnp.int32), side - 1) for each in (x, y))
        order = argsort(cell := fill_past(row * side + column, real, 2**31 - 1))
        x, y, cell, column = x[order], y[order], cell[order], column[order]

        def start_of(cells: Array) -> Array:
            return jnp.searchsorted(cell, fill_past(cells, real, 0))

        left, right = column > 0, column < side - 1
        runs = [
            (indices(n) + 1, start_of(cell + right + 1)),
            (start_of(cell + side - left), start_of(cell + side + right + 1)),
        ]
        other = [
            start[:, None] + indices(w)[None] for (start, _), w in zip(runs, widths, strict=True)
        ]
        seen = jnp.hstack([each < end[:, None] for each, (_, end) in zip(other, runs, strict=True)])
        saw_all = seen.sum(dtype=jnp.int32) == sum(
            jnp.maximum(end - start, 0).sum() for start, end in runs
        )
        others = jnp.hstack(other)
        distance = jnp.hypot(x[:, None] - x[others], y[:, None] - y[others])
        possible = max(n * (n - 1) // 2, 1)
        pairs, fit = compacted(
            Pairs(order[:, None], order[others], jnp.maximum(distance, _GRAIN)),
            seen & (distance <= radius),
            min(ample(math.pi * largest**2 * possible), possible),
        )
        return pairs, fit & saw_all


def _usual_radius(n: int) -> float:
    return math.sqrt(2 * math.log(max(n, 2)) / (math.pi * n))


def _sides(points: Array, n: Array) -> np.ndarray:
    """The ends of at most 3n - 6 edges, and then zeros."""
    from scipy import spatial

    real = np.asarray(points)[: np.asarray(n)]
    sides = np.array(np.triu_indices(min(len(real), 3), 1))
    if len(real) > 3:  # QJ keeps every point in the triangulation, even one that repeats.
        starts, heads = spatial.Delaunay(real, qhull_options="QJ").vertex_neighbor_vertices
        tails = np.arange(len(real)).repeat(np.diff(starts))
        sides = np.stack([tails, heads])[:, tails < heads]
    return np.pad(sides, [(0, 0), (0, 3 * len(points) - 6 - sides.shape[1])]).astype(np.int32)
