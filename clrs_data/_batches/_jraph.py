"""A sparse batch in the padded form that jraph's models take."""

from typing import Any

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.ops import argsort
from clrs_data.samplers.runtime import own_transfers, program
from clrs_data.specs import (
    EDGE_INPUTS,
    NODE_INDEX_TYPES,
    NODE_MASK,
    Feedback,
    Location,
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
    """
    if is_chunk(feedback):
        raise TypeError("A chunk's graphs change from row to row. Pass whole trajectories.")
    if not is_sparse(feedback):
        raise ValueError("to_jraph takes a sparse batch. Use make(..., sparse=True).")
    with own_transfers():
        return _joined(feedback)


@program()
def _joined(feedback: Feedback) -> dict[str, Any]:
    (inputs, hints, lengths), outputs = feedback
    real, listed = node_mask_of(feedback), edge_mask_of(feedback)
    real = jnp.ones((len(lengths), num_nodes_of(feedback)), bool) if real is None else real
    n_node, n_edge = real.sum(1, dtype=jnp.int32), listed.sum(1, dtype=jnp.int32)
    first = jnp.cumsum(n_node, dtype=jnp.int32) - n_node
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
                data += first.reshape(-1, *[1] * (data.ndim - 1))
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
