"""dm-clrs's transforms of a stream of batches. None of them changes the batch it is given."""

import dataclasses
from collections.abc import Iterable, Iterator

import numpy as np

from clrs_data.samplers.runtime import own_transfers, to_device, to_host
from clrs_data.samplers.transforms import _probes
from clrs_data.specs import DataPoint, Feedback, Layout, Location, Spec, Type, as_feedback


def process_permutations(
    spec: Spec, sample_iterator: Iterable[Feedback], enforce_permutations: bool
) -> tuple[Spec, Iterator[Feedback]]:
    """Gives each `should_be_permutation` probe a type that models know.

    If `enforce_permutations`, `pred` `[B, n]` becomes a `permutation_pointer` `[B, n, n]` followed
    by `pred_mask` `[B, n]`; see `predecessor_to_cyclic_predecessor_and_first`. Otherwise it
    becomes a plain pointer. Returns the new spec and the new batches.
    """

    def transform(batch: Feedback) -> Feedback:
        batch = as_feedback(batch)
        with own_transfers():
            return _probes.with_permutations(batch, Layout.of(batch), enforce_permutations)

    return _probes.permutation_spec(spec, enforce_permutations), map(transform, sample_iterator)


def process_pred_as_input(
    spec: Spec, sample_iterator: Iterable[Feedback]
) -> tuple[Spec, Iterator[Feedback]]:
    """Turns the hint `pred_h` `[T, B, n]`, if there is one, into a last input `pred` `[B, n]`.

    Returns the new spec and batches. A `pred_h` that changes, as a sort's does, is an error.
    """

    def transform(batch: Feedback) -> Feedback:
        batch = as_feedback(batch)
        Layout.of(batch).require_whole("process_pred_as_input")
        other_hints = tuple(hint for hint in batch.features.hints if hint.name != "pred_h")
        if len(other_hints) == len(batch.features.hints):
            if "pred_h" in spec:
                raise ValueError(
                    "The batch has no hint pred_h to make the input pred from. Keep the hints, or "
                    "use make(..., pred_as_input=True) and its transform()."
                )
            return batch

        pred_h, lengths = to_host((batch.probe("pred_h").data, batch.features.lengths))
        is_live = np.arange(len(pred_h))[:, None] < lengths
        if ((pred_h != pred_h[0]).any(axis=-1) & is_live).any():
            raise ValueError(
                "pred_h changes from step to step, so it cannot be an input. Skip "
                "process_pred_as_input for the sorts and quickselect."
            )
        pred = DataPoint("pred", Location.NODE, Type.POINTER, to_device(pred_h[0].astype(np.int32)))
        features = batch.features._replace(inputs=(*batch.features.inputs, pred), hints=other_hints)
        return Feedback(features, batch.outputs)

    return _probes.pred_as_input_spec(spec), map(transform, sample_iterator)


def process_random_pos(
    sample_iterator: Iterable[Feedback], rng: np.random.RandomState | np.random.Generator
) -> Iterator[Feedback]:
    """Replaces `pos` `[B, n]` by sorted uniform numbers from a NumPy `rng`, string by string."""

    def transform(batch: Feedback) -> Feedback:
        batch = as_feedback(batch)
        layout = Layout.of(batch)
        layout.require_whole("process_random_pos")
        with own_transfers():
            plain, real = to_host((batch.probe("pos").data, layout.real_nodes(batch)))
        random = _probes.random_pos(plain, rng.uniform(size=plain.shape), real, np)
        pos = dataclasses.replace(batch.probe("pos"), data=to_device(random.astype(np.float32)))
        inputs = tuple(pos if probe.name == "pos" else probe for probe in batch.features.inputs)
        return Feedback(batch.features._replace(inputs=inputs), batch.outputs)

    return map(transform, sample_iterator)
