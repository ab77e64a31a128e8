"""Cuts a stream of whole trajectories into chunks of a fixed length.

The backlog is kept on the host as packed rows, so batches of any padding cause no compilation.
"""

import dataclasses
import math
import weakref
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Self

import jax
import numpy as np
from numpy.typing import DTypeLike

from clrs_data._batches import Batch
from clrs_data._loading._queues import Queues
from clrs_data.samplers.runtime import checks, memory, own_transfers, program, require_unforked
from clrs_data.specs import (
    AnyArray,
    DataPoint,
    FeaturesChunked,
    Feedback,
    Stage,
    Trajectory,
    dtype_of,
)

# A packed row holds one step's hints, and then these two columns.
_IS_FIRST = -2
_IS_LAST = -1


def chunkify(dataset: Iterable[Feedback], chunk_length: int) -> Iterator[Feedback]:
    """Joins each lane's trajectories end to end, and yields `chunk_length` rows at a time.

    Args:
      dataset: Batches of whole trajectories, ours or dm-clrs's, of one algorithm and size. A batch
        smaller than the first fills the first lanes.
      chunk_length: The rows in a chunk.

    Returns:
      Feedback with `FeaturesChunked`. Every probe is `[chunk_length, B, ...]`: inputs and outputs
      repeat along their trajectory. `is_first` and `is_last`, `[chunk_length, B]`, mark its ends.
      If `dataset` ends, every trajectory is delivered and the rest is zeros.

    A batch is read when some lane runs short, so the other lanes build up a backlog, held without
    padding. After k batches it is about sqrt(k) standard deviations of a length per lane. It grows
    in proportion to k if a lane always gets longer samples, as when a split repeats in order, until
    the memory limit stops it. A batch that equals the one before it shares that one's rows, and
    adds only their numbers.
    """
    return chunks_of(dataset, chunk_length, np.float32)


def chunks_of(
    dataset: Iterable[Feedback], chunk_length: int, dtype: DTypeLike
) -> Iterator[Feedback]:
    """`chunkify`, packing in `dtype`. With float64, probes keep that dtype and stay on the host."""
    if isinstance(dataset, Feedback):
        raise TypeError("chunkify takes an iterable of Feedback. Put this batch in a list.")
    return _chunks(iter(dataset), checks.integer("chunk_length", chunk_length, 1), np.dtype(dtype))


def _chunks(batches: Iterator[Feedback], length: int, dtype: np.dtype) -> Iterator[Feedback]:
    first = next(batches, None)
    if first is None:
        return
    backlog = _Backlog(_read(first), length, dtype)
    del first  # Or this generator would keep the batch's memory for good.
    while True:
        while backlog.is_short():
            feedback = next(batches, None)
            if feedback is None:
                break
            backlog.add(_read(feedback))
        if backlog.is_empty():
            return
        yield backlog.take_chunk()


def _read(feedback: Feedback) -> Batch:
    batch = Batch.of_whole(feedback, "chunkify")
    if len(batch.layout.lanes) != 1:
        raise ValueError("chunkify takes batches, with lengths [B]. Batch the samples first.")
    return batch


class _PackedProbe(NamedTuple):
    """What it takes to rebuild a probe from its columns of a packed row."""

    name: str
    location: str
    type_: str
    shape: tuple[int, ...]  # Of one sample at one step.


class _Packing(NamedTuple):
    """The probes of each stage, in the order of their columns."""

    inputs: tuple[_PackedProbe, ...]
    hints: tuple[_PackedProbe, ...]
    outputs: tuple[_PackedProbe, ...]

    @classmethod
    def of(cls, batch: Batch) -> Self:
        def packed(stage: Stage) -> tuple[_PackedProbe, ...]:
            leading = len(batch.layout.leading_axes(stage))
            return tuple(
                _PackedProbe(probe.name, probe.location, probe.type_, probe.data.shape[leading:])
                for probe in batch.probes(stage)
            )

        return cls(packed(Stage.INPUT), packed(Stage.HINT), packed(Stage.OUTPUT))

    def probes(self) -> set[_PackedProbe]:
        return {*self.inputs, *self.hints, *self.outputs}


class _Backlog:
    """What has been read and not yet delivered.

    Each lane queues a row for every step, and another for every sample's inputs and outputs. Rows
    are floats throughout, in which node indices are exact.
    """

    def __init__(self, first: Batch, length: int, dtype: np.dtype) -> None:
        self._packing = _Packing.of(first)
        self._length = length
        (self._lanes,) = first.layout.lanes
        step_width = _width(self._packing.hints)
        sample_width = _width(self._packing.inputs + self._packing.outputs)
        chunk_bytes = dtype.itemsize * length * self._lanes * (step_width + sample_width)
        memory.require(chunk_bytes, "A chunk", "Use a shorter one")
        self._steps = Queues(self._lanes, step_width + 2, dtype)
        self._samples = Queues(self._lanes, sample_width, dtype)
        # The last batch, by identity and by value. One that repeats it shares its rows.
        self._last_arrays: list[weakref.ref[jax.Array]] = []
        self._last_values: list[np.ndarray] = []
        self.add(first)

    def is_short(self) -> bool:
        """Whether some lane has too few steps for a chunk."""
        return bool(self._steps.sizes.min() < self._length)

    def is_empty(self) -> bool:
        return not self._steps.sizes.any()

    def add(self, batch: Batch) -> None:
        """Queues each of a batch's trajectories in its lane."""
        require_unforked()
        self._require_same_probes(batch)
        arrays = [batch.lengths, *(probe.data for _, probe in batch.staged_probes())]
        if _same_objects(arrays, self._last_arrays):
            self._repeat_last()
            return
        with own_transfers():
            self._pack(batch)
        # NumPy arrays may be changed by their owner, so only JAX's are known by their identity.
        self._last_arrays = [weakref.ref(array) for array in arrays if isinstance(array, jax.Array)]

    def take_chunk(self) -> Feedback:
        """Removes the next chunk. A lane that runs out is filled with zeros."""
        steps = self._steps.peek(np.arange(self._length)[:, None])
        is_last = steps[..., _IS_LAST].astype(np.int64)
        ended = is_last.cumsum(axis=0)  # [T, B] how many samples have ended, this step included
        samples = self._samples.peek(ended - is_last)
        self._steps.drop(np.minimum(self._steps.sizes, self._length))
        self._samples.drop(ended[-1])
        if steps.dtype == np.float64:
            return _unpack(steps, samples, self._packing)
        with own_transfers():
            return _unpack_on_device(steps, samples, packing=self._packing)

    def _pack(self, batch: Batch) -> None:
        lengths = self._checked_lengths(batch)
        lane, step = np.nonzero(np.arange(lengths.max()) < lengths[:, None])
        places = step * len(lengths) + lane
        hints = [_merge_rows_and_lanes(hint.data).take(places, axis=0) for hint in batch.hints]
        samples = [np.asarray(probe.data).copy() for probe in (*batch.inputs, *batch.outputs)]
        values = [lengths, *samples, *hints]
        if _same_bits(values, self._last_values):
            self._repeat_last()
            return
        self._last_values = values
        is_first = step == 0
        is_last = step == lengths[lane] - 1
        self._steps.extend(lane, step, [*hints, is_first, is_last])
        self._samples.extend(np.arange(len(lengths)), np.zeros_like(lengths), samples)

    def _repeat_last(self) -> None:
        self._steps.repeat()
        self._samples.repeat()

    def _require_same_probes(self, batch: Batch) -> None:
        packing = _Packing.of(batch)
        if packing != self._packing:
            changed = packing.probes() ^ self._packing.probes()
            raise ValueError(
                "A batch's probes differ from the first batch's in their order or in "
                f"{sorted((probe.name, probe.shape) for probe in changed)}. "
                "Chunkify each algorithm apart, and give all sizes one shape with pad()."
            )

    def _checked_lengths(self, batch: Batch) -> np.ndarray:
        """The batch's lengths, once each trajectory is known to have a lane and all its rows."""
        lengths = np.asarray(batch.lengths).astype(np.int64)
        if len(lengths) > self._lanes:
            raise ValueError(
                f"A batch of {len(lengths)} follows a first batch of {self._lanes}, which set the "
                "number of lanes. Keep the batch size."
            )
        if lengths.min() < 1:
            raise ValueError(f"A trajectory has length {lengths.min()}. Leave that sample out.")
        for hint in batch.hints:
            if lengths.max() > len(hint.data):
                raise ValueError(
                    f"A trajectory of {lengths.max()} steps has only {len(hint.data)} rows of "
                    f"{hint.name!r}. Raise max_steps, or use Task.next_chunk."
                )
        return lengths


def _width(probes: Iterable[_PackedProbe]) -> int:
    """How many columns of a packed row these probes take."""
    return sum(math.prod(probe.shape) for probe in probes)


def _same_objects(arrays: Sequence[AnyArray], earlier: Sequence[weakref.ref[jax.Array]]) -> bool:
    return len(arrays) == len(earlier) and all(
        array is reference() for array, reference in zip(arrays, earlier, strict=True)
    )


def _same_bits(arrays: Sequence[np.ndarray], earlier: Sequence[np.ndarray]) -> bool:
    return len(arrays) == len(earlier) and all(
        new.dtype == old.dtype and new.tobytes() == old.tobytes()
        for new, old in zip(arrays, earlier, strict=True)
    )


def _merge_rows_and_lanes(hint: AnyArray) -> np.ndarray:
    """`[T, B, ...]` as `[T * B, ...]`."""
    rows, lanes, *shape = hint.shape
    return np.asarray(hint).reshape(rows * lanes, *shape)


@program()
def _unpack_on_device(steps: AnyArray, samples: AnyArray, *, packing: _Packing) -> Feedback:
    """`_unpack` as one program, which also gives each probe the dtype of its type."""

    def cast(probes: Trajectory) -> Trajectory:
        return tuple(
            dataclasses.replace(probe, data=probe.data.astype(dtype_of(probe.type_)))
            for probe in probes
        )

    features, outputs = _unpack(steps, samples, packing)
    features = features._replace(inputs=cast(features.inputs), hints=cast(features.hints))
    return Feedback(features, cast(outputs))


def _unpack(steps: AnyArray, samples: AnyArray, packing: _Packing) -> Feedback:
    """The chunk in packed rows `[T, B, width]`, of each step and of the sample that it is in."""
    features = FeaturesChunked(
        inputs=_unpack_probes(samples, packing.inputs),
        hints=_unpack_probes(steps, packing.hints),
        is_first=steps[..., _IS_FIRST].astype(np.int32),
        is_last=steps[..., _IS_LAST].astype(np.int32),
    )
    return Feedback(features, _unpack_probes(samples, packing.outputs, _width(packing.inputs)))


def _unpack_probes(rows: AnyArray, probes: Iterable[_PackedProbe], start: int = 0) -> Trajectory:
    """The probes in consecutive columns of packed rows, from column `start` on."""
    unpacked = []
    for probe in probes:
        end = start + math.prod(probe.shape)
        data = rows[..., start:end].reshape(*rows.shape[:-1], *probe.shape)
        unpacked.append(DataPoint(probe.name, probe.location, probe.type_, data))
        start = end
    return tuple(unpacked)
