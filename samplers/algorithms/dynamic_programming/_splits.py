"""The check that matrix chains and search trees share: is every range split at its best?"""

from collections.abc import Callable

import jax.numpy as jnp
from jax import Array, lax

from clrs_data.samplers.engine import at_least
from clrs_data.samplers.ops import Bool, indices, varying_like


def splits_are_best(
    answer: Array, truth: Array, ranges: Array, leaves: Array, joining: Callable[..., Array]
) -> Bool:
    """Whether `answer` `[n, n]` splits every range at a place of least cost.

    Splitting (i, j) at k costs `cost(i, k) + cost(k + 1, j) + joining(i, k, j)`, and `cost(i, i)`
    is `leaves[i]`. `ranges` `[n, n]` marks the ranges that have a split. Elsewhere the answer must
    hold what `truth` does.
    """
    node = indices(len(leaves))
    i = node[:, None]
    j = node[None, :]

    def through(cost: Array, k: Array, end: Array) -> Array:
        total = cost[i, k] + cost[k + 1, end] + joining(i, k, end)
        return jnp.where((i <= k) & (k < end), total, jnp.inf)

    def widen(width: Array, cost: Array) -> Array:
        best = through(cost, j, i + width).min(axis=1, keepdims=True)
        return jnp.where(j == i + width, best, cost)

    cost = lax.fori_loop(1, len(node), widen, varying_like(answer, jnp.diag(leaves)))
    chosen = through(cost, answer, j)
    is_best = (chosen < jnp.inf) & at_least(-chosen, -cost)
    return jnp.all(jnp.where(ranges, is_best, answer == truth))
