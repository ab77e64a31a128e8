"""A model's logits: their shapes, the benchmark's losses on them, and what they predict."""

from collections.abc import Iterator, Mapping
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from clrs_data._scoring._frames import (
    Frame,
    arrays_of,
    per_sample,
    probes_of,
    require_shape,
    supervised_rows,
)
from clrs_data._scoring._validity import scored
from clrs_data.samplers.ops import one_hot
from clrs_data.samplers.runtime import checks, program
from clrs_data.specs import (
    NODE_INDEX_TYPES,
    DataPoint,
    Feedback,
    Location,
    Stage,
    Type,
    edge_mask_of,
    num_nodes_of,
)

_NEVER = -1e9  # A logit that is out of the running. Infinity would make gradients NaN.
_SINKHORN_STEPS, _SINKHORN_TEMPERATURE = 10, 0.1  # As in the benchmark's decoder.


def logit_shapes(feedback: Feedback) -> dict[str, tuple[int, ...]]:
    """The shape of each hint's and output's logits. It reads only the batch's shapes.

    That is the probe's own, and a pointer's has one more axis, of `n`. In a sparse batch a node
    pointer's is `[..., E]`: edge (u, v) scores that v points to u. A pointer that need not follow
    an edge, such as `scc_id`, takes `[..., n, n]` there too.
    """
    probes = (*feedback.features.hints, *feedback.outputs)
    return {probe.name: _shapes(feedback, probe)[0] for probe in probes}


def losses(feedback: Feedback, logits: Mapping[str, Any]) -> dict[str, Array]:
    """The benchmark's loss for each hint and output that has logits: a mean over what counts.

    That is squared error for scalars, and cross-entropy for the rest. A permutation's logits must
    be log-probabilities, as `sinkhorn` gives. Masked entries, padding, dead rows and a trajectory's
    first row of hints do not count, and a chunk's outputs count on its `is_last` rows.
    """
    return _losses(feedback, arrays_of(feedback, logits, "logits"))


def predictions(feedback: Feedback, logits: Mapping[str, Any]) -> dict[str, Array]:
    """What the logits choose, in the form of the probes, for `Scores`, `is_valid` or `evaluate`."""
    return _predictions(feedback, arrays_of(feedback, logits, "logits"))


def sinkhorn(logits: Array, node_mask: Array | None = None) -> Array:
    """Logits `[..., n, n]` as the log of a doubly stochastic matrix with an empty diagonal."""
    allowed = jnp.broadcast_to(~jnp.eye(logits.shape[-1], dtype=bool), logits.shape)
    if node_mask is not None:  # Each node of the padding keeps to itself.
        real = jnp.broadcast_to(node_mask > 0, logits.shape[:-1])
        allowed = jnp.where(real[..., :, None] & real[..., None, :], allowed, ~allowed)

    def normalised(_: Array, x: Array) -> Array:
        return jax.nn.log_softmax(jax.nn.log_softmax(x, -1), -2)

    start = jnp.where(allowed, logits / _SINKHORN_TEMPERATURE, _NEVER)
    return lax.fori_loop(0, _SINKHORN_STEPS, normalised, start)


def _shapes(feedback: Feedback, probe: DataPoint) -> list[tuple[int, ...]]:
    """The usual one first."""
    shape = tuple(probe.data.shape)
    if probe.type_ not in NODE_INDEX_TYPES:
        return [shape]
    listed, among_all = jax.eval_shape(edge_mask_of, feedback), (*shape, num_nodes_of(feedback))
    if listed is None or probe.location != Location.NODE:
        return [among_all]
    return [(*shape[:-1], listed.shape[-1]), among_all]


def _given(feedback: Feedback, logits: dict[str, Array]) -> Iterator[tuple[str, DataPoint, Array]]:
    known = [p.name for p in (*feedback.features.hints, *feedback.outputs)]
    for name in logits.keys() - known:
        raise ValueError(checks.unknown("hint or output", name, known))
    for stage in (Stage.HINT, Stage.OUTPUT):
        for probe in probes_of(feedback, stage):
            if probe.name in logits:
                yield (
                    stage,
                    probe,
                    require_shape("array", probe.name, logits, *_shapes(feedback, probe)),
                )


@program()
def _losses(feedback: Feedback, logits: dict[str, Array]) -> dict[str, Array]:
    means = {}
    for stage, probe, given in _given(feedback, logits):
        total, count = per_sample(feedback, stage, _loss, probe, given)
        rows = supervised_rows(feedback, stage)
        means[probe.name] = jnp.sum(total, where=rows) / jnp.maximum(jnp.sum(count, where=rows), 1)
    return means


def _loss(frame: Frame, probe: DataPoint, logits: Array) -> tuple[Array, Array]:
    truth, counted = probe.data, scored(frame, probe)
    if probe.type_ == Type.SCALAR:
        loss = jnp.square(logits - truth)
    elif probe.type_ == Type.MASK:
        loss = jax.nn.softplus(logits) - logits * truth
    elif probe.type_ == Type.CATEGORICAL:
        loss = -jnp.sum(truth * jax.nn.log_softmax(logits), -1)
    elif probe.type_ == Type.PERMUTATION_POINTER:
        loss = -jnp.sum(truth * logits, -1)
    elif _is_on_edges(probe, logits):
        graph = frame.graph()
        chosen = graph.weights & (graph.at_receivers(truth) == graph.senders)
        logits = jnp.where(graph.weights, logits, _NEVER)
        logits += graph.at_receivers(
            jnp.nan_to_num(graph.best_offer(-lax.stop_gradient(logits))[0])
        )
        spread = jnp.log(jnp.where(graph.any(chosen), graph.total(jnp.exp(logits)), 1))
        loss = jnp.where(graph.any(chosen), spread - graph.total(logits * chosen), jnp.inf)
    else:
        wanted = truth if probe.type_ == Type.MASK_ONE else one_hot(truth, len(frame.real))
        loss = -jnp.sum(
            wanted * jax.nn.log_softmax(jnp.maximum(frame.among_real(logits), _NEVER)), -1
        )
    return jnp.sum(loss, where=counted), jnp.sum(counted)


@program()
def _predictions(feedback: Feedback, logits: dict[str, Array]) -> dict[str, Array]:
    return {
        probe.name: per_sample(feedback, stage, _chosen, probe, given)
        for stage, probe, given in _given(feedback, logits)
    }


def _chosen(frame: Frame, probe: DataPoint, logits: Array) -> Array:
    if probe.type_ == Type.SCALAR:
        chosen = logits
    elif probe.type_ == Type.MASK:
        chosen = (logits > 0).astype(jnp.float32)
    elif _is_on_edges(probe, logits):
        chosen = frame.graph().best_offer(-logits)[1]
    else:
        chosen = (logits if probe.type_ == Type.CATEGORICAL else frame.among_real(logits)).argmax(
            -1
        )
        chosen = (
            chosen.astype(jnp.int32)
            if probe.type_ in NODE_INDEX_TYPES
            else one_hot(chosen, logits.shape[-1])
        )
    counted = frame.counted(probe)
    return jnp.where(
        counted.reshape(*counted.shape, *[1] * (chosen.ndim - counted.ndim)), chosen, 0
    )


def _is_on_edges(probe: DataPoint, logits: Array) -> bool:
    return probe.type_ in NODE_INDEX_TYPES and logits.ndim == probe.data.ndim
