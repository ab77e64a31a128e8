"""Whether segment 0-1 meets segment 2-3 (CLRS 33.1). One step tests one end."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.algorithms import _preconditions
from clrs_data.samplers.algorithms.geometry._plane import InThePlane, cross
from clrs_data.samplers.distributions import Points, SegmentPairs
from clrs_data.samplers.engine import Description, PictureRoles, Probes
from clrs_data.samplers.ops import Bool, Int, indices, select


class State(NamedTuple):
    """The tests of all four ends, of which the rows show one more at a time."""

    tested: Int  # How many ends are shown.
    direction: Array  # [4] the side of the other segment that each end is on
    in_box: Array  # [4] whether it is in the other segment's bounding box


def _problem_from(x: Array, y: Array) -> Points:
    if len(x) != 4 or len(y) != 4:
        raise ValueError(f"Two segments have 4 ends, but x has {len(x)} and y {len(y)}. Give 4.")
    return Points(x, y)


class SegmentsIntersect(InThePlane[State]):
    """Two segments meet if each straddles the other's line, or an end of one lies on the other."""

    name = "segments_intersect"
    problem = staticmethod(_problem_from)
    distribution = SegmentPairs
    preconditions = (_preconditions.turns_do_not_underflow,)
    picture_roles = PictureRoles(segments=((0, 1), (2, 3)))
    description = Description(
        task="Decide whether the segment from point 0 to point 1 meets that from point 2 to point "
        "3.",
        step="One end is tested against the other segment.",
        probes={
            "x": "the points' x coordinates",
            "y": "their y coordinates",
            "intersect": "1 if they meet, and 0 if not",
            "i": "one end of the other segment",
            "j": "its other end",
            "k": "the end being tested",
            "dir": "the cross product that tells each end's side",
            "on_seg": "whether each end is within the other segment's box",
        },
    )

    def init(self, problem: Points) -> State:
        k = indices(len(problem.x))
        i, j = _other_segment(k)

        def is_between(values: Array) -> Array:
            low = jnp.minimum(values[i], values[j])
            high = jnp.maximum(values[i], values[j])
            return (low <= values) & (values <= high)

        in_box = is_between(problem.x) & is_between(problem.y)
        return State(tested=0, direction=cross(problem, i, k, j), in_box=in_box)

    def step(self, problem: Points, state: State) -> State:
        return state._replace(tested=state.tested + 1)

    def done(self, problem: Points, state: State) -> Bool:
        return state.tested == 4

    def hints(self, problem: Points, state: State) -> Probes:
        shown = indices(len(problem.x)) < state.tested
        k = state.tested - 1
        i, j, k = select(state.tested > 0, (*_other_segment(k), k), (0, 0, 0))
        direction = jnp.where(shown, state.direction, 0)
        return {"i": i, "j": j, "k": k, "dir": direction, "on_seg": shown & state.in_box}

    def outputs(self, problem: Points, state: State) -> Probes:
        side = jnp.sign(state.direction)
        straddle = (side[0] * side[1] < 0) & (side[2] * side[3] < 0)
        return {"intersect": straddle | jnp.any(((side == 0) & state.in_box)[:4])}

    def max_steps(self, n: int) -> int:
        return 5


def _other_segment(end: Int) -> tuple[Int, Int]:
    """The two ends of the segment that `end` is not on."""
    first = jnp.where(end < 2, 2, 0)
    return first, first + 1
