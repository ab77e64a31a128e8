"""The optimal binary search tree (CLRS 15.5). One step solves every range of one width."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.algorithms import _preconditions
from clrs_data.samplers.algorithms.dynamic_programming._splits import splits_are_best
from clrs_data.samplers.distributions import Frequencies, SearchFrequencies
from clrs_data.samplers.engine import Description, Paddable, Probes
from clrs_data.samplers.ops import Bool, Int, fill_past, finite, first_min, indices, select


class State(NamedTuple):
    """The tables, which are solved for the ranges of up to `width` keys."""

    width: Int
    cost: Array  # [n, n] of the tree on keys i to j - 1; infinite if unknown
    weight: Array  # [n, n]
    root: Array  # [n, n]


def _problem_from(p: Array, q: Array) -> SearchFrequencies:
    if len(p) == len(q) and p[-1] == 0:  # As the input probe shows it.
        p = p[:-1]
    if len(p) != len(q) - 1:
        raise ValueError(
            f"q has {len(q)} entries, so p needs {len(q) - 1}, not {len(p)}. "
            "Give p for each key, and q for each gap around the keys."
        )
    return SearchFrequencies(p, q)


class OptimalBst(Paddable[SearchFrequencies, State]):
    """cost[i, j] is the least cost[i, r] + cost[r + 1, j] + weight[i, j] over all roots r."""

    name = "optimal_bst"
    problem = staticmethod(_problem_from)
    distribution = Frequencies
    preconditions = (_preconditions.no_negative_value,)
    description = Description(
        task="For every range of keys, find the root of the binary search tree with the least "
        "expected cost.",
        step="Every range of one width is solved.",
        trace="In the first step every root is 0, and e[i][i] and w[i][i] are q[i]. Each width j "
        "- i, from 1 up to the number of keys, is one step, which solves all its ranges: w[i][j] "
        "is w[i][j - 1] + p[j - 1] + q[j], and e[i][j] is the least e[i][r] + e[r + 1][j] + "
        "w[i][j] for r from i to j - 1. The root is that r, the lowest of equals.",
        probes={
            "p": "the probability of each key, and then 0",
            "q": "the probability of the gap before each key, and then of that after the last",
            "root": "at [i][j], for i < j, the root for keys i to j - 1; 0 elsewhere",
            "e": "each range's least cost",
            "w": "each range's total probability",
            "msk": "the ranges that are solved",
        },
    )

    def init(self, problem: SearchFrequencies) -> State:
        n = len(problem.q)
        weight = jnp.diag(problem.q)
        cost = jnp.where(jnp.eye(n, dtype=bool), weight, jnp.inf)
        return State(0, cost, weight, jnp.zeros((n, n), jnp.int32))

    def step(self, problem: SearchFrequencies, state: State) -> State:
        node = indices(len(problem.q))
        width = state.width + 1
        # Every range of this width at once.
        i = node
        j = node + width
        weight = state.weight[i, j - 1] + jnp.append(problem.p, 0)[j - 1] + problem.q[j]
        # With root r, at [i, r]: cost[i, r] and cost[r + 1, j]. Outside the range one is infinite.
        left = state.cost
        right = state.cost[node + 1].T[j]
        cost, root = first_min(left + right + weight[:, None], axis=1)
        solved = State(width, cost[:, None], weight[:, None], root[:, None])
        return select(j[:, None] == node[None, :], solved, state._replace(width=width))

    def done(self, problem: SearchFrequencies, state: State) -> Bool:
        return state.width == self.n - 1

    def inputs(self, problem: SearchFrequencies) -> Probes:
        p = jnp.append(problem.p, 0)[: len(problem.q)]  # The benchmark ends it on a zero.
        return {"p": fill_past(p, self.n - 1, 0), "q": problem.q}

    def fields(self, inputs: Probes, like: SearchFrequencies) -> Probes:
        return inputs | {"p": inputs["p"][: len(like.p)]}

    def hints(self, problem: SearchFrequencies, state: State) -> Probes:
        return {
            "root_h": state.root,
            "e": finite(state.cost),
            "w": state.weight,
            "msk": state.cost < jnp.inf,
        }

    def outputs(self, problem: SearchFrequencies, state: State) -> Probes:
        return {"root": state.root}

    def accepts(self, inputs: Probes, answer: Probes, truth: Probes) -> Bool:
        p = inputs["p"]
        q = inputs["q"]
        node = indices(self.capacity)
        i = node[:, None]
        j = node[None, :]
        added = jnp.where(j > i, (jnp.roll(p, 1) + q)[None, :], 0)
        weight = q[:, None] + jnp.cumsum(added, axis=1)
        ranges = (i < j) & (j < self.n)
        return splits_are_best(
            answer["root"], truth["root"], ranges, q, lambda i, _, j: weight[i, j]
        )

    def max_steps(self, n: int) -> int:
        return n
