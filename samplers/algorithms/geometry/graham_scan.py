"""Graham's scan (CLRS 33.3). After three rows of set-up, one step is one push or one pop."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.algorithms.geometry._plane import HULL_MEANINGS, Hull, cross, lowest_point
from clrs_data.samplers.distributions import Points
from clrs_data.samplers.engine import Description, PictureRoles, Probes
from clrs_data.samplers.ops import Bool, Int, argsort, fill_past, indices, one_of, put, select

START, PIVOT, SORT, POP, PUSH = range(5)


class State(NamedTuple):
    """The sorted points, and the stack of those that may be on the hull."""

    angle: Array  # [n] seen from the pivot
    by_angle: Array  # [n] nodes, the pivot first
    phase: Int
    pushed: Int  # How many points have been on the stack.
    below: Array  # [n] the stack, as pointers
    top: Int
    in_hull: Array  # [n]
    candidate: Int


class GrahamScan(Hull[State]):
    """Points are pushed in order of angle, and the top is popped while it makes no left turn."""

    name = "graham_scan"
    picture_roles = PictureRoles(hull=True, label=None, pointer=None)
    description = Description(
        task="Find the convex hull of the points.",
        step="After three rows of set-up, one point is pushed or popped.",
        trace="A step marks the points on the stack. In the first step it is empty. The second "
        "pushes the lowest point, the leftmost of equals. The third sorts the other points by "
        "ascending angle from it, and changes no mark. Then take them in that order. While the "
        "stack has more than two points, and its top two and the new point make no left turn, pop "
        "the top, as one step. Then push the new point, as one more.",
        probes={
            **HULL_MEANINGS,
            "atans": "each point's angle from the lowest",
            "stack_prev": "the point below each on the stack",
            "last_stack": "the top of the stack",
            "i": "the point being considered",
            "phase": "0 at first, then 1 for the lowest point, 2 for the sort, 3 for a pop and 4 "
            "for a push",
        },
    )

    def init(self, problem: Points) -> State:
        x, y = problem
        pivot = lowest_point(problem, self.n)
        angle = put(jnp.arctan2(y - y[pivot], x - x[pivot]), pivot, 0)
        by_angle = argsort(fill_past(put(angle, pivot, -jnp.inf), self.n, jnp.inf))
        return State(
            angle=angle,
            by_angle=by_angle,
            phase=START,
            pushed=0,
            below=indices(len(x)),
            top=0,
            in_hull=jnp.zeros(len(x), bool),
            candidate=0,
        )

    def step(self, problem: Points, state: State) -> State:
        candidate = state.by_angle[state.pushed]
        top = state.top
        second = state.below[state.top]
        first = state.phase == START
        push = state._replace(
            phase=jnp.where(first, PIVOT, PUSH),
            pushed=state.pushed + 1,
            below=put(state.below, candidate, jnp.where(first, candidate, top)),
            top=candidate,
            in_hull=put(state.in_hull, candidate, True),
            candidate=candidate,
        )
        pop = state._replace(
            phase=POP,
            below=put(state.below, top, top),
            top=second,
            in_hull=put(state.in_hull, top, False),
            candidate=candidate,
        )
        # The pivot and the point after it are on the hull, and are never popped.
        poppable = (state.pushed >= 3) & (second != state.by_angle[0])
        scanned = select(poppable & (cross(problem, second, top, candidate) <= 0), pop, push)
        return select(state.phase == PIVOT, state._replace(phase=SORT), scanned)

    def done(self, problem: Points, state: State) -> Bool:
        return (state.pushed == self.n) & (state.phase >= SORT)

    def hints(self, problem: Points, state: State) -> Probes:
        return {
            "best": jnp.where(state.phase >= PIVOT, state.by_angle[0], 0),
            "atans": jnp.where(state.phase >= SORT, state.angle, 0),
            "in_hull_h": state.in_hull,
            "stack_prev": state.below,
            "last_stack": state.top,
            "i": state.candidate,
            "phase": one_of(state.phase, 5),
        }

    def max_steps(self, n: int) -> int:
        # Three rows of set-up, n - 1 pushes, and pops that leave at least three points.
        return n + 2 + max(0, n - 3)
