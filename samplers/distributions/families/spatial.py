"""Families of uniform points in the unit square."""

import dataclasses
import math

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from clrs_data.samplers.distributions.families._pairs import (
    Pairs,
    ample,
    compact,
    draw_valid,
    require_room,
)
from clrs_data.samplers.distributions.families._parameters import Reals, picked, reals, values_of
from clrs_data.samplers.distributions.families._topology import Topology
from clrs_data.samplers.ops import argsort, fill_past, indices
from clrs_data.samplers.random import KeyedRandom
from clrs_data.samplers.runtime import require_cpu

_GRAIN = 2.0**-24  # Of a coordinate. Points that coincide are this far apart, since 0 is no edge.


class Delaunay(Topology):
    """The Delaunay triangulation of uniform points, which SciPy finds on the host."""

    takes_padding = True
    draws_matrix = True

    def __post_init__(self) -> None:
        require_cpu("The delaunay family")

    def pairs(self, random: KeyedRandom) -> Pairs:
        n = self.length
        if n <= 3:
            return Pairs(*jnp.array(np.triu_indices(n, 1), jnp.int32))
        points = random.uniform((n, 2)).astype(jnp.float32)
        shape = jax.ShapeDtypeStruct((2, 3 * n - 6), jnp.int32)
        ends = jax.pure_callback(
            _triangle_sides, shape, points, self.real_nodes, vmap_method="sequential"
        )
        return self._shuffle_labels(random, *ends)


@dataclasses.dataclass(frozen=True)
class Geometric(Topology):
    """Uniform points, with an edge between any two within `radius`, weighted by their distance.

    The default radius gives a point that is far from the sides 2 ln(n) neighbours on average.
    """

    radius: Reals | None = None

    takes_padding = True
    has_lengths = True

    def __post_init__(self) -> None:
        if self.radius is not None:
            self._set("radius", reals("radius", self.radius, _GRAIN, 2))

    def pairs(self, random: KeyedRandom) -> Pairs:
        if self.radius is None:
            radius = self._by_size(_usual_radius)
            largest = _usual_radius(self.length)
        else:
            radius = picked(random, self.radius)
            largest = max(values_of(self.radius))
        return draw_valid(
            random, lambda random: self._near_pairs(random, jnp.float32(radius), largest)
        )

    def _near_pairs(
        self, random: KeyedRandom, radius: Array, largest: float
    ) -> tuple[Pairs, Array]:
        """The pairs of random points within `radius`, and whether all of them found room.

        The points are sorted by the cells of a grid, each at least `radius` wide. A point's later
        neighbours then lie in two runs: the rest of its own cell with the cell to its right, and
        the three cells below. `largest` bounds the radius, and fixes the size of the arrays.
        """
        n = self.length
        real = self.real_nodes
        finest = math.isqrt(self.length)
        per_cell = max(1.15 * n / max(min(int(1 / largest), finest), 1) ** 2, 4)
        widths = [min(ample(cells * per_cell), n) for cells in (2, 3)]
        require_room(2 * n * sum(widths))
        x, y = random.uniform((2, n)).astype(jnp.float32)
        side = jnp.clip(1 / radius, 1, finest).astype(jnp.int32)
        column, row = (jnp.minimum((each * side).astype(jnp.int32), side - 1) for each in (x, y))
        cell = fill_past(row * side + column, real, 2**31 - 1)
        order = argsort(cell)
        x = x[order]
        y = y[order]
        cell = cell[order]
        column = column[order]

        def start_of(cells: Array) -> Array:
            return jnp.searchsorted(cell, fill_past(cells, real, 0))

        left = column > 0
        right = column < side - 1
        runs = [
            (indices(n) + 1, start_of(cell + right + 1)),
            (start_of(cell + side - left), start_of(cell + side + right + 1)),
        ]
        others, seen, saw_all = _points_in_runs(runs, widths)
        distance = jnp.hypot(x[:, None] - x[others], y[:, None] - y[others])
        possible = max(n * (n - 1) // 2, 1)
        pairs, fit = compact(
            Pairs(order[:, None], order[others], jnp.maximum(distance, _GRAIN)),
            seen & (distance <= radius),
            min(ample(math.pi * largest**2 * possible), possible),
        )
        return pairs, fit & saw_all


def _points_in_runs(
    runs: list[tuple[Array, Array]], widths: list[int]
) -> tuple[Array, Array, Array]:
    """The points that each point must look at, given the starts and ends `[n]` of its runs.

    Returns:
      The first `width` places of each run side by side, `[n, sum(widths)]`; which of them are
      inside their run; and whether no run is longer than its width.
    """
    places = []
    inside = []
    for (start, end), width in zip(runs, widths, strict=True):
        run = start[:, None] + indices(width)[None]
        places.append(run)
        inside.append(run < end[:, None])
    seen = jnp.hstack(inside)
    wanted = sum(jnp.maximum(end - start, 0).sum() for start, end in runs)
    return jnp.hstack(places), seen, seen.sum(dtype=jnp.int32) == wanted


def _usual_radius(n: int) -> float:
    return math.sqrt(2 * math.log(max(n, 2)) / (math.pi * n))


def _triangle_sides(points: Array, n: Array) -> np.ndarray:
    """The ends of the triangulation's edges, `[2, 3n - 6]`. Spare entries are zero."""
    from scipy import spatial

    real = np.asarray(points)[: np.asarray(n)]
    sides = np.array(np.triu_indices(min(len(real), 3), 1))
    if len(real) > 3:  # QJ keeps every point in the triangulation, even one that repeats.
        starts, heads = spatial.Delaunay(real, qhull_options="QJ").vertex_neighbor_vertices
        tails = np.arange(len(real)).repeat(np.diff(starts))
        sides = np.stack([tails, heads])[:, tails < heads]
    return np.pad(sides, [(0, 0), (0, 3 * len(points) - 6 - sides.shape[1])]).astype(np.int32)
