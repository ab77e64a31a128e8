"""A model's logits: their shapes, the benchmark's losses on them, and what they predict."""

from collections.abc import Iterator, Mapping
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from clrs_data._batches import (
    Frame,
    algorithms_fitting,
    batch_program,
    per_sample,
    probes_of,
    require_indices_fit,
    supervised_rows,
    where_entries,
)
from clrs_data._scoring import (
    NO_ANSWER,
    OVER_NODES,
    arrays_of,
    decoded,
    require_shape,
    widened,
)
from clrs_data.samplers.adjacency import Edges
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.ops import one_hot
from clrs_data.samplers.runtime import checks
from clrs_data.specs import (
    NODE_INDEX_TYPES,
    SENDERS,
    DataPoint,
    Feedback,
    Location,
    Stage,
    Type,
    is_chunk,
    is_sparse,
    num_nodes_of,
)

_NEVER = -1e9  # A logit that is out of the running. Infinity would make gradients NaN.
_SINKHORN_TEMPERATURE, _TINY = 0.1, 1e-12  # As in the benchmark's decoder.


def logit_shapes(feedback: Feedback) -> dict[str, tuple[int, ...]]:
    """The shape of each hint's and output's logits. It reads only the batch's shapes.

    That is the probe's own, and a pointer's has one more axis, of `n`. In a sparse batch a node
    pointer that is known to follow edges has `[..., E]`: edge (u, v) scores that v points to u.
    Others, such as `scc_id`, keep `[..., n, n]`, so that every loss is finite.
    """
    is_chunk(feedback)  # It refuses what is no Feedback.
    along_edges = _pointers_along_edges(feedback) if is_sparse(feedback) else ()
    probes = (*feedback.features.hints, *feedback.outputs)
    return {p.name: _shapes(feedback, p)[0 if p.name in along_edges else -1] for p in probes}


def losses(feedback: Feedback, logits: Mapping[str, Any]) -> dict[str, Array]:
    """The benchmark's loss for each hint and output that has logits: a mean over what counts.

    That is squared error for scalars, and cross-entropy for the rest, in float32 or wider. A
    permutation's logits are shifted so that its `n` rows share a probability of `n`, which leaves
    log-probabilities, such as `sinkhorn`'s, as they are.

    Masked entries, padding, dead rows and a trajectory's first row of hints do not count, and a
    chunk's outputs count on its `is_last` rows. A NaN that counts gives a NaN loss. What does not
    count reaches neither the loss nor its gradient.
    """
    is_chunk(feedback)
    return _losses(feedback, arrays_of(logits, "logits"))


def predictions(feedback: Feedback, logits: Mapping[str, Any]) -> dict[str, Array]:
    """What the logits choose, in the form of the probes, for `Scores`, `is_valid` or `evaluate`.

    A NaN among the logits of a choice makes it NaN, or -1 for a pointer, and that is never right.
    So do two of `+inf`, as from an overflow.
    """
    is_chunk(feedback)
    return _predictions(feedback, arrays_of(logits, "logits"))


def sinkhorn(
    logits: Array, node_mask: Array | None = None, *, steps: int = 10, key: Array | None = None
) -> Array:
    """Logits `[..., n, n]` as the log of a doubly stochastic matrix with an empty diagonal.

    It computes in float32 or wider. NaN or `+inf` between real nodes makes its whole matrix NaN.

    Args:
      logits: Entry (u, v) scores that u points to v.
      node_mask: `[..., n]`, if there is padding.
      steps: How often rows and columns are normalised.
      key: For the Gumbel noise that the benchmark adds in training.
    """
    shape = jnp.shape(logits)
    if shape[-2:] != shape[-1:] * 2 or not shape:
        raise ValueError(f"logits must be [..., n, n], got {list(shape)}.")
    if node_mask is not None and jnp.shape(node_mask)[-1:] != shape[-1:]:
        raise ValueError(f"node_mask must be [..., {shape[-1]}], got {list(jnp.shape(node_mask))}.")
    return _sinkhorn(logits, node_mask, key, steps=checks.integer("steps", steps, 1))


@batch_program
def _sinkhorn(logits: Array, node_mask: Array | None, key: Array | None, *, steps: int) -> Array:
    if key is not None:
        uniform = jax.random.uniform(key, logits.shape, jnp.float32)
        logits = widened(logits) - jnp.log(_TINY - jnp.log(uniform + _TINY))
    others = jnp.broadcast_to(~jnp.eye(logits.shape[-1], dtype=bool), logits.shape)
    real = jnp.broadcast_to(True if node_mask is None else node_mask > 0, logits.shape[:-1])
    between_real = real[..., :, None] & real[..., None, :]
    contending, scaled = between_real & others, widened(logits) / _SINKHORN_TEMPERATURE
    # Kept out of the arithmetic, the NaN or overflow of a dead row cannot reach a gradient.
    broken = jnp.any(contending & ~(scaled < jnp.inf), (-2, -1), keepdims=True)
    start = jnp.where(contending & ~broken, scaled, 0)
    # Each node of the padding keeps to itself, as does a real one that is alone.
    alone = ~real | (real.sum(-1, keepdims=True) == 1)
    start = jnp.where(jnp.where(others, between_real, alone[..., None]), start, _NEVER)

    def normalised(_: Array, x: Array) -> Array:
        return jax.nn.log_softmax(jax.nn.log_softmax(x, -1), -2)

    return jnp.where(broken, jnp.nan, lax.fori_loop(0, steps, normalised, start))


def _pointers_along_edges(feedback: Feedback) -> set[str]:
    fitting = algorithms_fitting(feedback)
    declared = [
        set(each.pointers_along_edges)
        for each in [each for each in fitting if registry.is_built_in(each)] or fitting
    ]
    return set.intersection(*declared) if declared else set()


def _shapes(feedback: Feedback, probe: DataPoint) -> list[tuple[int, ...]]:
    """Those that its logits may have: one for each edge, where that can be, comes first."""
    shape = tuple(probe.data.shape)
    if probe.type_ not in NODE_INDEX_TYPES:
        return [shape]
    among_all = (*shape, num_nodes_of(feedback))
    if not is_sparse(feedback) or probe.location != Location.NODE:
        return [among_all]
    return [(*shape[:-1], feedback.probe(SENDERS).data.shape[-1]), among_all]


def _given(feedback: Feedback, logits: dict[str, Array]) -> Iterator[tuple[str, DataPoint, Array]]:
    known = [p.name for p in (*feedback.features.hints, *feedback.outputs)]
    for name in logits.keys() - known:
        raise ValueError(checks.unknown("hint or output", name, known))
    for stage in (Stage.HINT, Stage.OUTPUT):
        for probe in (probe for probe in probes_of(feedback, stage) if probe.name in logits):
            require_indices_fit(probe, num_nodes_of(feedback))
            given = require_shape("array", probe.name, logits, *_shapes(feedback, probe))
            yield stage, probe, widened(given)


@batch_program
def _losses(feedback: Feedback, logits: dict[str, Array]) -> dict[str, Array]:
    means = {}
    for stage, probe, given in _given(feedback, logits):
        rows = supervised_rows(feedback, stage)
        total, count = per_sample(feedback, stage, _loss, probe, given, rows)
        means[probe.name] = total.sum() / jnp.maximum(count.sum(), 1)
    return means


def _loss(frame: Frame, probe: DataPoint, logits: Array, supervised: Array) -> tuple[Array, Array]:
    """One sample's sum, and its number of entries."""
    counted, is_pointer = frame.counted(probe) & supervised, probe.type_ in NODE_INDEX_TYPES
    truth = decoded(frame, probe.type_, probe.data) if is_pointer else widened(probe.data)
    truth = where_entries(counted, truth, 0)
    if is_on_edges(probe, logits):
        loss = _loss_on_edges(frame, truth, logits, counted)
    else:
        if is_pointer or probe.type_ in OVER_NODES:
            logits = frame.among_real(logits)
        logits = where_entries(counted, logits, 0)
        if probe.type_ == Type.SCALAR:
            loss = jnp.square(logits - truth)
        elif probe.type_ == Type.MASK:
            loss = _surprise(truth, jax.nn.log_sigmoid(logits))
            loss += _surprise(1 - truth, jax.nn.log_sigmoid(-logits))
        elif probe.type_ == Type.PERMUTATION_POINTER:
            # One shift serves matrices whose rows sum to 1, and those whose columns do.
            logits = where_entries(frame.real | ~supervised, logits, -jnp.inf)
            log_n = jnp.log(jnp.maximum(counted.sum(), 1).astype(logits.dtype))
            loss = _surprise(truth, jax.nn.log_softmax(logits, (0, 1)) + log_n).sum(-1)
        else:
            wanted = one_hot(truth, len(frame.real)) if is_pointer else truth
            loss = _surprise(wanted, jax.nn.log_softmax(logits)).sum(-1)
    counted = jnp.broadcast_to(counted, loss.shape)
    return jnp.sum(loss, where=counted), jnp.sum(counted, dtype=jnp.float32)


def _surprise(truth: Array, log_probability: Array) -> Array:
    """The terms of a cross-entropy. What is neither true nor possible adds 0, and not NaN."""
    return -truth * jnp.where(truth > 0, log_probability, 0)


def _loss_on_edges(frame: Frame, truth: Array, logits: Array, counted: Array) -> Array:
    """Cross-entropy over each node's incoming edges. It is infinite if none is the true one."""
    graph = frame.graph()
    contending = frame.listed & graph.at_receivers(counted)
    is_true = contending & (graph.at_receivers(truth) == graph.senders)
    logits = _below_best(graph, logits, contending)
    spread = jnp.log(jnp.where(counted, graph.total(jnp.exp(logits)), 1))
    return spread - jnp.where(
        graph.any(is_true), graph.total(jnp.where(is_true, logits, 0)), -jnp.inf
    )


def shares_on_edges(frame: Frame, logits: Array) -> Array:
    """A softmax over each node's incoming edges."""
    graph = frame.graph()
    weights = jnp.exp(_below_best(graph, logits, frame.listed))
    totals = jnp.where(frame.listed, graph.at_receivers(graph.total(weights)), 1)
    return jnp.where(frame.listed, weights / totals, 0)


def _below_best(graph: Edges, logits: Array, contending: Array) -> Array:
    logits = jnp.where(contending, logits, 0)
    logits += graph.at_receivers(graph.best_offer(-lax.stop_gradient(logits))[0])
    return jnp.where(contending, logits, 0)


@batch_program
def _predictions(feedback: Feedback, logits: dict[str, Array]) -> dict[str, Array]:
    return {
        probe.name: per_sample(feedback, stage, chosen, probe, given)
        for stage, probe, given in _given(feedback, logits)
    }


def chosen(frame: Frame, probe: DataPoint, logits: Array) -> Array:
    if probe.type_ == Type.SCALAR:
        choice = logits
    elif probe.type_ == Type.MASK:
        choice = jnp.where(jnp.isnan(logits), jnp.nan, (logits > 0).astype(jnp.float32))
    elif is_on_edges(probe, logits):
        graph = frame.graph()
        least, sender = graph.best_offer(-logits)
        overflowed = graph.total((logits == jnp.inf).astype(jnp.int32)) > 1
        chooses = (least < jnp.inf) & ~graph.any(jnp.isnan(logits)) & ~overflowed
        choice = jnp.where(chooses, sender, NO_ANSWER)
    elif probe.type_ in NODE_INDEX_TYPES:
        choice = decoded(frame, Type.SOFT_POINTER, logits)
    else:
        index = decoded(frame, probe.type_, logits)
        choice = where_entries(index != NO_ANSWER, one_hot(index, logits.shape[-1]), jnp.nan)
    return where_entries(frame.present(probe.location, probe.type_), choice, 0)


def is_on_edges(probe: DataPoint, logits: Array) -> bool:
    return probe.type_ in NODE_INDEX_TYPES and logits.ndim == probe.data.ndim
