"""Rows of hints as a loop keeps them. Each buffer costs a step a kernel, so narrow ones share."""

import collections
import math
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
from jax import Array, lax

Log: TypeAlias = dict[str, Array]  # `[T, B, ...]`

_NARROW = 32  # Past this many entries a lane, joining and parting cost more than a kernel.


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
    leaves, structure = jax.tree.flatten(like)
    used: collections.Counter[str] = collections.Counter()

    def take(number: int, leaf: Any) -> Array:
        if not (name := _shared_buffer(leaf)):
            return log[str(number)]
        start, used[name] = used[name], used[name] + _width(leaf)
        columns = log[name][:, :, start : used[name]]
        return columns.reshape(len(columns), *leaf.shape).astype(leaf.dtype)

    return jax.tree.unflatten(structure, [take(*each) for each in enumerate(leaves)])


def _packed(row: Any) -> dict[str, Array]:
    alone, groups = {}, collections.defaultdict(list)
    for number, leaf in enumerate(jax.tree.leaves(row)):
        if name := _shared_buffer(leaf):
            groups[name].append(leaf.reshape(len(leaf), _width(leaf)).astype(name))
        else:
            alone[str(number)] = leaf
    return alone | {name: jnp.concatenate(group, axis=1) for name, group in groups.items()}


def _shared_buffer(leaf: Any) -> str | None:
    """It is named for its dtype."""
    if _width(leaf) > _NARROW:
        return None
    return "int8" if leaf.dtype == bool else leaf.dtype.name


def _width(leaf: Any) -> int:
    return math.prod(leaf.shape[1:])
