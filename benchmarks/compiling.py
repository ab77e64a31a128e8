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

_LENGTHS = (5, 16, 64)
_BATCH_SIZES = (1, 2)
_CHUNK_LENGTH = 16
_MAX_STEPS = 10_000  # Some proven bounds at the largest length pass the memory limit.


def measure(names: Sequence[str]) -> Iterator[Row]:
    """A row for each algorithm in `names` or outside CLRS-30, and each family under dijkstra."""
    for name in cd.algorithm_names():
        if name in names or name not in cd.CLRS_30_ALGS:
            tasks = [cd.make(name, n, random_pos=True) for n in _LENGTHS]
            # An algorithm that ignores the length gives equal tasks, which compile only once.
            distinct_tasks = list(dict.fromkeys(tasks))
            yield _row(name, distinct_tasks)
    for family, sparse in itertools.product(["erdos_renyi", *FAMILIES], (False, True)):
        tasks = [cd.make("dijkstra", n, graph=family, sparse=sparse) for n in _LENGTHS[1:]]
        subject = f"{family}, sparse" if sparse else family
        yield _row(subject, tasks)


def _row(subject: str, tasks: list[cd.Task]) -> Row:
    """The median and the slowest first call, over the tasks, the batch sizes and both forms."""
    seconds = {
        f"{form}, length {task.length}, batch {size}": _first_call_seconds(task, size, form)
        for task, size, form in itertools.product(tasks, _BATCH_SIZES, ("whole", "chunked"))
    }
    slowest = max(seconds, key=lambda case: seconds[case])
    return {
        "subject": subject,
        "median CPU s": statistics.median(seconds.values()),
        "most CPU s": seconds[slowest],
        "slowest": slowest,
    }


def _first_call_seconds(task: cd.Task, batch_size: int, form: str) -> float:
    """The CPU time of a first batch or chunk. Other work disturbs it less than the wall time."""
    key = jax.random.key(0)
    start = time.process_time()
    if form == "whole":
        max_steps = min(task.max_steps, _MAX_STEPS)
        jax.block_until_ready(task.sample(key, batch_size, max_steps=max_steps))
    else:
        state = task.init_chunks(key, batch_size)
        jax.block_until_ready(task.next_chunk(state, _CHUNK_LENGTH))
    return time.process_time() - start
