"""Rows of hints as a loop keeps them. Each buffer costs a step a kernel, so they share a few."""

import collections
import math
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
from jax import Array, lax

Log: TypeAlias = dict[str, Array]  # `[T, B, width]` for each dtype


def blank(like: Any, rows: int | None) -> Log:
    """For rows like this one, whose arrays are `[B, ...]`."""
    return jax.tree.map(
        lambda x: jnp.zeros((rows, *x.shape), x.dtype), jax.eval_shape(_packed, like)
    )


def written(log: Log, number: Array, row: Any) -> Log:
    """A row past the end lands on the last."""

    def write(buffer: Array, values: Array) -> Array:
        return lax.dynamic_update_index_in_dim(
            buffer, values, number, 0, allow_negative_indices=False
        )

    return jax.tree.map(write, log, _packed(row))


def read(log: Log, like: Any) -> Any:
    """All the rows, as arrays `[T, B, ...]`."""
    used: collections.Counter[str] = collections.Counter()

    def take(leaf: Any) -> Array:
        buffer, start = log[carrier := _carrier(leaf)], used[carrier]
        used[carrier] += math.prod(leaf.shape[1:])
        columns = buffer[:, :, start : used[carrier]]
        return columns.reshape(len(buffer), *leaf.shape).astype(leaf.dtype)

    return jax.tree.map(take, like)


def _packed(row: Any) -> dict[str, Array]:
    groups = collections.defaultdict(list)
    for leaf in jax.tree.leaves(row):
        flat = leaf.reshape(len(leaf), math.prod(leaf.shape[1:]))
        groups[_carrier(leaf)].append(flat.astype(_carrier(leaf)))
    return {carrier: jnp.concatenate(group, axis=1) for carrier, group in groups.items()}


def _carrier(leaf: Any) -> str:
    return "int8" if leaf.dtype == bool else leaf.dtype.name
