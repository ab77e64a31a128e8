"""Whether an answer is a right one, though it may not be the algorithm's own."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import jax.numpy as jnp
from jax import Array

from clrs_data._batches import Frame, batch_program, per_sample, without_hints
from clrs_data._scoring._answers import (
    Answer,
    answers,
    checked_predictions,
    decoded,
    scored_probes,
)
from clrs_data.samplers.engine import Algorithm, Machine, Probes, SizedProblem
from clrs_data.samplers.ops import indices
from clrs_data.samplers.sources import Task, algorithm_of
from clrs_data.specs import DataPoint, Feedback, Location, Stage, Type, names_in


def is_valid(algorithm: str | Task, feedback: Feedback, predictions: Mapping[str, Any]) -> Array:
    """Whether each sample's predicted outputs are a right answer to its problem. It is pure.

    The algorithm's own answer is one, and so is any other that is as good, such as another
    shortest-path tree. A sum may miss the best by 1e-5 of the terms that differ. Garbage is not
    valid.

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
    predictions = checked_predictions(feedback, predictions, hints=False)
    return _is_valid(without_hints(feedback), predictions, algorithm=algorithm_of(algorithm))


@batch_program
def _is_valid(feedback: Feedback, predictions: dict[str, Array], *, algorithm: Algorithm) -> Array:
    return validity(feedback, predictions, algorithm)


def validity(feedback: Feedback, predictions: dict[str, Array], algorithm: Algorithm) -> Array:
    given = {probe.name: probe for probe in feedback.features.inputs}
    needed = names_in(algorithm.spec, Stage.INPUT)
    other_outputs = scored_probes(feedback.outputs).keys() ^ names_in(algorithm.spec, Stage.OUTPUT)
    if differing := (set(needed) - given.keys()) | other_outputs:
        raise ValueError(
            f"The batch and {algorithm.name} differ in the probes {sorted(differing)}. Is it "
            "another algorithm's?"
        )

    def judged(frame: Frame, probes: list[DataPoint], outputs: Any, predicted: Any) -> Array:
        inputs: Probes = {p.name: _shown(frame, p, decoded(frame, p.type_, p.data)) for p in probes}
        if frame.listed is not None:
            graph = frame.graph(algorithm.two_way or algorithm.undirected_only)
            on_edges = (probe.name for probe in probes if probe.location == Location.EDGE)
            inputs |= {name: dataclasses.replace(graph, weights=inputs[name]) for name in on_edges}
        theirs, ours, sound, same = {}, {}, jnp.bool_(True), jnp.bool_(True)
        for answer in answers(frame, outputs, predicted):
            sound &= jnp.all(_is_sound(frame, answer), where=answer.counted)
            same &= jnp.all(answer.is_exact(), where=answer.counted)
            values = jnp.where(answer.counted, answer.given, answer.truth)
            theirs[answer.name] = _shown(frame, answer, values)
            ours[answer.name] = _shown(frame, answer, answer.truth)
        size = SizedProblem(None, frame.real.sum(dtype=jnp.int32))
        sized = Machine(algorithm, len(frame.real)).sized(size)
        return sound & (same | sized.accepts(inputs, theirs, ours))

    probes, outputs = [given[name] for name in needed], feedback.outputs
    predicted = {probe.name: predictions[probe.name] for probe in outputs}
    return per_sample(feedback, Stage.OUTPUT, judged, probes, outputs, predicted)


def _is_sound(frame: Frame, answer: Answer) -> Array:
    if answer.type_ in (Type.MASK, Type.SCALAR, Type.CATEGORICAL):
        return answer.is_clear
    return answer.is_clear & (answer.given >= 0) & (answer.given < frame.real.sum())


def _shown(frame: Frame, probe: DataPoint | Answer, values: Array) -> Array:
    """Decoded values as `accepts` is promised them."""
    if probe.type_ == Type.MASK:
        return values > 0.5
    if probe.type_ == Type.SCALAR:
        return values.astype(jnp.float32)
    if probe.type_ in (Type.MASK_ONE, Type.CATEGORICAL):
        return jnp.maximum(values, 0)
    n = len(frame.real)
    pointers = jnp.clip(values, 0, n - 1)
    on_nodes = probe.location == Location.NODE
    return jnp.where(frame.real, pointers, indices(n)) if on_nodes else pointers
