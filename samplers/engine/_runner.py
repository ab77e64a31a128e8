"""Runs NumPy problems in float64: the path of seeded samplers and of users' own problems.

It calls the driver until the batch is done. Between two calls the host can stop, for Ctrl-C
or for the memory limit. A size starts on a program that it shares with others, and earns its own
by the work that it has done there.
"""

import dataclasses
import functools
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import jax
import numpy as np

from clrs_data.samplers.engine import drivers
from clrs_data.samplers.engine._machine import Machine, SizedProblem
from clrs_data.samplers.engine._pieces import Pieces
from clrs_data.samplers.engine._plan import Plan, count_of, own_plan, shared_plan
from clrs_data.samplers.engine._sizes import Sizes
from clrs_data.samplers.runtime import (
    DONATE_FIRST,
    bucket,
    can_hold,
    exact_arithmetic,
    memory,
    program,
)
from clrs_data.specs import Feedback

# Work is counted in bytes written. A compilation takes about as long as this many,
COMPILATION_BYTES = 2**30
_CALL_BYTES = 2**20  # and the Python around a call as long as this many.


@dataclasses.dataclass
class _Usage:
    work: int = 0
    longest: int = 0

    @property
    def has_earned(self) -> bool:
        return self.work >= COMPILATION_BYTES


class _Call(NamedTuple):
    first: int  # The row that its hints begin at.
    end: int  # The rows of the longest trajectory so far.
    is_last: bool
    feedback: Feedback  # In the program's shapes. The outputs hold in the last.


class Runner:
    """Runs batches of one size within the memory limit. Results are on the CPU, or in NumPy.

    Args:
      sizes: Those of the problems.
      remedy: What the caller's user can do about a batch that is too large.
    """

    def __init__(self, sizes: Sizes, remedy: str) -> None:
        self.sizes, self._machine, self._remedy = sizes, sizes.machine, remedy

    def require(self, count: int, rows: int) -> None:
        self.sizes.require(count, rows, self._remedy)

    def require_plausible(self) -> None:
        """Refuses at once a size that is too large to be worth running for its true length."""
        rows = min(self._machine.max_steps, self._machine.num_nodes)
        qualifier = f"{rows} of its up to " if rows < self._machine.max_steps else "up to "
        self.sizes.require(1, rows, self._remedy, shown=f"{qualifier}{self._machine.max_steps}")

    def longest(self, problems: Any, held: int) -> int:
        """The rows of the longest trajectory. It stops once `held` such would not fit."""
        usage, longest = _usage(self._machine, count_of(problems), 0, 0), 0
        too_many = memory.limit() // (held * max(self.sizes.row, 1)) + 1
        with exact_arithmetic():
            # The program that will record the hints saves compiling one that does not.
            plan = self._plan(problems, usage, rows=0, hints=True)
            for posed, _ in plan.groups(problems):
                for call in self._calls(plan, posed, usage, too_many):
                    shown = "" if call.is_last else f"only its first {call.end}"
                    self.sizes.require(held, call.end, self._remedy, shown=shown)
                    longest = max(longest, call.end)
        return longest

    def run(
        self,
        problems: Any,
        least: int = 0,
        most: float = math.inf,
        meanwhile: Callable[[], None] = lambda: None,
        into: Feedback | None = None,
    ) -> Feedback:
        """Feedback with the rows of its longest trajectory, but from `least` to `most`.

        With `most=0` it has no hints. `meanwhile` is host work that may overlap the run. The
        memory of `into` is taken if the size has its own program, and that gives such a batch.
        """
        count, bound = count_of(problems), self._machine.max_steps
        self.require(count, least)
        usage, pieces = _usage(self._machine, count, least, most), Pieces(self._machine, most)
        is_safe = memory.fits(self.sizes.of_batch(count, int(min(bound, most))))

        def rows_for(longest: int) -> int:
            return int(min(max(longest, least), most))

        expected = least or rows_for(min(bucket(usage.longest, 8, fine=True), bound))
        with exact_arithmetic():
            plan = self._plan(problems, usage, expected, hints=most > 0)
            shape = plan.sizes.machine.num_nodes, plan.lanes, plan.rows or 0
            if into is not None and not (usage.has_earned and _can_reuse(into, plan, least)):
                into = None
            for posed, used in plan.groups(problems):
                for call in self._calls(plan, posed, usage, plan.steps, most, into, meanwhile):
                    usage.longest = max(usage.longest, call.end)
                    if plan.start is None and rows_for(call.end) > expected:  # Rows were missed.
                        return self.run(problems, rows_for(call.end), most)
                    is_whole = call.first == 0 and call.is_last and used == count
                    if not is_safe:  # Refuse what would not fit, before another block is held.
                        longest = call.end if is_whole else self.longest(problems, held=count)
                        self.require(count, rows_for(longest))
                        is_safe = True
                    if is_whole and shape == (self._machine.num_nodes, count, rows_for(call.end)):
                        return call.feedback
                    pieces.add(call.feedback, call.first, call.end, used, call.is_last)
        return pieces.joined(rows_for(pieces.longest))

    def _plan(self, problems: Any, usage: _Usage, rows: int, hints: bool) -> Plan:
        if usage.has_earned:
            return own_plan(self._machine, problems, rows)
        return shared_plan(self._machine, problems, hints)

    def _calls(
        self,
        plan: Plan,
        posed: SizedProblem,
        usage: _Usage,
        steps: int,
        recorded: float = 0,
        into: Feedback | None = None,
        meanwhile: Callable[[], None] = lambda: None,
    ) -> Iterator[_Call]:
        """Calls that miss none of the first `recorded` rows, and then take `steps` at a time."""
        sizes, run, end, is_last = plan.sizes, plan.start, 0, False
        while not is_last:
            first = end
            wanted = plan.rows if plan.rows and first < recorded else min(steps, plan.steps)
            taken = run and np.int32(wanted)
            feedback, run = _resume(into, posed, run, taken, machine=sizes.machine, rows=plan.rows)
            meanwhile()
            longest = int(np.asarray(feedback.features.lengths).max())
            into, end = None, int(np.asarray(run.row)) if run else longest
            is_last = longest <= end
            if end > self._machine.max_steps:
                raise overrun(self._machine)
            stepping = plan.lanes * sizes.working * (end - first) // 4  # It stays in the cache.
            usage.work += _CALL_BYTES + stepping + sizes.of_batch(plan.lanes, plan.rows or 0)
            yield _Call(first, end, is_last, feedback)


def overrun(machine: Machine) -> ValueError:
    return ValueError(
        f"{machine.algorithm.name} ran past its bound of {machine.max_steps} steps on "
        f"{machine.num_nodes} nodes. Correct its done() or max_steps()."
    )


@functools.lru_cache(4096)
def _usage(machine: Machine, count: int, least: int, most: float) -> _Usage:
    """Kept for the process, since some users build a sampler for each batch."""
    return _Usage()


def _can_reuse(into: Feedback, plan: Plan, rows: int) -> bool:
    on_cpu = {device.platform for device in into.features.lengths.devices()} == {"cpu"}
    leaves, structure = jax.tree.flatten(plan.problem)
    like = plan.sizes.machine, structure, tuple(leaves), plan.lanes, rows
    return on_cpu and rows == plan.rows and can_hold(into, _shapes(*like))


@functools.lru_cache(256)
def _shapes(machine: Machine, structure: Any, leaves: Any, lanes: int, rows: int) -> Feedback:
    stacked = [jax.ShapeDtypeStruct((lanes, *leaf.shape), leaf.dtype) for leaf in leaves]
    record = functools.partial(drivers.record, machine, rows=rows)
    with jax.numpy_dtype_promotion("standard"):
        return jax.eval_shape(record, SizedProblem(jax.tree.unflatten(structure, stacked)))


@program(**DONATE_FIRST)
def _resume(
    into: Feedback | None,
    posed: SizedProblem,
    run: drivers.Run | None,
    steps: Any,
    *,
    machine: Machine,
    rows: int | None,
) -> tuple[Feedback, drivers.Run | None]:
    if run is None:
        return drivers.record(machine, posed, rows), None
    return drivers.resume(machine, posed, run, steps, rows)
