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
    yield from timing.isolated(_all, names)["rows"]


def _all(names: Sequence[str]) -> Row:
    return {"rows": [_one(name) for name in names]}


def _one(name: str) -> Row:
    tasks, key = (cd.make(name, 64), cd.make(name, range(4, 65))), jax.random.key(0)
    rows = tasks[0].estimate_steps(1, num_samples=BATCH_SIZE)
    calls = [functools.partial(task.sample, key, BATCH_SIZE, max_steps=rows) for task in tasks]
    firsts = list(map(timing.seconds, calls))
    rounds = [list(map(timing.seconds, calls)) for _ in range(_ROUNDS)]  # In turn, against drift.
    fixed, mixed = map(statistics.median, zip(*rounds, strict=True))
    compiling = (firsts[1] - mixed) / (firsts[0] - fixed)
    return {
        "algorithm": name,
        "ms at 64": 1e3 * fixed,
        "running": mixed / fixed,
        "compiling": compiling,
    }
