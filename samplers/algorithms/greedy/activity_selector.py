"""Greedy activity selection (CLRS 16.1). One step considers one activity."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from clrs_data.samplers.algorithms import _preconditions
from clrs_data.samplers.distributions import Activities, Intervals
from clrs_data.samplers.engine import Description, Paddable, PictureRoles, Probes
from clrs_data.samplers.ops import Bool, Int, fill_past, first_min, put, varying_like


class State(NamedTuple):
    """The activities that are left to consider, and the selection so far."""

    waiting: Array  # [n] finish times; infinite once considered
    selected: Array  # [n]
    candidate: Int  # The textbook's m.
    latest: Int  # The textbook's k: the last one selected.


class ActivitySelector(Paddable[Activities, State]):
    """In order of finishing, takes each activity that starts after the last one taken ends."""

    name = "activity_selector"
    problem = Activities
    distribution = Intervals
    preconditions = (_preconditions.starts_before_finishes,)
    unordered = True
    picture_roles = PictureRoles(base="s", height="f")
    description = Description(
        task="Choose as many activities as possible, of which no two overlap.",
        step="The activity that finishes next is taken or passed over.",
        trace="In the first step none is chosen. Each activity then has one step, by ascending "
        "finish time, the lowest index of equals first. It is chosen if it is the first, or if it "
        "starts no earlier than the last chosen one finishes.",
        probes={
            "s": "the start times",
            "f": "the finish times",
            "selected": "1 on the chosen activities, and 0 on the others",
            "m": "the activity just considered",
            "k": "the last one chosen",
        },
    )

    def init(self, problem: Activities) -> State:
        nothing = jnp.zeros(len(problem.f), bool)
        waiting = fill_past(problem.f, self.n, jnp.inf)
        return State(waiting, selected=nothing, candidate=0, latest=0)

    def step(self, problem: Activities, state: State) -> State:
        _, candidate = first_min(state.waiting)
        is_first = ~state.selected[state.latest]
        fits = is_first | (problem.s[candidate] >= problem.f[state.latest])
        return State(
            waiting=put(state.waiting, candidate, jnp.inf),
            selected=put(state.selected, candidate, fits),
            candidate=candidate,
            latest=jnp.where(fits, candidate, state.latest),
        )

    def done(self, problem: Activities, state: State) -> Bool:
        return state.waiting.min() == jnp.inf

    def hints(self, problem: Activities, state: State) -> Probes:
        return {"selected_h": state.selected, "m": state.candidate, "k": state.latest}

    def outputs(self, problem: Activities, state: State) -> Probes:
        return {"selected": state.selected}

    def accepts(self, inputs: Probes, answer: Probes, truth: Probes) -> Bool:
        start = inputs["s"]
        finish = inputs["f"]
        chosen = answer["selected"]
        # The benchmark's can fall short where an activity has length zero, so this counts afresh.
        most = _count_taken(start, finish, jnp.lexsort((start, finish)), self.n)
        overlaps = (start[:, None] < finish[None, :]) & (start[None, :] < finish[:, None])
        clashes = jnp.triu(overlaps & chosen[:, None] & chosen[None, :], 1)
        return ~clashes.any() & (chosen.sum() == most)

    def is_degenerate(self, problem: Activities) -> Array:
        """Whether an activity of length zero blocks another, so that too few are selected."""
        start, finish = problem
        selected = _count_taken(start, finish, jnp.argsort(finish, stable=True), self.n)
        most = _count_taken(start, finish, jnp.lexsort((start, finish)), self.n)
        return selected < most

    def max_steps(self, n: int) -> int:
        return n + 1


def _count_taken(start: Array, finish: Array, order: Array, n: Int) -> Array:
    """How many of the first `n` activities the greedy rule takes, if it meets them in `order`."""

    def take(end: Array, activity: Array) -> tuple[Array, Array]:
        fits = (activity < n) & (start[activity] >= end)
        return jnp.where(fits, finish[activity], end), fits

    before_all = varying_like(start, jnp.array(-jnp.inf, start.dtype))
    _, taken = lax.scan(take, before_all, order)
    return taken.sum()
