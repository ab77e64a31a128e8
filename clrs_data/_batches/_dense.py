"""Turns a sparse batch's edge probes into matrices."""

import dataclasses
import functools

import jax.numpy as jnp
from jax import Array

from clrs_data._batches._batch import Batch
from clrs_data._batches._frames import Frame
from clrs_data._batches._meshes import batch_program
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.runtime import memory
from clrs_data.samplers.sources import Task
from clrs_data.specs import EDGE_INPUTS, Feedback, Location, OutputClass, Stage, Trajectory


def to_dense(feedback: Feedback, algorithm: str | Task | None = None) -> Feedback:
    """The batch that a dense task gives for the same graphs, with edge probes `[..., n, n]`.

    It takes a batch, a chunk or a single sample, and works under `jit`. A dense one is returned.

    Args:
      feedback: The batch.
      algorithm: Its name or a task. It is needed only if the probes do not tell which
        `masked_off_edges` apply.
    """
    return densified(Batch.of(feedback, algorithm)).feedback


def densified(batch: Batch) -> Batch:
    """`to_dense`, for a batch that has been read."""
    n = batch.layout.n
    num_edges = batch.layout.edges
    if num_edges is None:
        return batch
    num_matrices = sum(
        probe.data.size // num_edges
        for _, probe in batch.staged_probes()
        if probe.location == Location.EDGE and probe.name not in EDGE_INPUTS
    )
    remedy = "Keep it sparse, or take fewer samples or rows"
    memory.require(4 * num_matrices * n * n, f"A dense batch on {n} nodes", remedy)
    return _densified(batch, masked=_masked_off_edges(batch))


def _masked_off_edges(batch: Batch) -> frozenset[str]:
    """The names of the batch's probes that are -1, and not 0, where there is no edge."""
    held = frozenset(probe.name for _, probe in batch.staged_probes())
    declared = {
        held.intersection(algorithm.masked_off_edges): algorithm.name
        for algorithm in batch.possible_algorithms()
    }
    if len(declared) > 1:
        raise ValueError(
            f"The batch could be from {' or '.join(declared.values())}, which fill the pairs "
            "without an edge differently. Pass algorithm=."
        )
    if declared:
        return next(iter(declared))
    for name in registry.algorithm_names():
        masked = sorted(held.intersection(registry.lookup(name).masked_off_edges))
        if masked:
            raise ValueError(
                f"The batch has the probes of no algorithm, so {masked[0]!r} could be 0 between "
                f"nodes without an edge, or -1 as in {name}. Pass algorithm=."
            )
    return frozenset()


@batch_program
def _densified(batch: Batch, *, masked: frozenset[str]) -> Batch:
    def dense_stage(stage: Stage) -> Trajectory:
        is_live = batch.live if batch.layout.has_rows(stage) else jnp.ones_like(batch.lengths, bool)
        probes = []
        for probe in batch.probes(stage):
            if probe.name in EDGE_INPUTS:
                continue
            if probe.location == Location.EDGE:
                to_matrix = functools.partial(_matrix, is_masked=probe.name in masked)
                data = batch.per_sample(stage, to_matrix, probe.data, is_live)
                probe = dataclasses.replace(probe, data=data)
            probes.append(probe)
        return tuple(probes)

    return batch.replace(
        inputs=dense_stage(Stage.INPUT),
        hints=dense_stage(Stage.HINT),
        outputs=dense_stage(Stage.OUTPUT),
    )


def _matrix(frame: Frame, values: Array, is_live: Array, is_masked: bool) -> Array:
    """One sample's values `[E, ...]` as `[n, n, ...]`. Dead rows and padding stay zero."""
    n = len(frame.real)
    class_shape = values.shape[1:]
    senders = jnp.where(frame.listed, frame.senders, n)  # Out of range, so spare edges are dropped.
    blank = jnp.zeros((n, n, *class_shape), values.dtype)
    if is_masked:
        # Each real node has a self loop, and so is a sender.
        real = jnp.zeros(n, bool).at[senders].set(is_live, mode="drop")
        real_pairs = (real[:, None] & real[None, :]).reshape(n, n, *[1] * len(class_shape))
        blank = jnp.where(real_pairs, int(OutputClass.MASKED), blank)
    return blank.at[senders, frame.receivers].set(values, mode="drop")
