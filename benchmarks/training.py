"""Steps of training a second: the example beside dm-clrs's `BaselineModel`, on the paper's recipe.

Both are Triplet-GMPNN at one width. A step takes 32 trajectories of one of the recipe's sizes, and
includes drawing them. Compiling is left out.
"""

import collections
import importlib
import pathlib
import statistics
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from types import ModuleType
from typing import Any
from unittest import mock

import jax
import numpy as np

import clrs_data as cd
from benchmarks import report, timing
from benchmarks.generation import BATCH_SIZE
from benchmarks.timing import Row

# One from each of the benchmark's eight categories, and two more of its graph algorithms.
_ALGORITHMS = (
    "insertion_sort",
    "binary_search",
    "find_maximum_subarray_kadane",
    "activity_selector",
    "lcs_length",
    "bellman_ford",
    "dijkstra",
    "dfs",
    "naive_string_matcher",
    "graham_scan",
)
_WIDTH = 32
_CHUNK_LENGTH = 8
_WAYS: dict[str, dict[str, object]] = {
    "default": {},
    "mixed": {"mixed": True},
    "chunks": {"chunk_length": _CHUNK_LENGTH},
}
_STEPS_OF_A_SIZE = 3  # At least so many are timed.
_STEPS_IN_ALL = 10
_CHECKOUT = pathlib.Path(__file__).parents[1]


class _Timed(Exception):
    """Ends a training run once enough of its steps are timed."""


def measure(names: Sequence[str], other: pathlib.Path | None) -> Iterator[Row]:
    """A row for each of `_ALGORITHMS` in `names`, and their geometric means.

    A way's column is its speed over dm-clrs's. The other checkout's example runs by its defaults.
    """
    rows = []
    for name in _ALGORITHMS:
        if name not in names:
            continue
        theirs = timing.by_dm_clrs(_their_seconds, name)
        row = {"dm-clrs steps/s": 1 / theirs}
        for way, changes in _WAYS.items():
            row[way] = theirs / timing.in_new_process(_our_seconds, _CHECKOUT, name, changes)
        if other:
            row["the other"] = theirs / timing.in_checkout(other, _our_seconds, other, name, {})
        rows.append(row)
        yield {"algorithm": name, **row}
    if rows:
        yield {"algorithm": "geometric mean", **report.geometric_means(rows)}


def _our_seconds(checkout: pathlib.Path, name: str, changes: Mapping[str, object]) -> float:
    """The time in which a checkout's training loop gets through a batch of trajectories."""
    sys.path.insert(0, str(checkout / "examples"))
    loop = importlib.import_module("network.loop")
    settings = loop.Settings(width=_WIDTH, batch_size=BATCH_SIZE, **changes)
    tasks = cd.training_tasks(name, mixed=settings.mixed)
    times = _step_times(loop, tasks, settings)
    seconds = [statistics.median(times[task]) for task in tasks]
    if settings.chunk_length:  # A step covers so many rows of each lane, and not its trajectory.
        chunks = [_mean_length(task) / settings.chunk_length for task in tasks]
        return float(np.mean(np.multiply(seconds, chunks)))
    return statistics.mean(seconds)


def _step_times(
    loop: ModuleType, tasks: Sequence[cd.Task], settings: object
) -> dict[cd.Task, list[float]]:
    """The times from each call of `loop.update` to the next, by task, once all has compiled."""
    update = loop.update
    times: dict[cd.Task, list[float]] = collections.defaultdict(list)
    compiled: set[cd.Task] = set()
    latest: list[tuple[cd.Task, float]] = []

    def timed_update(settings: object, task: cd.Task, *arguments: Any) -> object:
        if latest:
            previous, start = latest.pop()
            times[previous].append(time.perf_counter() - start)
        counts = [len(times[each]) for each in tasks]
        if min(counts) >= _STEPS_OF_A_SIZE and sum(counts) >= _STEPS_IN_ALL:
            raise _Timed
        if len(compiled) == len(tasks):
            latest.append((task, time.perf_counter()))
        compiled.add(task)
        return update(settings, task, *arguments)

    try:
        with mock.patch.object(loop, "update", timed_update):
            loop.train(tasks, settings)
    except _Timed:
        return times
    raise RuntimeError("The run ended before each of its tasks was timed.")


def _mean_length(task: cd.Task) -> float:
    return float(task.sample(jax.random.key(0), 1024, hints=False).features.lengths.mean())


def _their_seconds(clrs: ModuleType, name: str) -> float:
    """The mean over the recipe's sizes of a step's time, set up as dm-clrs's run.py does."""
    streams = [_their_batches(clrs, task) for task in cd.training_tasks(name)]
    spec, largest = streams[-1]
    example = next(largest)
    model = clrs.models.BaselineModel(
        [spec],
        [example],
        clrs.get_processor_factory("triplet_gmpnn", use_ln=True, nb_triplet_fts=8),
        _WIDTH,
        encode_hints=True,
        encoder_init="xavier_on_scalars",
        grad_clip_max_norm=1.0,
    )
    model.init([example.features], seed=0)

    def step_seconds(batches: Iterator[object]) -> float:
        def step() -> object:
            return model.feedback(jax.random.PRNGKey(0), next(batches), 0)

        timing.seconds(step)
        # A median, since the model compiles again whenever a sampler's rows grow.
        return statistics.median(timing.seconds(step) for _ in range(_STEPS_OF_A_SIZE))

    seconds = statistics.mean(step_seconds(batches) for _, batches in streams)
    jax.clear_caches()  # This process would run out of memory maps.
    return seconds


def _their_batches(clrs: ModuleType, task: cd.Task) -> tuple[object, Iterator[Any]]:
    """dm-clrs's spec and endless batches, with the task's size, options and transforms."""
    options = {key: task.options[key] for key in ("p", "length_needle") if key in task.options}
    sampler, spec = clrs.build_sampler(task.name, -1, task.length, seed=0, **options)
    batches = iter(lambda: sampler.next(BATCH_SIZE), None)
    batches = clrs.process_random_pos(batches, np.random.RandomState(0))
    if task.options["pred_as_input"]:
        spec, batches = clrs.process_pred_as_input(spec, batches)
    return clrs.process_permutations(spec, batches, True)
