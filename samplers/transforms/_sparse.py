"""Turns a dense batch into the form that a sparse task gives."""

import dataclasses

import jax
import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.ops import argsort
from clrs_data.samplers.runtime import program
from clrs_data.specs import (
    EDGE_INPUTS,
    EDGE_MASK,
    RECEIVERS,
    SENDERS,
    DataPoint,
    Feedback,
    Layout,
    Location,
    Stage,
    Trajectory,
    probes_by_stage,
)


@program()
def as_edge_lists(feedback: Feedback, *, two_way: bool) -> Feedback:
    """The batch with edge probes `[..., E]`. With `two_way`, each edge's reverse is listed too.

    `E` is `n * n`, which holds any graph, so that all batches of a split have one shape.
    """
    layout = Layout.of(feedback)
    n = layout.n
    leading = layout.leading_shape(Stage.INPUT)
    is_edge = _pairs_to_list(feedback, layout, two_way).reshape(*leading, n * n)
    edges_first = argsort(~is_edge)
    is_listed = jnp.take_along_axis(is_edge, edges_first, -1)

    def as_list(matrix: Array) -> Array:
        class_shape = matrix.shape[len(leading) + 2 :]
        aligned = (*leading, n * n, *[1] * len(class_shape))
        pairs = matrix.reshape(*leading, n * n, *class_shape)
        values = jnp.take_along_axis(pairs, edges_first.reshape(aligned), len(leading))
        return jnp.where(is_listed.reshape(aligned), values, 0)

    def listed_stage(stage: Stage) -> Trajectory:
        convert = as_list if layout.leading_shape(stage) == leading else jax.vmap(as_list)
        return tuple(
            dataclasses.replace(p, data=convert(p.data)) if p.location == Location.EDGE else p
            for p in probes_by_stage(feedback)[stage]
        )

    senders, receivers = jnp.divmod(edges_first * is_listed, n)
    edge_list = {SENDERS: senders, RECEIVERS: receivers, EDGE_MASK: is_listed.astype(jnp.float32)}
    edge_inputs = [
        DataPoint(name, location, type_, edge_list[name])
        for name, (_, location, type_) in EDGE_INPUTS.items()
    ]
    features = feedback.features._replace(
        inputs=(*listed_stage(Stage.INPUT), *edge_inputs), hints=listed_stage(Stage.HINT)
    )
    return Feedback(features, listed_stage(Stage.OUTPUT))


def _pairs_to_list(feedback: Feedback, layout: Layout, two_way: bool) -> Array:
    """Booleans `[..., n, n]`: each real node's self loop, and where an edge input is nonzero."""
    shape = (*layout.leading_shape(Stage.INPUT), layout.n, layout.n)
    pairs = jnp.broadcast_to(jnp.eye(layout.n, dtype=bool), shape)
    for probe in feedback.features.inputs:
        if probe.location == Location.EDGE:
            pairs |= jnp.any(probe.data != 0, axis=tuple(range(len(shape), probe.data.ndim)))
    if two_way:
        pairs |= pairs.mT
    real = layout.real_nodes(feedback)
    return pairs if real is None else pairs & real[..., None, :] & real[..., :, None]
