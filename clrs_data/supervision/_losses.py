"""The benchmark's losses."""

from collections.abc import Mapping
from typing import TypeAlias

import jax
import jax.numpy as jnp
from jax import Array

from clrs_data._batches import Batch, Frame, batch_program, where_entries
from clrs_data._scoring import OVER_NODES, arrays_of, decoded, widened
from clrs_data.samplers.ops import indices, one_hot
from clrs_data.specs import NODE_INDEX_TYPES, AnyArray, DataPoint, Feedback, Stage, Trajectory, Type
from clrs_data.supervision._live_rows import longest_of, scan_live
from clrs_data.supervision._logits import checked_logits, is_on_edges, relative_to_best

_Sums: TypeAlias = dict[str, tuple[Array, Array]]

# Up to this many rows, one pass over all is quicker than a loop that skips the dead ones.
_MOST_ROWS_AT_ONCE = 32


def losses(feedback: Feedback, logits: Mapping[str, object]) -> dict[str, Array]:
    """The benchmark's loss for each hint and output that has logits: a mean over what counts.

    With logits `x` and truth `y`, in float32 or wider, an entry's loss is:

    - for a scalar, `(x - y)²`;
    - for a mask, `-y log sigmoid(x) - (1 - y) log sigmoid(-x)`;
    - for a pointer, a `mask_one` or a categorical, `-log softmax(x)[y]`;
    - for row `u` of a permutation, `-log(n exp(x[u, y]) / sum(exp(x)))`, with the sum over the
      whole matrix. That leaves log-probabilities, such as `sinkhorn`'s, as they are.

    Masked entries, padding, dead rows and a trajectory's first row of hints do not count, and a
    chunk's outputs count on its `is_last` rows. What does not count reaches neither the loss nor
    its gradient. A NaN that counts gives a NaN loss. So does a sample whose run was stopped, and
    which therefore has no true outputs; the gradient leaves that sample out.

    A logit of `-inf` rules its choice out, and one of `+inf` among choices gives a NaN loss.

    In a sparse batch a node pointer may have logits `[..., n, n]` or `[..., E]`. With the second
    shape the softmax is over each node's incoming edges, so a pointer that follows no edge has an
    infinite loss.
    """
    return _losses(Batch.of(feedback), arrays_of(logits, "logits"))


@batch_program
def _losses(batch: Batch, logits: dict[str, AnyArray]) -> dict[str, Array]:
    was_stopped = batch.per_sample(Stage.OUTPUT, _has_void_outputs, batch.outputs)
    checked = list(checked_logits(batch, logits))
    means = {}
    for stage in (Stage.HINT, Stage.OUTPUT):
        of_stage = {probe.name: values for own, probe, values in checked if own == stage}
        if not of_stage:
            continue
        supervised = batch.supervised(stage)
        stopped = supervised & jnp.broadcast_to(was_stopped, supervised.shape)
        sums = _sums(batch, stage, of_stage, supervised & ~stopped)
        for name, (totals, counts) in sums.items():
            mean = totals.sum() / jnp.maximum(counts.sum(), 1)
            means[name] = mean + jnp.where(stopped.any(), jnp.nan, 0)
    return means


def _sums(batch: Batch, stage: Stage, logits: dict[str, Array], counts: Array) -> _Sums:
    """Each probe's summed loss and number of entries, with the leading axes of its stage."""
    truths = [probe for probe in batch.probes(stage) if probe.name in logits]
    can_have_dead_rows = stage == Stage.HINT and not batch.layout.chunked
    if not (can_have_dead_rows and batch.layout.rows > _MOST_ROWS_AT_ONCE):
        return batch.per_sample(stage, _sample_sums, truths, logits, counts)

    def of_row(_: None, row: tuple[list[DataPoint], dict[str, Array], Array]) -> tuple[None, _Sums]:
        return None, batch.per_sample(Stage.INPUT, _sample_sums, *row)

    is_live = indices(batch.layout.rows) < longest_of(jnp.asarray(batch.lengths))
    _, sums = scan_live(of_row, None, (truths, logits, counts), is_live)
    return sums


def _sample_sums(
    frame: Frame, truths: list[DataPoint], logits: dict[str, Array], counts: Array
) -> _Sums:
    return {probe.name: _sample_loss(frame, probe, logits[probe.name], counts) for probe in truths}


def _has_void_outputs(frame: Frame, outputs: Trajectory) -> Array:
    """Whether one sample's outputs are those of a stopped run: NaN, or -1 for pointers."""
    is_void = jnp.bool_(False)
    for probe in outputs:
        entries = probe.data < 0 if probe.type_ in NODE_INDEX_TYPES else jnp.isnan(probe.data)
        is_void |= where_entries(frame.present(probe.location, probe.type_), entries, False).any()
    return is_void


def _sample_loss(
    frame: Frame, probe: DataPoint, logits: Array, is_supervised: Array
) -> tuple[Array, Array]:
    """The sum of one sample's losses on one row, and the number of entries in it."""
    counted = is_supervised & frame.counted(probe)
    is_pointer = probe.type_ in NODE_INDEX_TYPES
    truth = decoded(frame, probe.type_, probe.data) if is_pointer else widened(probe.data)
    truth = where_entries(counted, truth, 0)

    if is_on_edges(probe, logits):
        loss = _cross_entropy_on_edges(frame, truth, logits, counted)
    else:
        if is_pointer or probe.type_ in OVER_NODES:
            logits = frame.among_real(logits)
        logits = where_entries(counted, logits, 0)  # Before any arithmetic, to shield the gradient.
        if probe.type_ == Type.SCALAR:
            loss = jnp.square(logits - truth)
        elif probe.type_ == Type.MASK:
            loss = _sigmoid_cross_entropy(truth, logits)
        elif probe.type_ == Type.PERMUTATION_POINTER:
            loss = _permutation_cross_entropy(truth, logits, frame.real | ~is_supervised, counted)
        else:
            wanted = one_hot(truth, len(frame.real)) if is_pointer else truth
            loss = _cross_entropy_terms(wanted, jax.nn.log_softmax(logits)).sum(-1)

    counted = jnp.broadcast_to(counted, loss.shape)
    return jnp.sum(loss, where=counted), jnp.sum(counted, dtype=jnp.float32)


def _cross_entropy_terms(truth: Array, log_probability: Array) -> Array:
    """`-truth * log_probability`, in which what is neither true nor possible gives 0, not NaN."""
    return -truth * jnp.where(truth > 0, log_probability, 0)


def _sigmoid_cross_entropy(truth: Array, logits: Array) -> Array:
    of_ones = _cross_entropy_terms(truth, jax.nn.log_sigmoid(logits))
    of_zeros = _cross_entropy_terms(1 - truth, jax.nn.log_sigmoid(-logits))
    return of_ones + of_zeros


def _permutation_cross_entropy(
    truth: Array, logits: Array, shares_the_mass: Array, counted: Array
) -> Array:
    """Each row's loss, once the matrix is shifted so that its `n` rows share a probability of `n`.

    One shift serves both a matrix whose rows sum to 1, and one whose columns do.
    """
    logits = where_entries(shares_the_mass, logits, -jnp.inf)
    log_n = jnp.log(jnp.maximum(counted.sum(), 1).astype(logits.dtype))
    return _cross_entropy_terms(truth, jax.nn.log_softmax(logits, (0, 1)) + log_n).sum(-1)


def _cross_entropy_on_edges(frame: Frame, truth: Array, logits: Array, counted: Array) -> Array:
    """Cross-entropy over each node's incoming edges. It is infinite if none is the true one."""
    graph = frame.graph()
    is_candidate = frame.listed & graph.at_receivers(counted)
    is_true = is_candidate & (graph.at_receivers(truth) == graph.senders)
    logits = relative_to_best(graph, logits, is_candidate)
    log_total = jnp.log(jnp.where(counted, graph.total(jnp.exp(logits)), 1))
    true_logit = jnp.where(graph.any(is_true), graph.total(jnp.where(is_true, logits, 0)), -jnp.inf)
    return log_total - true_logit
