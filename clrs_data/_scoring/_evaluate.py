"""The benchmark's scores: accuracy, F1 for masks, and mean squared error for scalars."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from clrs_data._batches import Batch, Frame, require_indices_fit
from clrs_data._scoring._answers import answers, scored_probes
from clrs_data._scoring._predictions import arrays_of, refuse_logits
from clrs_data.samplers.runtime import own_transfers, to_host
from clrs_data.specs import (
    EDGE_MASK,
    NODE_MASK,
    AnyArray,
    DataPoint,
    Feedback,
    Location,
    Stage,
    Type,
    as_array,
    as_probe,
    count_node_axes,
)

Predictions: TypeAlias = Mapping[str, object]
Mask: TypeAlias = DataPoint | ArrayLike | None


def evaluate(
    outputs: Iterable[DataPoint] | Feedback,
    predictions: Predictions,
    *,
    node_mask: Mask = None,
    edge_mask: Mask = None,
) -> dict[str, float]:
    """Scores each output `[B, ...]` against the prediction of the same name and shape.

    This is dm-clrs's function, and runs on the host. Unlike `Scores`, it needs a sort's task to
    have `permutations=True`, and its F1 skips a mask's prediction of exactly 0.5.

    Args:
      outputs: A batch, or its outputs alone. A chunk's count on its `is_last` rows.
      predictions: `DataPoint`s, arrays or tensors, by name. Masks are predicted as probabilities
        or 0 and 1, and pointers as indices.
      node_mask: `[B, n]`, to leave padding out. A whole batch brings its own.
      edge_mask: `[B, E]`, likewise for a sparse batch's spare edges.

    Returns:
      A score per output, and their mean as "score". A permutation and its mask count as one. As in
      dm-clrs, a scalar's squared error enters that mean as it is.
    """
    if isinstance(outputs, Feedback):
        batch = to_host(Batch.of(outputs).replace(hints=()))
        with own_transfers():
            ends = np.asarray(batch.supervised(Stage.OUTPUT))
        frame = _frame(node_mask, edge_mask, batch)
        scores = _scores(frame, _true_probes(batch.outputs), predictions, ends, batch.layout.n)
    else:
        scores = _scores(_frame(node_mask, edge_mask), _true_probes(outputs), predictions)
    return scores | {"score": np.float64(np.mean(list(scores.values())))}


def evaluate_hints(
    hints: Iterable[DataPoint] | Feedback,
    lengths: ArrayLike | Predictions | Sequence[Predictions],
    hint_preds: Predictions | Sequence[Predictions] | None = None,
    *,
    node_mask: Mask = None,
    edge_mask: Mask = None,
) -> dict[str, Any]:
    """Scores hints row by row: `evaluate_hints(batch, predictions)`, or as dm-clrs calls it.

    Args:
      hints: A batch of whole trajectories, or its hints `[T, B, ...]` alone.
      lengths: After hints, the batch's lengths `[B]`. After a batch, the predictions.
      hint_preds: A dict of arrays `[T, B, ...]`, as `supervision.predictions` gives. Or a list
        with a dict of arrays `[B, ...]` for each row: all `T`, or rows 1, 2, ... as in dm-clrs.
      node_mask: `[B, n]`, to leave padding out. A whole batch brings its own.
      edge_mask: `[B, E]`, likewise for a sparse batch's spare edges.

    Returns:
      For each hint, its score on rows 1, 2, ... as `name + "_along_time"`, and under its name their
      mean, weighted by the trajectories still running. A row that none reaches scores 0.
    """
    if isinstance(hints, Feedback) != (hint_preds is None):
        raise TypeError("Pass (batch, predictions), or (hints, lengths, predictions).")
    if isinstance(hints, Feedback):
        batch = to_host(Batch.of_whole(hints, "evaluate_hints"))
        _require_all_rows(batch, lengths)
        frame = _frame(node_mask, edge_mask, batch)
        return _hint_scores(frame, _true_probes(batch.hints), batch.lengths, lengths)
    frame = _frame(node_mask, edge_mask)
    return _hint_scores(frame, _true_probes(hints), to_host(as_array(lengths)), hint_preds)


def ratio(above: ArrayLike, below: ArrayLike, empty: float = np.nan) -> np.ndarray:
    """`above / below`, or `empty` where `below` is 0."""
    result = np.full(np.shape(above), empty)
    return np.divide(above, below, result, where=np.greater(below, 0), dtype=float)


def empty_score(is_mask: bool) -> float:
    """The score of no entries. A mask with nothing to find, and nothing found, is perfect."""
    return 1.0 if is_mask else np.nan


def _require_all_rows(batch: Batch, predictions: object) -> None:
    """Refuses a list whose length does not tell whether it begins at row 0 or at row 1."""
    rows = batch.layout.rows
    if isinstance(predictions, Sequence) and rows and len(predictions) not in (rows - 1, rows):
        raise ValueError(
            f"The batch has {rows} rows, and the list has {len(predictions)}, so its first could "
            "be row 0 or row 1. Give every row, or all but row 0."
        )


def _hint_scores(
    frame: Frame, hints: list[DataPoint], lengths: AnyArray, predictions: Any
) -> dict[str, Any]:
    if not hints:
        return {}
    steps = _predictions_from_row_one(hints, predictions)
    running = np.arange(1, len(steps) + 1)[:, None] < np.asarray(lengths)[None, :]
    along_time = {name: np.zeros(len(steps)) for name in scored_probes(hints)}
    for step in np.flatnonzero(running.any(axis=1)).tolist():
        if step + 1 >= len(hints[0].data):
            raise ValueError(f"The hints are cut after {len(hints[0].data)} rows. Raise max_steps.")
        truths = [dataclasses.replace(hint, data=hint.data[step + 1]) for hint in hints]
        for name, score in _scores(frame, truths, steps[step], running[step]).items():
            along_time[name][step] = score

    weights = running.sum(axis=1)
    scores: dict[str, Any] = {}
    for name, by_row in along_time.items():
        scores[name] = ratio(by_row @ weights, weights.sum())[()]
        scores[f"{name}_along_time"] = by_row
    return scores


def _predictions_from_row_one(
    hints: list[DataPoint], predictions: Predictions | Sequence[Predictions]
) -> Sequence[Predictions]:
    """A dict for each of the rows 1, 2, ... The first row is given to a model, and not scored."""
    rows = len(hints[0].data)
    if not isinstance(predictions, Mapping):
        # dm-clrs's models take one step even on a single row.
        has_first_row = len(predictions) == rows > 1
        return predictions[1:] if has_first_row else predictions
    arrays = to_host(arrays_of(predictions, "Predictions"))
    for hint in hints:
        _require_matching(hint, predictions, arrays)
    return [{hint.name: arrays[hint.name][row] for hint in hints} for row in range(1, rows)]


def _scores(
    frame: Frame,
    truths: list[DataPoint],
    predictions: Predictions,
    kept: np.ndarray | None = None,
    n: int = 0,
) -> dict[str, float]:
    """Each probe's score on the samples that `kept` marks, or on all. `n` is 0 if unknown."""
    given = arrays_of(predictions, "Predictions")
    for truth in truths:
        _require_matching(truth, predictions, given)
        _require_mask_fits(truth, frame)
        has_node_axis = count_node_axes(truth.location, truth.type_, frame.lists_edges)
        require_indices_fit(truth, truth.data.shape[-1] if has_node_axis else n, given[truth.name])

    def total(terms: AnyArray) -> np.ndarray:
        return np.sum(terms if kept is None else terms[kept], dtype=float)

    scores: dict[str, float] = {}
    for answer in answers(frame, truths, to_host({p.name: given[p.name] for p in truths})):
        above, below = answer.terms(skip_undecided=True)
        empty = empty_score(answer.type_ == Type.MASK)
        scores[answer.name] = np.float64(ratio(total(above), total(below), empty))
    return scores


def _frame(node_mask: Mask, edge_mask: Mask, batch: Batch | None = None) -> Frame:
    """A frame on the host, of the masks that are given, or else of the batch's own."""

    def booleans(mask: Mask) -> np.ndarray | None:
        return None if mask is None else np.asarray(to_host(as_array(mask))) > 0

    if batch is not None:
        node_mask = batch.real_nodes if node_mask is None else node_mask
        edge_mask = batch.listed_edges if edge_mask is None else edge_mask
    return Frame(booleans(node_mask), booleans(edge_mask))


def _true_probes(probes: Iterable[DataPoint]) -> list[DataPoint]:
    """The probes as ours, on the host, if the benchmark has a score for each."""
    truths = to_host([as_probe(probe) for probe in probes])
    for truth in truths:
        if truth.type_ in (Type.SHOULD_BE_PERMUTATION, Type.SOFT_POINTER):
            raise ValueError(
                f"{truth.name!r} is a {truth.type_}, which has no score. Use process_permutations, "
                "or make(..., permutations=True)."
            )
    return truths


def _require_matching(
    truth: DataPoint, predictions: Predictions, arrays: Mapping[str, AnyArray]
) -> None:
    """Refuses a prediction of another shape, or a `DataPoint` of another location or type."""
    if truth.name not in arrays:
        raise ValueError(f"There is no prediction of {truth.name!r}, only of {list(arrays)}.")
    refuse_logits(truth, arrays[truth.name])
    location = getattr(predictions[truth.name], "location", truth.location)
    type_ = getattr(predictions[truth.name], "type_", truth.type_)
    found = f"{location} {type_} {arrays[truth.name].shape}"
    expected = f"{truth.location} {truth.type_} {truth.data.shape}"
    if found != expected:
        raise ValueError(f"The prediction of {truth.name!r} is {found}, and must be {expected}.")


def _require_mask_fits(truth: DataPoint, frame: Frame) -> None:
    if truth.location == Location.GRAPH:
        return
    is_edge_list = truth.location == Location.EDGE and frame.lists_edges
    name = EDGE_MASK if is_edge_list else NODE_MASK
    mask = frame.listed if is_edge_list else frame.real
    if mask is not None and mask.shape != truth.data.shape[: mask.ndim]:
        raise ValueError(f"{name} is {mask.shape}, but {truth.name!r} is {truth.data.shape}.")
