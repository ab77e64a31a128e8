"""What the geometry algorithms share."""

from typing import Any

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.algorithms import _preconditions
from clrs_data.samplers.distributions import Points, PointsInDisk
from clrs_data.samplers.engine import Paddable, Probes, State
from clrs_data.samplers.ops import Int, fill_past, first_min, rounded

HULL_MEANINGS = {
    "x": "the points' x coordinates",
    "y": "their y coordinates",
    "in_hull": "1 on the corners of the hull, and 0 on other points",
    "best": "the lowest point",
}


def cross(points: Points, origin: Int, a: Int, b: Int) -> Array:
    """Positive if the way from `origin` through `a` to `b` turns left."""
    x, y = points
    return rounded((x[a] - x[origin]) * (y[b] - y[origin])) - rounded(
        (y[a] - y[origin]) * (x[b] - x[origin])
    )


def lowest_point(points: Points, n: Int) -> Array:
    """The leftmost of the lowest points."""
    y = fill_past(points.y, n, jnp.inf)
    return first_min(jnp.where(y == y.min(), points.x, jnp.inf))[1]


class Hull(Paddable[Points, State]):
    """A convex hull algorithm, whose state has a mask named `in_hull`."""

    problem = Points
    distribution = PointsInDisk
    unordered = True
    preconditions = (_preconditions.general_position,)

    def outputs(self, problem: Points, state: Any) -> Probes:
        return {"in_hull": state.in_hull}
