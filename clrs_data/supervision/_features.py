"""Probes as the features of nodes, edges and graphs."""

from collections.abc import Iterable

import jax.numpy as jnp
from jax import Array

from clrs_data._batches import Batch, Frame, batch_program, require_indices_fit
from clrs_data._scoring import decoded
from clrs_data.samplers.ops import indices, one_hot
from clrs_data.samplers.sources import Task
from clrs_data.specs import (
    NODE_AXES,
    NODE_INDEX_TYPES,
    DataPoint,
    Feedback,
    Layout,
    Location,
    Stage,
    Trajectory,
    Type,
    as_probe,
)
from clrs_data.supervision._ordering import ordered

_SOFT_TYPES = (Type.PERMUTATION_POINTER, Type.SOFT_POINTER)
POINTER_TYPES = (*_SOFT_TYPES, *NODE_INDEX_TYPES)


def features(
    feedback: Feedback,
    probes: Iterable[DataPoint] | None = None,
    *,
    algorithm: str | Task | None = None,
) -> tuple[Array, Array, Array]:
    """Float32 features: of nodes `[B, n, F]`, edges `[B, n, n, F]` or `[B, E, F]`, graphs `[B, F]`.

    Each probe adds a channel, or one for each class. No `F` depends on `n`, and padding is zero.
    A node pointer marks the edge (u, v) where v points to u, and a graph pointer its node. An edge
    pointer adds two edge channels: at (u, v), the shares of row u and of column u that point to v.
    A pointer may be soft: probabilities shaped as its logits are. It gives the same channels.

    Args:
      feedback: A batch, or a chunk, whose features then have its rows in front.
      probes: By default its inputs, less the masks and the edge list. Give others that are shaped
        as inputs are, such as one row of hints. Their order is kept, but where all of a stage
        come sorted by name, as a stored split gives them, they get the order that tasks give.
      algorithm: Its name or a task, for that order. It is needed only if the probes fit
        two registered algorithms that order them differently.
    """
    batch = Batch.of(feedback, algorithm)
    chosen = feature_inputs(batch) if probes is None else map(as_probe, probes)
    return features_in_order(batch.replace(hints=()), ordered(batch, chosen))


def feature_inputs(batch: Batch) -> Trajectory:
    """The inputs that are features: all but the masks of nodes and edges, and the edge list."""
    return tuple(p for p in batch.inputs if p.name not in batch.layout.framing_inputs)


@batch_program
def features_in_order(batch: Batch, probes: Trajectory) -> tuple[Array, Array, Array]:
    """`features`, with the channels in the order of `probes`."""
    for probe in probes:
        _require_shaped_as_an_input(batch.layout, probe)
    return batch.per_sample(Stage.INPUT, _sample_features, probes)


def _sample_features(frame: Frame, probes: Trajectory) -> tuple[Array, Array, Array]:
    channels = [channel for probe in probes for channel in _channels(frame, probe)]

    def stacked(location: Location) -> Array:
        present = frame.present(location)[..., None]
        blocks = [jnp.zeros((*present.shape[:-1], 0), jnp.float32)]
        for own_location, values in channels:
            if own_location == location:
                has_channel_axis = values.ndim == present.ndim
                block = values if has_channel_axis else values[..., None]
                blocks.append(block.astype(jnp.float32))
        return jnp.where(present, jnp.concatenate(blocks, -1), 0)

    return stacked(Location.NODE), stacked(Location.EDGE), stacked(Location.GRAPH)


def _require_shaped_as_an_input(layout: Layout, probe: DataPoint) -> None:
    leading = layout.leading_shape(Stage.INPUT)
    plain = leading + layout.sample_shape(probe.location)
    shape = probe.data.shape
    if probe.type_ in POINTER_TYPES:
        if "E" in layout.sample_axes(probe.location):
            raise ValueError(f"The edge pointer {probe.name!r} needs a dense batch. Use to_dense.")
        soft = [leading + each for each in layout.choice_shapes(probe.location)]
        allowed = soft if probe.type_ in _SOFT_TYPES else [plain, *soft]
    else:
        allowed = [plain, plain + (shape[-1:] or (1,))]  # A vector or a one-hot has one more axis.
    if shape not in allowed:
        raise ValueError(
            f"{probe.name!r} has shape {shape}, and as an input would have {allowed[0]}. Of a "
            "hint, give one row."
        )
    if shape == plain:
        require_indices_fit(probe, layout.n)


def _channels(frame: Frame, probe: DataPoint) -> list[tuple[str, Array]]:
    """What one sample's probe adds to the features, and at which locations."""
    if probe.type_ not in POINTER_TYPES:
        return [(probe.location, probe.data)]
    n = len(frame.real)
    has_indices = probe.data.shape == (n,) * NODE_AXES[probe.location]
    if probe.type_ in NODE_INDEX_TYPES and has_indices:
        return _hard_pointer_channels(
            frame, probe.location, decoded(frame, probe.type_, probe.data)
        )
    return _soft_pointer_channels(frame, probe.location, probe.data.astype(jnp.float32))


def _hard_pointer_channels(frame: Frame, location: str, targets: Array) -> list[tuple[str, Array]]:
    n = len(frame.real)
    if location == Location.GRAPH:
        return [(Location.NODE, one_hot(targets, n))]
    if location == Location.NODE:
        if frame.lists_edges:
            return [(Location.EDGE, targets[frame.receivers] == frame.senders)]
        return [(Location.EDGE, one_hot(targets, n).T)]

    def counts_by_row(targets: Array) -> Array:
        # Summing one-hots would take n³ entries.
        return jnp.zeros((n, n), jnp.float32).at[indices(n)[:, None], targets].add(1, mode="drop")

    in_range = jnp.where(frame.present(Location.EDGE) & (targets >= 0), targets, n)
    return _shares_of_nodes(frame, counts_by_row(in_range), counts_by_row(in_range.T))


def _soft_pointer_channels(frame: Frame, location: str, shares: Array) -> list[tuple[str, Array]]:
    if location == Location.GRAPH:
        return [(Location.NODE, shares)]
    if location == Location.EDGE:
        present = frame.present(Location.EDGE)[..., None]
        by_row = jnp.sum(shares, 1, where=present)
        by_column = jnp.sum(shares, 0, where=present)
        return _shares_of_nodes(frame, by_row, by_column)
    if not frame.lists_edges:
        return [(Location.EDGE, shares.T)]
    is_on_edges = shares.ndim == 1
    return [(Location.EDGE, shares if is_on_edges else shares[frame.receivers, frame.senders])]


def _shares_of_nodes(frame: Frame, *counts: Array) -> list[tuple[str, Array]]:
    """Edge channels of counts `[n, n]`, each divided by the number of real nodes."""
    return [(Location.EDGE, count / jnp.maximum(frame.real.sum(), 1)) for count in counts]
