"""Scheduling unit tasks for the least penalty (CLRS problem 16-4). One step considers one task.

Unlike the benchmark's, it puts each task in the latest free slot, which leaves room for the rest.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.algorithms.greedy.task_scheduling import TASK_MEANINGS, Scheduling
from clrs_data.samplers.distributions import Deadlines
from clrs_data.samplers.engine import Description, Probes
from clrs_data.samplers.ops import Int, fill_past, first_min, indices, put
from clrs_data.specs import notation as kinds


class State(NamedTuple):
    """The tasks that are left to consider, and the schedule so far."""

    waiting: Array  # [n] penalties, negated; infinite once considered
    selected: Array  # [n]
    candidate: Int
    slot: Array  # [n] each task's, from 1; 0 if it has none
    busy: Array  # [n] by slot


class OptimalTaskScheduling(Scheduling[State]):
    """Takes a task if a slot is free at or before its deadline."""

    name = "optimal_task_scheduling"
    spec = kinds.spec(
        inputs=kinds.each(kinds.NODE_SCALAR, "pos", "d", "w"),
        outputs={"selected": kinds.NODE_MASK},
        hints={
            **kinds.ORDER,
            "selected_h": kinds.NODE_MASK,
            "i": kinds.ONE_NODE,
            "slot": kinds.NODE_SCALAR,
        },
    )
    description = Description(
        task="Each task takes one unit of time. Choose tasks that can all meet their deadlines, "
        "with the largest total of penalties.",
        step="The task with the next largest penalty gets the latest free slot, if any.",
        probes={
            **TASK_MEANINGS,
            "slot": "each task's slot, from 1, or 0 for none",
        },
    )

    def init(self, problem: Deadlines) -> State:
        nothing = jnp.zeros(len(problem.w), bool)
        waiting = fill_past(-problem.w, self.n, jnp.inf)
        return State(
            waiting, selected=nothing, candidate=0, slot=nothing.astype(jnp.int32), busy=nothing
        )

    def step(self, problem: Deadlines, state: State) -> State:
        _, task = first_min(state.waiting)
        time = indices(len(problem.w)) + 1
        free = ~state.busy & (time <= jnp.minimum(problem.d[task], self.n))
        slot = jnp.max(jnp.where(free, time, 0))
        return State(
            waiting=put(state.waiting, task, jnp.inf),
            selected=put(state.selected, task, slot > 0),
            candidate=task,
            slot=put(state.slot, task, slot),
            busy=state.busy | (time == slot),
        )

    def hints(self, problem: Deadlines, state: State) -> Probes:
        return {"selected_h": state.selected, "i": state.candidate, "slot": state.slot}
