"""Joins batches into one."""

from collections.abc import Iterable, Sequence
from typing import Any

import jax
import numpy as np

from clrs_data._batches._frames import require_pointers_fit
from clrs_data.samplers.runtime import memory, namespace_of, own_transfers, to_device
from clrs_data.specs import DataPoint, Features, Feedback, Trajectory, dtype_of, is_chunk


def concatenate(batches: Iterable[Feedback]) -> Feedback:
    """Joins batches of whole trajectories along `B`, with hints padded to the largest `T`.

    A single sample, whose `lengths` is `[]`, counts as a batch of one. It works under `jit`.
    """
    if isinstance(batches, Feedback):
        raise TypeError("concatenate takes several batches. Put them in a list.")
    listed, held = [], 0
    for batch in batches:
        if is_chunk(batch):
            raise TypeError("Chunks cannot be joined. Pass batches of whole trajectories.")
        require_pointers_fit(batch)
        listed.append(batch)
        held += sum(
            4 * probe.data.size
            for probe in (*batch.features.inputs, *batch.features.hints, *batch.outputs)
        )
        memory.require(held, f"Joining the first {len(listed)} batches", "Join fewer")
    if not listed:
        raise ValueError("There is nothing to join. Give at least one batch.")
    xp = namespace_of(listed)
    with own_transfers():
        lengths = [xp.asarray(batch.features.lengths, np.int32) for batch in listed]
        single = [each.ndim == 0 for each in lengths]
        stages = zip(*((*batch.features[:2], batch.outputs) for batch in listed), strict=True)
        inputs, hints, outputs = (
            _joined(trajectories, single, axis, xp)
            for trajectories, axis in zip(stages, (0, 1, 0), strict=True)
        )
        for batch, own in zip(listed if hints else (), lengths, strict=False):
            rows = len(batch.features.hints[0].data)
            if (
                rows < len(hints[0].data)
                and not isinstance(own, jax.core.Tracer)
                and own.max() > rows
            ):
                raise ValueError(
                    f"A trajectory of {own.max()} steps has only {rows} rows of hints, and the "
                    "padding would pass for the rest. Raise max_steps."
                )
        return to_device(Feedback(Features(inputs, hints, xp.hstack(lengths)), outputs))


def _joined(
    trajectories: Sequence[Trajectory], single: list[bool], axis: int, xp: Any
) -> Trajectory:
    labels = [[(p.name, p.location, p.type_) for p in probes] for probes in trajectories]
    for other in labels:
        if other != labels[0]:
            raise ValueError(
                f"Cannot batch samples with different probes, {labels[0]} and {other}. "
                "Batch each algorithm apart."
            )
    joined = []
    for (name, location, type_), *probes in zip(labels[0], *trajectories, strict=True):
        arrays = [xp.asarray(probe.data, dtype_of(type_)) for probe in probes]
        arrays = [
            xp.expand_dims(x, axis) if one else x for x, one in zip(arrays, single, strict=True)
        ]
        first, *others = dict.fromkeys(array.shape[axis + 1 :] for array in arrays)
        if others:
            raise ValueError(
                f"Cannot batch probe {name!r}: shapes {first} and {others[0]}. Batch each problem "
                "size apart, or give them one shape with pad()."
            )
        if axis:
            rows = max(map(len, arrays))
            needed = 4 * rows * sum(array[:1].size for array in arrays)
            memory.require(needed, f"The joined hint {name!r}", "Join fewer batches")
            arrays = [xp.pad(x, [(0, rows - len(x))] + [(0, 0)] * (x.ndim - 1)) for x in arrays]
        joined.append(DataPoint(name, location, type_, xp.concatenate(arrays, axis)))
    return tuple(joined)
