"""The benchmark's scores: accuracy, F1 for masks, and mean squared error for scalars."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from clrs_data.specs import DataPoint, OutputClass, Type


def evaluate(
    outputs: Iterable[DataPoint], predictions: Mapping[str, DataPoint]
) -> dict[str, float]:
    """Scores each output `[B, ...]` against the prediction of the same name and shape.

    Returns a score per output, and their mean as "score". A permutation and its mask count as one
    pointer. Masks are predicted as probabilities or 0 and 1, and pointers as indices.
    """
    predicted = _by_name(predictions.values())
    scores = {}
    for name, truth in _by_name(outputs).items():
        prediction = _matching(predicted, truth, truth.data.shape)
        scores[name] = _SCORES[truth.type_](prediction, truth.data)
    return scores | {"score": np.mean(list(scores.values()))}


def evaluate_hints(
    hints: Iterable[DataPoint], lengths: Any, hint_preds: Sequence[Mapping[str, DataPoint]]
) -> dict[str, Any]:
    """Scores hints `[T, B, ...]` against predictions `[B, ...]` of rows 1, 2, ...

    Returns, for each hint, its score at each step as `name + "_along_time"`, and under its name
    their mean, weighted by the trajectories still running. A step that none reaches scores 0.
    """
    lengths = np.asarray(lengths)
    steps = [_by_name(step.values()) for step in hint_preds]
    running = np.arange(1, len(steps) + 1)[:, None] < lengths
    scores = {}
    for name, truth in _by_name(hints).items():
        along_time = np.zeros(len(steps))
        for step in np.flatnonzero(running.any(axis=1)):
            if step + 1 >= len(truth.data):
                raise ValueError(f"{name!r} is cut after {len(truth.data)} rows. Raise max_steps.")
            predicted, live = _matching(steps[step], truth, truth.data.shape[1:]), running[step]
            along_time[step] = _SCORES[truth.type_](predicted[live], truth.data[step + 1, live])
        scores[name] = along_time @ running.sum(axis=1) / np.sum(lengths - 1)
        scores[f"{name}_along_time"] = along_time
    return scores


def _by_name(probes: Iterable[DataPoint]) -> dict[str, DataPoint]:
    """The probes on the host, with each permutation and its mask turned back into pointers."""
    named = {p.name: DataPoint(p.name, p.location, p.type_, np.asarray(p.data)) for p in probes}
    for cycle in [probe for probe in named.values() if probe.type_ == Type.PERMUTATION_POINTER]:
        if (first := named.pop(f"{cycle.name}_mask", None)) is None:
            raise ValueError(f"The permutation {cycle.name!r} needs its '{cycle.name}_mask' too.")
        pointers = np.where(
            first.data > 0.5, np.arange(first.data.shape[-1]), cycle.data.argmax(-1)
        )
        named[cycle.name] = DataPoint(cycle.name, cycle.location, Type.POINTER, pointers)
    return named


def _matching(
    predicted: dict[str, DataPoint], truth: DataPoint, shape: tuple[int, ...]
) -> np.ndarray:
    if truth.type_ not in _SCORES:
        raise ValueError(
            f"{truth.name!r} is a {truth.type_}, which has no score. Use process_permutations, or "
            "make(..., permutations=True)."
        )
    if truth.name not in predicted:
        raise ValueError(f"There is no prediction of {truth.name!r}, only of {list(predicted)}.")
    prediction = predicted[truth.name]
    expected = f"{truth.location} {truth.type_} {shape}"
    if (found := f"{prediction.location} {prediction.type_} {prediction.data.shape}") != expected:
        raise ValueError(f"The prediction of {truth.name!r} is {found}, and must be {expected}.")
    return prediction.data


def _squared_error(predicted: np.ndarray, truth: np.ndarray) -> Any:
    return np.mean(np.square(predicted.astype(np.float64) - truth))


def _accuracy(predicted: np.ndarray, truth: np.ndarray) -> Any:
    return np.mean(predicted == truth)


def _class_accuracy(predicted: np.ndarray, truth: np.ndarray) -> Any:
    counted = (truth != OutputClass.MASKED).all(axis=-1)
    return _accuracy(predicted.argmax(-1)[counted], truth.argmax(-1)[counted])


def _f1(predicted: np.ndarray, truth: np.ndarray) -> Any:
    # As in the benchmark, a prediction of exactly 0.5 counts neither way.
    positive, negative = truth > 0.5, (truth < 0.5) & (truth != OutputClass.MASKED)
    hits = np.sum(positive & (predicted > 0.5))
    errors = np.sum(negative & (predicted > 0.5)) + np.sum(positive & (predicted < 0.5))
    return 2 * hits / (2 * hits + errors) if hits + errors else np.float64(1)


_SCORES: dict[str, Callable[[np.ndarray, np.ndarray], Any]] = {
    Type.SCALAR: _squared_error,
    Type.MASK: _f1,
    Type.MASK_ONE: _class_accuracy,
    Type.CATEGORICAL: _class_accuracy,
    Type.POINTER: _accuracy,
}
