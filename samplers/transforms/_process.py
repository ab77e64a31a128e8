"""dm-clrs's transforms of a stream of batches. None of them changes the batch it is given."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from clrs_data.samplers.runtime import own_transfers, to_device, to_host
from clrs_data.samplers.transforms import _probes
from clrs_data.specs import DataPoint, Feedback, Spec, is_chunk, node_mask_of


def process_permutations(
    spec: Spec, sample_iterator: Iterable[Feedback], enforce_permutations: bool
) -> tuple[Spec, Iterator[Feedback]]:
    """Gives each `should_be_permutation` probe a type that models know.

    If `enforce_permutations`, `pred` `[B, n]` becomes a `permutation_pointer` `[B, n, n]` followed
    by `pred_mask` `[B, n]`; see `predecessor_to_cyclic_predecessor_and_first`. Otherwise it
    becomes a plain pointer. Returns the new spec and the new batches.
    """

    def transform(batch: Feedback) -> Feedback:
        stages = batch.features.inputs, batch.features.hints, batch.outputs
        with own_transfers():
            real = node_mask_of(batch)
            inputs, hints, outputs = (
                _probes.with_permutations(probes, enforce_permutations, real) for probes in stages
            )
        return Feedback(batch.features._replace(inputs=inputs, hints=hints), outputs)

    return _probes.permutation_spec(spec, enforce_permutations), map(transform, sample_iterator)


def process_pred_as_input(
    spec: Spec, sample_iterator: Iterable[Feedback]
) -> tuple[Spec, Iterator[Feedback]]:
    """Turns the hint `pred_h` `[T, B, n]`, if there is one, into a last input `pred` `[B, n]`.

    Returns the new spec and batches. A `pred_h` that changes, as a sort's does, is an error.
    """

    def transform(batch: Feedback) -> Feedback:
        inputs, hints, lengths = _whole(batch, "process_pred_as_input")
        if not (found := [hint for hint in hints if hint.name == "pred_h"]):
            if "pred_h" in spec:
                raise ValueError(
                    "The batch has no hint pred_h to make the input pred from. Keep the hints, or "
                    "use make(..., pred_as_input=True) and its transform()."
                )
            return batch
        pred_h, lengths = to_host((found[0].data, lengths))
        live = np.arange(len(pred_h))[:, None] < lengths
        if ((pred_h != pred_h[0]).any(axis=-1) & live).any():
            raise ValueError(
                "pred_h changes from step to step, so it cannot be an input. Skip "
                "process_pred_as_input for the sorts and quickselect."
            )
        inputs = (
            *inputs,
            DataPoint("pred", *_probes.PRED_KIND[1:], to_device(pred_h[0].astype(np.int32))),
        )
        hints = tuple(hint for hint in hints if hint.name != "pred_h")
        return Feedback(batch.features._replace(inputs=inputs, hints=hints), batch.outputs)

    return _probes.pred_as_input_spec(spec), map(transform, sample_iterator)


def process_random_pos(sample_iterator: Iterable[Feedback], rng: Any) -> Iterator[Feedback]:
    """Replaces `pos` `[B, n]` by sorted uniform numbers from a NumPy `rng`, string by string."""

    def transform(batch: Feedback) -> Feedback:
        inputs, _, _ = _whole(batch, "process_random_pos")
        given = {probe.name: probe for probe in inputs}
        pos, real = to_host((given["pos"].data, node_mask_of(batch)))
        pos = _probes.random_pos(pos, rng.uniform(size=pos.shape), real, np)
        pos = to_device(pos.astype(np.float32))
        given["pos"] = DataPoint("pos", given["pos"].location, given["pos"].type_, pos)
        inputs = tuple(given.values())
        return Feedback(batch.features._replace(inputs=inputs), batch.outputs)

    return map(transform, sample_iterator)


def _whole(batch: Feedback, caller: str) -> Any:
    if is_chunk(batch):
        raise TypeError(f"{caller} needs whole trajectories. Apply it before chunkify.")
    return batch.features
