"""Greedy activity selection (CLRS 16.1). One step considers one activity."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers._algorithm import Algorithm, Probes
from clrs_data.samplers._ops import Bool, Int, argsort, put
from clrs_data.samplers._problems import Activities
from clrs_data.samplers.algorithms import _preconditions
from clrs_data.samplers.distributions.sequences import Intervals


class State(NamedTuple):
    by_finish: Array  # [n] nodes
    considered: Int  # A count.
    selected: Array  # [n]
    candidate: Int  # The textbook's m.
    latest: Int  # The textbook's k: the last one selected.


class ActivitySelector(Algorithm[Activities, State]):
    name = "activity_selector"
    problem = Activities
    distribution = Intervals
    preconditions = (_preconditions.starts_before_finishes,)

    def init(self, problem: Activities) -> State:
        nothing = jnp.zeros(len(problem.f), bool)
        return State(argsort(problem.f), considered=0, selected=nothing, candidate=0, latest=0)

    def step(self, problem: Activities, state: State) -> State:
        candidate = state.by_finish[state.considered]
        fits = (state.considered == 0) | (problem.s[candidate] >= problem.f[state.latest])
        return state._replace(
            considered=state.considered + 1,
            selected=put(state.selected, candidate, fits),
            candidate=candidate,
            latest=jnp.where(fits, candidate, state.latest),
        )

    def done(self, problem: Activities, state: State) -> Bool:
        return state.considered == len(problem.f)

    def hints(self, problem: Activities, state: State) -> Probes:
        return {"selected_h": state.selected, "m": state.candidate, "k": state.latest}

    def outputs(self, problem: Activities, state: State) -> Probes:
        return {"selected": state.selected}

    def max_steps(self, n: int) -> int:
        return n + 1
