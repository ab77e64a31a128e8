"""Probes as the features of nodes, edges and graphs."""

from collections.abc import Iterable, Iterator

import jax.numpy as jnp
from jax import Array

from clrs_data._scoring._frames import Frame, per_sample, without_hints
from clrs_data.samplers.ops import one_hot
from clrs_data.samplers.runtime import program
from clrs_data.specs import (
    EDGE_INPUTS,
    NODE_INDEX_TYPES,
    NODE_MASK,
    DataPoint,
    Feedback,
    Location,
    Stage,
    Type,
    is_sparse,
)


def features(
    feedback: Feedback, probes: Iterable[DataPoint] | None = None
) -> tuple[Array, Array, Array]:
    """Float32 features: of nodes `[B, n, F]`, edges `[B, n, n, F]` or `[B, E, F]`, graphs `[B, F]`.

    Each probe adds a channel, or one for each class. No `F` depends on `n`, and padding is zero.
    A node pointer marks the edge (u, v) where v points to u, and a graph pointer its node. An edge
    pointer adds two edge channels: at (u, v), the shares of row u and of column u that point to v.

    Args:
      feedback: A batch, or a chunk, whose features then have its rows in front.
      probes: By default its inputs, less the masks and the edge list. Give others that are shaped
        as inputs are, such as one row of hints.
    """
    if probes is None:
        layout = {NODE_MASK, *(EDGE_INPUTS if is_sparse(feedback) else ())}
        probes = (probe for probe in feedback.features.inputs if probe.name not in layout)
    return _features(without_hints(feedback), tuple(probes))


@program()
def _features(feedback: Feedback, probes: tuple[DataPoint, ...]) -> tuple[Array, Array, Array]:
    def one(frame: Frame, probes: tuple[DataPoint, ...]) -> tuple[Array, ...]:
        channels = [each for probe in probes for each in _channels(frame, probe)]

        def joined(location: Location) -> Array:
            counted = frame.present(location)[..., None]
            parts = [values for place, values in channels if place == location]
            parts = [x if x.ndim == counted.ndim else x[..., None] for x in parts]
            empty = jnp.zeros((*counted.shape[:-1], 0), jnp.float32)
            return jnp.where(counted, jnp.concatenate([empty, *parts], -1, jnp.float32), 0)

        return tuple(map(joined, (Location.NODE, Location.EDGE, Location.GRAPH)))

    return per_sample(feedback, Stage.INPUT, one, probes)


def _channels(frame: Frame, probe: DataPoint) -> Iterator[tuple[str, Array]]:
    n, edges, data = len(frame.real), None if frame.listed is None else frame, probe.data
    if probe.type_ in (Type.PERMUTATION_POINTER, Type.SOFT_POINTER):
        yield Location.EDGE, data.T if edges is None else data[edges.receivers, edges.senders]
    elif probe.type_ not in NODE_INDEX_TYPES:
        yield probe.location, data
    elif probe.location == Location.GRAPH:
        yield Location.NODE, one_hot(data, n)
    elif probe.location == Location.NODE:
        yield (
            Location.EDGE,
            one_hot(data, n).T if edges is None else data[edges.receivers] == edges.senders,
        )
    else:
        chosen = one_hot(data, n) * frame.present(probe.location)[..., None] / frame.real.sum()
        yield from ((Location.EDGE, chosen.sum(axis)) for axis in (1, 0))
