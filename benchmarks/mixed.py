"""What mixed lengths cost: a task over `range(4, 65)` beside one of length 64 alone."""

import functools
import statistics
from collections.abc import Iterator, Sequence

import jax

import clrs_data as cd
from benchmarks import timing
from benchmarks.generation import BATCH_SIZE
from benchmarks.timing import Row

_ROUNDS = 7


def measure(names: Sequence[str]) -> Iterator[Row]:
    """A row for each algorithm: the mixed task's times to run and compile, over the fixed one's."""
    yield from timing.in_new_process(_rows, names)


def _rows(names: Sequence[str]) -> list[Row]:
    return [_row(name) for name in names]


def _row(name: str) -> Row:
    fixed_task = cd.make(name, 64)
    mixed_task = cd.make(name, range(4, 65))
    key = jax.random.key(0)
    max_steps = fixed_task.estimate_steps(1, num_samples=BATCH_SIZE)
    fixed_call = functools.partial(fixed_task.sample, key, BATCH_SIZE, max_steps=max_steps)
    mixed_call = functools.partial(mixed_task.sample, key, BATCH_SIZE, max_steps=max_steps)

    first_fixed = timing.seconds(fixed_call)
    first_mixed = timing.seconds(mixed_call)
    # The tasks take turns, since a shared machine's speed drifts from second to second.
    fixed_runs = []
    mixed_runs = []
    for _ in range(_ROUNDS):
        fixed_runs.append(timing.seconds(fixed_call))
        mixed_runs.append(timing.seconds(mixed_call))
    fixed = statistics.median(fixed_runs)
    mixed = statistics.median(mixed_runs)
    return {
        "algorithm": name,
        "ms at 64": 1e3 * fixed,
        "running": mixed / fixed,
        "compiling": (first_mixed - mixed) / (first_fixed - fixed),
    }
