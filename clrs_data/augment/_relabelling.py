"""Renumbering the nodes of problems, and carrying probes back."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from clrs_data._batches import batch_program, lanes_of, split_as
from clrs_data.augment._keys import RELABELLING, each_sample, problems_program
from clrs_data.samplers.ops import argsort
from clrs_data.samplers.sources import Task, algorithm_of, checked_problems, sizes_in
from clrs_data.specs import (
    NODE_INDEX_TYPES,
    RECEIVERS,
    SENDERS,
    DataPoint,
    Feedback,
    Location,
    Type,
    count_node_axes,
    edge_mask_of,
    is_chunk,
    node_mask_of,
    num_nodes_of,
)


def relabel(task: Task, problems: Mapping[str, Any], key: Array) -> tuple[dict[str, Array], Array]:
    """The same problems under a random renumbering, and `order` `[B, n]`.

    New node `i` is old node `order[b, i]`. The padding and `pos` stay where they are. Run the new
    problems for their answers: the old outputs, permuted, would break ties by the old numbers.
    """
    if not algorithm_of(task).unordered:
        raise ValueError(
            f"{task.name} cannot be relabelled: the order of its nodes is part of its problem. An "
            "algorithm of your own may set `unordered`."
        )
    fields = checked_problems(task, problems)
    relabelled, order = _relabelled(fields, key, task=task)
    return {name: relabelled[name] for name in fields}, order


def restore(feedback: Feedback, order: Array) -> Feedback:
    """The batch of relabelled problems, with every probe carried back to the old numbers."""
    if is_chunk(feedback):
        raise TypeError("A chunk's problems change from row to row. Restore before chunkify.")
    if order.shape != (shape := (len(feedback.features.lengths), num_nodes_of(feedback))):
        raise ValueError(f"order is {order.shape}, and must be {shape}. Pass the one from relabel.")
    return _restored(feedback, order)


@problems_program
def _relabelled(
    fields: dict[str, Array], key: Array, *, task: Task
) -> tuple[dict[str, Array], Array]:
    algorithm, spec = algorithm_of(task), task.spec

    def one(random: Any, fields: dict[str, Array], n: Array) -> tuple[dict[str, Array], Array]:
        order = random.permutation(task.num_nodes, n)
        new_number = argsort(order)

        def moved(name: str, values: Array) -> Array:
            _, location, type_ = spec.get(name, (None, None, None))
            axes = algorithm.padded_fields.get(name, 0) * (name != "pos")
            if not (task.num_edges and (axes == 2 or location == Location.EDGE)):
                values = _along(values, order, axes)
            return new_number[values] if type_ in (Type.MASK_ONE, *NODE_INDEX_TYPES) else values

        return {name: moved(name, values) for name, values in fields.items()}, order

    return each_sample(key, RELABELLING, one, fields, sizes_in(task, fields))


@batch_program
def _restored(feedback: Feedback, order: Array) -> Feedback:
    lanes, timed = lanes_of(feedback), lanes_of(feedback, timed=True)
    specs: Any = Feedback(feedback.features._make((lanes, timed, lanes)), lanes)  # type: ignore[arg-type]
    return split_as(specs, _in_old_numbers)(feedback, order)


def _in_old_numbers(feedback: Feedback, order: Array) -> Feedback:
    (inputs, hints, lengths), outputs = feedback
    real, listed = node_mask_of(feedback), edge_mask_of(feedback)
    real = jnp.ones(order.shape, bool) if real is None else real
    edge_order = None
    if listed is not None:
        ends = (jnp.take_along_axis(order, feedback.probe(x).data, 1) for x in (RECEIVERS, SENDERS))
        edge_order = jnp.lexsort((*ends, ~listed))

    def one(probe: DataPoint, live: Array, order: Array, real: Array, edges: Any) -> DataPoint:
        axes = count_node_axes(probe.location, probe.type_, sparse=listed is not None)
        data, shown = _along(probe.data, argsort(order), axes), live
        if edges[0] is not None and probe.location == Location.EDGE:
            data, shown = data[edges[0]], live & edges[1]
        elif axes:
            shown = live & (real if axes == 1 else real[:, None] & real[None, :])
        if probe.type_ in NODE_INDEX_TYPES:
            data = jnp.where(shown, order[data], 0)
        return dataclasses.replace(probe, data=data)

    def row(probes: Any, live: Array) -> Any:
        return tuple(jax.vmap(one)(p, live, order, real, (edge_order, listed)) for p in probes)

    always = jnp.ones(len(lengths), bool)
    hints = jax.vmap(row)(hints, feedback.features.live_rows) if hints else ()
    return Feedback(
        feedback.features._replace(inputs=row(inputs, always), hints=hints), row(outputs, always)
    )


def _along(values: Array, order: Array, axes: int) -> Array:
    for axis in range(axes):
        values = values.take(order, axis, mode="clip")
    return values
