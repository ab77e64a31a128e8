"""Building CLRS-30 and reading stored splits. Compiling is timed, importing is not."""

import contextlib
import functools
import io
import itertools
import math
import multiprocessing
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from types import ModuleType

import psutil  # type: ignore[import-untyped]

import clrs_data as cd
from benchmarks import timing
from benchmarks.timing import Row

_BATCH_SIZE = 32
# Small records, edge hints, and a split too large to keep in memory.
_SPLITS_TO_READ = (("bfs", "train"), ("floyd_warshall", "train"), ("quickselect", "test"))
# Small, middling and large records, each with the samples in a shard of a second or so.
_SHARD_SAMPLES = {"bfs": 5000, "dijkstra": 4000, "floyd_warshall": 1000}
_SHARDS = 4


def measure(names: Sequence[str]) -> Iterator[Row]:
    """A row for the build, and two for each split that is read. Both read what dm-clrs built."""
    with tempfile.TemporaryDirectory() as scratch:
        root = f"{scratch}/root"
        ours = timing.isolated(_time_our_build, root, names)
        shutil.rmtree(root)  # Only one copy is on disk at a time.
        theirs = timing.isolated(_time_their_build, root, names)
        yield _row(f"build {3 * len(names)} splits", "s", ours, theirs)

        for name, split in _SPLITS_TO_READ:
            if name not in names:
                continue
            # A read that is not counted brings the files into the page cache for both libraries.
            timing.isolated(_time_our_read, root, name, split)
            ours = timing.isolated(_time_our_read, root, name, split)
            theirs = timing.isolated(_time_their_read, root, name, split)
            yield _row(f"read {name} {split}, first pass", "first", ours, theirs)
            yield _row(f"read {name} {split}, later passes", "later", ours, theirs)


def measure_shards(names: Sequence[str]) -> Iterator[Row]:
    """Rows for storing a task's split in shards at length 16, on one worker process and on two."""
    for name, workers in itertools.product(_SHARD_SAMPLES, (1, 2)):
        if name in names:
            yield timing.in_new_process(_time_shards, name, workers)


def _time_shards(name: str, workers: int) -> Row:
    count = _SHARDS * _SHARD_SAMPLES[name]
    with (
        tempfile.TemporaryDirectory() as root,
        ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool,
    ):
        save = functools.partial(
            cd.save_dataset, root, cd.make(name, 16), "train", num_samples=count, shards=_SHARDS
        )
        for started in [pool.submit(time.sleep, 1) for _ in range(workers)]:
            started.result()
        save(executor=pool)  # The workers compile here.
        shutil.rmtree(root)
        before = _cpu_seconds()
        seconds = timing.seconds(lambda: save(executor=pool))
        cpu_seconds = _cpu_seconds() - before
        num_bytes = sum(path.stat().st_size for path in save().glob("*tfrecord*"))
    return {
        "algorithm": name,
        "workers": workers,
        "kB a sample": num_bytes / count / 1e3,
        "samples a CPU second": count / cpu_seconds,
        "samples a second": count / seconds,
        "minutes for ten million": 1e7 / count * seconds / 60,
    }


def _cpu_seconds() -> float:
    """The CPU time of this process and of its workers."""
    family = [psutil.Process(), *psutil.Process().children()]
    return sum(process.cpu_times().user + process.cpu_times().system for process in family)


def _row(job: str, column: str, ours: Row, theirs: Row) -> Row:
    """The row that compares both libraries' seconds in `column`, and their memory."""
    return {
        "job": job,
        "s": ours[column],
        "dm-clrs s": theirs[column],
        "ratio": theirs[column] / ours[column],
        "peak MB": ours["peak MB"],
        "dm-clrs peak MB": theirs["peak MB"],
    }


def _time_our_build(root: str, names: Sequence[str]) -> Row:
    def build() -> None:
        for name, split in itertools.product(names, cd.CLRS30):
            # dm-clrs builds at this length, which for the matchers is not the published one.
            cd.save_dataset(root, name, split, length=cd.CLRS30[split]["length"])

    return {"s": timing.seconds(build)}


def _time_their_build(root: str, names: Sequence[str]) -> Row:
    clrs = timing.import_dm_clrs()

    def build() -> None:
        for name, split in itertools.product(names, cd.CLRS30):
            clrs.CLRSDataset(data_dir=root, config=f"{name}_{split}").download_and_prepare()

    with contextlib.redirect_stdout(io.StringIO()):  # TFDS announces every split.
        return {"s": timing.seconds(build)}


def _time_our_read(root: str, name: str, split: str) -> Row:
    return _time_read(cd, root, name, split)


def _time_their_read(root: str, name: str, split: str) -> Row:
    return _time_read(timing.import_dm_clrs(), root, name, split)


def _time_read(library: ModuleType, root: str, name: str, split: str) -> Row:
    """The seconds of the first pass over a split, which opens it too, and of a later pass."""

    def passes() -> Iterator[None]:
        dataset, num_samples, _ = library.create_dataset(root, name, split, _BATCH_SIZE)
        batches = dataset.as_numpy_iterator()
        batches_per_pass = math.ceil(num_samples / _BATCH_SIZE)
        while True:
            timing.exhaust(itertools.islice(batches, batches_per_pass))
            yield

    one_pass = functools.partial(next, passes())
    first = timing.seconds(one_pass)
    later = timing.median_seconds(one_pass)
    return {"first": first, "later": later}
