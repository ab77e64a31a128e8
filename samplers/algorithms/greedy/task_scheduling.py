"""Scheduling unit tasks with deadlines (CLRS 16.5). One step considers one task."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.algorithms import _preconditions
from clrs_data.samplers.distributions import Deadlines, UniformDeadlines
from clrs_data.samplers.engine import Paddable, PictureRoles, Probes, TextLayout
from clrs_data.samplers.ops import Bool, Int, fill_past, first_min, put


class State(NamedTuple):
    waiting: Array  # [n] penalties, negated; infinite once considered
    selected: Array  # [n]
    candidate: Int
    time: Int  # How many are selected.


class TaskScheduling(Paddable[Deadlines, State]):
    name = "task_scheduling"
    problem = Deadlines
    distribution = UniformDeadlines
    preconditions = (_preconditions.positive_deadlines, _preconditions.no_negative_value)
    text_layout = TextLayout(integers=("d",))
    picture_roles = PictureRoles(height="w", label="d")

    def init(self, problem: Deadlines) -> State:
        nothing = jnp.zeros(len(problem.w), bool)
        waiting = fill_past(-problem.w, self.n, jnp.inf)
        return State(waiting, selected=nothing, candidate=0, time=0)

    def step(self, problem: Deadlines, state: State) -> State:
        _, candidate = first_min(state.waiting)
        # The benchmark never reorders the tasks taken, so its schedule is feasible, not optimal.
        fits = state.time < problem.d[candidate]
        return State(
            waiting=put(state.waiting, candidate, jnp.inf),
            selected=put(state.selected, candidate, fits),
            candidate=candidate,
            time=state.time + fits,
        )

    def done(self, problem: Deadlines, state: State) -> Bool:
        return state.waiting.min() == jnp.inf

    def hints(self, problem: Deadlines, state: State) -> Probes:
        return {"selected_h": state.selected, "i": state.candidate, "t": state.time}

    def outputs(self, problem: Deadlines, state: State) -> Probes:
        return {"selected": state.selected}

    def max_steps(self, n: int) -> int:
        return n + 1
