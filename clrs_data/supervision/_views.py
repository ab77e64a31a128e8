"""What a model sees at one step: the inputs, and the hints that are fed back to it."""

import dataclasses
from collections.abc import Mapping
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from clrs_data._batches import Batch, Frame, Row, batch_program
from clrs_data._scoring import decoded
from clrs_data.samplers.ops import indices, one_hot
from clrs_data.samplers.sources import Task
from clrs_data.specs import NODE_INDEX_TYPES, DataPoint, Feedback, Location, Stage, Trajectory, Type
from clrs_data.supervision._features import feature_inputs, features_in_order
from clrs_data.supervision._fed_hints import true_hints
from clrs_data.supervision._logits import sample_logit_shapes
from clrs_data.supervision._ordering import in_task_order


class View(NamedTuple):
    """One row, as a model's step sees it. It holds no output, and no length.

    Attributes:
      nodes: `[B, n, F]`: the `features` of the inputs, and then of the hints.
      edges: `[B, n, n, F]`, or `[B, E, F]` in a sparse batch.
      graph: `[B, F]`.
      links: Booleans `[B, n, n]`, the benchmark's adjacency: each node with itself, and both ways
        along node pointers and edge masks. In a sparse batch `[B, E]`, the edges that it lists.
        The benchmark's MPNNs ignore it, and join all pairs.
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
    senders: Array | None = None
    receivers: Array | None = None
    key: Array | None = None

    def __repr__(self) -> str:
        """The arrays' dtypes and shapes and the probes' names, without the values."""
        fields = self._asdict()
        names = [probe.name for probe in fields.pop("probes")]
        given = {name: values for name, values in fields.items() if values is not None}
        lines = [f"{name}={_summary(values)}" for name, values in given.items()]
        return "\n  ".join(["View(", *lines, f"probes: {', '.join(names)}"]) + "\n)"


def _summary(values: object) -> str:
    """An array's dtype and shape. `jax.tree.map` may have put something else in its place."""
    if isinstance(values, jax.Array | np.ndarray | jax.ShapeDtypeStruct):
        return f"{values.dtype}{list(values.shape)}"
    return repr(values)


def view(feedback: Feedback, *, algorithm: str | Task | None = None) -> View:
    """The first row's `View`, for a model's `init`. `algorithm` is as in `features`."""
    return _first_view(in_task_order(Batch.of(feedback, algorithm)))


@batch_program
def _first_view(batch: Batch) -> View:
    row = batch.row(0)
    return view_of(row, true_hints(row, sample_logit_shapes(batch)))


def view_of(row: Row, fed_hints: Mapping[str, Array], key: Array | None = None) -> View:
    """The view of a row's inputs and of `fed_hints`. The values of its own hints are not read."""
    problems = row.problems
    inputs = feature_inputs(problems)
    hints = tuple(_as_fed(hint, fed_hints[hint.name]) for hint in row.hints)
    nodes, edges, graph = features_in_order(problems, inputs + hints)
    frame, links = problems.per_sample(Stage.INPUT, _frame_and_links, inputs + hints)

    # These come last and by name, since a stored split has them elsewhere than its task does.
    framing = [probe for probe in problems.inputs if probe.name in problems.layout.framing_inputs]
    framing.sort(key=lambda probe: probe.name)
    probes = (*inputs, *framing, *hints)
    return View(nodes, edges, graph, links, frame.real, probes, frame.senders, frame.receivers, key)


def _as_fed(hint: DataPoint, data: Array) -> DataPoint:
    """The hint with the values that are fed back for it, among which a pointer is soft."""
    type_ = Type.SOFT_POINTER if hint.type_ in NODE_INDEX_TYPES else hint.type_
    return dataclasses.replace(hint, type_=type_, data=data)


def _frame_and_links(frame: Frame, probes: Trajectory) -> tuple[Frame, Array]:
    """One sample's frame as a model sees it, and the benchmark's adjacency."""
    n = len(frame.real)
    # A chunk's dead row has no node, and a maximum over none would put NaN into the gradient.
    frame = frame._replace(real=frame.real | (indices(n) == 0))
    if frame.lists_edges:
        return frame, frame.listed

    links = jnp.eye(n, dtype=bool)
    for probe in probes:
        is_on_nodes = probe.location == Location.NODE
        if is_on_nodes and probe.type_ in NODE_INDEX_TYPES:
            points_to = one_hot(decoded(frame, probe.type_, probe.data), n) > 0
            links |= points_to | points_to.T
        elif is_on_nodes and probe.type_ in (Type.SOFT_POINTER, Type.PERMUTATION_POINTER):
            links |= probe.data + probe.data.T > 0.5
        elif probe.location == Location.EDGE and probe.type_ == Type.MASK:
            links |= probe.data + probe.data.T > 0
    return frame, links & frame.present(Location.EDGE)
