"""A sparse batch in the padded form that jraph's models take."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from clrs_data._batches import batch_program, lanes_of, require_indices_fit, split_as, where_entries
from clrs_data.samplers.ops import argsort
from clrs_data.specs import (
    EDGE_INPUTS,
    NODE_INDEX_TYPES,
    NODE_MASK,
    DataPoint,
    Feedback,
    Location,
    Type,
    edge_mask_of,
    is_chunk,
    is_sparse,
    node_mask_of,
    num_nodes_of,
)


def to_jraph(feedback: Feedback) -> dict[str, Any]:
    """The fields of one padded graph, for `jraph.GraphsTuple(**fields)`. It works under `jit`.

    There are `B * n + 1` nodes, `B * E` edges and `B + 1` graphs. The last graph owns the spare
    nodes and edges, which are zero, and those edges are loops on its first node.

    `nodes`, `edges` and `globals` are dicts of the probes by name, and `globals` also has
    `lengths`. A hint's `T` is its second axis. Pointers are shifted to the joined numbering.
    Every graph's padding is moved to the end, so no reshape undoes this. `from_jraph` does.
    """
    _require_sparse(feedback, "to_jraph")
    return _to_jraph(feedback)


def from_jraph(feedback: Feedback, values: Mapping[str, Any]) -> dict[str, Array]:
    """The inverse of `to_jraph`: a model's logits or predictions, laid out as the batch is.

    Args:
      feedback: The batch that `to_jraph` was given.
      values: Arrays by the name of their probe, with a row for each of the joined graph's nodes,
        edges or graphs, and a hint's `T` second. A node pointer is either integers on the nodes,
        in the joined numbering, or floating logits on the edges or `[nodes, n]`.

    Returns:
      Arrays `[B, ...]`, or `[T, B, ...]` for hints, that are zero on the padding. A pointer into
      another graph becomes -1.
    """
    _require_sparse(feedback, "from_jraph")
    if not isinstance(values, Mapping):
        raise TypeError(f"values must be a dict by probe name, got {type(values).__name__}.")
    return _from_jraph(feedback, {name: _unwrapped(x) for name, x in values.items()})


def _unwrapped(values: Any) -> Any:
    """JAX would take NumPy's int64 modulo 2³², and so make a node of what is none."""
    is_wide = isinstance(values, np.ndarray) and values.dtype in (np.int64, np.uint64)
    return values.astype(np.int64).clip(-(2**31), 2**31 - 1) if is_wide else values


def _require_sparse(feedback: Feedback, caller: str) -> None:
    if is_chunk(feedback):
        raise TypeError("A chunk's graphs change from row to row. Pass whole trajectories.")
    if not is_sparse(feedback):
        raise ValueError(f"{caller} takes a sparse batch. Use make(..., sparse=True).")


def _counts(feedback: Feedback) -> tuple[Array, Array, Array]:
    """The real nodes `[B, n]`, how many each graph has, and the joined number of its first."""
    real, shape = node_mask_of(feedback), (len(feedback.features.lengths), num_nodes_of(feedback))
    real = jnp.ones(shape, bool) if real is None else real
    n_node = real.sum(1, dtype=jnp.int32)
    return real, n_node, jnp.cumsum(n_node, dtype=jnp.int32) - n_node


@batch_program
def _to_jraph(feedback: Feedback) -> dict[str, Any]:
    return split_as(jax.P(), _joined)(feedback)


@batch_program
def _from_jraph(feedback: Feedback, values: dict[str, Array]) -> dict[str, Array]:
    hints = {probe.name for probe in feedback.features.hints}
    apart = {}
    for name, joined in values.items():
        one = functools.partial(_apart, name=name, timed=name in hints)
        apart[name] = split_as(lanes_of(feedback, name in hints), one)(feedback, joined)
    return apart


def _apart(feedback: Feedback, joined: Array, name: str, timed: bool) -> Array:
    (real, n_node, first), listed = _counts(feedback), edge_mask_of(feedback)
    probe = DataPoint(name, Location.GRAPH, Type.SCALAR, None)
    probe = probe if name == "lengths" else feedback.probe(name)
    location, is_index = probe.location, probe.type_ in NODE_INDEX_TYPES
    if is_index and jnp.issubdtype(joined.dtype, jnp.floating):
        on_edges = location == Location.NODE and joined.ndim == 1 + timed
        location, is_index = Location.EDGE if on_edges else location, False
    masks: dict[str, Array] = {Location.NODE: real, Location.EDGE: listed}
    kept = masks.get(location, jnp.ones(len(real), bool))
    rows = kept.size + (location != Location.EDGE)
    if joined.shape[:1] != (rows,) or joined.ndim < 1 + timed:
        raise ValueError(
            f"{name!r} has shape {joined.shape}, and must have a row for each of the {rows} "
            f"{location}s of the joined graph{', and then T' * timed}. Only integers are pointers."
        )
    data = joined[jnp.cumsum(kept).reshape(kept.shape) - 1]
    if is_index:
        require_indices_fit(dataclasses.replace(probe, data=joined), real.size)
        start, count = (x.reshape(-1, *[1] * (data.ndim - 1)) for x in (first, n_node))
        data = jnp.where((start <= data) & (data < start + count), data - start, -1)
    data = where_entries(kept, data, jnp.zeros((), data.dtype))
    return jnp.moveaxis(data, kept.ndim, 0) if timed else data


def _joined(feedback: Feedback) -> dict[str, Any]:
    (inputs, hints, lengths), outputs = feedback
    (real, n_node, first), listed = _counts(feedback), edge_mask_of(feedback)
    n_edge = listed.sum(1, dtype=jnp.int32)
    kept = {
        Location.NODE: jnp.append(real.ravel(), False),
        Location.EDGE: listed.ravel(),
        Location.GRAPH: jnp.arange(len(lengths) + 1) < len(lengths),
    }
    order = {location: argsort(~mask) for location, mask in kept.items()}

    def packed(data: Array, location: Any, fill: Any = 0) -> Array:
        flat = data if location == Location.GRAPH else data.reshape(-1, *data.shape[2:])
        mask = kept[location][order[location]].reshape(-1, *[1] * (flat.ndim - 1))
        return jnp.where(mask, flat.at[order[location]].get(mode="clip"), fill)

    fields: dict[str, dict[str, Array]] = {location: {} for location in Location}
    for probes, timed in ((inputs, False), (hints, True), (outputs, False)):
        for probe in probes:
            data, is_index = probe.data, probe.type_ in NODE_INDEX_TYPES
            if timed:
                data = jnp.moveaxis(data, 0, 1 if probe.location == Location.GRAPH else 2)
            if is_index:
                require_indices_fit(probe, real.shape[1])
                data = data.astype(jnp.int32) + first.reshape(-1, *[1] * (data.ndim - 1))
            fill = n_node.sum(dtype=jnp.int32) if is_index and probe.name in EDGE_INPUTS else 0
            fields[probe.location][probe.name] = packed(data, probe.location, fill)
    senders, receivers, _ = map(fields[Location.EDGE].pop, EDGE_INPUTS)
    fields[Location.NODE].pop(NODE_MASK, None)
    return {
        "nodes": fields[Location.NODE],
        "edges": fields[Location.EDGE],
        "globals": fields[Location.GRAPH] | {"lengths": packed(lengths, Location.GRAPH)},
        "senders": senders,
        "receivers": receivers,
        "n_node": jnp.append(n_node, real.size + 1 - n_node.sum(dtype=jnp.int32)),
        "n_edge": jnp.append(n_edge, listed.size - n_edge.sum(dtype=jnp.int32)),
    }
