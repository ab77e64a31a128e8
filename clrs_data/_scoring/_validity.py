"""Whether an answer is a right one, though it may not be the algorithm's own."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import jax.numpy as jnp
from jax import Array

from clrs_data._scoring._frames import Frame, arrays_of, paired, per_sample
from clrs_data.samplers.engine import TOLERANCE, Algorithm, Machine, Posed, Probes
from clrs_data.samplers.ops import indices
from clrs_data.samplers.runtime import own_transfers, program
from clrs_data.samplers.sources import Task, algorithm_of
from clrs_data.specs import (
    NODE_INDEX_TYPES,
    DataPoint,
    Feedback,
    Location,
    OutputClass,
    Stage,
    Type,
    names_in,
)


def is_valid(algorithm: str | Task, feedback: Feedback, predictions: Mapping[str, Any]) -> Array:
    """Whether each sample's predicted outputs are a right answer to its problem. It is pure.

    The algorithm's own answer is one, and so is any other that is as good, such as another
    shortest-path tree. Sums may miss the best by 1e-5 of their size. Garbage is not valid.

    Args:
      algorithm: Its name, or a task.
      feedback: A batch or a chunk, of any kind. It needs no hints.
      predictions: `DataPoint`s or arrays by name, shaped as the outputs are. A mask is true over
        0.5, and a one-hot is read as its one largest entry.

    Returns:
      Booleans `[B]`, or `[chunk_length, B]`.

    Examples:
      >>> tied = cd.trace("minimum", key=[[1, 1, 2], [1, 1, 2]])
      >>> cd.is_valid("minimum", tied, {"min": [[0, 1, 0], [0, 0, 1]]}).tolist()
      [True, False]
    """
    predictions = arrays_of(feedback, predictions, "predictions")
    with own_transfers():
        return validity(without_hints(feedback), predictions, algorithm=algorithm_of(algorithm))


def without_hints(feedback: Feedback) -> Feedback:
    return Feedback(feedback.features._replace(hints=()), feedback.outputs)


@program()
def validity(feedback: Feedback, predictions: dict[str, Array], *, algorithm: Algorithm) -> Array:
    given = {probe.name: probe for probe in feedback.features.inputs}
    pairs = {truth.name: (truth, own) for truth, own in paired(feedback, Stage.OUTPUT, predictions)}
    needed = names_in(algorithm.spec, Stage.INPUT)
    if differing := (set(needed) - given.keys()) | (
        pairs.keys() ^ names_in(algorithm.spec, Stage.OUTPUT)
    ):
        raise ValueError(
            f"The batch and {algorithm.name} differ in the probes {sorted(differing)}. Is it "
            "another algorithm's?"
        )

    def judged(frame: Frame, given: dict[str, DataPoint], pairs: dict[str, Any]) -> Array:
        inputs: Probes = {name: _decoded(frame, probe, probe.data) for name, probe in given.items()}
        if frame.edges is not None:
            graph = frame.graph(algorithm.two_way or algorithm.undirected_only)
            on_edges = (name for name in needed if given[name].location == Location.EDGE)
            inputs |= {name: dataclasses.replace(graph, weights=inputs[name]) for name in on_edges}
        answer, truth, sound, same = {}, {}, jnp.bool_(True), jnp.bool_(True)
        for name, (probe, predicted) in pairs.items():
            counted = scored(frame, probe)
            sound &= jnp.all(_is_sound(frame, probe, predicted) | ~counted)
            truth[name] = _decoded(frame, probe, probe.data)
            answer[name] = jnp.where(counted, _decoded(frame, probe, predicted), truth[name])
            same &= jnp.all(agrees(probe, answer[name], truth[name]))
        sized = Machine(algorithm, len(frame.real)).sized(
            Posed(None, frame.real.sum(dtype=jnp.int32))
        )
        return sound & (same | sized.accepts(inputs, answer, truth))

    return per_sample(feedback, Stage.OUTPUT, judged, {name: given[name] for name in needed}, pairs)


def scored(frame: Frame, truth: DataPoint) -> Array:
    """The entries that are neither padding nor masked."""
    counted, masked = frame.counted(truth), truth.data == int(OutputClass.MASKED)
    if truth.type_ in (Type.CATEGORICAL, Type.MASK_ONE):
        return counted & ~masked.any(-1)
    return counted & ~masked if truth.type_ == Type.MASK else counted


def agrees(probe: DataPoint, answer: Array, truth: Array) -> Array:
    if probe.type_ == Type.SCALAR:
        return abs(answer - truth) <= TOLERANCE * abs(truth).max()
    return answer == truth


def _decoded(frame: Frame, probe: DataPoint, values: Array) -> Array:
    if probe.type_ == Type.MASK:
        return values > 0.5
    if probe.type_ in (Type.MASK_ONE, Type.CATEGORICAL):
        return _contending(frame, probe, values).argmax(-1).astype(jnp.int32)
    if probe.type_ in NODE_INDEX_TYPES:
        pointers = jnp.clip(values, 0, len(frame.real) - 1).astype(jnp.int32)
        on_nodes = probe.location == Location.NODE
        return jnp.where(frame.real, pointers, indices(len(pointers))) if on_nodes else pointers
    return values.astype(jnp.float32)


def _is_sound(frame: Frame, probe: DataPoint, values: Array) -> Array:
    if probe.type_ in (Type.MASK_ONE, Type.CATEGORICAL):
        values = _contending(frame, probe, values)
        return jnp.sum(values == values.max(-1, keepdims=True), axis=-1) == 1
    if probe.type_ in NODE_INDEX_TYPES:
        return (values >= 0) & (values < frame.real.sum()) & (values % 1 == 0)
    return jnp.isfinite(values)


def _contending(frame: Frame, probe: DataPoint, values: Array) -> Array:
    return frame.among_real(values) if probe.type_ == Type.MASK_ONE else values
