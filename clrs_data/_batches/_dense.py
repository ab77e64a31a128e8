"""Turns a sparse batch's edge probes into matrices."""

import dataclasses
import functools
import itertools

import jax.numpy as jnp
from jax import Array

from clrs_data._batches._frames import Frame, per_sample
from clrs_data._batches._meshes import batch_program
from clrs_data._batches._recognising import named_algorithm
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.runtime import memory
from clrs_data.samplers.sources import Task
from clrs_data.samplers.transforms import live_rows
from clrs_data.specs import (
    EDGE_INPUTS,
    SENDERS,
    DataPoint,
    Feedback,
    Location,
    OutputClass,
    Stage,
    Trajectory,
    is_chunk,
    is_sparse,
    num_nodes_of,
)


def to_dense(feedback: Feedback, algorithm: str | Task | None = None) -> Feedback:
    """The batch that a dense task gives for the same graphs, with edge probes `[..., n, n]`.

    It takes a batch, a chunk or a single sample, and works under `jit`. A dense one is returned.

    Args:
      feedback: The batch.
      algorithm: Its name or a task. It is needed only for one of your own that has
        `masked_off_edges`. Without it, those of the built-in algorithms are -1 off the edges.
    """
    is_chunk(feedback)  # It refuses what is no Feedback.
    built_in = itertools.chain(*registry.built_in().values())
    algorithms = built_in if algorithm is None else [named_algorithm(feedback, algorithm)]
    if not is_sparse(feedback):
        return feedback
    (inputs, hints, *_), outputs = feedback
    n, num_edges = num_nodes_of(feedback), feedback.probe(SENDERS).data.shape[-1]
    on_edges = [p for p in (*inputs, *hints, *outputs) if p.location == Location.EDGE]
    values = sum(p.data.size // num_edges for p in on_edges if p.name not in EDGE_INPUTS)
    remedy = "Keep it sparse, or take fewer samples or rows"
    memory.require(4 * values * n * n, f"A dense batch on {n} nodes", remedy)
    return _dense(feedback, masked=frozenset().union(*(x.masked_off_edges for x in algorithms)))


@batch_program
def _dense(feedback: Feedback, *, masked: frozenset[str]) -> Feedback:
    features = feedback.features

    def dense(stage: Stage, probes: Trajectory) -> Trajectory:
        def converted(probe: DataPoint) -> DataPoint:
            if probe.location != Location.EDGE:
                return probe
            timed = stage == Stage.HINT and not is_chunk(feedback)
            shown = live_rows(feedback) if timed else jnp.ones_like(features[-1], bool)
            matrix = functools.partial(_matrix, masked=probe.name in masked)
            data = per_sample(feedback, stage, matrix, probe.data, shown)
            return dataclasses.replace(probe, data=data)

        return tuple(converted(probe) for probe in probes if probe.name not in EDGE_INPUTS)

    inputs, hints = dense(Stage.INPUT, features.inputs), dense(Stage.HINT, features.hints)
    outputs = dense(Stage.OUTPUT, feedback.outputs)
    return Feedback(features._replace(inputs=inputs, hints=hints), outputs)


def _matrix(frame: Frame, values: Array, shown: Array, masked: bool) -> Array:
    n, classes = len(frame.real), values.shape[1:]
    senders = jnp.where(frame.listed, frame.senders, n)
    blank = jnp.zeros((n, n, *classes), values.dtype)
    if masked:
        real = jnp.zeros(n, bool).at[senders].set(shown, mode="drop")
        pairs = (real[:, None] & real[None, :]).reshape(n, n, *[1] * len(classes))
        blank = jnp.where(pairs, int(OutputClass.MASKED), blank)
    return blank.at[senders, frame.receivers].set(values, mode="drop")
