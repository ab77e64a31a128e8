"""Runs NumPy problems from the host, a block of rows at a time.

One program serves trajectories of any length, and by padding many sizes. Between two blocks the
host can stop, for Ctrl-C or for the memory limit. Call everything here under `exact_arithmetic`.
"""

import dataclasses
import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import jax
import numpy as np

from clrs_data.samplers.engine import drivers
from clrs_data.samplers.engine._machine import Machine, Posed
from clrs_data.samplers.engine._sizes import Sizes, sizes_of
from clrs_data.samplers.runtime import aligned, program, programs, to_host
from clrs_data.specs import DataPoint, Features, Feedback, Trajectory, first_nodes

LANES = 32
SMALLEST_CAPACITY = 20  # It holds every size of the training recipe. The others are doublings.
_PADDED_BYTES = 2**25  # Past this, padding costs more than a compilation.
_BLOCK_BYTES = 2**21
_SLICE_SECONDS = 0.1  # A call grows until it takes this long.
# For the first call, as bytes times nodes: a step may pass over its state n times.
_SLICE_WORK = 2**36


class Group(NamedTuple):
    """Some of a batch's problems, in the shapes of a program."""

    sizes: Sizes
    posed: Posed
    lanes: slice  # Their place in the batch. Any further lanes are repeats.


def groups(sizes: Sizes, problems: Any, shared: bool) -> Iterator[Group]:
    """With `shared`, in shapes that other sizes and batch sizes also have, where that is cheap."""
    machine, count = sizes.machine, len(jax.tree.leaves(problems)[0])
    capacity = SMALLEST_CAPACITY << ((machine.num_nodes - 1) // SMALLEST_CAPACITY).bit_length()
    width = 1 if count == 1 else LANES
    growth = (capacity / machine.num_nodes) ** 2
    if sizes.of_batch(width, 0) > _PADDED_BYTES:
        width = count
    shared = shared and _can_pad(machine, problems)
    shared = shared and growth * sizes.of_batch(width, 0) <= _PADDED_BYTES
    for start in range(0, count, width):
        lanes = slice(start, min(start + width, count))
        numbers = np.minimum(np.arange(start, start + width), count - 1)
        posed = Posed(problems if width == count else jax.tree.map(lambda x: x[numbers], problems))  # noqa: B023
        if shared:
            posed = _padded(machine, posed.problem, capacity)
        at_capacity = dataclasses.replace(machine, num_nodes=capacity) if shared else machine
        yield Group(sizes_of(at_capacity, jax.tree.map(lambda x: x[0], posed)), posed, lanes)


def lengths(group: Group, reached: Callable[[int], None]) -> np.ndarray:
    """Each trajectory's rows. `reached` hears of the rows so far while there are more to come."""
    machine, posed = group.sizes.machine, group.posed
    run, steps = _unstarted(group), _Steps(group)
    while True:
        run = _count(posed, run, steps.next(), machine=machine)
        if _has_ended(machine, run):
            return np.asarray(run.lengths)[: group.lanes.stop - group.lanes.start]
        reached(int(np.asarray(run.row)))


def record(groups: Iterator[Group], n: int, least: int, most: float) -> Feedback:
    """The joined batch, cut to `n` nodes, with as many rows as it needs within these bounds."""
    ends, pieces = [], []
    for group in groups:
        machine, posed = group.sizes.machine, group.posed
        run, steps, row = _unstarted(group), _Steps(group), 0
        cut = functools.partial(_cut, n=n, sparse=machine.sparse)
        used, block = slice(group.lanes.stop - group.lanes.start), _block_rows(group)
        while row == 0 or not _has_ended(machine, run):
            rows = block if row < most else None
            run, feedback = to_host(
                _resume(posed, run, steps.next(rows), machine=machine, rows=rows)
            )
            if rows:
                kept = slice(int(min(int(run.row), most)) - row)
                pieces.append((row, group.lanes, cut(feedback.features.hints, kept, used)))
            row = int(run.row)
        (inputs, _, lengths), outputs = feedback
        ends.append((cut(inputs, used), lengths[used], cut(outputs, used)))
    inputs, lengths, outputs = jax.tree.map(lambda *parts: np.concatenate(parts), *ends)
    hints = _assembled(pieces, int(min(max(lengths.max(), least), most)), len(lengths))
    return Feedback(Features(inputs, hints, lengths), outputs)


class _Steps:
    """How many steps the next call takes: more and more, while calls are quick."""

    def __init__(self, group: Group) -> None:
        lanes, n = len(jax.tree.leaves(group.posed)[0]), group.sizes.machine.num_nodes
        self._steps = max(_SLICE_WORK // (lanes * n * max(group.sizes.working, 2**12)), 1)
        self._began = -np.inf

    def next(self, most: int | None = None) -> np.int32:
        if (now := programs.running_time()) - self._began < _SLICE_SECONDS:
            self._steps *= 4
        self._began, self._steps = now, min(self._steps, most or 2**30)
        return np.int32(self._steps)


def _can_pad(machine: Machine, problems: Any) -> bool:
    if not (machine.algorithm.takes_padding and hasattr(problems, "_asdict")):
        return False
    padded = machine.algorithm.padded_fields
    return all(
        isinstance(values, np.ndarray) and (values.ndim == 1 or padded.get(name))
        for name, values in problems._asdict().items()
    )


def _padded(machine: Machine, problems: Any, capacity: int) -> Posed:
    algorithm, fields = machine.algorithm, problems._asdict()
    for name, axes in algorithm.padded_fields.items():
        if axes and name in fields:
            values = fields[name]
            shape = len(values), *[capacity] * axes, *values.shape[1 + axes :]
            fields[name] = np.full(shape, algorithm.padding_value, values.dtype)
            fields[name][tuple(map(slice, values.shape))] = values
    n = np.full(len(jax.tree.leaves(problems)[0]), machine.num_nodes, np.int32)
    return Posed(problems._replace(**fields), n)


def _unstarted(group: Group) -> drivers.Run:
    lanes = len(jax.tree.leaves(group.posed)[0])
    states = jax.tree.map(lambda x: np.zeros((lanes, *x.shape), x.dtype), group.sizes.state)
    zeros: Any = np.zeros(lanes, np.int32)
    return drivers.Run(zeros[0], states, zeros > 0, zeros)


def _has_ended(machine: Machine, run: drivers.Run) -> bool:
    return not np.asarray(run.running).any() or int(np.asarray(run.row)) > drivers.last_row(machine)


def _block_rows(group: Group) -> int:
    """Each block comes with the inputs and outputs, so it is larger than they are."""
    sizes, lanes = group.sizes, len(jax.tree.leaves(group.posed)[0])
    rows = max(_BLOCK_BYTES // lanes, 4 * sizes.inputs_and_outputs) // max(sizes.row, 1)
    return max(min(rows, sizes.machine.max_steps), 1)


def _cut(probes: Trajectory, *leading: slice, n: int, sparse: bool) -> Trajectory:
    def cut(probe: DataPoint) -> DataPoint:
        nodes = () if sparse else first_nodes(probe, n)  # An edge list is never padded here.
        values = np.ascontiguousarray(probe.data[*leading, *nodes])
        return dataclasses.replace(probe, data=values)

    return tuple(map(cut, probes))


def _assembled(pieces: list[tuple[int, slice, Trajectory]], rows: int, count: int) -> Trajectory:
    """Empties `pieces` as it goes, so that the hints are not held twice."""
    if not pieces:
        return ()
    hints = jax.tree.map(
        lambda x: aligned((rows, count, *x.shape[2:]), x.dtype, np.zeros), pieces[0][2]
    )
    while pieces:
        row, lanes, piece = pieces.pop()
        for whole, part in zip(hints, piece, strict=True):
            whole.data[row : row + len(part.data), lanes] = part.data
    return hints


@program()
def _resume(
    posed: Posed, run: drivers.Run, steps: Any, *, machine: Machine, rows: int | None
) -> tuple[drivers.Run, Feedback]:
    return drivers.resume(machine, posed, run, steps, rows)


# It usually runs for less time than it takes to compile.
@program(compiler_options={"xla_backend_optimization_level": 1})
def _count(posed: Posed, run: drivers.Run, steps: Any, *, machine: Machine) -> drivers.Run:
    return drivers.resume(machine, posed, run, steps, None)[0]
