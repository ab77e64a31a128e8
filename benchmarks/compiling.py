"""The first call at batch 1 and 2, where XLA drops axes and then fuses in ways of its own.

It all runs in one process, with more programs than Linux has memory maps for.
"""

import itertools
import statistics
import time
from collections.abc import Iterator, Sequence

import jax

import clrs_data as cd
from benchmarks.timing import Row
from clrs_data.samplers.distributions.families import FAMILIES

_LENGTHS, _BATCH_SIZES, _CHUNK_LENGTH = (5, 16, 64), (1, 2), 16
_MOST_ROWS = 10_000  # Some proven bounds at the largest length pass the memory limit.


def measure(names: Sequence[str]) -> Iterator[Row]:
    """The benchmark's algorithms among `names`, all the others, and each family under dijkstra."""
    for name in cd.algorithm_names():
        if name in names or name not in cd.CLRS_30_ALGS:
            tasks = [cd.make(name, n, random_pos=True) for n in _LENGTHS]
            yield _row(name, [*dict.fromkeys(tasks)])  # Some ignore the length.
    for family, sparse in itertools.product(["erdos_renyi", *FAMILIES], (False, True)):
        tasks = [cd.make("dijkstra", n, graph=family, sparse=sparse) for n in _LENGTHS[1:]]
        yield _row(family + ", sparse" * sparse, tasks)


def _row(subject: str, tasks: list[cd.Task]) -> Row:
    seconds = {
        f"{form}, length {task.length}, batch {size}": _first_call(task, size, form)
        for task, size, form in itertools.product(tasks, _BATCH_SIZES, ("whole", "chunked"))
    }
    slowest = max(seconds, key=seconds.__getitem__)
    return {
        "subject": subject,
        "median CPU s": statistics.median(seconds.values()),
        "most CPU s": seconds[slowest],
        "slowest": slowest,
    }


def _first_call(task: cd.Task, size: int, form: str) -> float:
    """In CPU seconds, which other work on the machine disturbs less."""
    key, start = jax.random.key(0), time.process_time()
    if form == "whole":
        jax.block_until_ready(task.sample(key, size, max_steps=min(task.max_steps, _MOST_ROWS)))
    else:
        jax.block_until_ready(task.next_chunk(task.init_chunks(key, size), _CHUNK_LENGTH))
    return time.process_time() - start
