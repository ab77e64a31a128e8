"""The optimal binary search tree (CLRS 15.5). One step solves every range of one width."""

from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.algorithms import _preconditions
from clrs_data.samplers.distributions import Frequencies, SearchFrequencies
from clrs_data.samplers.engine import Algorithm, Probes
from clrs_data.samplers.ops import Bool, Int, finite, first_min, indices, select


class State(NamedTuple):
    width: Int
    cost: Array  # [n, n] of the tree on keys i to j - 1; infinite if unknown
    weight: Array  # [n, n]
    root: Array  # [n, n]
    right: Array  # [n, n] cost[r + 1, j] at [i, r], for the j of the next width


def _pose(p: Any, q: Any) -> SearchFrequencies:
    if len(p) == len(q) and p[-1] == 0:  # As the input probe shows it.
        p = p[:-1]
    if len(p) != len(q) - 1:
        raise ValueError(
            f"q has {len(q)} entries, so p needs {len(q) - 1}, not {len(p)}. "
            "Give p for each key, and q for each gap around the keys."
        )
    return SearchFrequencies(p, q)


class OptimalBst(Algorithm[SearchFrequencies, State]):
    name = "optimal_bst"
    problem = staticmethod(_pose)
    distribution = Frequencies
    preconditions = (_preconditions.no_negative_value,)

    def init(self, problem: SearchFrequencies) -> State:
        n = len(problem.q)
        weight = jnp.diag(problem.q)
        cost = jnp.where(jnp.eye(n, dtype=bool), weight, jnp.inf)
        right = _next_right(jnp.full_like(cost, jnp.inf), problem.q)
        return State(0, cost, weight, jnp.zeros((n, n), jnp.int32), right)

    def step(self, problem: SearchFrequencies, state: State) -> State:
        width, i = state.width + 1, indices(len(problem.q))
        j = i + width
        weight = state.weight[i, j - 1] + jnp.append(problem.p, 0)[j - 1] + problem.q[j]
        # Entry [i, r] has r as the root. Any r outside the range meets an infinite cost.
        cost, root = first_min(state.cost + state.right + weight[:, None], axis=1)
        tables = select(
            j[:, None] == i[None, :],
            (cost[:, None], weight[:, None], root[:, None]),
            (state.cost, state.weight, state.root),
        )
        return State(width, *tables, right=_next_right(state.right, cost))

    def done(self, problem: SearchFrequencies, state: State) -> Bool:
        return state.width == len(problem.p)

    def inputs(self, problem: SearchFrequencies) -> Probes:
        return {"p": jnp.append(problem.p, 0), "q": problem.q}

    def hints(self, problem: SearchFrequencies, state: State) -> Probes:
        return {
            "root_h": state.root,
            "e": finite(state.cost),
            "w": state.weight,
            "msk": state.cost < jnp.inf,
        }

    def outputs(self, problem: SearchFrequencies, state: State) -> Probes:
        return {"root": state.root}

    def max_steps(self, n: int) -> int:
        return n


def _next_right(right: Array, latest_costs: Array) -> Array:
    """One key wider, range i has the right subtrees of range i + 1, and that range itself."""
    itself = jnp.eye(len(right), k=-1, dtype=bool)
    return jnp.roll(jnp.where(itself, latest_costs[:, None], right), -1, axis=0)
