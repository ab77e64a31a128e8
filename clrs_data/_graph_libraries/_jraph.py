"""A sparse batch in the padded form that jraph's models take."""

import functools
from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from clrs_data._batches import Batch, batch_program, shifted, split_as, where_entries
from clrs_data._graph_libraries._numbering import Numbering, by_graph, named_arrays, probe_named
from clrs_data.samplers.ops import argsort
from clrs_data.specs import (
    NODE_INDEX_TYPES,
    RECEIVERS,
    SENDERS,
    AnyArray,
    Feedback,
    Location,
    Stage,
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
    return _from_jraph(batch, {name: _within_int32(x) for name, x in named_arrays(values).items()})


def _sparse_batch(feedback: Feedback, caller: str) -> Batch:
    batch = Batch.of_whole(feedback, caller)
    if not batch.layout.sparse:
        raise ValueError(f"{caller} takes a sparse batch. Use make(..., sparse=True).")
    return batch


def _within_int32(values: AnyArray) -> AnyArray:
    """Clips NumPy's int64, which JAX would take modulo 2³², and so make a node of what is none."""
    is_wide = isinstance(values, np.ndarray) and values.dtype in (np.int64, np.uint64)
    return values.astype(np.int64).clip(-(2**31), 2**31 - 1) if is_wide else values


def _numbering_of(batch: Batch) -> Numbering:
    frame = batch.frame
    return Numbering.padded(frame.real, frame.listed)


@batch_program
def _to_jraph(batch: Batch) -> dict[str, Any]:
    return split_as(jax.P(), _joined)(batch)


def _joined(batch: Batch) -> dict[str, object]:
    numbering = _numbering_of(batch)
    total_nodes = numbering.n_node.sum(dtype=jnp.int32)
    is_kept = {
        location: jnp.pad(kept.ravel(), (0, numbering.num_rows[location] - kept.size))
        for location, kept in numbering.kept.items()
    }
    kept_first = {location: argsort(~mask) for location, mask in is_kept.items()}

    def packed(data: AnyArray, location: str, fill: AnyArray | int = 0) -> Array:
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
            data = shifted(data.astype(jnp.int32), by_graph(numbering.first_node, data))
        # A spare edge is a loop on the padding graph's first node.
        fill = total_nodes if probe.name in (SENDERS, RECEIVERS) else 0
        fields[probe.location][probe.name] = packed(data, probe.location, fill)

    def features_at(location: Location) -> dict[str, Array]:
        framing = batch.layout.framing_inputs
        return {name: x for name, x in fields[location].items() if name not in framing}

    def with_padding_graph(counts: AnyArray, location: Location) -> Array:
        return jnp.append(counts, numbering.num_rows[location] - counts.sum(dtype=jnp.int32))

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
        time_axis = 1 if name in hint_names else None
        take_apart = functools.partial(_taken_apart, name=name, time_axis=time_axis)
        by_sample[name] = split_as(batch.sharding(stage), take_apart)(batch, jnp.asarray(joined))
    return by_sample


def _taken_apart(batch: Batch, joined: Array, name: str, time_axis: int | None) -> Array:
    probe = probe_named(batch, name)
    return jnp.asarray(_numbering_of(batch).taken_apart(probe, joined, time_axis))
