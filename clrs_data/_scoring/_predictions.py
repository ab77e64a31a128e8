"""Takes a model's predictions or logits as its user gives them, and checks their shapes."""

from collections.abc import Mapping

import numpy as np

from clrs_data._batches import Batch, require_indices_fit
from clrs_data._scoring._decoding import as_indices
from clrs_data.samplers.runtime import checks
from clrs_data.specs import NODE_INDEX_TYPES, AnyArray, DataPoint, Feedback, as_array


def arrays_of(given: object, what: str) -> dict[str, AnyArray]:
    """A dict of `DataPoint`s, arrays, PyTorch tensors or lists, as a dict of arrays."""
    if not isinstance(given, Mapping):
        raise TypeError(f"{what} must be a dict by name, got {type(given).__name__}.")
    return {name: as_array(values) for name, values in given.items()}


def checked_predictions(
    batch: Feedback | Batch, predictions: Mapping[str, object], hints: bool
) -> dict[str, AnyArray]:
    """The predictions of every output, and with `hints` of any hints, safe to hand to `jit`."""
    batch = Batch.of(batch)
    given = arrays_of(predictions, "predictions")
    predicted_hints = [probe for probe in batch.hints if hints and probe.name in given]
    checked = {}
    for probe in (*batch.outputs, *predicted_hints):
        if probe.name in given:
            refuse_logits(probe, given[probe.name])
        values = require_shape("prediction", probe.name, given, probe.data.shape)
        require_indices_fit(probe, batch.layout.n, values)
        checked[probe.name] = _without_int64(probe, values)
    return checked


def predictions_of_hints(batch: Batch, predictions: Mapping[str, object]) -> dict[str, AnyArray]:
    """As `checked_predictions`, where at least one hint is needed, and no output is."""
    if not batch.hints:
        raise ValueError("The batch has no hints to hold the predictions to. Keep its hints.")
    names = arrays_of(predictions, "predictions").keys()
    known = [probe.name for probe in (*batch.hints, *batch.outputs)]
    unknown = sorted(names - known)
    if unknown:
        raise ValueError(checks.unknown("hint or output", unknown[0], known))
    hint_names = [hint.name for hint in batch.hints]
    if names.isdisjoint(hint_names):
        raise ValueError(f"No hint is predicted. Give any of {', '.join(hint_names)}.")
    predicted_outputs = tuple(probe for probe in batch.outputs if probe.name in names)
    return checked_predictions(batch.replace(outputs=predicted_outputs), predictions, hints=True)


def refuse_logits(probe: DataPoint, prediction: AnyArray) -> None:
    """Names the remedy for a pointer's prediction that still has an axis of choices."""
    if probe.type_ in NODE_INDEX_TYPES and prediction.shape[:-1] == probe.data.shape:
        raise ValueError(
            f"The prediction for {probe.name!r} has shape {prediction.shape}, and must have "
            f"{probe.data.shape}. If it is logits, pass them through supervision.predictions."
        )


def require_shape(
    what: str, name: str, given: Mapping[str, AnyArray], *shapes: tuple[int, ...]
) -> AnyArray:
    """Returns `given[name]`, if it is there and has one of the shapes."""
    if name not in given:
        raise ValueError(f"There is no {what} for {name!r}, only for {list(given)}.")
    shape = given[name].shape
    if shape not in shapes:
        raise ValueError(f"The {what} for {name!r} has shape {shape}, and must have {shapes[0]}.")
    return given[name]


def _without_int64(probe: DataPoint, values: AnyArray) -> AnyArray:
    """Converts NumPy's 64-bit values, which JAX would wrap or round into a right answer."""
    if not (isinstance(values, np.ndarray) and values.dtype.itemsize == 8):
        return values
    if probe.type_ in NODE_INDEX_TYPES:
        return as_indices(values)
    return values.astype(np.float64, copy=False) if values.dtype.kind in "iu" else values
