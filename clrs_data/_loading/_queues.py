"""The buffer in which chunkify's lanes wait."""

import math
from typing import NamedTuple

import numpy as np

from clrs_data.samplers.runtime import aligned, memory

_ZERO_ROW = 0  # Never written. It stands for whatever is past a lane's end.


class _Entries(NamedTuple):
    """Where some rows of the store wait. Each field is `[rows]`."""

    lane: np.ndarray
    offset: np.ndarray  # Past the last row that the lane had before.
    number: np.ndarray  # In the store.


class Queues:
    """A first-in, first-out queue of rows for each lane.

    The lanes share one store of rows and queue only the rows' numbers. So a deep lane costs the
    others little, and a row can wait many times while it is stored once.

    Attributes:
      sizes: How many rows wait in each lane.
    """

    def __init__(self, lanes: int, width: int, dtype: np.dtype) -> None:
        self.sizes = np.zeros(lanes, np.int64)
        self._ring = np.zeros((lanes, 1), np.intp)  # Each lane's numbers, in a circular buffer.
        self._heads = np.zeros(lanes, np.int64)  # Where in the ring each lane begins.
        self._store = np.zeros((1, width), dtype)
        self._free = np.zeros(0, np.intp)  # The numbers of the store's unused rows.
        self._last_entries = _Entries(*np.zeros((3, 0), np.intp))

    def extend(self, lane: np.ndarray, offset: np.ndarray, columns: list[np.ndarray]) -> None:
        """Queues rows, given as columns `[rows, ...]`, each `offset` past the end of its lane."""
        count = len(lane)
        if count > len(self._free):
            self._make_room(count)
        numbers = self._free[:count]
        self._free = self._free[count:]
        flat = [part.reshape(count, math.prod(part.shape[1:])) for part in columns]
        if flat:  # A batch may have neither inputs nor outputs.
            self._store[numbers] = np.concatenate(flat, axis=1, dtype=self._store.dtype)
        self._last_entries = _Entries(lane, offset, numbers)
        self.repeat()

    def repeat(self) -> None:
        """Queues the rows of the last `extend` again, without a copy."""
        lane, offset, numbers = self._last_entries
        sizes = self.sizes + np.bincount(lane, minlength=len(self.sizes))
        if sizes.max() > self._ring.shape[1]:
            self._deepen(int(sizes.max() * 1.5))
        self._ring.put(self._places(lane, self.sizes[lane] + offset), numbers)
        self.sizes = sizes

    def peek(self, offsets: np.ndarray) -> np.ndarray:
        """The rows at offsets `[length, lanes]` from the front. Those past the end are zero."""
        numbers = self._numbers(offsets)
        rows = aligned((*numbers.shape, self._store.shape[1]), self._store.dtype)
        return self._store.take(numbers, axis=0, out=rows, mode="clip")  # "raise" would buffer.

    def drop(self, counts: np.ndarray) -> None:
        """Removes `counts` `[lanes]` rows from the front of the lanes."""
        self._heads += counts
        self.sizes -= counts

    def _places(self, lane: np.ndarray, offset: np.ndarray) -> np.ndarray:
        """The indices into the flattened ring of these offsets from the lanes' fronts."""
        depth = self._ring.shape[1]
        return lane * depth + (self._heads[lane] + offset) % depth

    def _numbers(self, offsets: np.ndarray) -> np.ndarray:
        """The numbers of the rows at offsets `[length, lanes]` from the front."""
        numbers = self._ring.take(self._places(np.arange(len(self.sizes)), offsets))
        return np.where(offsets < self.sizes, numbers, _ZERO_ROW)

    def _waiting(self) -> np.ndarray:
        """The numbers of all rows that wait, `[longest, lanes]`."""
        return self._numbers(np.arange(self.sizes.max())[:, None])

    def _make_room(self, count: int) -> None:
        """Frees the rows that no lane waits for, and leaves slack so that this is seldom needed."""
        used = np.zeros(len(self._store), bool)
        used[_ZERO_ROW] = True
        used[self._waiting()] = True
        needed = int(np.count_nonzero(used)) + count
        roomy = needed + max(needed // 4, count)
        wanted = roomy if memory.fits(self._bytes(roomy)) else needed
        capacity = max(wanted, len(used))
        _require_memory(self._bytes(capacity))
        # In place, so the allocator can move pages and not copy them. No view outlives a call.
        self._store.resize((capacity, self._store.shape[1]), refcheck=False)
        self._free = np.concatenate([np.flatnonzero(~used), np.arange(len(used), capacity)])

    def _deepen(self, depth: int) -> None:
        """Moves the lanes to a ring with `depth` places for each."""
        _require_memory(self._store.nbytes + len(self.sizes) * depth * self._ring.itemsize)
        waiting = self._waiting()
        self._ring = np.zeros((len(self.sizes), depth), np.intp)
        self._ring[:, : len(waiting)] = waiting.T
        self._heads = np.zeros_like(self._heads)

    def _bytes(self, capacity: int) -> int:
        """The memory that the queues would take with a store of `capacity` rows."""
        return capacity * self._store[0].nbytes + self._ring.nbytes


def _require_memory(num_bytes: int) -> None:
    remedy = "Its lanes have drifted apart: shuffle the samples, or use Task.next_chunk"
    memory.require(num_bytes, "chunkify's backlog", remedy)
