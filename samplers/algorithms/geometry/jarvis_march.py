"""Jarvis's march (CLRS 33.3). One step opens a round, or tries one point as its next vertex."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.algorithms.geometry._plane import HULL_MEANINGS, Hull, cross, lowest_point
from clrs_data.samplers.distributions import Points
from clrs_data.samplers.engine import Description, PictureRoles, Probes
from clrs_data.samplers.ops import Bool, Int, one_of, put, select


class State(NamedTuple):
    """The vertices found so far, and the search for the next."""

    started: Bool
    start: Int  # The lowest point.
    in_hull: Array  # [n]
    vertex: Int  # The latest one found.
    endpoint: Int  # The best candidate for the next.
    tried: Int  # How many points this round has tried.


class JarvisMarch(Hull[State]):
    """The next vertex of the hull is the point that has no other to its right."""

    name = "jarvis_march"
    picture_roles = PictureRoles(hull=True)
    description = Description(
        task="Find the convex hull of the points.",
        step="A round opens, or one point is tried as its next corner.",
        trace="In the first step no point is marked. A round has n + 1 steps for n points: one "
        "that marks a corner, and then one for each point that is tried as the next corner, which "
        "changes no mark. The first corner is the lowest point, the leftmost of equals, and the "
        "march goes counterclockwise. The run ends with the last step of the round that marks the "
        "last corner.",
        probes={
            **HULL_MEANINGS,
            "last_point": "the latest corner",
            "endpoint": "the best candidate for the next",
            "i": "the point just tried",
            "phase": "1 once the march has begun",
        },
    )

    def init(self, problem: Points) -> State:
        nothing = jnp.zeros(len(problem.x), bool)
        # As if a round had just found the lowest point.
        start = lowest_point(problem, self.n)
        return State(False, start, nothing, vertex=0, endpoint=start, tried=self.n)

    def step(self, problem: Points, state: State) -> State:
        vertex = state.vertex
        endpoint = state.endpoint
        i = state.tried
        further_right = (i != vertex) & (cross(problem, vertex, endpoint, i) <= 0)
        endpoint = jnp.where((endpoint == vertex) | further_right, i, endpoint)
        in_hull = put(state.in_hull, state.endpoint, True)
        new_round = State(True, state.start, in_hull, vertex=state.endpoint, endpoint=0, tried=0)
        return select(i == self.n, new_round, state._replace(endpoint=endpoint, tried=i + 1))

    def done(self, problem: Points, state: State) -> Bool:
        return (state.tried == self.n) & state.in_hull[state.endpoint]

    def hints(self, problem: Points, state: State) -> Probes:
        nodes = {
            "best": state.start,
            "last_point": state.vertex,
            "endpoint": state.endpoint,
            "i": jnp.maximum(state.tried - 1, 0),
        }
        return {
            **select(state.started, nodes, dict.fromkeys(nodes, 0)),
            "in_hull_h": state.in_hull,
            "phase": one_of(state.started, 2),
        }

    def max_steps(self, n: int) -> int:
        # A round of n + 1 rows for each vertex.
        return 1 + n * (n + 1)
