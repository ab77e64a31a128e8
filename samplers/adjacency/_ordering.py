"""Sorts edges by their nodes. XLA's sort is slow on a CPU, so there long lists are counted."""

from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from clrs_data.samplers.ops import indices, varying_like

COUNTED = 2**20  # A list past this length repays the longer compilation.
_RUN = 32
_INSIDE: dict[str, Any] = {"mode": "promise_in_bounds", "wrap_negative_indices": False}


def by_nodes(nodes: Sequence[Array], values: Array, highest: int) -> tuple[Array, ...]:
    """Arrays of `nodes`, from 0 to `highest`, and `values`, all sorted stably by those nodes.

    The first array of `nodes` decides the order, and each later one breaks the ties that are left.
    """

    def by_comparing() -> tuple[Array, ...]:
        return tuple(lax.sort((*nodes, values), num_keys=len(nodes)))

    def by_counting() -> tuple[Array, ...]:
        def refine(order: Array, keys: Array) -> tuple[Array, None]:
            places = _places(keys.at[order].get(**_INSIDE), highest)
            return jnp.zeros_like(order).at[places].set(order, **_INSIDE), None

        start = varying_like(nodes, indices(len(values)))
        order, _ = lax.scan(refine, start, jnp.stack(nodes[::-1]))
        return tuple(array.at[order].get(**_INSIDE) for array in (*nodes, values))

    if len(values) <= COUNTED:
        return by_comparing()
    return lax.platform_dependent(cpu=by_counting, default=by_comparing)


def _places(keys: Array, highest: int) -> Array:
    """Where a stable sort puts each key: counting sort (CLRS 8.2), a run of keys at a time."""
    runs = jnp.pad(keys, (0, -len(keys) % _RUN), constant_values=highest).reshape(-1, _RUN)
    counts = jnp.zeros(highest + 1, jnp.int32).at[keys].add(1, **_INSIDE)
    from_here_on = np.triu(np.ones((_RUN, _RUN), bool))

    def deal(free: Array, run: Array) -> tuple[Array, Array]:
        # The counts move first, since XLA would copy them to read before it writes.
        free = free.at[run].add(1, **_INSIDE)
        taken = jnp.sum((run[:, None] == run[None, :]) & from_here_on, axis=1, dtype=jnp.int32)
        return free, free.at[run].get(**_INSIDE) - taken

    _, places = lax.scan(deal, jnp.cumsum(counts, dtype=jnp.int32) - counts, runs)
    return places.ravel()[: len(keys)]
