"""A batch, put together on the host from what the calls of a program gave."""

from typing import NamedTuple

import jax
import numpy as np

from clrs_data.samplers.engine._machine import Machine
from clrs_data.samplers.runtime import aligned
from clrs_data.specs import AnyArray, DataPoint, Features, Feedback, Trajectory, count_node_axes


class _Block(NamedTuple):
    """The hints of one call, and where they belong in the batch."""

    first_row: int
    first_lane: int
    hints: Trajectory


class _Group(NamedTuple):
    """All but the hints of a group of lanes that has run to its end."""

    inputs: Trajectory
    lengths: AnyArray
    outputs: Trajectory


class Pieces:
    """Collects the calls in order, one group of lanes after another, and joins them.

    It cuts off the nodes and lanes that a shared program added. An array that needs no cutting
    or joining is handed on without a copy.

    Attributes:
      longest: The length of the longest trajectory that has ended.
    """

    def __init__(self, machine: Machine, most_rows: float) -> None:
        self.longest = 0
        self._machine = machine
        self._most_rows = most_rows
        self._blocks: list[_Block] = []
        self._groups: list[_Group] = []
        self._lanes_done = 0

    def add(self, feedback: Feedback, first: int, end: int, lanes: int, is_last: bool) -> None:
        """Takes a call that ran from row `first` to row `end`, and has `lanes` real lanes."""
        (inputs, hints, lengths), outputs = feedback
        if hints and first < self._most_rows:
            is_whole = is_last and not self._blocks and lanes == len(lengths)
            rows = len(hints[0].data) if is_whole else int(min(end, self._most_rows)) - first
            self._blocks.append(_Block(first, self._lanes_done, self._cut(hints, rows, lanes)))
        if is_last:
            lengths = _corner(lengths, (lanes,))
            group = _Group(self._cut(inputs, lanes), lengths, self._cut(outputs, lanes))
            self._groups.append(group)
            self._lanes_done += lanes
            self.longest = max(self.longest, end)

    def join(self, rows: int) -> Feedback:
        """The whole batch, with so many rows of hints."""
        if len(self._groups) == 1:
            (batch,) = self._groups
        else:
            batch = jax.tree.map(lambda *parts: np.concatenate(parts), *self._groups)
        features = Features(batch.inputs, self._join_hints(rows), batch.lengths)
        return Feedback(features, batch.outputs)

    def _join_hints(self, rows: int) -> Trajectory:
        if not self._blocks:
            return ()
        first = self._blocks[0].hints
        if len(self._blocks) == 1 and len(first[0].data) >= rows:
            return self._cut(first, rows, self._lanes_done)
        hints = jax.tree.map(
            lambda x: aligned((rows, self._lanes_done, *x.shape[2:]), x.dtype, np.zeros), first
        )
        while self._blocks:  # Each is let go at once, so that the hints are not held twice.
            row, lane, block = self._blocks.pop()
            for whole, part in zip(hints, block, strict=True):
                values = np.asarray(part.data)[: rows - row]
                whole.data[row : row + len(values), lane : lane + values.shape[1]] = values
        return hints

    def _cut(self, probes: Trajectory, *leading: int) -> Trajectory:
        """The probes with their leading axes cut to these sizes, and their nodes to the real."""

        def cut(probe: DataPoint) -> DataPoint:
            shape = leading
            if not self._machine.sparse:  # An edge list is never padded.
                axes = count_node_axes(probe.location, probe.type_)
                shape += (self._machine.num_nodes,) * axes
            data = _corner(probe.data, shape)
            if data is probe.data:
                return probe
            return DataPoint(probe.name, probe.location, probe.type_, data)

        return tuple(map(cut, probes))


def _corner(block: AnyArray, shape: tuple[int, ...]) -> AnyArray:
    """The start of the first axes. A view keeps its whole block alive, so a small one is copied."""
    if block.shape[: len(shape)] == shape:
        return block
    view = np.asarray(block)[tuple(map(slice, shape))]
    if view.flags.c_contiguous and 2 * view.size >= block.size:
        return view
    copy = aligned(view.shape, view.dtype)
    copy[...] = view
    return copy
