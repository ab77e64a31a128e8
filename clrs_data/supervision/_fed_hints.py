"""Hints as they are fed back to a model's step: float32 arrays in the shapes of their logits."""

from collections.abc import Mapping

import jax
import jax.numpy as jnp
from jax import Array, lax

from clrs_data._batches import Frame, Row, where_entries
from clrs_data._scoring import NO_ANSWER, OVER_NODES, decoded
from clrs_data.samplers.ops import one_hot
from clrs_data.specs import NODE_INDEX_TYPES, DataPoint, Stage, Trajectory, Type
from clrs_data.supervision._logits import choice, is_on_edges, relative_to_best
from clrs_data.supervision._sinkhorn import sinkhorn

_SINKHORN_STEPS = 25  # The benchmark's, for a permutation that is fed back.


def true_hints(row: Row, sample_shapes: Mapping[str, tuple[int, ...]]) -> dict[str, Array]:
    """The row's own hints, as certain predictions. `sample_shapes` are those of their logits."""

    def of_sample(frame: Frame, hints: Trajectory) -> dict[str, Array]:
        certain = {}
        for hint in hints:
            on_edges = len(sample_shapes[hint.name]) == hint.data.ndim
            certain[hint.name] = _as_certain(frame, hint, hint.data, on_edges)
        return certain

    return row.problems.per_sample(Stage.INPUT, of_sample, row.hints)


def predicted_hints(row: Row, logits: Mapping[str, Array], hard: bool) -> dict[str, Array]:
    """The logits of the row's hints as probabilities, or with `hard` as the choices they make."""

    def of_sample(frame: Frame, hints: Trajectory, logits: dict[str, Array]) -> dict[str, Array]:
        return {hint.name: _predicted(frame, hint, logits[hint.name], hard) for hint in hints}

    of_hints = {hint.name: logits[hint.name] for hint in row.hints}
    return row.problems.per_sample(Stage.INPUT, of_sample, row.hints, of_hints)


def _predicted(frame: Frame, hint: DataPoint, logits: Array, hard: bool) -> Array:
    if hint.type_ == Type.PERMUTATION_POINTER:
        logits = sinkhorn(logits, frame.real, steps=_SINKHORN_STEPS)
    if hard:
        chosen = choice(frame, hint, lax.stop_gradient(logits))
        return _as_certain(frame, hint, chosen, is_on_edges(hint, logits))
    if is_on_edges(hint, logits):
        return _softmax_over_incoming_edges(frame, logits)

    present = frame.present(hint.location, hint.type_)
    logits = where_entries(present, logits, 0)
    if hint.type_ in (*NODE_INDEX_TYPES, *OVER_NODES):
        logits = frame.among_real(logits)
    return where_entries(present, _probabilities(hint.type_, logits), 0)


def _probabilities(type_: str, logits: Array) -> Array:
    if type_ == Type.SCALAR:
        return logits
    if type_ == Type.MASK:
        return jax.nn.sigmoid(logits)
    if type_ == Type.PERMUTATION_POINTER:
        return jnp.exp(logits)
    return jax.nn.softmax(logits)


def _softmax_over_incoming_edges(frame: Frame, logits: Array) -> Array:
    graph = frame.graph()
    weights = jnp.exp(relative_to_best(graph, logits, frame.listed))
    totals = jnp.where(frame.listed, graph.at_receivers(graph.total(weights)), 1)
    return jnp.where(frame.listed, weights / totals, 0)


def _as_certain(frame: Frame, hint: DataPoint, values: Array, on_edges: bool) -> Array:
    """Values in a hint's own form as float32, with a pointer as a one-hot. No answer is NaN."""
    present = frame.present(hint.location, hint.type_)
    if hint.type_ in NODE_INDEX_TYPES:
        target = decoded(frame, hint.type_, values)
        if on_edges:
            present = frame.listed
            target = target[frame.receivers]
            marks = target == frame.senders
        else:
            marks = one_hot(target, len(frame.real))
        values = where_entries(target != NO_ANSWER, marks, jnp.nan)
    return where_entries(present, values.astype(jnp.float32), 0)
