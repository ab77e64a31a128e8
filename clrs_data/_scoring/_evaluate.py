"""The benchmark's scores: accuracy, F1 for masks, and mean squared error for scalars."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from clrs_data._batches import Frame, require_indices_fit
from clrs_data._scoring._answers import answers, arrays_of, scored_probes
from clrs_data.samplers.runtime import to_host
from clrs_data.specs import (
    EDGE_MASK,
    NODE_MASK,
    DataPoint,
    Feedback,
    Location,
    Type,
    count_node_axes,
    is_chunk,
    is_sparse,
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
      outputs: A batch, or its outputs alone. A chunk's count on its `is_last` rows.
      predictions: `DataPoint`s or arrays, by name. Masks are predicted as probabilities or 0 and 1,
        and pointers as indices.
      node_mask: `[B, n]`, to leave padding out. A whole batch brings its own.
      edge_mask: `[B, E]`, likewise for a sparse batch's spare edges.

    Returns:
      A score per output, and their mean as "score". A permutation and its mask count as one.
    """
    rows, n = None, None
    if isinstance(outputs, Feedback):
        inputs = {probe.name: probe for probe in outputs.features.inputs}
        node_mask = inputs.get(NODE_MASK) if node_mask is None else node_mask
        edge_mask = inputs[EDGE_MASK] if edge_mask is None and is_sparse(outputs) else edge_mask
        rows = to_host(outputs.features.is_last) > 0 if is_chunk(outputs) else None
        n = inputs["pos"].data.shape[-1] if "pos" in inputs else None
        outputs = outputs.outputs
    frame = Frame(_on_host(node_mask), _on_host(edge_mask))
    scores = _scores(frame, _true_probes(outputs), predictions, rows, n)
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
    hints, lengths = _true_probes(hints), to_host(lengths)
    frame = Frame(_on_host(node_mask), _on_host(edge_mask))
    running = np.arange(1, len(hint_preds) + 1)[:, None] < lengths
    along_time = {name: np.zeros(len(hint_preds)) for name in scored_probes(hints)}
    for step in np.flatnonzero(running.any(axis=1)).tolist():
        for hint in (hint for hint in hints if step + 1 >= len(hint.data)):
            raise ValueError(f"{hint.name!r} is cut after {len(hint.data)} rows. Raise max_steps.")
        row = [dataclasses.replace(hint, data=hint.data[step + 1]) for hint in hints]
        for name, score in _scores(frame, row, hint_preds[step], running[step]).items():
            along_time[name][step] = score
    scores = {}
    for name, own in along_time.items():
        scores[name] = ratio(own @ running.sum(axis=1), np.sum(np.subtract(lengths, 1)))[()]
        scores[f"{name}_along_time"] = own
    return scores


def ratio(above: Any, below: Any, empty: float = np.nan) -> np.ndarray:
    return np.divide(above, below, np.full(np.shape(above), empty), where=below > 0, dtype=float)


def if_empty(is_mask: bool) -> float:
    """The score of no entries. A mask with nothing to find, and nothing found, is perfect."""
    return 1.0 if is_mask else np.nan


def _scores(
    frame: Frame, truths: list[DataPoint], predictions: Any, rows: Any, n: int | None = None
) -> dict[str, Any]:
    """Of the samples that `rows` marks, or of all."""
    given = arrays_of(predictions, "Predictions")
    for truth in truths:
        _require_matching(truth, predictions, given)
        _require_framed(truth, frame)
        on_nodes = count_node_axes(truth.location, truth.type_, frame.listed is not None)
        size = truth.data.shape[-1] if on_nodes else n or 0
        require_indices_fit(truth, size, given[truth.name])
    scores = {}
    for answer in answers(frame, truths, to_host({p.name: given[p.name] for p in truths})):
        above, below = (np.sum(x if rows is None else x[rows], dtype=float) for x in answer.terms())
        scores[answer.name] = ratio(above, below, if_empty(answer.type_ == Type.MASK))[()]
    return scores


def _on_host(mask: Any) -> np.ndarray | None:
    if mask is None:
        return None
    return np.asarray(to_host(mask.data if hasattr(mask, "type_") else mask)) > 0


def _true_probes(probes: Iterable[DataPoint]) -> list[DataPoint]:
    """As ours, on the host."""
    truths = []
    for p in probes:
        if not hasattr(p, "type_"):
            raise TypeError(f"The true probes must be DataPoints, got {type(p).__name__}.")
        if p.type_ in (Type.SHOULD_BE_PERMUTATION, Type.SOFT_POINTER):
            raise ValueError(
                f"{p.name!r} is a {p.type_}, which has no score. Use process_permutations, or "
                "make(..., permutations=True)."
            )
        truths.append(DataPoint(p.name, p.location, p.type_, np.asarray(to_host(p.data))))
    return truths


def _require_matching(truth: DataPoint, predictions: Any, arrays: dict[str, Any]) -> None:
    """A plain array is taken for the probe of its name."""
    if truth.name not in arrays:
        raise ValueError(f"There is no prediction of {truth.name!r}, only of {list(arrays)}.")
    label = predictions[truth.name] if hasattr(predictions[truth.name], "type_") else truth
    expected = f"{truth.location} {truth.type_} {truth.data.shape}"
    if (found := f"{label.location} {label.type_} {tuple(arrays[truth.name].shape)}") != expected:
        raise ValueError(f"The prediction of {truth.name!r} is {found}, and must be {expected}.")


def _require_framed(truth: DataPoint, frame: Frame) -> None:
    is_listed = truth.location == Location.EDGE and frame.listed is not None
    name, mask = (EDGE_MASK, frame.listed) if is_listed else (NODE_MASK, frame.real)
    shape = truth.data.shape
    if mask is not None and truth.location != Location.GRAPH and mask.shape != shape[: mask.ndim]:
        raise ValueError(f"{name} is {mask.shape}, but {truth.name!r} is {shape}.")
