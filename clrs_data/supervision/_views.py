"""What a model sees at one step: the inputs, and the hints that are fed back to it."""

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from clrs_data._batches import Frame, batch_program, per_sample, where_entries
from clrs_data._scoring import NO_ANSWER, OVER_NODES, decoded
from clrs_data.samplers.ops import indices, one_hot
from clrs_data.samplers.sources import Task
from clrs_data.specs import (
    NODE_INDEX_TYPES,
    DataPoint,
    Features,
    Feedback,
    Location,
    Stage,
    Trajectory,
    Type,
    is_chunk,
)
from clrs_data.supervision._features import features_as_given, in_task_order, layout_inputs
from clrs_data.supervision._logits import (
    chosen,
    is_on_edges,
    logit_shapes,
    shares_on_edges,
    sinkhorn,
)

_SINKHORN_STEPS = 25  # The benchmark's, for a permutation that is fed back.


class View(NamedTuple):
    """One row, as a model's step sees it. It holds no output, and no length.

    Attributes:
      nodes: `[B, n, F]`: the `features` of the inputs, and then of the hints.
      edges: `[B, n, n, F]`, or `[B, E, F]` in a sparse batch.
      graph: `[B, F]`.
      links: Booleans `[B, n, n]`, the benchmark's adjacency: each node with itself, and both ways
        along node pointers and edge masks. In a sparse batch `[B, E]`, the edges that it lists.
      node_mask: Booleans `[B, n]`, the real nodes.
      probes: The inputs as they are, and the hints in the shapes of their logits. So a pointer
        hint is a `soft_pointer`, in every mode.
      senders: `[B, E]` in a sparse batch, and else None.
      receivers: Likewise.
      key: This row's own, for dropout or noise, if `unroll` was given one.
    """

    nodes: Array
    edges: Array
    graph: Array
    links: Array
    node_mask: Array
    probes: Trajectory
    senders: Any = None
    receivers: Any = None
    key: Any = None


def view(feedback: Feedback, *, algorithm: str | Task | None = None) -> View:
    """The first row's `View`, for a model's `init`. `algorithm` is as in `features`."""
    return _first_view(in_task_order(feedback, algorithm))


@batch_program
def _first_view(feedback: Feedback) -> View:
    row = first_row(feedback)
    return view_of(row, true_hints(row, row_shapes(feedback)))


def first_row(feedback: Feedback) -> Feedback:
    """A row is a batch whose hints are shaped as inputs are, and which has no outputs."""
    inputs, hints, *_, marker = feedback.features
    if is_chunk(feedback):
        inputs, marker = jax.tree.map(lambda x: x[0], (inputs, marker))
    return Feedback(Features(inputs, jax.tree.map(lambda x: x[0], hints), marker), ())


def row_shapes(feedback: Feedback) -> dict[str, tuple[int, ...]]:
    """`logit_shapes`, less the rows."""
    timed = {p.name for p in (*feedback.features.hints, *feedback.outputs * is_chunk(feedback))}
    return {name: shape[name in timed :] for name, shape in logit_shapes(feedback).items()}


def view_of(row: Feedback, hints: Mapping[str, Array], key: Array | None = None) -> View:
    """Of the row's inputs and the given hints. The row's own hints lend only their labels."""
    names = layout_inputs(row)
    inputs = tuple(probe for probe in row.features.inputs if probe.name not in names)
    # Last and by name, since a stored split has them elsewhere than its task does.
    layout = sorted((p for p in row.features.inputs if p.name in names), key=lambda p: p.name)
    soft = tuple(_soft(probe, hints[probe.name]) for probe in row.features.hints)
    frame, links = per_sample(row, Stage.INPUT, _frame_and_links, inputs + soft)
    parts = features_as_given(row._replace(features=row.features._replace(hints=())), inputs + soft)
    probes = (*inputs, *layout, *soft)
    return View(*parts, links, frame.real, probes, frame.senders, frame.receivers, key)


def _soft(probe: DataPoint, data: Array) -> DataPoint:
    type_ = Type.SOFT_POINTER if probe.type_ in NODE_INDEX_TYPES else probe.type_
    return dataclasses.replace(probe, type_=type_, data=data)


def _frame_and_links(frame: Frame, probes: Trajectory) -> tuple[Frame, Array]:
    # A chunk's dead row has no node, and a maximum over none would put NaN into the gradient.
    frame = frame._replace(real=frame.real | (indices(len(frame.real)) == 0))
    if frame.listed is not None:
        return frame, frame.listed
    links = jnp.eye(len(frame.real), dtype=bool)
    for probe in probes:
        data, is_on_nodes = probe.data, probe.location == Location.NODE
        if is_on_nodes and probe.type_ in NODE_INDEX_TYPES:
            pointed = one_hot(decoded(frame, probe.type_, data), len(links)) > 0
            links |= pointed | pointed.T
        elif is_on_nodes and probe.type_ in (Type.SOFT_POINTER, Type.PERMUTATION_POINTER):
            links |= data + data.T > 0.5
        elif (probe.location, probe.type_) == (Location.EDGE, Type.MASK):
            links |= data + data.T > 0
    return frame, links & frame.present(Location.EDGE)


def true_hints(row: Feedback, shapes: Mapping[str, tuple[int, ...]]) -> dict[str, Array]:
    """The row's own, in the form of hints that are fed back."""

    def one(frame: Frame, hints: Trajectory) -> dict[str, Array]:
        return {
            p.name: _certain(frame, p, p.data, on_edges=len(shapes[p.name]) == p.data.ndim + 1)
            for p in hints
        }

    return per_sample(row, Stage.INPUT, one, row.features.hints)


def predicted_hints(row: Feedback, logits: Mapping[str, Array], hard: bool) -> dict[str, Array]:
    """The logits as probabilities, or with `hard` as the choices that they make."""

    def one(frame: Frame, hints: Trajectory, logits: dict[str, Array]) -> dict[str, Array]:
        return {p.name: _predicted(frame, p, logits[p.name], hard) for p in hints}

    hints = row.features.hints
    return per_sample(row, Stage.INPUT, one, hints, {p.name: logits[p.name] for p in hints})


def _predicted(frame: Frame, probe: DataPoint, logits: Array, hard: bool) -> Array:
    on_edges, present = is_on_edges(probe, logits), frame.present(probe.location, probe.type_)
    if probe.type_ == Type.PERMUTATION_POINTER:
        logits = sinkhorn(logits, frame.real, steps=_SINKHORN_STEPS)
    if hard:
        choice = chosen(frame, probe, jax.lax.stop_gradient(logits))
        return _certain(frame, probe, choice, on_edges)
    if on_edges:
        return shares_on_edges(frame, logits)
    logits = where_entries(present, logits, 0)
    if probe.type_ in (*NODE_INDEX_TYPES, *OVER_NODES):
        logits = frame.among_real(logits)
    soften: dict[str, Any] = {
        Type.SCALAR: jnp.asarray,
        Type.MASK: jax.nn.sigmoid,
        Type.PERMUTATION_POINTER: jnp.exp,
    }
    return where_entries(present, soften.get(probe.type_, jax.nn.softmax)(logits), 0)


def _certain(frame: Frame, probe: DataPoint, values: Array, on_edges: bool) -> Array:
    """Values in the probe's own form, with a pointer as a one-hot. No answer stays NaN."""
    present = frame.present(probe.location, probe.type_)
    if probe.type_ in NODE_INDEX_TYPES:
        target = decoded(frame, probe.type_, values)
        if on_edges:
            present, target = frame.listed, target[frame.receivers]
        values = target == frame.senders if on_edges else one_hot(target, len(frame.real))
        values = where_entries(target != NO_ANSWER, values, jnp.nan)
    return where_entries(present, values.astype(jnp.float32), 0)
