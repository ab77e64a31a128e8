"""Scheduling unit tasks with deadlines (CLRS 16.5). One step considers one task."""

from typing import NamedTuple, Protocol, TypeVar

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.algorithms import _preconditions
from clrs_data.samplers.algorithms._selections import as_heavy
from clrs_data.samplers.distributions import Deadlines, UniformDeadlines
from clrs_data.samplers.engine import Description, Paddable, PictureRoles, Probes, TextLayout
from clrs_data.samplers.ops import Bool, Int, fill_past, first_min, indices, put

TASK_MEANINGS = {
    "d": "the deadlines",
    "w": "the penalties for missing them",
    "selected": "1 on the tasks that are done on time, and 0 on the others",
    "i": "the task just considered",
}


class State(NamedTuple):
    """The tasks that are left to consider, and the selection so far."""

    waiting: Array  # [n] penalties, negated; infinite once considered
    selected: Array  # [n]
    candidate: Int
    time: Int  # How many are selected.


class _HasTasks(Protocol):
    @property
    def waiting(self) -> Array: ...

    @property
    def selected(self) -> Array: ...


SchedulingState = TypeVar("SchedulingState", bound=_HasTasks)


class Scheduling(Paddable[Deadlines, SchedulingState]):
    """A scheduler that considers the tasks in order of falling penalty."""

    problem = Deadlines
    distribution = UniformDeadlines
    preconditions = (_preconditions.positive_deadlines, _preconditions.no_negative_value)
    unordered = True
    text_layout = TextLayout(integers=("d",))
    picture_roles = PictureRoles(height="w", label="d")

    def done(self, problem: Deadlines, state: SchedulingState) -> Bool:
        return state.waiting.min() == jnp.inf

    def outputs(self, problem: Deadlines, state: SchedulingState) -> Probes:
        return {"selected": state.selected}

    def accepts(self, inputs: Probes, answer: Probes, truth: Probes) -> Bool:
        """Any schedule that is feasible, and no worse than the algorithm's."""
        deadlines = jnp.sort(jnp.where(answer["selected"], inputs["d"], jnp.inf))
        as_good = as_heavy(inputs["w"], answer["selected"], truth["selected"])
        return jnp.all(indices(len(deadlines)) < deadlines) & as_good

    def max_steps(self, n: int) -> int:
        return n + 1


class TaskScheduling(Scheduling[State]):
    """Takes a task if fewer tasks are taken than its deadline."""

    name = "task_scheduling"
    description = Description(
        task="Each task takes one unit of time. Choose tasks that can all meet their deadlines, "
        "with the largest total of penalties.",
        step="The task with the next largest penalty is taken or passed over.",
        trace="In the first step none is chosen. Each task then has one step, by descending "
        "penalty, the lowest index of equals first. It is chosen if the number already chosen is "
        "below its deadline. The answer is the last step, even where a better choice exists.",
        probes={
            **TASK_MEANINGS,
            "t": "how many are taken",
        },
    )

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

    def hints(self, problem: Deadlines, state: State) -> Probes:
        return {"selected_h": state.selected, "i": state.candidate, "t": state.time}
