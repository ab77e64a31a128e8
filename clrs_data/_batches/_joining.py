"""Joins batches into one."""

import dataclasses
from collections.abc import Iterable, Sequence
from types import ModuleType

import jax
import numpy as np

from clrs_data._batches._batch import Batch
from clrs_data.samplers.runtime import memory, namespace_of, own_transfers, to_device
from clrs_data.specs import AnyArray, DataPoint, Features, Feedback, Stage, Trajectory, dtype_of


def concatenate(batches: Iterable[Feedback]) -> Feedback:
    """Joins batches of whole trajectories along `B`, with hints padded to the largest `T`.

    A single sample, whose `lengths` is `[]`, counts as a batch of one. It works under `jit`.
    """
    parts = _read_within_limit(batches)
    xp = namespace_of(parts)
    rows = max(part.layout.rows for part in parts)
    with own_transfers():
        inputs = _joined_stage(parts, Stage.INPUT, xp)
        hints = _joined_stage(parts, Stage.HINT, xp)
        outputs = _joined_stage(parts, Stage.OUTPUT, xp)
        for part in parts:
            _require_uncut(part, rows)
        lengths = xp.hstack([xp.asarray(part.lengths, np.int32) for part in parts])
        return to_device(Feedback(Features(inputs, hints, lengths), outputs))


def _read_within_limit(batches: Iterable[Feedback]) -> list[Batch]:
    """The batches as a list. An endless stream is refused once it passes the memory limit."""
    if isinstance(batches, Feedback):
        raise TypeError("concatenate takes several batches. Put them in a list.")
    parts = []
    num_bytes = 0
    for feedback in batches:
        part = Batch.of_whole(feedback, "concatenate")
        parts.append(part)
        num_bytes += sum(4 * probe.data.size for _, probe in part.staged_probes())
        memory.require(num_bytes, f"Joining the first {len(parts)} batches", "Join fewer")
    if not parts:
        raise ValueError("There is nothing to join. Give at least one batch.")
    return parts


def _require_uncut(part: Batch, joined_rows: int) -> None:
    """Refuses to pad hints that `max_steps` has cut, since the zeros would pass for true rows."""
    rows = part.layout.rows
    if rows == joined_rows or isinstance(part.lengths, jax.core.Tracer):
        return
    longest = int(part.lengths.max())
    if longest > rows:
        raise ValueError(
            f"A trajectory of {longest} steps has only {rows} rows of hints, and the padding would "
            "pass for the rest. Raise max_steps."
        )


def _joined_stage(parts: Sequence[Batch], stage: Stage, xp: ModuleType) -> Trajectory:
    labels = [[(p.name, p.location, p.type_) for p in part.probes(stage)] for part in parts]
    for other in labels:
        if other != labels[0]:
            raise ValueError(
                f"Cannot batch samples with different probes, {labels[0]} and {other}. "
                "Batch each algorithm apart."
            )
    lane_axis = 1 if parts[0].layout.has_rows(stage) else 0

    def with_lane_axis(part: Batch, probe: DataPoint) -> AnyArray:
        data = xp.asarray(probe.data, dtype_of(probe.type_))
        return data if part.layout.lanes else xp.expand_dims(data, lane_axis)

    joined = []
    for probes in zip(*(part.probes(stage) for part in parts), strict=True):
        arrays = list(map(with_lane_axis, parts, probes))
        _require_one_sample_shape(probes[0].name, [x.shape[lane_axis + 1 :] for x in arrays])
        if lane_axis:
            arrays = _with_equal_rows(probes[0].name, arrays, xp)
        joined.append(dataclasses.replace(probes[0], data=xp.concatenate(arrays, lane_axis)))
    return tuple(joined)


def _require_one_sample_shape(name: str, shapes: Sequence[tuple[int, ...]]) -> None:
    first, *others = dict.fromkeys(shapes)
    if others:
        raise ValueError(
            f"Cannot batch probe {name!r}: shapes {first} and {others[0]}. Batch each problem "
            "size apart, or give them one shape with pad()."
        )


def _with_equal_rows(name: str, hints: Sequence[AnyArray], xp: ModuleType) -> list[AnyArray]:
    """The hints `[T, B, ...]`, each padded with zeros to the largest `T`."""
    rows = max(map(len, hints))
    row_size = sum(hint[:1].size for hint in hints)
    memory.require(4 * rows * row_size, f"The joined hint {name!r}", "Join fewer batches")
    return [xp.pad(x, [(0, rows - len(x))] + [(0, 0)] * (x.ndim - 1)) for x in hints]
