"""Turns a dense batch into the form that a sparse task gives."""

import functools

import jax
import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.ops import argsort
from clrs_data.samplers.runtime import program
from clrs_data.specs import (
    EDGE_INPUTS,
    DataPoint,
    Feedback,
    Location,
    Trajectory,
    is_chunk,
    node_mask_of,
    num_nodes_of,
)


@program()
def as_edge_lists(feedback: Feedback, *, two_way: bool) -> Feedback:
    """With `E = n * n`, which holds any graph, so that all batches of a split have one shape."""
    features, n = feedback.features, num_nodes_of(feedback)
    leading, real = features[-1].ndim, node_mask_of(feedback)
    kept = jnp.broadcast_to(jnp.eye(n, dtype=bool), (*features[-1].shape, n, n))
    for probe in features.inputs:
        if probe.location == Location.EDGE:
            kept |= jnp.any(probe.data != 0, axis=tuple(range(kept.ndim, probe.data.ndim)))
    kept = kept | kept.mT if two_way else kept
    kept = kept if real is None else kept & real[..., None, :] & real[..., :, None]
    kept = kept.reshape(*kept.shape[:-2], n * n)
    order = argsort(~kept)
    mask = jnp.take_along_axis(kept, order, -1)

    def one(data: Array) -> Array:
        data = data.reshape(*data.shape[:leading], n * n, *data.shape[leading + 2 :])
        place, real = (x.reshape(*x.shape, *[1] * (data.ndim - x.ndim)) for x in (order, mask))
        return jnp.where(real, jnp.take_along_axis(data, place, leading), 0)

    def listed(probes: Trajectory, timed: bool = False) -> Trajectory:
        convert = functools.partial(jax.tree.map, jax.vmap(one) if timed else one)
        return tuple(convert(p) if p.location == Location.EDGE else p for p in probes)

    columns = *jnp.divmod(order * mask, n), mask.astype(jnp.float32)
    added = (
        DataPoint(name, *kind[1:], data)
        for (name, kind), data in zip(EDGE_INPUTS.items(), columns, strict=True)
    )
    hints = listed(features.hints, timed=not is_chunk(feedback))
    features = features._replace(inputs=(*listed(features.inputs), *added), hints=hints)
    return Feedback(features, listed(feedback.outputs))
