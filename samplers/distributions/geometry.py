"""Points in the plane."""

import dataclasses
import functools
import itertools
import math
from types import ModuleType
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from clrs_data.samplers.distributions._hazards import Hazard, Hazards
from clrs_data.samplers.distributions._options import LARGEST, interval, scaled
from clrs_data.samplers.distributions._problems import Points
from clrs_data.samplers.ops import Bool, Int, indices
from clrs_data.samplers.random import MOST_NODES_IN_LANES, Distribution, Random
from clrs_data.samplers.runtime import bucket, checks, program

_FLOAT32_EPS = 2.0**-23
_TRIPLES_AT_ONCE = 2**15  # Bounds the memory of the test for collinear points.
_TRIPLES_PER_CALL = 2**28
_NARROWEST = 1e-4  # A range's least width, as a share of its magnitude: 800 float32 values.
_MOST_COLLINEAR = 1e-4  # The share of problems that a far origin may round onto a line.


@dataclasses.dataclass(frozen=True)
class SegmentPairs(Distribution):
    """Two segments that cross in half of the samples. `length` is ignored."""

    low: float = 0.0
    high: float = 1.0

    takes_padding = True

    def __post_init__(self) -> None:
        self._set("length", 4)
        super().__post_init__()
        low, high = interval(self.low, self.high)
        if high - low <= _NARROWEST * max(abs(low), abs(high), 1e-8):
            raise ValueError(
                f"low={low} and high={high} leave no room for segments to cross. Widen the range."
            )

    def draw(self, random: Random) -> Array:
        should_cross = random.bernoulli(0.5)
        accept = functools.partial(_crosses_as_wanted, should_cross)
        return random.until(self._scatter, accept, attempts=1000)

    def build(self, draws: Array, xp: ModuleType) -> Points:
        return Points(x=draws[:, 0], y=draws[:, 1])

    def _scatter(self, random: Random) -> Array:
        """Four uniform ends, `[2, 4]`: x and then y."""
        return scaled(random.uniform((2, 4)), self.low, self.high)


def _crosses_as_wanted(should_cross: Any, ends: Any) -> Bool:
    """Whether segment a-b crosses c-d just if it should. `ends` `[2, 4]` holds x and then y."""
    if isinstance(ends, np.ndarray):  # Python's numbers are several times as fast as NumPy's.
        ends = ends.tolist()
        should_cross = bool(should_cross)
    (ax, bx, cx, dx), (ay, by, cy, dy) = ends
    # Whether each triple of ends turns left.
    acd = (dy - ay) * (cx - ax) > (cy - ay) * (dx - ax)
    bcd = (dy - by) * (cx - bx) > (cy - by) * (dx - bx)
    abc = (cy - ay) * (bx - ax) > (by - ay) * (cx - ax)
    abd = (dy - ay) * (bx - ax) > (by - ay) * (dx - ax)
    return ((acd ^ bcd) & (abc ^ abd)) == should_cross


@dataclasses.dataclass(frozen=True)
class PointsInDisk(Distribution):
    """Uniform points in a disk, no three of them on a line."""

    origin_x: float = 0.0
    origin_y: float = 0.0
    radius: float = 2.0
    collinearity_resampling_attempts: int = 1000
    collineararity_eps: float = 1e-12  # dm-clrs's spelling.

    takes_padding = True
    _takes_lanes = True

    def __post_init__(self) -> None:
        super().__post_init__()
        x = checks.real("origin_x", self.origin_x, -LARGEST, LARGEST)
        y = checks.real("origin_y", self.origin_y, -LARGEST, LARGEST)
        checks.real("radius", self.radius, _NARROWEST * max(abs(x), abs(y), 1e-8), LARGEST)
        eps = checks.real("collineararity_eps", self.collineararity_eps, 0, LARGEST)
        attempts = self.collinearity_resampling_attempts
        checks.integer("collinearity_resampling_attempts", attempts, 1, 2**31 - 1)
        # Three points of a unit disk have a cross product below eps about 2 * eps of the time.
        flat_triples = math.comb(self.length, 3) * 2 * eps / self.radius**2
        if (-math.expm1(-flat_triples)) ** attempts > 1e-3:
            raise ValueError(
                f"{attempts} attempts will often not find {self.length} points with no three "
                f"within collineararity_eps={eps} of a line. Lower it, or raise the radius."
            )

    def draw(self, random: Random) -> Points:
        # A tolerance finer than the arithmetic would reject on rounding alone.
        too_fine = self.collineararity_eps < _FLOAT32_EPS * self.radius**2
        if too_fine and random.xp.result_type(float) == np.float32:
            # One attempt that always succeeds takes the same random words as the test does in x64.
            return random.until(self._scatter, lambda _: True, 1)
        attempts = self.collinearity_resampling_attempts
        return random.until(self._scatter, self._in_general_position, attempts)

    def _hazards(self) -> Hazards:
        distance = max(abs(self.origin_x), abs(self.origin_y))
        if distance <= self.radius:
            return {}
        # Far from 0, float32 has a grid of `values` numbers across the disk. Three points of such
        # a grid are on a line about 2 ln(values) / values**2 of the time.
        values = 2 * self.radius / float(np.spacing(np.float32(distance)))
        collinear = math.comb(self.length, 3) * 2 * math.log(values) / values**2
        if collinear <= _MOST_COLLINEAR:
            return {}
        return {
            Hazard.COLLINEAR_POINTS: f"At {distance:g} from 0, float32 has only {values:.0f} "
            f"numbers across radius={self.radius}. Raise the radius, or move the origin nearer."
        }

    def _in_general_position(self, points: Points) -> Bool:
        """Whether every triple's cross product is at least `collineararity_eps` in size."""
        eps = self.collineararity_eps
        if not isinstance(points.x, np.ndarray):
            return ~has_flat_triple(*points, self.real_nodes, eps, 0, firsts=self.length)
        # NumPy tests all the triples of so few points in less time than a program takes to call.
        if self.length <= MOST_NODES_IN_LANES:
            return ~_has_flat_triple_in_numpy(points, eps)
        return not _has_flat_triple_in_calls(points, eps)

    def _scatter(self, random: Random) -> Points:
        """Uniform points in the disk."""
        xp = random.xp
        turns, areas = random.uniform((2, self.length))
        angles = 2 * np.pi * turns
        radii = self.radius * xp.sqrt(areas)
        # Truncated here and again with the whole problem, as in the benchmark. The second time
        # can lower a last digit.
        return Points(
            x=random.truncate(radii * xp.cos(angles) + self.origin_x),
            y=random.truncate(radii * xp.sin(angles) + self.origin_y),
        )


def _has_flat_triple_in_numpy(points: Points, eps: float) -> Any:
    """As `has_flat_triple`, for a few points on the host: `[n]`, or `[n, lanes]`."""
    triples = _triples(len(points.x))
    x = points.x[triples]
    y = points.y[triples]
    dx = x[1:] - x[0]
    dy = y[1:] - y[0]
    return (abs(dx[0] * dy[1] - dy[0] * dx[1]) < eps).any(axis=0)


def _has_flat_triple_in_calls(points: Points, eps: float) -> bool:
    """As `has_flat_triple`, for many points on the host.

    Padding lets sizes share programs, and the host hears Ctrl-C between the calls.
    """
    n = len(points.x)
    capacity = bucket(n, 16, fine=True)
    x, y = np.pad(np.stack(points), ((0, 0), (0, capacity - n)))
    firsts = min(max(_TRIPLES_PER_CALL // capacity**2, 1), capacity)
    return any(has_flat_triple(x, y, n, eps, start, firsts=firsts) for start in range(0, n, firsts))


@functools.cache
def _triples(n: int) -> np.ndarray:
    """The indices of all triples of `n` points, `[3, n choose 3]`, each triple ascending."""
    return np.array([*itertools.combinations(range(n), 3)], int).reshape(-1, 3).T.copy()


@program()
def has_flat_triple(
    x: Array, y: Array, n: Int, eps: float | Array, start: int, *, firsts: int
) -> Array:
    """Whether three of the first `n` points have a cross product below `eps` in size.

    Only the triples whose lowest index is among the `firsts` from `start` are tested.
    """
    node = indices(len(x))

    def is_flat_from(first: Array) -> Array:
        dx = x - x[first]
        dy = y - y[first]
        cross = dx[:, None] * dy[None, :] - dy[:, None] * dx[None, :]
        ascending = (first < node[:, None]) & (node[:, None] < node[None, :]) & (node[None, :] < n)
        return jnp.any(ascending & (jnp.abs(cross) < eps))

    at_once = min(max(1, _TRIPLES_AT_ONCE // len(x) ** 2), firsts)
    return lax.map(is_flat_from, start + indices(firsts), batch_size=at_once).any()
