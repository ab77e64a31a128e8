"""Matrix-chain multiplication (CLRS 15.2). One step tries every split of every chain."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from clrs_data.samplers.algorithms import _preconditions
from clrs_data.samplers.algorithms._fixed_point import FixedPoint, Sweep
from clrs_data.samplers.algorithms.dynamic_programming._splits import splits_are_best
from clrs_data.samplers.distributions import MatrixChain, MatrixSizes
from clrs_data.samplers.engine import Description, Probes
from clrs_data.samplers.ops import Bool, fill_past, finite, indices, rounded, select, varying_like


class Table(NamedTuple):
    """The cheapest way so far to multiply each chain."""

    cost: Array  # [n, n] of the product of matrices i to j, counted from 1; infinite if unknown
    split: Array  # [n, n] the last matrix of the left factor


class MatrixChainOrder(FixedPoint[MatrixChain, Table]):
    """cost[i, j] is the least cost[i, k] + cost[k + 1, j] + p[i - 1] p[k] p[j] over all k."""

    name = "matrix_chain_order"
    problem = MatrixChain
    distribution = MatrixSizes
    preconditions = (_preconditions.no_negative_value, _preconditions.costs_do_not_underflow)
    description = Description(
        task="For every chain of matrices i to j, find the split that needs the fewest "
        "multiplications.",
        step="Every split of every chain is tried, with the costs known so far.",
        trace="In the first step every split is 0, a single matrix costs 0, and no other cost is "
        "known. A sweep updates all chains at once, from the costs before the sweep. For chain i "
        "to j it tries, in ascending order, each k from i to j - 1 for which chains i to k and k "
        "+ 1 to j have costs. It takes k if their sum plus p[i - 1] * p[k] * p[j] is the chain's "
        "first cost or a strictly lower one. Each sweep that changes a cost is one step. The "
        "first that changes none is no step, and ends the run.",
        probes={
            "p": "the sizes: matrix i, counted from 1, has p[i - 1] rows and p[i] columns",
            "s": "at [i][j], for 0 < i < j, the last matrix of the left factor; 0 elsewhere",
            "m": "each chain's least cost so far",
            "msk": "the chains that have a cost",
        },
    )

    def start(self, problem: MatrixChain) -> Table:
        n = len(problem.p)
        i = indices(n)[:, None]
        j = indices(n)[None, :]
        cost = jnp.where((i == j) & (i > 0), 0, jnp.inf).astype(problem.p.dtype)
        return Table(fill_past(cost, self.n, jnp.inf), split=jnp.zeros((n, n), jnp.int32))

    def sweep(self, problem: MatrixChain, table: Table) -> Table:
        p = problem.p
        rows = jnp.roll(p, 1)

        def try_split(k: Array, best: Table) -> Table:
            product = rounded((rows * p[k])[:, None] * p[None, :])
            cost = table.cost[:, k, None] + table.cost[None, k + 1, :] + product
            return select(cost < best.cost, Table(cost, k.astype(jnp.int32)), best)

        # Unrolled, eight splits share one pass over the table.
        return lax.fori_loop(1, len(p) - 1, try_split, varying_like(p, table), unroll=8)

    def watched(self, table: Table) -> Array:
        # The benchmark cannot tell a new cost of zero from no change, and may stop early.
        return finite(table.cost)

    def hints(self, problem: MatrixChain, state: Sweep[Table]) -> Probes:
        cost, split = state.shown
        return {"m": finite(cost), "s_h": split, "msk": cost < jnp.inf}

    def outputs(self, problem: MatrixChain, state: Sweep[Table]) -> Probes:
        return {"s": state.after.split}

    def accepts(self, inputs: Probes, answer: Probes, truth: Probes) -> Bool:
        p = inputs["p"]
        node = indices(self.capacity)
        i = node[:, None]
        j = node[None, :]
        chains = (i > 0) & (i < j) & (j < self.n)

        def multiplications(i: Array, k: Array, j: Array) -> Array:
            return p[i - 1] * p[k] * p[j]

        return splits_are_best(answer["s"], truth["s"], chains, 0 * p, multiplications)

    def is_degenerate(self, problem: MatrixChain) -> Array:
        """Whether sizes of zero end the run before the longest chains have a split.

        That happens just when every two neighbouring matrices multiply at no cost, so that the
        first sweep seems to change nothing, and there is a chain of three.
        """
        is_zero = fill_past(problem.p, self.n, 0) == 0
        is_free = is_zero[:-2] | is_zero[1:-1] | is_zero[2:]
        return is_free.all() & (self.n > 3)

    def max_steps(self, n: int) -> int:
        # Row t has the final cost of every chain of t + 1 matrices, and there are n - 1.
        return max(1, n - 1)
