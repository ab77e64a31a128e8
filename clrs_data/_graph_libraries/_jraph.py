"""A sparse batch in the padded form that jraph's models take."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from clrs_data._batches import (
    Batch,
    batch_program,
    require_indices_fit,
    shifted,
    split_as,
    where_entries,
)
from clrs_data.samplers.ops import argsort
from clrs_data.specs import (
    NODE_INDEX_TYPES,
    RECEIVERS,
    SENDERS,
    AnyArray,
    DataPoint,
    Feedback,
    Location,
    Stage,
    Type,
    as_array,
)


def to_jraph(feedback: Feedback) -> dict[str, Any]:
    """The fields of one padded graph, for `jraph.GraphsTuple(**fields)`. It works under `jit`.

    There are `B * n + 1` nodes, `B * E` edges and `B + 1` graphs. The last graph owns the spare
    nodes and edges, which are zero, and those edges are loops on its first node.

    `nodes`, `edges` and `globals` are dicts of the probes by name, and `globals` also has
    `lengths`. A hint's `T` is its second axis. Pointers are shifted to the joined numbering.
    Every graph's padding is moved to the end, so no reshape undoes this. `from_jraph` does.
    """
    return _to_jraph(_sparse_batch(feedback, "to_jraph"))


def from_jraph(feedback: Feedback, values: Mapping[str, object]) -> dict[str, Array]:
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
    batch = _sparse_batch(feedback, "from_jraph")
    if not isinstance(values, Mapping):
        raise TypeError(f"values must be a dict by probe name, got {type(values).__name__}.")
    return _from_jraph(batch, {name: _within_int32(as_array(x)) for name, x in values.items()})


def _sparse_batch(feedback: Feedback, caller: str) -> Batch:
    batch = Batch.of_whole(feedback, caller)
    if not batch.layout.sparse:
        raise ValueError(f"{caller} takes a sparse batch. Use make(..., sparse=True).")
    return batch


def _within_int32(values: AnyArray) -> AnyArray:
    """Clips NumPy's int64, which JAX would take modulo 2³², and so make a node of what is none."""
    is_wide = isinstance(values, np.ndarray) and values.dtype in (np.int64, np.uint64)
    return values.astype(np.int64).clip(-(2**31), 2**31 - 1) if is_wide else values


class _Numbering(NamedTuple):
    """Where each graph's nodes and edges go in the joined graph."""

    kept: dict[str, Array]  # For each location, booleans `[B, ...]` that are false on the padding.
    n_node: Array  # [B]
    first_node: Array  # [B]

    @classmethod
    def of(cls, batch: Batch) -> "_Numbering":
        frame = batch.frame
        kept: dict[str, Array] = {
            Location.NODE: frame.real,
            Location.EDGE: frame.listed,
            Location.GRAPH: jnp.ones(batch.layout.lanes, bool),
        }
        n_node = frame.real.sum(1, dtype=jnp.int32)
        return cls(kept, n_node, jnp.cumsum(n_node, dtype=jnp.int32) - n_node)

    def num_rows(self, location: str) -> int:
        """The first axis of a joined array. The padding graph adds a node and a graph."""
        return self.kept[location].size + (location != Location.EDGE)


@batch_program
def _to_jraph(batch: Batch) -> dict[str, Any]:
    return split_as(jax.P(), _joined)(batch)


def _joined(batch: Batch) -> dict[str, object]:
    numbering = _Numbering.of(batch)
    total_nodes = numbering.n_node.sum(dtype=jnp.int32)
    is_kept = {
        location: jnp.pad(kept.ravel(), (0, numbering.num_rows(location) - kept.size))
        for location, kept in numbering.kept.items()
    }
    kept_first = {location: argsort(~mask) for location, mask in is_kept.items()}

    def packed(data: AnyArray, location: str, fill: Array | int = 0) -> Array:
        """`[B, ...]` with a row for each node, edge or graph, and the padding at the end."""
        rows = data if location == Location.GRAPH else data.reshape(-1, *data.shape[2:])
        order = kept_first[location]
        return where_entries(is_kept[location][order], jnp.take(rows, order, 0, mode="clip"), fill)

    fields: dict[str, dict[str, Array]] = {location: {} for location in Location}
    for stage, probe in batch.staged_probes():
        data = probe.data
        if stage == Stage.HINT:
            data = jnp.moveaxis(data, 0, numbering.kept[probe.location].ndim)
        if probe.type_ in NODE_INDEX_TYPES:
            data = shifted(data.astype(jnp.int32), _by_graph(numbering.first_node, data))
        # A spare edge is a loop on the padding graph's first node.
        fill = total_nodes if probe.name in (SENDERS, RECEIVERS) else 0
        fields[probe.location][probe.name] = packed(data, probe.location, fill)

    def features_at(location: Location) -> dict[str, Array]:
        framing = batch.layout.framing_inputs
        return {name: x for name, x in fields[location].items() if name not in framing}

    def with_padding_graph(counts: Array, location: Location) -> Array:
        return jnp.append(counts, numbering.num_rows(location) - counts.sum(dtype=jnp.int32))

    n_edge = numbering.kept[Location.EDGE].sum(1, dtype=jnp.int32)
    return {
        "nodes": features_at(Location.NODE),
        "edges": features_at(Location.EDGE),
        "globals": features_at(Location.GRAPH) | {"lengths": packed(batch.lengths, Location.GRAPH)},
        "senders": fields[Location.EDGE][SENDERS],
        "receivers": fields[Location.EDGE][RECEIVERS],
        "n_node": with_padding_graph(numbering.n_node, Location.NODE),
        "n_edge": with_padding_graph(n_edge, Location.EDGE),
    }


@batch_program
def _from_jraph(batch: Batch, values: dict[str, AnyArray]) -> dict[str, Array]:
    hint_names = {probe.name for probe in batch.hints}
    by_sample = {}
    for name, joined in values.items():
        stage = Stage.HINT if name in hint_names else Stage.OUTPUT
        take_apart = functools.partial(_taken_apart, name=name, has_rows=stage == Stage.HINT)
        by_sample[name] = split_as(batch.sharding(stage), take_apart)(batch, jnp.asarray(joined))
    return by_sample


def _taken_apart(batch: Batch, joined: Array, name: str, has_rows: bool) -> Array:
    """One array of the joined graph as `[B, ...]`, or with `has_rows` as `[T, B, ...]`."""
    if name == "lengths":
        probe = DataPoint(name, Location.GRAPH, Type.SCALAR, batch.lengths)
    else:
        probe = batch.feedback.probe(name)
    least_ndim = 2 if has_rows else 1
    is_pointer = probe.type_ in NODE_INDEX_TYPES
    is_logits = is_pointer and jnp.issubdtype(joined.dtype, jnp.floating)
    is_on_edges = is_logits and probe.location == Location.NODE and joined.ndim == least_ndim
    location = Location.EDGE if is_on_edges else probe.location

    numbering = _Numbering.of(batch)
    if joined.ndim < least_ndim or len(joined) != numbering.num_rows(location):
        then_rows = ", and then T" if has_rows else ""
        raise ValueError(
            f"{name!r} has shape {joined.shape}, and must have a row for each of the "
            f"{numbering.num_rows(location)} {location}s of the joined graph{then_rows}. Only "
            "integers are pointers."
        )

    kept = numbering.kept[location]
    data = joined[jnp.cumsum(kept).reshape(kept.shape) - 1]
    if is_pointer and not is_logits:
        all_nodes = numbering.kept[Location.NODE].size
        require_indices_fit(dataclasses.replace(probe, data=joined), all_nodes)
        first = _by_graph(numbering.first_node, data)
        is_in_own_graph = (first <= data) & (data < first + _by_graph(numbering.n_node, data))
        data = jnp.where(is_in_own_graph, data - first, -1)
    data = where_entries(kept, data, jnp.zeros((), data.dtype))
    return jnp.moveaxis(data, kept.ndim, 0) if has_rows else data


def _by_graph(numbers: Array, like: AnyArray) -> Array:
    """A number for each graph, `[B]`, shaped to broadcast against an array `[B, ...]`."""
    return numbers.reshape(-1, *[1] * (like.ndim - 1))
