"""The shapes of a model's logits, and the predictions that they make."""

from collections.abc import Iterator, Mapping

import jax.numpy as jnp
from jax import Array, lax

from clrs_data._batches import Batch, Frame, batch_program, where_entries
from clrs_data._scoring import NO_ANSWER, arrays_of, decoded, require_shape, widened
from clrs_data.samplers.adjacency import Edges
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.ops import one_hot
from clrs_data.samplers.runtime import checks
from clrs_data.specs import NODE_INDEX_TYPES, AnyArray, DataPoint, Feedback, Layout, Stage, Type

_PREDICTED_STAGES = (Stage.HINT, Stage.OUTPUT)


def logit_shapes(feedback: Feedback) -> dict[str, tuple[int, ...]]:
    """The shape of each hint's and output's logits. It reads only the batch's shapes.

    That is the probe's own, and a pointer's has one more axis, of `n`. In a sparse batch a node
    pointer that is known to follow edges has `[..., E]`: edge (u, v) scores that v points to u.
    The others keep `[..., n, n]`, so that every loss is finite. They are `scc_id`, `topo`,
    mst_kruskal's `pi`, and those of your own algorithm that `pointers_along_edges` does not list.
    """
    batch = Batch.of(feedback)
    shapes = sample_logit_shapes(batch)
    return {
        probe.name: batch.layout.leading_shape(stage) + shapes[probe.name]
        for stage in _PREDICTED_STAGES
        for probe in batch.probes(stage)
    }


def predictions(feedback: Feedback, logits: Mapping[str, object]) -> dict[str, Array]:
    """What the logits choose, in the form of the probes, for `Scores` or `is_valid`.

    A logit of `-inf` is never chosen, and a single `+inf` always is. A NaN among the logits of a
    choice makes the prediction NaN, or -1 for a pointer, which is never right. So do two logits of
    `+inf`, as from an overflow.
    """
    return _predictions(Batch.of(feedback), arrays_of(logits, "logits"))


def sample_logit_shapes(batch: Batch) -> dict[str, tuple[int, ...]]:
    """`logit_shapes` for one sample on one row."""
    along_edges = _pointers_along_edges(batch) if batch.layout.sparse else set()
    shapes = {}
    for stage in _PREDICTED_STAGES:
        for probe in batch.probes(stage):
            allowed = _allowed_sample_shapes(batch.layout, stage, probe)
            shapes[probe.name] = allowed[-1] if probe.name in along_edges else allowed[0]
    return shapes


def checked_logits(
    batch: Batch, logits: Mapping[str, AnyArray]
) -> Iterator[tuple[Stage, DataPoint, Array]]:
    """Each probe that has logits, with its stage and those logits in float32 or wider."""
    known = [probe.name for stage in _PREDICTED_STAGES for probe in batch.probes(stage)]
    unknown = sorted(logits.keys() - known)
    if unknown:
        raise ValueError(checks.unknown("hint or output", unknown[0], known))
    for stage in _PREDICTED_STAGES:
        leading = batch.layout.leading_shape(stage)
        for probe in batch.probes(stage):
            if probe.name in logits:
                shapes = [leading + x for x in _allowed_sample_shapes(batch.layout, stage, probe)]
                yield stage, probe, widened(require_shape("array", probe.name, logits, *shapes))


def is_on_edges(probe: DataPoint, logits: Array) -> bool:
    """Whether a node pointer's logits score a sparse batch's edges, and not all pairs of nodes."""
    return probe.type_ in NODE_INDEX_TYPES and logits.ndim == probe.data.ndim


def choice(frame: Frame, probe: DataPoint, logits: Array) -> Array:
    """What one sample's logits choose, in the form of the probe, with zeros on the padding."""
    if probe.type_ == Type.SCALAR:
        chosen = logits
    elif probe.type_ == Type.MASK:
        chosen = jnp.where(jnp.isnan(logits), jnp.nan, (logits > 0).astype(jnp.float32))
    elif is_on_edges(probe, logits):
        chosen = _best_senders(frame.graph(), logits)
    elif probe.type_ in NODE_INDEX_TYPES:
        chosen = decoded(frame, Type.SOFT_POINTER, logits)
    else:
        index = decoded(frame, probe.type_, logits)
        chosen = where_entries(index != NO_ANSWER, one_hot(index, logits.shape[-1]), jnp.nan)
    return where_entries(frame.present(probe.location, probe.type_), chosen, 0)


def relative_to_best(graph: Edges, logits: Array, is_candidate: Array) -> Array:
    """Logits `[E]` less the largest that enters the same node, so that `exp` cannot overflow."""
    logits = jnp.where(is_candidate, logits, 0)
    negated_best, _ = graph.best_offer(-lax.stop_gradient(logits))
    return jnp.where(is_candidate, logits + graph.at_receivers(negated_best), 0)


@batch_program
def _predictions(batch: Batch, logits: dict[str, AnyArray]) -> dict[str, Array]:
    return {
        probe.name: batch.per_sample(stage, choice, probe, values)
        for stage, probe, values in checked_logits(batch, logits)
    }


def _best_senders(graph: Edges, logits: Array) -> Array:
    """For each node, the sender of the incoming edge with the largest logit, or `NO_ANSWER`."""
    negated_best, sender = graph.best_offer(-logits)
    has_overflowed = graph.total((logits == jnp.inf).astype(jnp.int32)) > 1
    chooses = (negated_best < jnp.inf) & ~graph.any(jnp.isnan(logits)) & ~has_overflowed
    return jnp.where(chooses, sender, NO_ANSWER)


def _allowed_sample_shapes(layout: Layout, stage: Stage, probe: DataPoint) -> list[tuple[int, ...]]:
    if probe.type_ in NODE_INDEX_TYPES:
        return layout.choice_shapes(probe.location)
    return [tuple(probe.data.shape[len(layout.leading_axes(stage)) :])]


def _pointers_along_edges(batch: Batch) -> set[str]:
    """The pointers that follow edges in every algorithm that the batch may be from.

    Built-in algorithms go first, so that registering a variant changes no built-in one's shapes.
    An algorithm that the user named is not asked, since `logit_shapes` must agree without it.
    """
    fitting = Batch.of(batch.feedback).possible_algorithms()
    built_in = [algorithm for algorithm in fitting if registry.is_built_in(algorithm)]
    declared = [set(algorithm.pointers_along_edges) for algorithm in built_in or fitting]
    return set.intersection(*declared) if declared else set()
