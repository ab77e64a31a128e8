"""Building CLRS-30 and reading stored splits. Compiling is timed, importing is not."""

import collections
import contextlib
import io
import itertools
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from typing import Any

import clrs_data as cd
from benchmarks import timing
from benchmarks.timing import Row

_BATCH_SIZE = 32
# Small records, edge hints, and a split too large to keep in memory.
_READ = (("bfs", "train"), ("floyd_warshall", "train"), ("quickselect", "test"))


def measure(names: Sequence[str]) -> Iterator[Row]:
    """Both sides read what dm-clrs built."""
    with tempfile.TemporaryDirectory() as scratch:
        root = f"{scratch}/root"
        ours = timing.isolated(_our_build, root, names)
        shutil.rmtree(root)  # Only one copy is on disk at a time.
        yield _row(
            f"build {3 * len(names)} splits", "s", ours, timing.isolated(_their_build, root, names)
        )
        for name, split in (each for each in _READ if each[0] in names):
            timing.isolated(_read, False, root, name, split)  # Brings it into the page cache.
            reads = [timing.isolated(_read, theirs, root, name, split) for theirs in (False, True)]
            yield _row(f"read {name} {split}, first pass", "first", *reads)
            yield _row(f"read {name} {split}, later passes", "later", *reads)


def _row(job: str, key: str, ours: Row, theirs: Row) -> Row:
    seconds = {"s": ours[key], "dm-clrs s": theirs[key], "ratio": theirs[key] / ours[key]}
    return {"job": job, **seconds, "peak MB": ours["peak MB"], "dm-clrs peak MB": theirs["peak MB"]}


def _our_build(root: str, names: Sequence[str]) -> Row:
    def build() -> None:
        for name, split in itertools.product(names, cd.CLRS30):
            # dm-clrs's length, which for the matchers is not the published one.
            cd.save_dataset(root, name, split, length=cd.CLRS30[split]["length"])

    return {"s": timing.seconds(build)}


def _their_build(root: str, names: Sequence[str]) -> Row:
    clrs = timing.import_dm_clrs()

    def build() -> None:
        for name, split in itertools.product(names, cd.CLRS30):
            clrs.CLRSDataset(data_dir=root, config=f"{name}_{split}").download_and_prepare()

    with contextlib.redirect_stdout(io.StringIO()):  # TFDS announces every split.
        return {"s": timing.seconds(build)}


def _read(theirs: bool, root: str, name: str, split: str) -> Row:
    library: Any = timing.import_dm_clrs() if theirs else cd

    def passes() -> Iterator[Any]:
        dataset, num_samples, _ = library.create_dataset(root, name, split, _BATCH_SIZE)
        batches = dataset.as_numpy_iterator()
        while True:
            yield collections.deque(itertools.islice(batches, -(-num_samples // _BATCH_SIZE)), 0)

    one_pass = passes().__next__
    return {"first": timing.seconds(one_pass), "later": timing.median_seconds(one_pass)}
