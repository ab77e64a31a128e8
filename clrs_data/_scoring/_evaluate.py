"""The benchmark's scores: accuracy, F1 for masks, and mean squared error for scalars."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from clrs_data.samplers.runtime import own_transfers, to_host
from clrs_data.specs import (
    NODE_MASK,
    DataPoint,
    Feedback,
    Location,
    OutputClass,
    Type,
    count_node_axes,
    edge_mask_of,
)


def evaluate(
    outputs: Iterable[DataPoint] | Feedback,
    predictions: Mapping[str, Any],
    *,
    node_mask: Any = None,
    edge_mask: Any = None,
) -> dict[str, float]:
    """Scores each output `[B, ...]` against the prediction of the same name and shape.

    Args:
      outputs: A batch, or its outputs alone.
      predictions: `DataPoint`s or arrays, by name. Masks are predicted as probabilities or 0 and 1,
        and pointers as indices.
      node_mask: `[B, n]`, to leave padding out. A whole batch brings its own.
      edge_mask: `[B, E]`, likewise for a sparse batch's spare edges.

    Returns:
      A score per output, and their mean as "score". A permutation and its mask count as one.
    """
    if isinstance(outputs, Feedback):
        own = (probe for probe in outputs.features.inputs if probe.name == NODE_MASK)
        node_mask = next(own, None) if node_mask is None else node_mask
        edge_mask = edge_mask_of(outputs) if edge_mask is None else edge_mask
        outputs = outputs.outputs
    outputs, real, listed = tuple(outputs), _real(node_mask), _real(edge_mask)
    predicted = _by_name(_as_probes(predictions, outputs), real)
    scores = {}
    for name, truth in _by_name(outputs, real).items():
        scores[name] = _score(
            truth, _matching(predicted, truth, truth.data.shape), truth.data, real, listed
        )
    return scores | {"score": np.mean(list(scores.values()))}


def evaluate_hints(
    hints: Iterable[DataPoint],
    lengths: Any,
    hint_preds: Sequence[Mapping[str, Any]],
    *,
    node_mask: Any = None,
    edge_mask: Any = None,
) -> dict[str, Any]:
    """Scores hints `[T, B, ...]` against predictions `[B, ...]` of rows 1, 2, ...

    Returns, for each hint, its score at each step as `name + "_along_time"`, and under its name
    their mean, weighted by the trajectories still running. A step that none reaches scores 0. For a
    padded batch, give its `node_mask` `[B, n]`, and for a sparse one its `edge_mask` `[B, E]`.
    """
    hints, lengths, real = tuple(hints), np.asarray(lengths), _real(node_mask)
    listed = _real(edge_mask)
    steps = [_by_name(_as_probes(step, hints), real) for step in hint_preds]
    running = np.arange(1, len(steps) + 1)[:, None] < lengths
    scores = {}
    for name, truth in _by_name(hints, real).items():
        along_time = np.zeros(len(steps))
        for step in np.flatnonzero(running.any(axis=1)):
            if step + 1 >= len(truth.data):
                raise ValueError(f"{name!r} is cut after {len(truth.data)} rows. Raise max_steps.")
            predicted, live = _matching(steps[step], truth, truth.data.shape[1:]), running[step]
            shown = (None if mask is None else mask[live] for mask in (real, listed))
            along_time[step] = _score(truth, predicted[live], truth.data[step + 1, live], *shown)
        scores[name] = along_time @ running.sum(axis=1) / np.sum(lengths - 1)
        scores[f"{name}_along_time"] = along_time
    return scores


def _real(node_mask: Any) -> np.ndarray | None:
    if node_mask is None:
        return None
    return to_host(node_mask.data if hasattr(node_mask, "type_") else node_mask) > 0


def _as_probes(predictions: Mapping[str, Any], truths: Sequence[DataPoint]) -> list[DataPoint]:
    """A plain array is taken for the probe of its name."""
    if not isinstance(predictions, Mapping):
        raise TypeError(f"Predictions must be a dict by name, got {type(predictions).__name__}.")
    for truth in truths:
        if not hasattr(truth, "type_"):
            raise TypeError(f"The true probes must be DataPoints, got {type(truth).__name__}.")
    kinds = {truth.name: (truth.location, truth.type_) for truth in truths}
    return [
        value if hasattr(value, "type_") else DataPoint(name, *kinds[name], value)
        for name, value in predictions.items()
        if hasattr(value, "type_") or name in kinds
    ]


def _by_name(probes: Iterable[DataPoint], real: np.ndarray | None) -> dict[str, DataPoint]:
    """The probes on the host, with each permutation and its mask turned back into pointers."""
    with own_transfers():
        named = {p.name: DataPoint(p.name, p.location, p.type_, np.asarray(p.data)) for p in probes}
    for cycle in [probe for probe in named.values() if probe.type_ == Type.PERMUTATION_POINTER]:
        if (first := named.pop(f"{cycle.name}_mask", None)) is None:
            raise ValueError(f"The permutation {cycle.name!r} needs its '{cycle.name}_mask' too.")
        links = cycle.data if real is None else np.where(real[..., None, :], cycle.data, -np.inf)
        pointers = np.where(first.data > 0.5, np.arange(first.data.shape[-1]), links.argmax(-1))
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


def _score(
    probe: DataPoint,
    predicted: np.ndarray,
    truth: np.ndarray,
    real: np.ndarray | None,
    listed: np.ndarray | None,
) -> Any:
    if listed is not None and probe.location == Location.EDGE:
        if listed.shape != truth.shape[: listed.ndim]:
            raise ValueError(f"edge_mask is {listed.shape}, but {probe.name!r} is {truth.shape}.")
        predicted, truth = predicted[listed], truth[listed]
    elif real is not None and (axes := count_node_axes(probe.location, probe.type_)):
        if real.shape != truth.shape[: real.ndim]:
            raise ValueError(f"node_mask is {real.shape}, but {probe.name!r} is {truth.shape}.")
        if probe.type_ == Type.MASK_ONE:
            predicted = np.where(real, predicted, -np.inf)
        else:
            counted = real if axes == 1 else real[..., :, None] & real[..., None, :]
            predicted, truth = predicted[counted], truth[counted]
    return _SCORES[probe.type_](predicted, truth)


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
