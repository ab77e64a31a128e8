"""The optimal binary search tree (CLRS 15.5). One step solves every range of one width."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from clrs_data.samplers.algorithms import _preconditions
from clrs_data.samplers.algorithms.dynamic_programming._splits import splits_are_best
from clrs_data.samplers.distributions import Frequencies, SearchFrequencies
from clrs_data.samplers.engine import Description, Paddable, Probes
from clrs_data.samplers.ops import Bool, Deferred, Int, fill_past, indices


class State(NamedTuple):
    """The tables, which are solved for the ranges of up to `width` keys."""

    width: Int
    cost: Array  # [n, n] of the tree on keys i to j - 1; 0 if unknown
    root: Array  # [n, n]
    weight: Array  # [n] of the widest range from i
    # [n, n] at [i, r], cost[r + 1, i + width + 1]: the right subtrees that the next step tries.
    # They are kept in this order because shifting them is several times as fast as gathering them.
    right: Array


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
        q = problem.q
        root = jnp.zeros((len(q), len(q)), jnp.int32)
        return State(0, jnp.diag(q), root, weight=q, right=jnp.diag(jnp.roll(q, -1)))

    def step(self, problem: SearchFrequencies, state: State) -> State:
        node = indices(len(problem.q))
        width = state.width + 1
        # Every range of this width at once: keys i to j - 1, with the root r.
        i = node[:, None]
        j = i + width
        r = node[None, :]
        weight = _widened(problem, state.weight, node + width)
        costs = jnp.where((i <= r) & (r < j), state.cost + state.right + weight[:, None], jnp.inf)
        root = jnp.argmin(costs, axis=1, keepdims=True)
        cost = jnp.take_along_axis(costs, root, axis=1)
        return State(
            width,
            cost=jnp.where(r == j, cost, state.cost),
            root=jnp.where(r == j, root, state.root),
            weight=weight,
            # The next range from i ends where this step's range from i + 1 does.
            right=jnp.roll(jnp.where(r == i - 1, cost, state.right), -1, axis=0),
        )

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
            "e": state.cost,
            "w": Deferred(_solved_weights, state.width),
            "msk": Deferred(_solved, state.width),
        }

    def outputs(self, problem: SearchFrequencies, state: State) -> Probes:
        return {"root": state.root}

    def accepts(self, inputs: Probes, answer: Probes, truth: Probes) -> Bool:
        p = inputs["p"]
        q = inputs["q"]
        node = indices(self.capacity)
        i = node[:, None]
        j = node[None, :]
        weight = _weights(SearchFrequencies(p, q))
        ranges = (i < j) & (j < self.n)
        return splits_are_best(
            answer["root"], truth["root"], ranges, q, lambda i, _, j: weight[i, j]
        )

    def max_steps(self, n: int) -> int:
        return n


def _widened(problem: SearchFrequencies, weight: Array, j: Int) -> Array:
    """The weight of a range that ends at `j`, from that of the range which ends at `j - 1`."""
    return weight + jnp.append(0, problem.p)[j] + problem.q[j]


def _weights(problem: SearchFrequencies) -> Array:
    """The weight of every range, `[n, n]`. The sums keep the order of the steps' sums."""
    i = indices(len(problem.q))

    def next_column(column: Array, j: Array) -> tuple[Array, Array]:
        column = jnp.where(i < j, _widened(problem, column, j), problem.q)
        return column, column

    _, columns = lax.scan(next_column, problem.q, i)
    return columns.T


def _solved(problem: SearchFrequencies, width: Array) -> Array:
    """Which ranges `[n, n]` have at most `width` keys."""
    node = indices(len(problem.q))
    keys = node[None, :] - node[:, None]
    return (keys >= 0) & (keys <= width)


def _solved_weights(problem: SearchFrequencies, width: Array) -> Array:
    return jnp.where(_solved(problem, width), _weights(problem), 0)
