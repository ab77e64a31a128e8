"""The argument that names an algorithm, or gives a task."""

import argparse
import itertools
from collections.abc import Sequence

from clrs_data._loading import chunkify, read_config
from clrs_data.samplers.random import threefry
from clrs_data.samplers.runtime import checks
from clrs_data.samplers.sources import Task, build_sampler
from clrs_data.specs import Feedback

HELP = "an algorithm, a task such as 'bfs(length=[4, 8], graph=tree)', or a task's .json file"


def is_name(argument: str) -> bool:
    """Whether it is an algorithm's bare name, which stands for dm-clrs's seeded data."""
    return argument.isidentifier()


def task_of(argument: str, length: int | Sequence[int] | None, usual: int | Sequence[int]) -> Task:
    """The task in the argument. `length` overrides its own, and `usual` serves if it has none."""
    config = {"length": usual} | read_config(argument)
    if length is not None:
        config["length"] = length
    return Task.from_config(config)


def first_batch(arguments: argparse.Namespace, task: Task, seed: int, batch_size: int) -> Feedback:
    """The first batch that a seed gives, or with `--chunk-length` the first chunk."""
    rows = arguments.chunk_length
    if is_name(arguments.name):
        sampler, _ = build_sampler(task.name, -1, task.length, seed=seed, track_max_steps=False)
        batches = map(sampler.next, itertools.repeat(batch_size))
        return next(batches if rows is None else chunkify(batches, rows))
    key = threefry.seed_key(checks.seed(seed))
    if rows is not None:
        _, chunk = task.next_chunk(task.init_chunks(key, batch_size), rows)
        return chunk
    longest = task.sample(key, batch_size, hints=False).features.lengths.max()
    return task.sample(key, batch_size, max_steps=int(longest))
