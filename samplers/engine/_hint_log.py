"""The buffers in which a loop records its rows of hints.

Each buffer costs every step one kernel, so the narrow hints of one dtype share a buffer.
"""

import collections
import math
from typing import TypeAlias

import jax
import jax.numpy as jnp
from jax import Array, lax

from clrs_data.samplers.engine._declarations import Probes

Log: TypeAlias = dict[str, Array]
"""Buffers `[T, B, ...]`. A shared one is named by its dtype, and another by its hint's number."""

_NARROW = 32  # Past this many entries a lane, joining and parting cost more than a kernel.


def allocate(like: Probes, rows: int | None) -> Log:
    """A log of zeros, for so many rows like this one. A row's arrays are `[B, ...]`."""
    shapes = jax.eval_shape(_pack, like)
    return jax.tree.map(lambda x: jnp.zeros((rows, *x.shape), x.dtype), shapes)


def write(log: Log, number: Array, row: Probes) -> Log:
    """The log with a row written at `number`. A row past the end lands on the last."""

    def write_buffer(buffer: Array, values: Array) -> Array:
        return lax.dynamic_update_index_in_dim(
            buffer, values, number, 0, allow_negative_indices=False
        )

    return jax.tree.map(write_buffer, log, _pack(row))


def read(log: Log, like: Probes) -> Probes:
    """All the rows, as hints `[T, B, ...]` with the structure and the dtypes of `like`."""
    leaves, structure = jax.tree.flatten(like)
    columns_read: collections.Counter[str] = collections.Counter()
    hints = []
    for number, leaf in enumerate(leaves):
        name = _shared_buffer(leaf)
        if name is None:
            hints.append(log[str(number)])
            continue
        start = columns_read[name]
        columns_read[name] += _width(leaf)
        columns = log[name][:, :, start : columns_read[name]]
        hints.append(columns.reshape(len(columns), *leaf.shape).astype(leaf.dtype))
    return jax.tree.unflatten(structure, hints)


def _pack(row: Probes) -> dict[str, Array]:
    """One row of each buffer."""
    alone = {}
    shared = collections.defaultdict(list)
    for number, leaf in enumerate(jax.tree.leaves(row)):
        name = _shared_buffer(leaf)
        if name is None:
            alone[str(number)] = leaf
        else:
            shared[name].append(leaf.reshape(len(leaf), _width(leaf)).astype(name))
    return alone | {name: jnp.concatenate(group, axis=1) for name, group in shared.items()}


def _shared_buffer(leaf: Array) -> str | None:
    """The dtype of the buffer that a narrow hint shares, or None for a wide hint."""
    if _width(leaf) > _NARROW:
        return None
    return "int8" if leaf.dtype == bool else leaf.dtype.name


def _width(leaf: Array) -> int:
    """How many entries a hint has for each lane."""
    return math.prod(leaf.shape[1:])
