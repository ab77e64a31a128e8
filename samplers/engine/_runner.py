"""Runs NumPy problems in float64: the path of seeded samplers and of users' own problems.

The host calls the driver until the batch is done. Between two calls it can stop, for Ctrl-C or
for the memory limit. Requests of one kind (algorithm, nodes, batch size and bounds on the rows)
first run on a stand-in: a padded program that other kinds share. Once they have taken as long as a
compilation would, they get a program of their exact shapes: their own.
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
from clrs_data.samplers.engine._plan import (
    Plan,
    count_of,
    most_work_of,
    own_plan,
    shared_plan,
    work_of,
)
from clrs_data.samplers.engine._sizes import Shapes, Sizes, sizes_of
from clrs_data.samplers.runtime import (
    COMPILATION_BYTES,
    DONATE_FIRST,
    bucket,
    can_hold,
    exact_arithmetic,
    memory,
    program,
    programs,
)
from clrs_data.specs import Feedback

_FEWEST_ROWS = 8
_SURVEY_CALLS = 40  # A sampler finds the lengths of about 1000 problems, and then gives batches.
_STARTED_BYTES = 2**23  # Beside a larger batch, the Python around a call hardly counts.


@dataclasses.dataclass
class _Usage:
    """What requests of one kind have cost so far, and the longest trajectory among them."""

    work: int = 0
    longest: int = 0

    @property
    def has_own_program(self) -> bool:
        return self.work >= COMPILATION_BYTES

    def hand_on(self, successor: "_Usage") -> None:
        """Credits the kind that replaces this one with the work that no compilation has used."""
        unspent = self.work - COMPILATION_BYTES if self.has_own_program else self.work
        successor.work = max(successor.work, unspent)


class _Call(NamedTuple):
    """What one call of a program gave."""

    first: int  # The row that its hints begin at.
    end: int  # The rows of the longest trajectory so far.
    is_last: bool
    feedback: Feedback  # In the program's shapes. Only the last call's outputs are right.


class Runner:
    """Runs batches of one size within the memory limit. Results are on the CPU, or in NumPy.

    Args:
      sizes: The algorithm at the problems' number of nodes, and the bytes that a sample takes.
      remedy: What the caller's user can do about a batch that is too large.
    """

    def __init__(self, sizes: Sizes, remedy: str) -> None:
        self.sizes = sizes
        self._machine = sizes.machine
        self._remedy = remedy

    def require(self, count: int, rows: int) -> None:
        """Refuses `count` samples with so many rows of hints, if they pass the memory limit."""
        self.sizes.require(count, rows, self._remedy)

    def require_plausible(self) -> None:
        """Refuses, before any run, a size at which not even one row for each node would fit."""
        bound = self._machine.max_steps
        rows = min(bound, self._machine.num_nodes)
        shown = f"{rows} of its up to {bound}" if rows < bound else f"up to {bound}"
        self.sizes.require(1, rows, self._remedy, shown=shown)

    def longest(self, problems: object, held: int) -> int:
        """The length of the longest trajectory, found without keeping any hints.

        It raises as soon as `held` samples of the length found so far would pass the memory limit.
        """
        usage = _usage(self._machine, count_of(problems), 0, 0)
        longest = 0
        rows_past_limit = memory.limit() // (held * max(self.sizes.row, 1)) + 1
        with exact_arithmetic():
            # On the shared plan, the program with hints is the one that `run` will need anyway.
            plan = self._plan(problems, usage, rows=0, hints=True)
            work = most_work_of(plan.sizes, plan.lanes, plan.steps, plan.rows)
            with programs.foreseeing(_SURVEY_CALLS * work):
                for instance, _ in plan.groups(problems):
                    for call in self._calls(plan, instance, usage, rows_past_limit):
                        shown = "" if call.is_last else f"only its first {call.end}"
                        self.sizes.require(held, call.end, self._remedy, shown=shown)
                        longest = max(longest, call.end)
        return longest

    def run(
        self,
        problems: object,
        least: int = 0,
        most: float = math.inf,
        meanwhile: Callable[[], None] = lambda: None,
        into: Feedback | None = None,
    ) -> Feedback:
        """Solves a batch of NumPy problems.

        Args:
          problems: A pytree of arrays `[B, ...]`.
          least: The fewest rows of hints to give. Between the two bounds, there are as many rows as
            the longest trajectory has.
          most: The most rows of hints to give. With 0 there are no hints.
          meanwhile: Work for the host, called after each dispatch so that it overlaps the run.
          into: An earlier batch, which is donated if the program is an own one of its shapes.
        """
        count = count_of(problems)
        bound = self._machine.max_steps
        self.require(count, least)
        usage = _usage(self._machine, count, least, most)
        pieces = Pieces(self._machine, most)
        is_known_to_fit = memory.fits(self.sizes.of_batch(count, int(min(bound, most))))

        def rows_for(longest: int) -> int:
            return int(min(max(longest, least), most))

        # An own program records a fixed number of rows. Where no `least` says how many, they are
        # forecast from earlier batches, and rounded up so that a new program is seldom needed.
        forecast = min(bucket(usage.longest, _FEWEST_ROWS, fine=True), bound)
        expected = least or rows_for(forecast)
        with exact_arithmetic():
            plan = self._plan(problems, usage, expected, hints=most > 0)
            is_one_shot = plan.start is None
            has_exact_shapes = (
                plan.sizes.machine.num_nodes == self._machine.num_nodes and plan.lanes == count
            )
            if into is not None and not (usage.has_own_program and _can_reuse(into, plan, least)):
                into = None
            for group, num_real in plan.groups(problems):
                for call in self._calls(plan, group, usage, plan.steps, most, into, meanwhile):
                    usage.longest = max(usage.longest, call.end)
                    rows = rows_for(call.end)
                    if rows > least > 0:  # A sampler asks for at least so many rows from now on.
                        usage.hand_on(_usage(self._machine, count, rows, most))
                    # A one-shot program cannot go on past its rows, so the batch is run again, as
                    # a request of another kind that asks for enough.
                    if is_one_shot and rows > expected:
                        return self.run(problems, rows, most)
                    is_all = call.first == 0 and call.is_last and num_real == count
                    # What would not fit is refused before a second block is held.
                    if not is_known_to_fit:
                        longest = call.end if is_all else self.longest(problems, held=count)
                        self.require(count, rows_for(longest))
                        is_known_to_fit = True
                    if is_all and has_exact_shapes and rows == (plan.rows or 0):
                        return call.feedback
                    pieces.add(call.feedback, call.first, call.end, num_real, call.is_last)
        return pieces.join(rows_for(pieces.longest))

    def start(self, problems: object, rows: int) -> Feedback | None:
        """A batch that is still being computed, or None unless it is small and takes one call.

        It equals `run(problems, rows)` if no length passes `rows`. Call it under
        `exact_arithmetic`, and hold at most one other batch beside it.
        """
        count = count_of(problems)
        usage = _usage(self._machine, count, rows, math.inf)
        # With more rows than the bound, a run that passed the bound would go unnoticed.
        if not (usage.has_own_program and 0 < rows <= self._machine.max_steps):
            return None
        size = self.sizes.of_batch(count, rows)
        if size > _STARTED_BYTES or not memory.fits(2 * size):
            return None
        plan = own_plan(self._machine, problems, rows)
        if plan.start is not None:
            return None
        usage.work += work_of(plan.sizes, count, rows, rows)
        instance = SizedProblem(problems)
        feedback, _ = _own_program(None, instance, None, None, machine=self._machine, rows=rows)
        return feedback

    def _plan(self, problems: object, usage: _Usage, rows: int, hints: bool) -> Plan:
        if usage.has_own_program:
            return own_plan(self._machine, problems, rows)
        return shared_plan(self._machine, problems, hints)

    def _calls(
        self,
        plan: Plan,
        instance: SizedProblem,
        usage: _Usage,
        steps: int,
        rows_to_record: float = 0,
        into: Feedback | None = None,
        meanwhile: Callable[[], None] = lambda: None,
    ) -> Iterator[_Call]:
        """Calls the program until a group of lanes is done, and adds the work to `usage`.

        Within the first `rows_to_record` rows, a call takes only as many steps as the program has
        rows for. After those, each takes up to `steps`.
        """
        machine = plan.sizes.machine
        resume = _own_program if usage.has_own_program else _shared_program
        run = plan.start
        end = 0
        is_last = False
        while not is_last:
            first = end
            wanted = plan.rows if plan.rows and first < rows_to_record else min(steps, plan.steps)
            limit = None if run is None else np.int32(wanted)
            feedback, run = resume(into, instance, run, limit, machine=machine, rows=plan.rows)
            into = None
            meanwhile()
            longest = int(np.asarray(feedback.features.lengths).max())
            end = longest if run is None else int(np.asarray(run.row))
            is_last = longest <= end  # A lane that is still running reports a length past `end`.
            if end > self._machine.max_steps:
                raise overrun(self._machine)
            usage.work += work_of(plan.sizes, plan.lanes, end - first, plan.rows)
            yield _Call(first, end, is_last, feedback)


def overrun(machine: Machine) -> ValueError:
    """The error for a run that has passed its algorithm's `max_steps`."""
    return ValueError(
        f"{machine.algorithm.name} ran past its bound of {machine.max_steps} steps on "
        f"{machine.num_nodes} nodes. Correct its done() or max_steps()."
    )


@functools.lru_cache(4096)
def _usage(machine: Machine, count: int, least: int, most: float) -> _Usage:
    """The mutable record of one kind of request. All runners share it, as samplers come and go."""
    return _Usage()


def _can_reuse(into: Feedback, plan: Plan, rows: int) -> bool:
    """Whether the plan's program gives a batch of `rows` rows that fits the memory of `into`."""
    on_cpu = {device.platform for device in into.features.lengths.devices()} == {"cpu"}
    if not on_cpu or rows != plan.rows:
        return False
    like = _batch_shapes(plan.sizes.machine, Shapes.of(plan.problem), plan.lanes, rows)
    return can_hold(into, like)


@functools.lru_cache(256)
def _batch_shapes(machine: Machine, problem: Shapes, lanes: int, rows: int) -> Feedback:
    record = functools.partial(drivers.record, machine, rows=rows)
    with jax.numpy_dtype_promotion("standard"):
        return jax.eval_shape(record, SizedProblem(problem.abstract(lanes)))


def _resume(
    into: Feedback | None,
    instance: SizedProblem,
    run: drivers.Run | None,
    steps: Any,
    *,
    machine: Machine,
    rows: int | None,
) -> tuple[Feedback, drivers.Run | None]:
    """The compiled program: a whole run if `run` is None, and otherwise its next `steps`."""
    if run is None:
        return drivers.record(machine, instance, rows), None
    return drivers.resume(machine, instance, run, steps, rows)


def _work_of_resume(
    into: Feedback | None,
    instance: SizedProblem,
    run: drivers.Run,
    steps: int,
    *,
    machine: Machine,
    rows: int | None,
) -> int:
    sizes = sizes_of(machine, Shapes.of(instance, skip_axes=1).abstract())  # type: ignore[arg-type]
    return most_work_of(sizes, len(run.lengths), int(steps), rows)


_shared_program = program(_work_of_resume, **DONATE_FIRST)(_resume)
_own_program = program(**DONATE_FIRST)(_resume)  # Its kind has earned a good compilation.
