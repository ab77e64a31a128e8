"""The buffer in which chunkify's lanes wait."""

import math

import numpy as np

from clrs_data.samplers.runtime import aligned, memory


class Queues:
    """A first-in, first-out queue of float32 rows for each lane, in one ring buffer."""

    def __init__(self, lanes: int, width: int) -> None:
        self.sizes = np.zeros(lanes, np.int64)
        self._heads = np.zeros(lanes, np.int64)
        self._capacity = 1
        self._ring = np.zeros((lanes, width), np.float32)  # Each lane has `_capacity` rows in turn.

    def extend(self, lane: np.ndarray, offset: np.ndarray, columns: list[np.ndarray]) -> None:
        """Puts each row, given in parts `[rows, ...]`, `offset` past its lane's last."""
        sizes = self.sizes + np.bincount(lane, minlength=len(self.sizes))
        if sizes.max() > self._capacity:
            self._grow(int(sizes.max() * 1.5))
        places, start = self._places(lane, self.sizes[lane] + offset), 0
        for part in columns:
            width = math.prod(part.shape[1:])
            self._ring[places, start : start + width] = part.reshape(len(places), width)
            start += width
        self.sizes = sizes

    def peek(self, offsets: np.ndarray) -> np.ndarray:
        """The rows at offsets `[length, lanes]` from the front. Those past the end are zero."""
        places = self._places(np.arange(len(self.sizes)), offsets)
        rows = aligned((*places.shape, self._ring.shape[1]), self._ring.dtype)
        self._ring.take(places, 0, rows, "clip")
        rows[offsets >= self.sizes] = 0
        return rows

    def drop(self, counts: np.ndarray) -> None:
        self._heads += counts
        self.sizes -= counts

    def _places(self, lane: np.ndarray, offset: np.ndarray) -> np.ndarray:
        return lane * self._capacity + (self._heads[lane] + offset) % self._capacity

    def _grow(self, capacity: int) -> None:
        lanes, width = len(self.sizes), self._ring.shape[1]
        remedy = "Its lanes have drifted apart: shuffle the samples, or use Task.next_chunk"
        memory.require(4 * lanes * capacity * width, "chunkify's backlog", remedy)
        ring = np.empty((lanes * capacity, width), np.float32)
        lane, offset = np.nonzero(np.arange(self._capacity) < self.sizes[:, None])
        ring[lane * capacity + offset] = self._ring[self._places(lane, offset)]
        self._ring, self._capacity, self._heads = ring, capacity, np.zeros_like(self._heads)
