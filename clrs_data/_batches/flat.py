"""Feedback as a flat dict, batch axis first: `input_A`, `hint_pi_h`, `output_pi`, `lengths`."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias

import numpy as np

from clrs_data.samplers.runtime import to_device
from clrs_data.specs import DataPoint, Features, Feedback, Spec, Stage, dtype_of, probes_by_stage

Flat: TypeAlias = dict[str, np.ndarray]

LENGTHS = "lengths"


def keys_of(spec: Spec) -> dict[str, str]:
    """Maps each probe's key to its name."""
    return {f"{stage}_{name}": name for name, (stage, _, _) in spec.items()}


def dtypes_of(spec: Spec) -> dict[str, np.dtype]:
    """The dtype in which each key is delivered."""
    probes = {key: dtype_of(spec[name][2]) for key, name in keys_of(spec).items()}
    return probes | {LENGTHS: np.dtype(np.int32)}


def is_hint(key: str) -> bool:
    """Whether a key holds a hint, whose second axis is its rows."""
    return key.startswith(f"{Stage.HINT}_")


def flatten(batch: Feedback) -> Flat:
    """A batch of whole trajectories as read-only views `[B, ...]`, with hints `[B, T, ...]`."""
    columns = {}
    for stage, probes in probes_by_stage(batch).items():
        for probe in probes:
            data = np.asarray(probe.data)
            columns[f"{stage}_{probe.name}"] = data.swapaxes(0, 1) if stage == Stage.HINT else data
    return columns | {LENGTHS: np.asarray(batch.features.lengths)}


def unflatten(batch: Mapping[str, np.ndarray], spec: Spec) -> Feedback:
    """The inverse of `flatten`, on the default device and in the order of `spec`.

    The result may share memory with `batch`.
    """
    probes: dict[str, list[DataPoint]] = {stage: [] for stage in Stage}
    for key, name in keys_of(spec).items():
        stage, location, type_ = spec[name]
        data = batch[key].swapaxes(0, 1) if stage == Stage.HINT else batch[key]
        data = np.asarray(data, dtype_of(type_), order="C")
        probes[stage].append(DataPoint(name, location, type_, data))
    lengths = np.asarray(batch[LENGTHS], np.int32)
    features = Features(tuple(probes[Stage.INPUT]), tuple(probes[Stage.HINT]), lengths)
    return to_device(Feedback(features, tuple(probes[Stage.OUTPUT])))


def unstack(batch: Flat) -> Iterable[Flat]:
    """Each sample of a batch, as views."""
    for lane in range(len(batch[LENGTHS])):
        yield {key: column[lane, ...] for key, column in batch.items()}
