"""What the geometry algorithms share."""

from typing import Protocol, TypeVar

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.algorithms import _preconditions
from clrs_data.samplers.distributions import Points, PointsInDisk, has_flat_triple
from clrs_data.samplers.engine import Paddable, Probes, State
from clrs_data.samplers.ops import Int, fill_past, first_min, rounded

HULL_MEANINGS = {
    "x": "the points' x coordinates",
    "y": "their y coordinates",
    "in_hull": "1 on the corners of the hull, and 0 on other points",
    "best": "the lowest point",
}


def cross(points: Points, origin: Int, a: Int, b: Int) -> Array:
    """The cross product (a - origin) x (b - origin). It is positive for a turn to the left."""
    x, y = points
    first = rounded((x[a] - x[origin]) * (y[b] - y[origin]))
    second = rounded((y[a] - y[origin]) * (x[b] - x[origin]))
    return first - second


def lowest_point(points: Points, n: Int) -> Array:
    """The leftmost of the lowest points."""
    y = fill_past(points.y, n, jnp.inf)
    _, point = first_min(jnp.where(y == y.min(), points.x, jnp.inf))
    return point


class InThePlane(Paddable[Points, State]):
    """An algorithm that decides by which way triples of points turn."""

    def is_degenerate(self, problem: Points) -> Array:
        """Whether three points are on a line, or so nearly that rounding could miss their turn."""
        real = jnp.stack([fill_past(values, self.n, values[0]) for values in problem])
        rounding = 4 * jnp.finfo(real.dtype).eps * abs(real).max() * jnp.ptp(real, 1).max()
        return has_flat_triple(*problem, self.n, rounding + 1e-30, 0, firsts=self.capacity)


class _HasHull(Protocol):
    @property
    def in_hull(self) -> Array: ...


HullState = TypeVar("HullState", bound=_HasHull)


class Hull(InThePlane[HullState]):
    """A convex hull algorithm, whose state has a mask named `in_hull`."""

    problem = Points
    distribution = PointsInDisk
    unordered = True
    preconditions = (_preconditions.general_position,)

    def outputs(self, problem: Points, state: HullState) -> Probes:
        return {"in_hull": state.in_hull}
