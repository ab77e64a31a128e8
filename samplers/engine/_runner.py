"""Runs NumPy problems in float64: the path of seeded samplers and of users' own problems.

A size starts on programs that it shares with others. One that stays in use earns its own.
"""

import contextlib
import dataclasses
import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import jax
import numpy as np

from clrs_data.samplers.engine import _blocks, drivers
from clrs_data.samplers.engine._machine import Machine, Posed
from clrs_data.samplers.engine._sizes import Sizes
from clrs_data.samplers.runtime import (
    DONATE_FIRST,
    bucket,
    can_hold,
    exact_arithmetic,
    memory,
    program,
    programs,
)
from clrs_data.specs import Feedback

SHARED_BATCHES, SHARED_SECONDS = 16, 1.0  # Either is worth a compilation.
_UNINTERRUPTED_SECONDS = 3.0  # A batch that takes longer stays in blocks, so that Ctrl-C works.


@dataclasses.dataclass
class _Usage:
    batches: int = 0
    seconds: float = 0.0
    latest: float = 0.0  # Not the slowest, which may have been padded, or have met a stall.
    longest: int = 0


class Runner:
    """Runs batches of one size within the memory limit. Results are on the CPU, or in NumPy.

    Args:
      sizes: Those of the problems.
      remedy: What the caller's user can do about a batch that is too large.
      alike: Whether batches come from one distribution, so that each takes about as long.
    """

    def __init__(self, sizes: Sizes, remedy: str, *, alike: bool = True) -> None:
        self.sizes, self._machine = sizes, sizes.machine
        self._remedy, self._alike = remedy, alike
        self._capacity = 0  # The rows that its own program records.

    def require(self, count: int, rows: int) -> None:
        self.sizes.require(count, rows, self._remedy)

    def require_plausible(self) -> None:
        """Refuses at once a size that is too large to be worth running for its true length."""
        rows = min(self._machine.max_steps, self._machine.num_nodes)
        qualifier = f"{rows} of its up to " if rows < self._machine.max_steps else "up to "
        self.sizes.require(1, rows, self._remedy, shown=f"{qualifier}{self._machine.max_steps}")

    def lengths(self, problems: Any, held: int) -> np.ndarray:
        """The rows that each problem takes. It stops once `held` of the longest would not fit."""

        def reached(rows: int) -> None:
            self.sizes.require(held, rows, self._remedy, shown=f"only its first {rows}")

        with self._timed(_usage(self._machine, "lengths")) as usage:
            groups = _blocks.groups(self.sizes, problems, usage.seconds < SHARED_SECONDS)
            lengths = np.concatenate([_blocks.lengths(group, reached) for group in groups])
        self.require(held, self._longest(lengths))
        return lengths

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
        memory of `into` is taken if it has `least` rows and the other shapes of the result.
        """
        count = len(jax.tree.leaves(problems)[0])
        self.require(count, least)
        usage = _usage(self._machine, (count, most > 0))
        earned = usage.batches >= SHARED_BATCHES or usage.seconds >= SHARED_SECONDS
        if earned and self._alike and usage.latest < _UNINTERRUPTED_SECONDS:
            return self._run_at_once(problems, least, most, usage, meanwhile, into)
        worst = int(min(self._machine.max_steps, most))
        if not memory.fits(self.sizes.of_batch(count, worst)):
            self.lengths(problems, held=count)
        with self._timed(usage):
            groups = _blocks.groups(self.sizes, problems, shared=not earned)
            feedback = _blocks.record(groups, self._machine.num_nodes, least, most)
        usage.longest = max(usage.longest, self._longest(feedback.features.lengths))
        return feedback

    def _run_at_once(
        self,
        problems: Any,
        least: int,
        most: float,
        usage: _Usage,
        meanwhile: Callable[[], None],
        into: Feedback | None,
    ) -> Feedback:
        def record(into: Feedback | None = None) -> Feedback:
            with exact_arithmetic():
                return _record(
                    into, Posed(problems), machine=self._machine, rows=self._capacity or None
                )

        if into is not None and not (least and self._can_reuse(into, problems, least)):
            into = None
        if into is not None or self._capacity < least or not self._capacity:
            self._capacity = least or int(min(self._rounded(usage.longest), most))
        feedback = record(into)
        meanwhile()
        rows = int(min(max(self._longest(feedback.features.lengths), least), most))
        if rows > self._capacity:
            count, feedback = len(feedback.features.lengths), None  # type: ignore[assignment]
            self.require(count, rows)
            self._capacity, usage.longest = self._rounded(rows), max(usage.longest, rows)
            feedback = record()
        if rows == self._capacity:
            return feedback
        # Slicing in JAX would compile once per length; a NumPy view is free.
        hints = jax.tree.map(lambda data: np.asarray(data)[:rows], feedback.features.hints)
        return feedback._replace(features=feedback.features._replace(hints=hints))

    def _can_reuse(self, into: Feedback, problems: Any, rows: int) -> bool:
        on_cpu = {device.platform for device in into.features.lengths.devices()} == {"cpu"}
        return on_cpu and can_hold(into, _shapes(self._machine, _kinds(problems), rows))

    def _rounded(self, rows: int) -> int:
        return max(rows, min(bucket(rows, 8, fine=True), self._machine.max_steps))

    def _longest(self, lengths: Any) -> int:
        longest = int(np.asarray(lengths).max())
        if longest > self._machine.max_steps:
            raise overrun(self._machine)
        return longest

    @contextlib.contextmanager
    def _timed(self, usage: _Usage) -> Iterator[_Usage]:
        start = programs.running_time()
        with exact_arithmetic():
            yield usage
        seconds = programs.running_time() - start
        usage.batches, usage.seconds = usage.batches + 1, usage.seconds + seconds
        usage.latest = seconds


def overrun(machine: Machine) -> ValueError:
    return ValueError(
        f"{machine.algorithm.name} ran past its bound of {machine.max_steps} steps on "
        f"{machine.num_nodes} nodes. Correct its done() or max_steps()."
    )


@functools.lru_cache(4096)
def _usage(machine: Machine, job: Any) -> _Usage:
    """Kept for the process, since some users build a sampler for each batch."""
    return _Usage()


def _kinds(problems: Any) -> tuple[Any, ...]:
    leaves, structure = jax.tree.flatten(problems)
    return structure, *((leaf.shape, leaf.dtype) for leaf in leaves)


@functools.lru_cache(256)
def _shapes(machine: Machine, kinds: tuple[Any, ...], rows: int) -> Feedback:
    problems = jax.tree.unflatten(kinds[0], [jax.ShapeDtypeStruct(*kind) for kind in kinds[1:]])
    with exact_arithmetic():
        return jax.eval_shape(
            functools.partial(_record, None, machine=machine, rows=rows), Posed(problems)
        )


@program(**DONATE_FIRST)
def _record(into: Feedback | None, posed: Posed, *, machine: Machine, rows: int | None) -> Feedback:
    return drivers.record(machine, posed, rows)
