"""What a prediction says, for each type of probe, in NumPy or in JAX. NaN is never right."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from clrs_data._batches import Frame, require_indices_fit
from clrs_data.samplers.engine import TOLERANCE
from clrs_data.samplers.runtime import namespace_of
from clrs_data.specs import NODE_INDEX_TYPES, DataPoint, Feedback, Type, is_chunk, num_nodes_of

NO_ANSWER = -1  # In place of a node or a class.
OVER_NODES = (Type.MASK_ONE, Type.PERMUTATION_POINTER, Type.SOFT_POINTER)  # By their last axis.


class Answer(NamedTuple):
    """A prediction beside the truth. Masks and scalars are floats, and all else is an index."""

    name: str
    location: str
    type_: str
    given: Any
    truth: Any
    counted: Any
    is_clear: Any  # Neither infinite nor a tie. Only the benchmark's score allows those.

    def terms(self) -> tuple[Any, Any]:
        """What each entry adds above and below the line of the benchmark's score."""
        xp = namespace_of((self.given, self.truth))
        if self.type_ == Type.SCALAR:
            errors = xp.where(self.counted, self.given - self.truth, 0)
            return errors * errors, self.counted
        right = self.counted & self.is_exact()
        if self.type_ != Type.MASK:
            return right, self.counted
        # F1. As in the benchmark, a prediction of exactly 0.5 counts neither way.
        hits = (right & (self.truth > 0.5)).astype(np.uint8)
        return 2 * hits, 2 * hits + (self.counted & ~right & (self.given != 0.5))

    def is_exact(self) -> Any:
        """For each entry. Scalars must be one sample's."""
        xp = namespace_of((self.given, self.truth))
        if self.type_ == Type.MASK:
            return xp.where(self.truth > 0.5, self.given > 0.5, self.given <= 0.5)
        if self.type_ != Type.SCALAR:
            return self.given == self.truth
        # A zero has no size to go by, so it borrows that of the smallest other entry.
        size = xp.where(self.counted, abs(self.truth), 0)
        smallest = xp.where(size > 0, size, size.max()).min()
        return abs(self.given - self.truth) <= TOLERANCE * xp.maximum(size, smallest)


def answers(
    frame: Frame, truths: Iterable[DataPoint], predictions: Mapping[str, Any]
) -> Iterator[Answer]:
    """One for each probe. A permutation and its mask give one, of pointers."""
    probes = {probe.name: probe for probe in truths}
    for name, probe in scored_probes(probes.values()).items():
        if probe.type_ == Type.PERMUTATION_POINTER:
            first = f"{name}_mask"
            given = opened(predictions[name], predictions[first], frame)
            truth = opened(probe.data, probes[first].data, frame)
        else:
            given = decoded(frame, probe.type_, predictions[name])
            truth = decoded(frame, probe.type_, probe.data)
        counted = namespace_of(truth).broadcast_to(frame.counted(probe), truth.shape)
        clear = _is_clear(frame, probe.type_, predictions[name])
        yield Answer(name, probe.location, probe.type_, given, truth, counted, clear)


def scored_probes(probes: Iterable[DataPoint]) -> dict[str, DataPoint]:
    """By name, less the mask of each permutation."""
    named = {probe.name: probe for probe in probes}
    for name in [p.name for p in named.values() if p.type_ == Type.PERMUTATION_POINTER]:
        if named.pop(f"{name}_mask", None) is None:
            raise ValueError(f"The permutation {name!r} needs its '{name}_mask' too.")
    return named


def decoded(frame: Frame, type_: str, values: Any) -> Any:
    """A one-hot names its largest entry, or the first of several."""
    xp = namespace_of((frame, values))
    if type_ in (Type.MASK, Type.SCALAR):
        return values.astype(np.float64) if xp is np else widened(values)
    if type_ in NODE_INDEX_TYPES:
        return _as_indices(values)
    values = _contending(frame, type_, values)
    overflowed = (values == np.inf).sum(-1) > 1
    chooses = ~xp.isnan(values).any(-1) & (values > -np.inf).any(-1) & ~overflowed
    return xp.where(chooses, values.argmax(-1), NO_ANSWER).astype(np.int32)


def opened(cycle: Any, first: Any, frame: Frame | None = None) -> Any:
    """A cycle `[..., n, n]` as pointers, in which the node that `first` marks points to itself."""
    xp = namespace_of((frame, cycle, first))
    links = decoded(frame or Frame(None), Type.PERMUTATION_POINTER, cycle)
    node = xp.broadcast_to(xp.arange(links.shape[-1], dtype=np.int32), links.shape)
    broken = (links == NO_ANSWER) | xp.isnan(first)
    return xp.where(broken, NO_ANSWER, xp.where(first > 0.5, node, links))


def widened(values: Any) -> Any:
    """As float32, unless they are wider."""
    return values if values.dtype == np.float64 else values.astype(np.float32)


def _contending(frame: Frame, type_: str, values: Any) -> Any:
    return frame.among_real(widened(values)) if type_ in OVER_NODES else widened(values)


def _is_clear(frame: Frame, type_: str, values: Any) -> Any:
    if type_ in (Type.MASK, Type.SCALAR):
        return namespace_of(values).isfinite(values)
    if type_ not in (Type.MASK_ONE, Type.CATEGORICAL):
        return np.True_
    values = _contending(frame, type_, values)
    return (values == values.max(-1, keepdims=True)).sum(-1) == 1


def _as_indices(values: Any) -> Any:
    if values.dtype == np.int32:
        return values
    xp = namespace_of(values)
    values = values if values.dtype.kind in "iu" and values.dtype.itemsize > 2 else widened(values)
    is_index = (values >= 0) & (values <= 2**30) & (values == xp.round(values))
    return xp.where(is_index, xp.where(is_index, values, 0).astype(np.int32), NO_ANSWER)


def arrays_of(given: Any, what: str) -> dict[str, Any]:
    """Arrays by name, of `DataPoint`s, arrays or lists."""
    if not isinstance(given, Mapping):
        raise TypeError(f"{what} must be a dict by name, got {type(given).__name__}.")
    arrays = {name: x.data if hasattr(x, "type_") else x for name, x in given.items()}
    return {k: x if hasattr(x, "shape") else namespace_of(x).asarray(x) for k, x in arrays.items()}


def checked_predictions(feedback: Feedback, predictions: Any, hints: bool) -> dict[str, Any]:
    """Those of every output and of any hints, safe to hand to a program."""
    is_chunk(feedback)  # It refuses what is no Feedback.
    given, n = arrays_of(predictions, "predictions"), num_nodes_of(feedback)
    predicted = [probe for probe in feedback.features.hints if hints and probe.name in given]
    checked = {}
    for probe in (*feedback.outputs, *predicted):
        values = require_shape("prediction", probe.name, given, probe.data.shape)
        require_indices_fit(probe, n, values)
        if isinstance(values, np.ndarray) and values.dtype.itemsize == 8:  # JAX would wrap them.
            if probe.type_ in NODE_INDEX_TYPES:
                values = _as_indices(values)
            elif values.dtype.kind in "iu":
                values = values.astype(np.float64)
        checked[probe.name] = values
    return checked


def require_shape(what: str, name: str, given: Mapping[str, Any], *shapes: tuple[int, ...]) -> Any:
    if name not in given:
        raise ValueError(f"There is no {what} for {name!r}, only for {list(given)}.")
    if given[name].shape not in shapes:
        has_choices = what == "prediction" and given[name].shape[:-1] == shapes[0]
        raise ValueError(
            f"The {what} for {name!r} has shape {given[name].shape}, and must have {shapes[0]}."
            + " If it is logits, pass them through supervision.predictions." * has_choices
        )
    return given[name]
