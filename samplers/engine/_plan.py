"""The shapes in which the host runs a batch. They follow from sizes alone, never from a clock."""

import dataclasses
import functools
import operator
from collections.abc import Iterator
from typing import Any, NamedTuple

import jax
import numpy as np

from clrs_data.samplers.engine import drivers
from clrs_data.samplers.engine._machine import Machine, SizedProblem
from clrs_data.samplers.engine._sizes import Sizes, sizes_of
from clrs_data.samplers.runtime import aligned, bucket, full_blocks

LANES = 32
_SMALLEST_CAPACITY = 16  # The others are doublings, so the benchmark's sizes need no padding.
_PADDED_BYTES = 2**25  # Past this, padding costs more than a compilation.
_BLOCK_BYTES = 2**22
_CALL_BYTES = 2**34  # What the steps of one call may touch: about a second's worth.
_LEAST_STEP_BYTES = 2**12


class Plan(NamedTuple):
    """One program's shapes. Call everything here under `exact_arithmetic`."""

    sizes: Sizes  # At the program's capacity.
    problem: Any  # The shapes of one.
    n: Any  # [lanes] the true size, for a program that takes any. Otherwise None.
    lanes: int
    rows: int | None  # The hints that a call records.
    steps: int  # The most that a call takes, so that Ctrl-C gets its turn.
    start: drivers.Run | None  # None if one call runs to the end, and so hands no state on.

    def groups(self, problems: Any) -> Iterator[tuple[SizedProblem, int]]:
        """The problems in the program's shapes, each time with how many lanes are not repeats."""
        if (count := count_of(problems)) == self.lanes:
            yield self._posed(problems), count
            return
        for numbers, used in full_blocks(np.arange(count), self.lanes):
            yield self._posed(jax.tree.map(operator.itemgetter(numbers), problems)), used

    def _posed(self, problems: Any) -> SizedProblem:
        def padded(values: np.ndarray, like: Any) -> np.ndarray:
            if values.shape[1:] == like.shape:
                return values
            fill = self.sizes.machine.algorithm.padding_value
            larger = np.full((self.lanes, *like.shape), fill, values.dtype)
            larger[tuple(map(slice, values.shape))] = values
            return larger

        return SizedProblem(jax.tree.map(padded, problems, self.problem), self.n)


def count_of(problems: Any) -> int:
    return len(jax.tree.leaves(problems)[0])


def shared_plan(machine: Machine, problems: Any, hints: bool) -> Plan:
    """In shapes that other sizes, batch sizes and lengths also have, as far as that is cheap."""
    return _alive(_shared_plan, machine, *_kinds(problems), hints)


def own_plan(machine: Machine, problems: Any, rows: int) -> Plan:
    """In the shapes of this very batch, with so many rows of hints."""
    return _alive(_own_plan, machine, *_kinds(problems), rows)


def _alive(planned: Any, *arguments: Any) -> Plan:
    """Users free memory by deleting all of `jax.live_arrays()`, and so a kept start state too."""
    if (plan := planned(*arguments)).start is None or not plan.start.row.is_deleted():
        return plan
    planned.cache_clear()
    return planned(*arguments)


def _kinds(problems: Any) -> tuple[Any, tuple[Any, ...], int]:
    leaves, structure = jax.tree.flatten(problems)
    return structure, tuple([(leaf.shape[1:], leaf.dtype) for leaf in leaves]), len(leaves[0])


def _one_problem(structure: Any, kinds: tuple[Any, ...]) -> Any:
    return jax.tree.unflatten(structure, [jax.ShapeDtypeStruct(*kind) for kind in kinds])


@functools.lru_cache(256)
def _shared_plan(machine: Machine, structure: Any, kinds: Any, count: int, hints: bool) -> Plan:
    posed, n = SizedProblem(_one_problem(structure, kinds)), machine.num_nodes
    lanes, capacity = 1 if count == 1 else LANES, bucket(n, _SMALLEST_CAPACITY)
    each = sizes_of(machine, posed).of_batch(1, 0)
    if lanes * each > _PADDED_BYTES:
        lanes = count
    if _can_pad(machine, posed.problem) and lanes * each * (capacity / n) ** 2 <= _PADDED_BYTES:
        machine = dataclasses.replace(machine, num_nodes=capacity)
        posed = SizedProblem(
            _padded_shapes(machine, posed.problem), jax.ShapeDtypeStruct((), np.int32)
        )
    sizes = sizes_of(machine, posed)
    # Each block comes with the inputs and outputs, so it should be larger than they are.
    rows = max(_BLOCK_BYTES // lanes, 4 * sizes.inputs_and_outputs) // max(sizes.row, 1)
    if 2 * rows >= machine.max_steps:  # Joining two blocks costs more than one large one does.
        rows = machine.max_steps
    return _plan(sizes, posed, n, lanes, max(rows, 1) * hints)


@functools.lru_cache(256)
def _own_plan(machine: Machine, structure: Any, kinds: Any, count: int, rows: int) -> Plan:
    posed = SizedProblem(_one_problem(structure, kinds))
    plan = _plan(sizes_of(machine, posed), posed, machine.num_nodes, count, rows)
    if plan.steps > drivers.last_row(machine):
        return plan._replace(rows=rows or None, start=None)
    return plan


def _plan(sizes: Sizes, posed: SizedProblem, n: int, lanes: int, rows: int) -> Plan:
    def zeros(like: Any) -> np.ndarray:  # They are never written, and so take no memory.
        return aligned((lanes, *like.shape), like.dtype, np.zeros)

    steps, counts = _steps(sizes, posed, lanes), np.zeros(lanes, np.int32)
    start: Any = drivers.Run(counts[0], jax.tree.map(zeros, sizes.state), counts)  # type: ignore[arg-type]
    real, start = jax.device_put((None if posed.n is None else counts + n, start))
    return Plan(sizes, posed.problem, real, lanes, min(rows, steps) or None, steps, start)


def _steps(sizes: Sizes, posed: SizedProblem, lanes: int) -> int:
    machine, all_steps = sizes.machine, drivers.last_row(sizes.machine) + 1
    # A step may pass over its state n times. Asking XLA takes time, so it is for large problems.
    step_bytes = machine.num_nodes * sizes.working
    if lanes * step_bytes * all_steps > _CALL_BYTES:
        with jax.numpy_dtype_promotion("standard"):
            step: Any = jax.jit(machine.advance).lower(posed, sizes.state)
        step_bytes = int(step.cost_analysis()["bytes accessed"])
    return max(_CALL_BYTES // (lanes * max(step_bytes, _LEAST_STEP_BYTES)), 1)


def _can_pad(machine: Machine, problem: Any) -> bool:
    if not (machine.algorithm.takes_padding and hasattr(problem, "_asdict")):
        return False
    padded = machine.algorithm.padded_fields
    return all(
        isinstance(field, jax.ShapeDtypeStruct) and (field.ndim == 0 or padded.get(name))
        for name, field in problem._asdict().items()
    )


def _padded_shapes(machine: Machine, problem: Any) -> Any:
    def padded(name: str, field: Any) -> Any:
        axes = machine.algorithm.padded_fields.get(name, 0)
        return jax.ShapeDtypeStruct((*[machine.num_nodes] * axes, *field.shape[axes:]), field.dtype)

    return problem._make(map(padded, problem._fields, problem))
