"""Renumbering the nodes of problems, and carrying probes back to the old numbers."""

import dataclasses
import functools
from collections.abc import Mapping

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from clrs_data._batches import Batch, batch_program, split_as, where_entries
from clrs_data.augment._per_sample import Fields, Purpose, map_with_random, problems_program
from clrs_data.samplers.ops import argsort
from clrs_data.samplers.random import Random
from clrs_data.samplers.sources import Task, algorithm_of, checked_problems, require_task, sizes_in
from clrs_data.specs import NODE_INDEX_TYPES, DataPoint, Feedback, Location, Stage, Trajectory, Type


def relabel(task: Task, problems: Mapping[str, ArrayLike], key: Array) -> tuple[Fields, Array]:
    """The same problems with their nodes renumbered at random.

    The padding and `pos` stay where they are. Run the new problems for their answers: the old
    outputs, permuted, would break ties by the old numbers.

    Args:
      task: A task whose nodes have no order of their own: of the hulls, the greedy algorithms, the
        four classic sorts, minimum, quickselect, or any graph algorithm but bipartite_matching.
      problems: As `task.problems` gives them.
      key: A JAX key. The numbering of sample `i` depends on it and on `i` alone.

    Returns:
      The new problems, and `order` `[B, n]`: new node `i` is old node `order[b, i]`.
    """
    require_task(task)
    if not algorithm_of(task).unordered:
        raise ValueError(
            f"{task.name} cannot be relabelled: the order of its nodes is part of its problem. An "
            "algorithm of your own may set `unordered`."
        )
    fields = checked_problems(task, problems)
    relabelled, order = _relabel(fields, key, task=task)
    return {name: relabelled[name] for name in fields}, order  # `jit` has sorted the names.


def restore(feedback: Feedback, order: Array) -> Feedback:
    """The batch of relabelled problems, with every probe carried back to the old numbers.

    Args:
      feedback: What `task.run` gives for the problems from `relabel`.
      order: The `order` `[B, n]` from `relabel`.
    """
    batch = Batch.of_whole(feedback, "restore")
    shape = (*batch.layout.lanes, batch.layout.n)
    if order.shape != shape:
        raise ValueError(f"order is {order.shape}, and must be {shape}. Pass the one from relabel.")
    return _restore(batch, order)


@problems_program()
def _relabel(fields: Fields, key: Array, *, task: Task) -> tuple[Fields, Array]:
    def relabel_sample(random: Random, fields: Fields, n: Array) -> tuple[Fields, Array]:
        order = random.permutation(task.num_nodes, n)
        new_number = argsort(order)
        relabelled = {}
        for name, values in fields.items():
            for axis in range(_count_moving_axes(task, name)):
                values = values.take(order, axis, mode="clip")
            relabelled[name] = new_number[values] if _holds_nodes(task, name) else values
        return relabelled, order

    return map_with_random(key, Purpose.RELABELLING, relabel_sample, fields, sizes_in(task, fields))


def _count_moving_axes(task: Task, field: str) -> int:
    """The number of a field's leading axes that follow the nodes to their new places."""
    count = algorithm_of(task).padded_fields.get(field, 0)
    _, location, _ = task.spec.get(field, (None, None, None))
    is_edge_list = task.num_edges is not None and (count == 2 or location == Location.EDGE)
    return 0 if field == "pos" or is_edge_list else count


def _holds_nodes(task: Task, field: str) -> bool:
    """Whether a field's values are the numbers of nodes. A problem holds a `mask_one` as one."""
    _, _, type_ = task.spec.get(field, (None, None, None))
    return type_ == Type.MASK_ONE or type_ in NODE_INDEX_TYPES


@batch_program
def _restore(batch: Batch, order: Array) -> Feedback:
    def restore_stage(stage: Stage) -> Trajectory:
        function = split_as(batch.sharding(stage), functools.partial(_restore_stage, stage))
        return function(batch, order)

    restored = batch.replace(
        inputs=restore_stage(Stage.INPUT),
        hints=restore_stage(Stage.HINT),
        outputs=restore_stage(Stage.OUTPUT),
    )
    return restored.feedback


def _restore_stage(stage: Stage, batch: Batch, order: Array) -> Trajectory:
    """The probes of one stage, with their entries in the old order and pointing to old numbers."""
    frame = batch.frame
    # For each kind of axis, where in the relabelled batch each old node or edge is.
    places = {"n": jax.vmap(argsort)(order)}
    if batch.layout.sparse:
        senders = jnp.take_along_axis(order, frame.senders, axis=1)
        receivers = jnp.take_along_axis(order, frame.receivers, axis=1)
        places["E"] = jnp.lexsort((receivers, senders, ~frame.listed))

    def restore_probe(probe: DataPoint) -> DataPoint:
        axes = batch.layout.axes(stage, probe)
        data = _reorder(probe.data, axes, places)
        if probe.type_ in NODE_INDEX_TYPES:
            lane_axis = axes.index("B")
            data = jax.vmap(_old_numbers, (lane_axis, 0), lane_axis)(data, order)
            # The zeros of padding and of dead rows are no pointers to node 0, so they stay zeros.
            data = jnp.where(jnp.broadcast_to(frame.present(probe.location), data.shape), data, 0)
            if stage == Stage.HINT:
                data = where_entries(batch.live, data, 0)
        return dataclasses.replace(probe, data=data)

    return tuple(restore_probe(probe) for probe in batch.probes(stage))


def _reorder(data: Array, axes: tuple[str, ...], places: Mapping[str, Array]) -> Array:
    """Indexes each of the axes that `places` names by its indices `[B, size]`."""
    for position, axis in enumerate(axes):
        if axis in places:
            others = [i for i, name in enumerate(axes) if i != position and name != "B"]
            index = jnp.expand_dims(places[axis], others)
            data = jnp.take_along_axis(data, index, position, mode="clip")
    return data


def _old_numbers(pointers: Array, order: Array) -> Array:
    """One sample's pointers in the old numbers. The -1 of a run that was stopped stays -1."""
    return jnp.where(pointers < 0, pointers, order[pointers])
