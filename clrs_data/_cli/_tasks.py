"""The argument that names an algorithm, or gives a task."""

import argparse
import itertools
from typing import Any

from clrs_data._loading import chunkify, read_config
from clrs_data.samplers.random import threefry
from clrs_data.samplers.runtime import checks
from clrs_data.samplers.sources import Task, build_sampler
from clrs_data.specs import Feedback

HELP = "an algorithm, a task such as 'bfs(length=[4, 8], graph=tree)', or a task's .json file"


def is_name(argument: str) -> bool:
    """A bare name gives dm-clrs's seeded data, and a task its own."""
    return argument.isidentifier()


def task_of(argument: str, length: Any, usual: Any) -> Task:
    """`length` overrides the task's own, and `usual` serves where there is neither."""
    given = {} if length is None else {"length": length}
    return Task.from_config({"length": usual} | read_config(argument) | given)


def first_batch(arguments: argparse.Namespace, task: Task, batch_size: int) -> Feedback:
    """Or the first chunk, with `--chunk-length`."""
    rows = arguments.chunk_length
    if not is_name(arguments.name):
        key = threefry.seed_key(checks.seed(arguments.seed))
        if rows is not None:
            return task.next_chunk(task.init_chunks(key, batch_size), rows)[1]
        longest = task.sample(key, batch_size, hints=False).features.lengths.max()
        return task.sample(key, batch_size, max_steps=int(longest))
    sampler, _ = build_sampler(
        task.name, -1, task.length, seed=arguments.seed, track_max_steps=False
    )
    batches = map(sampler.next, itertools.repeat(batch_size))
    return next(batches if rows is None else chunkify(batches, rows))
