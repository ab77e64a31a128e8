"""The shapes in which the host runs a batch. They follow from sizes alone, never from a clock."""

import dataclasses
import functools
import operator
from collections.abc import Iterator
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array, ShapeDtypeStruct

from clrs_data.samplers.engine import drivers
from clrs_data.samplers.engine._machine import Machine, SizedProblem
from clrs_data.samplers.engine._sizes import Shapes, Sizes, sizes_of
from clrs_data.samplers.runtime import aligned, bucket, full_blocks, memory, programs

_LANES = 32
_SMALLEST_CAPACITY = 16  # The others are doublings, so the benchmark's sizes need no padding.
_PADDED_BYTES = 2**25  # Past this, padding costs more than a compilation.
_BLOCK_BYTES = 2**22  # The hints that one call of a shared program records.
_CALL_BYTES = 2**34  # What the steps of one call may touch: about a second's worth.
_LEAST_STEP_BYTES = 2**12
_NODES_PER_PASS = 16  # A step that loops over the nodes covers its state once in about so many.


class Plan(NamedTuple):
    """The shapes of one compiled program. Make and use a plan under `exact_arithmetic`."""

    sizes: Sizes  # At the program's capacity.
    problem: object  # The shapes of one problem.
    n: Array | None  # [lanes] the true size, for a program that takes any size
    lanes: int
    rows: int | None  # The hints that a call records.
    steps: int  # The most that a call takes, so that Ctrl-C gets its turn.
    start: drivers.Run | None  # None if one call runs to the end, and so hands no state on.

    def groups(self, problems: object) -> Iterator[tuple[SizedProblem, int]]:
        """The problems, `lanes` at a time, each time with how many lanes are not repeats."""
        count = count_of(problems)
        if count == self.lanes:
            yield self._pad(problems), count
            return
        for numbers, used in full_blocks(np.arange(count), self.lanes):
            yield self._pad(jax.tree.map(operator.itemgetter(numbers), problems)), used

    def _pad(self, problems: object) -> SizedProblem:
        """A group of problems at the program's capacity."""

        def pad(values: np.ndarray, like: ShapeDtypeStruct) -> np.ndarray:
            if values.shape[1:] == like.shape:
                return values
            fill = self.sizes.machine.algorithm.padding_value
            larger = np.full((self.lanes, *like.shape), fill, values.dtype)
            larger[tuple(map(slice, values.shape))] = values
            return larger

        return SizedProblem(jax.tree.map(pad, problems, self.problem), self.n)


def count_of(problems: object) -> int:
    """The number of problems in a pytree of arrays `[B, ...]`."""
    return len(jax.tree.leaves(problems)[0])


def work_of(sizes: Sizes, lanes: int, steps: int, rows: int | None) -> int:
    """The cost of one call, in bytes. States stay in the cache, so their bytes count a quarter."""
    stepping = lanes * sizes.working * steps // 4
    return programs.CALL_BYTES + stepping + sizes.of_batch(lanes, rows or 0)


def most_work_of(sizes: Sizes, lanes: int, steps: int, rows: int | None) -> int:
    """As `work_of`, for a call that is yet to run, and whose steps may each loop over the nodes."""
    machine = sizes.machine
    passes = max(machine.num_nodes // _NODES_PER_PASS, 1)
    return work_of(sizes, lanes, passes * min(steps, machine.max_steps), rows)


def shared_plan(machine: Machine, problems: object, hints: bool) -> Plan:
    """A plan whose shapes other sizes and batch sizes also have, as far as that is cheap."""
    return _cached(_shared_plan, machine, problems, hints)


def own_plan(machine: Machine, problems: object, rows: int) -> Plan:
    """A plan in the shapes of this very batch, with so many rows of hints."""
    return _cached(_own_plan, machine, problems, rows)


def _cached(
    make_plan: "functools._lru_cache_wrapper[Plan]", machine: Machine, problems: object, rows: int
) -> Plan:
    """The plan that `make_plan` has cached, unless its arrays have been deleted since.

    Some users free memory by deleting all of `jax.live_arrays()`, and a plan's start is one.
    """
    arguments = (machine, Shapes.of(problems, skip_axes=1), count_of(problems), rows)
    plan = make_plan(*arguments)
    if plan.start is not None and plan.start.row.is_deleted():
        make_plan.cache_clear()
        plan = make_plan(*arguments)
    return plan


@functools.lru_cache(256)
def _shared_plan(machine: Machine, shapes: Shapes, count: int, hints: bool) -> Plan:
    instance = SizedProblem(shapes.abstract())
    n = machine.num_nodes
    sample_bytes = sizes_of(machine, instance).of_batch(1, 0)
    lanes = 1 if count == 1 else _LANES
    if lanes * sample_bytes > _PADDED_BYTES:
        lanes = count
    capacity = bucket(n, _SMALLEST_CAPACITY)
    padded_bytes = lanes * sample_bytes * (capacity / n) ** 2
    if _can_pad(machine, instance) and padded_bytes <= _PADDED_BYTES:
        machine = dataclasses.replace(machine, num_nodes=capacity)
        instance = _padded_shapes(machine, instance)
    sizes = sizes_of(machine, instance)
    rows = _block_rows(sizes, lanes) if hints else 0
    return _plan(sizes, instance, n, lanes, rows)


@functools.lru_cache(256)
def _own_plan(machine: Machine, shapes: Shapes, count: int, rows: int) -> Plan:
    instance = SizedProblem(shapes.abstract())
    plan = _plan(sizes_of(machine, instance), instance, machine.num_nodes, count, rows)
    if plan.steps > drivers.last_row(machine):
        return plan._replace(rows=rows or None, start=None)
    return plan


def _plan(sizes: Sizes, instance: SizedProblem, n: int, lanes: int, rows: int) -> Plan:
    """A plan that resumes from call to call, and starts from a run of zeros."""

    def zeros(like: ShapeDtypeStruct) -> np.ndarray:
        # They are never written, and so take no memory.
        return aligned((lanes, *like.shape), like.dtype, np.zeros)

    steps = _steps_per_call(sizes, instance, lanes)
    blank = (np.int32(0), jax.tree.map(zeros, sizes.state), np.zeros(lanes, np.int32))
    start = drivers.Run(*jax.device_put(blank))
    real = None if instance.n is None else jax.device_put(np.full(lanes, n, np.int32))
    return Plan(sizes, instance.problem, real, lanes, min(rows, steps) or None, steps, start)


def _block_rows(sizes: Sizes, lanes: int) -> int:
    """How many rows of hints one call of a shared program records."""
    # Each block comes with the inputs and outputs, so it should be larger than they are.
    lane_bytes = max(_BLOCK_BYTES // lanes, 4 * sizes.inputs_and_outputs)
    rows = memory.samples_within(lane_bytes, sizes.row)
    bound = sizes.machine.max_steps
    # Joining two blocks costs more than one large block does.
    return bound if 2 * rows >= bound else rows


def _steps_per_call(sizes: Sizes, instance: SizedProblem, lanes: int) -> int:
    """How many steps take about a second, going by the bytes that one touches."""
    machine = sizes.machine
    all_steps = drivers.last_row(machine) + 1
    # A step may pass over its state n times. Asking XLA takes time, so it is for large problems.
    step_bytes = machine.num_nodes * sizes.working
    if lanes * step_bytes * all_steps > _CALL_BYTES:
        with jax.numpy_dtype_promotion("standard"):
            step: Any = jax.jit(machine.advance).lower(instance, sizes.state)
        step_bytes = int(step.cost_analysis()["bytes accessed"])
    return memory.samples_within(_CALL_BYTES, lanes * max(step_bytes, _LEAST_STEP_BYTES))


def _can_pad(machine: Machine, instance: SizedProblem) -> bool:
    """Whether the algorithm takes padding, and says where each array of its problem has nodes."""
    if not (machine.algorithm.takes_padding and hasattr(instance.problem, "_asdict")):
        return False
    node_axes = machine.algorithm.padded_fields
    return all(
        isinstance(field, ShapeDtypeStruct) and (field.ndim == 0 or node_axes.get(name))
        for name, field in instance.problem._asdict().items()
    )


def _padded_shapes(machine: Machine, instance: SizedProblem) -> SizedProblem:
    """The shapes of a problem of any size, padded to the machine's capacity."""

    def pad(name: str, field: ShapeDtypeStruct) -> ShapeDtypeStruct:
        axes = machine.algorithm.padded_fields.get(name, 0)
        return ShapeDtypeStruct((machine.num_nodes,) * axes + field.shape[axes:], field.dtype)

    problem = instance.problem
    padded = problem._make(map(pad, problem._fields, problem))
    return SizedProblem(padded, ShapeDtypeStruct((), np.int32))
