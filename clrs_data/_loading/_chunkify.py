"""Cuts a stream of whole trajectories into chunks of a fixed length.

The backlog is kept on the host as packed rows, so batches of any padding cause no compilation.
"""

import dataclasses
import math
import weakref
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from clrs_data._batches import require_pointers_fit
from clrs_data._loading._queues import Queues
from clrs_data.samplers.runtime import checks, memory, own_transfers, program, require_unforked
from clrs_data.specs import DataPoint, FeaturesChunked, Feedback, Trajectory, dtype_of, is_chunk

_IS_FIRST, _IS_LAST = -2, -1  # The last two columns of a packed row.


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
    in proportion to k if a lane always gets longer samples. A batch that equals the one before it
    shares that one's rows, and adds only their numbers.
    """
    return chunks_of(dataset, chunk_length, np.float32)


def chunks_of(dataset: Iterable[Feedback], chunk_length: int, dtype: Any) -> Iterator[Feedback]:
    """With float64, the chunks stay on the host, and every probe has that dtype."""
    if isinstance(dataset, Feedback):
        raise TypeError("chunkify takes an iterable of Feedback. Put this batch in a list.")
    return _chunks(iter(dataset), checks.integer("chunk_length", chunk_length, 1), np.dtype(dtype))


def _chunks(batches: Iterator[Feedback], length: int, dtype: np.dtype) -> Iterator[Feedback]:
    first = next(batches, None)
    if first is None:
        return
    backlog = _Backlog(first, length, dtype)
    del first
    while True:
        while backlog.rows.sizes.min() < length and (batch := next(batches, None)) is not None:
            backlog.add(batch)
        if not backlog.rows.sizes.any():
            return
        with own_transfers():
            chunk = backlog.take()
        yield chunk


class _Probe(NamedTuple):
    name: str
    location: str
    type_: str
    shape: tuple[int, ...]  # Of one sample at one step.


class _Layout(NamedTuple):
    inputs: tuple[_Probe, ...]
    hints: tuple[_Probe, ...]
    outputs: tuple[_Probe, ...]

    @classmethod
    def of(cls, batch: Feedback) -> "_Layout":
        if is_chunk(batch):
            raise TypeError("chunkify takes whole trajectories, but an item is already a chunk.")
        if np.ndim(batch.features.lengths) != 1:
            raise ValueError("chunkify takes batches, with lengths [B]. Batch the samples first.")

        def probes(points: Trajectory, leading: int) -> tuple[_Probe, ...]:
            return tuple(
                _Probe(p.name, p.location, p.type_, p.data.shape[leading:]) for p in points
            )

        inputs, hints, _ = batch.features
        return cls(probes(inputs, 1), probes(hints, 2), probes(batch.outputs, 1))


class _Backlog:
    """What has been read and not yet delivered. Node indices are exact in float32."""

    def __init__(self, first: Feedback, length: int, dtype: np.dtype) -> None:
        self._layout, self._length = _Layout.of(first), length
        lanes = len(first.features.lengths)
        inputs, hints, outputs = (sum(math.prod(p.shape) for p in part) for part in self._layout)
        memory.require(
            dtype.itemsize * length * lanes * (inputs + hints + outputs),
            "A chunk",
            "Use a shorter one",
        )
        self.rows = Queues(lanes, hints + 2, dtype)
        self._samples = Queues(lanes, inputs + outputs, dtype)
        self._latest_arrays: list[weakref.ref[jax.Array]] = []
        self._latest_parts: list[np.ndarray] = []
        self.add(first)

    def add(self, batch: Feedback) -> None:
        require_unforked()
        with own_transfers():
            self._add(batch)

    def _add(self, batch: Feedback) -> None:
        self._check_layout(batch)
        inputs, hints, lengths = batch.features
        arrays = [lengths, *(probe.data for probe in (*inputs, *hints, *batch.outputs))]
        if _same_objects(arrays, self._latest_arrays):
            self._repeat()
            return
        self._pack(batch)
        # NumPy arrays may be changed by their owner, so only JAX's are known by their identity.
        self._latest_arrays = [weakref.ref(each) for each in arrays if isinstance(each, jax.Array)]

    def _pack(self, batch: Feedback) -> None:
        require_pointers_fit(batch)
        lengths = self._checked_lengths(batch)
        inputs, hints, _ = batch.features
        lane, step = np.nonzero(np.arange(lengths.max()) < lengths[:, None])
        places = step * len(lengths) + lane
        live = [_merged(hint.data).take(places, axis=0) for hint in hints]
        samples = [np.asarray(probe.data).copy() for probe in (*inputs, *batch.outputs)]
        parts = [lengths, *samples, *live]
        if _same_bits(parts, self._latest_parts):
            self._repeat()
            return
        self._latest_parts = parts
        self.rows.extend(lane, step, [*live, step == 0, step == lengths[lane] - 1])
        self._samples.extend(np.arange(len(lengths)), np.zeros_like(lengths), samples)

    def _repeat(self) -> None:
        self.rows.repeat()
        self._samples.repeat()

    def take(self) -> Feedback:
        rows = self.rows.peek(np.arange(self._length)[:, None])
        is_last = rows[..., _IS_LAST].astype(np.int64)
        ended = is_last.cumsum(axis=0)
        samples = self._samples.peek(ended - is_last)
        self.rows.drop(np.minimum(self.rows.sizes, self._length))
        self._samples.drop(ended[-1])
        if rows.dtype == np.float64:
            return _split(rows, samples, self._layout, np)
        return _unpacked(rows, samples, layout=self._layout)

    def _check_layout(self, batch: Feedback) -> None:
        layout = _Layout.of(batch)
        if layout != self._layout:
            changed = {*sum(layout, ())} ^ {*sum(self._layout, ())}
            raise ValueError(
                "A batch's probes differ from the first batch's in their order or in "
                f"{sorted((p.name, p.shape) for p in changed)}. "
                "Chunkify each algorithm apart, and give all sizes one shape with pad()."
            )

    def _checked_lengths(self, batch: Feedback) -> np.ndarray:
        lengths = np.asarray(batch.features.lengths).astype(np.int64)
        if len(lengths) > len(self.rows.sizes):
            raise ValueError(
                f"A batch of {len(lengths)} follows a first batch of {len(self.rows.sizes)}, which "
                "set the number of lanes. Keep the batch size."
            )
        if lengths.min() < 1:
            raise ValueError(f"A trajectory has length {lengths.min()}. Leave that sample out.")
        for hint in batch.features.hints:
            if lengths.max() > len(hint.data):
                raise ValueError(
                    f"A trajectory of {lengths.max()} steps has only {len(hint.data)} rows of "
                    f"{hint.name!r}. Raise max_steps, or use Task.next_chunk."
                )
        return lengths


def _same_objects(arrays: list[Any], earlier: list[weakref.ref[jax.Array]]) -> bool:
    return len(arrays) == len(earlier) and all(
        array is reference() for array, reference in zip(arrays, earlier, strict=True)
    )


def _same_bits(parts: list[np.ndarray], earlier: list[np.ndarray]) -> bool:
    return len(parts) == len(earlier) and all(
        a.dtype == b.dtype and a.tobytes() == b.tobytes()
        for a, b in zip(parts, earlier, strict=True)
    )


def _merged(hint: Any) -> np.ndarray:
    """`[T, B, ...]` as `[T * B, ...]`."""
    rows, lanes, *shape = hint.shape
    return np.asarray(hint).reshape(rows * lanes, *shape)


@program()
def _unpacked(rows: Any, samples: Any, *, layout: _Layout) -> Feedback:
    def typed(probe: DataPoint) -> DataPoint:
        return dataclasses.replace(probe, data=probe.data.astype(dtype_of(probe.type_)))

    (inputs, hints, *markers), outputs = _split(rows, samples, layout, jnp)
    inputs, hints, outputs = (tuple(map(typed, probes)) for probes in (inputs, hints, outputs))
    return Feedback(FeaturesChunked(inputs, hints, *markers), outputs)


def _split(rows: Any, samples: Any, layout: _Layout, xp: Any) -> Feedback:
    def split(packed: Any, probes: tuple[_Probe, ...]) -> Trajectory:
        ends = np.cumsum([math.prod(probe.shape) for probe in probes], dtype=int)
        parts = xp.split(packed, ends, axis=-1)[:-1]
        return tuple(
            DataPoint(name, location, type_, part.reshape(*part.shape[:2], *shape))
            for (name, location, type_, shape), part in zip(probes, parts, strict=True)
        )

    both, count = split(samples, layout.inputs + layout.outputs), len(layout.inputs)
    is_first, is_last = (rows[..., marker].astype(jnp.int32) for marker in (_IS_FIRST, _IS_LAST))
    return Feedback(
        FeaturesChunked(both[:count], split(rows, layout.hints), is_first, is_last), both[count:]
    )
