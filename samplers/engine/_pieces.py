"""A batch, put together on the host from what calls of a program gave."""

from typing import Any

import jax
import numpy as np

from clrs_data.samplers.engine._machine import Machine
from clrs_data.samplers.runtime import aligned
from clrs_data.specs import DataPoint, Features, Feedback, Trajectory, count_node_axes


class Pieces:
    """Takes the calls in order, group by group. What needs no cutting or joining is untouched."""

    def __init__(self, machine: Machine, most_rows: float) -> None:
        self._machine, self._most_rows = machine, most_rows
        self._hints: list[tuple[int, int, Trajectory]] = []  # With their first row and lane.
        self._ends: list[tuple[Trajectory, Any, Trajectory]] = []
        self._count = self.longest = 0

    def add(self, feedback: Feedback, first: int, end: int, lanes: int, is_last: bool) -> None:
        (inputs, hints, lengths), outputs = feedback
        if hints and first < self._most_rows:
            is_whole = is_last and not self._hints and lanes == len(lengths)
            rows = len(hints[0].data) if is_whole else int(min(end, self._most_rows)) - first
            self._hints.append((first, self._count, self._cut(hints, rows, lanes)))
        if is_last:
            ends = self._cut(inputs, lanes), _corner(lengths, (lanes,)), self._cut(outputs, lanes)
            self._ends.append(ends)
            self._count, self.longest = self._count + lanes, max(self.longest, end)

    def joined(self, rows: int) -> Feedback:
        inputs, lengths, outputs = self._ends[0]
        if len(self._ends) > 1:
            inputs, lengths, outputs = jax.tree.map(lambda *x: np.concatenate(x), *self._ends)
        return Feedback(Features(inputs, self._joined_hints(rows), lengths), outputs)

    def _joined_hints(self, rows: int) -> Trajectory:
        if not self._hints:
            return ()
        first = self._hints[0][2]
        if len(self._hints) == 1 and len(first[0].data) >= rows:
            return self._cut(first, rows, self._count)
        hints = jax.tree.map(
            lambda x: aligned((rows, self._count, *x.shape[2:]), x.dtype, np.zeros), first
        )
        while self._hints:  # Each is let go at once, so that the hints are not held twice.
            row, lane, piece = self._hints.pop()
            for whole, part in zip(hints, piece, strict=True):
                values = np.asarray(part.data)[: rows - row]
                whole.data[row : row + len(values), lane : lane + values.shape[1]] = values
        return hints

    def _cut(self, probes: Trajectory, *leading: int) -> Trajectory:
        n, sparse = self._machine.num_nodes, self._machine.sparse

        def cut(probe: DataPoint) -> DataPoint:
            axes = 0 if sparse else count_node_axes(probe.location, probe.type_)  # Never padded.
            data = _corner(probe.data, (*leading, *[n] * axes))
            return (
                probe
                if data is probe.data
                else DataPoint(probe.name, probe.location, probe.type_, data)
            )

        return tuple(map(cut, probes))


def _corner(block: Any, shape: tuple[int, ...]) -> Any:
    """The start of the first axes. A view keeps its whole block alive, so a small one is copied."""
    if block.shape[: len(shape)] == shape:
        return block
    view = np.asarray(block)[tuple(map(slice, shape))]
    if view.flags.c_contiguous and 2 * view.size >= block.size:
        return view
    copy = aligned(view.shape, view.dtype)
    copy[...] = view
    return copy
