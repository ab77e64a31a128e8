"""The buffer in which chunkify's lanes wait."""

import numpy as np

from clrs_data.samplers import _memory


class Queues:
    """A first-in, first-out queue of float32 rows for each lane, in one ring buffer."""

    def __init__(self, lanes: int, width: int) -> None:
        self.sizes = np.zeros(lanes, np.int64)
        self._heads = np.zeros(lanes, np.int64)
        self._ring = np.zeros((lanes, 1, width), np.float32)

    def extend(self, lane: np.ndarray, offset: np.ndarray, rows: np.ndarray) -> None:
        """Puts each row `offset` places past the end of its lane's queue."""
        sizes = self.sizes + np.bincount(lane, minlength=len(self.sizes))
        if sizes.max() > self._ring.shape[1]:
            self._grow(int(sizes.max() * 1.5))
        ends = self._heads + self.sizes
        self._ring[lane, (ends[lane] + offset) % self._ring.shape[1]] = rows
        self.sizes = sizes

    def peek(self, offsets: np.ndarray) -> np.ndarray:
        """The rows at offsets `[length, lanes]` from the front. Those past the end are zero."""
        rows = self._ring[np.arange(len(self.sizes)), (self._heads + offsets) % self._ring.shape[1]]
        rows[offsets >= self.sizes] = 0
        return rows

    def drop(self, counts: np.ndarray) -> None:
        self._heads += counts
        self.sizes -= counts

    def _grow(self, capacity: int) -> None:
        lanes, old_capacity, width = self._ring.shape
        remedy = "Its lanes have drifted apart: shuffle the samples, or use Task.next_chunk"
        _memory.require(4 * lanes * capacity * width, "chunkify's backlog", remedy)
        ring = np.zeros((lanes, capacity, width), np.float32)
        lane, offset = np.nonzero(np.arange(old_capacity) < self.sizes[:, None])
        ring[lane, offset] = self._ring[lane, (self._heads[lane] + offset) % old_capacity]
        self._ring, self._heads = ring, np.zeros_like(self._heads)
