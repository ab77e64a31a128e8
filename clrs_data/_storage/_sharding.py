"""Stores a task's split in shards, which any number of processes make.

The shards are written into the split's own folder. A reader that finds no folder, ours or
dm-clrs's, generates the benchmark's split there, whereas a folder without `dataset_info.json` stops
it. Only a build that overwrites a split works beside it, and swaps the two at the end.

All hints have as many rows as the split's longest trajectory, which no shard knows alone. So a
survey without hints comes first, and is divided among the processes as the shards are.
"""

import collections
import contextlib
import dataclasses
import functools
import pathlib
from collections.abc import Callable
from concurrent.futures import Executor

import numpy as np

from clrs_data._batches import is_hint
from clrs_data._files import MOST_SHARDS, Outcome, ShardedFolder, Share
from clrs_data._loading import Split, sketch_digest
from clrs_data._storage import _publishing, metadata, writing
from clrs_data.records import TFRecordWriter, serialize_example
from clrs_data.samplers.runtime import checks, memory
from clrs_data.samplers.sources import has_own_code, sample_bytes

_FINGERPRINT_SAMPLES = 256


class ShardedSplit:
    """The job of storing a split in shards, each a run of its samples.

    Attributes:
      count: The number of shards, which is at most that of the samples.
    """

    def __init__(self, folder: pathlib.Path, split: Split, shards: int, overwrite: bool) -> None:
        if not split.in_order:
            name = split.task.name
            raise ValueError(
                f"The seeded samples of {name} come from one sequence, as in dm-clrs, which cannot "
                f"be cut into shards. Leave shards out, or store a task: make({name!r}, "
                f"{split.task.length}), or for the command '{name}(length={split.task.length})'."
            )
        self.count = min(checks.integer("shards", shards, 1, MOST_SHARDS), split.num_samples)
        split.reader(1, False, None)  # Refuses an impossible split before the folder records it.
        self._folder = folder
        self._split = split
        self._overwrite = overwrite
        self._in_place = ShardedFolder(
            folder,
            _arguments(split),
            self.count,
            prefix=metadata.shard_prefix(split.label),
            suffix="",
            manifest=metadata.INFO_FILE,
        )
        self._successor = dataclasses.replace(self._in_place, path=_publishing.successor(folder))

    def pending_samples(self, share: Share) -> int:
        """How many samples a share has still to write. A conflict is a FileExistsError."""
        target = self._target()
        if target is None:
            return 0
        numbers = target.pending(share) if target.is_claimed() else share.shards(self.count)
        return sum(len(self._part(number)) for number in numbers)

    def reserve(self) -> None:
        """Claims a new split's folder, in which a reader would generate the benchmark's split."""
        if metadata.is_built(self._folder):
            return
        with _publishing.exclusive(self._folder):
            if not metadata.is_built(self._folder):
                self._in_place.claim()

    def build(
        self,
        share: Share,
        executor: Executor | None = None,
        progress: Callable[[int], object] = lambda samples: None,
    ) -> Outcome:
        """Writes a share's missing shards, calling `progress` with the samples in each."""
        self.reserve()
        own = len(share.shards(self.count))
        with self._lock_unless_finished():
            target = self._target()
            if target is None:
                return Outcome(0, own, 0)
            if not own:  # Coming after all the others, it would begin another overwrite.
                return Outcome(0, 0, len(target.pending(Share())))
            if target is self._successor:
                self._prepare_successor()
            target.claim()

        pending = target.pending(share)
        if pending:
            longest = functools.partial(_longest, self._split, self.count)
            rows = max(target.survey(longest, pending, executor))
            write = functools.partial(_write_shard, self._split, self.count, rows)
            target.write(write, pending, executor, lambda number: progress(len(self._part(number))))
        missing = self._complete(target)
        return Outcome(len(pending), own - len(pending), missing)

    def _part(self, number: int) -> range:
        return _part(self._split, self.count, number)

    def _lock_unless_finished(self) -> contextlib.AbstractContextManager[None]:
        """The builders' lock, which needs write access that a finished split may not give."""
        is_settled = not self._overwrite and not _publishing.has_leftovers(self._folder)
        if is_settled and metadata.is_finished(self._folder):
            return contextlib.nullcontext()
        return _publishing.exclusive(self._folder)

    def _target(self) -> ShardedFolder | None:
        """Where the shards go. None if the split is there, from a build with other shards."""
        is_finished = metadata.is_finished(self._folder)
        is_ours = self._in_place.is_claimed()
        if self._overwrite:
            is_free = not metadata.is_built(self._folder) or (is_ours and not is_finished)
            return self._in_place if is_free else self._successor
        if is_finished and not is_ours and writing.is_done(self._folder, self._split):
            return None
        self._in_place.check()
        if is_finished and has_own_code(self._split.task) and not self._in_place.pending(Share()):
            writing.is_done(self._folder, self._split)  # It compares the samples, hints and all.
        return self._in_place

    def _prepare_successor(self) -> None:
        """Drops what an overwrite with other arguments left."""
        try:
            self._successor.check()
        except FileExistsError:
            _publishing.discard(self._successor.path)
        self._successor.path.mkdir(0o700, exist_ok=True)  # The old split may be private.

    def _complete(self, target: ShardedFolder) -> int:
        """Finishes the split if every shard is there. Returns how many are missing."""
        if target is self._in_place:
            return target.complete(functools.partial(self._write_metadata, target))
        with _publishing.exclusive(self._folder):
            if not target.path.exists():  # A share that ended at the same time has swapped it in.
                return self._complete(self._in_place)
            missing = target.complete(functools.partial(self._write_metadata, target))
            if not missing:
                _publishing.publish(target.path, self._folder, overwrite=True)
            return missing

    def _write_metadata(
        self, target: ShardedFolder, features: list[dict[str, object]], scratch: pathlib.Path
    ) -> None:
        if any(each != features[0] for each in features):
            raise ValueError(
                f"The shards in {target.path} differ in their probes or shapes, so other code made "
                "some of them. Delete the folder, and run the same code everywhere."
            )
        shards = [
            metadata.Shard(target.path / target.name(number), len(self._part(number)))
            for number in range(self.count)
        ]
        metadata.write(scratch, features[0], shards, self._split)


def _arguments(split: Split) -> dict[str, object]:
    """A split's settings, with digests of its first samples if a user's code makes them."""
    if not has_own_code(split.task):
        return split.settings
    most = min(split.num_samples, _FINGERPRINT_SAMPLES)
    count = memory.samples_within(writing.BLOCK_BYTES, sample_bytes(split.task, 0), most)
    beginning = dataclasses.replace(split, num_samples=count)
    return split.settings | {
        "fingerprint of your code's samples": beginning.fingerprint(),
        "digest of your code's hints": _hints_digest(beginning),
    }


def _hints_digest(split: Split) -> str:
    """A digest of what a fingerprint omits: a random projection of each hint in the first block."""
    whole = range(split.num_samples)
    rows = split.longest(whole, writing.BLOCK_BYTES)
    count = memory.samples_within(writing.BLOCK_BYTES, sample_bytes(split.task, rows), len(whole))
    random = np.random.RandomState(0)  # NumPy never changes this stream.
    projections = collections.defaultdict[str, float](float)
    for sample in split.samples(range(count), rows, writing.BLOCK_BYTES):
        for key in sorted(filter(is_hint, sample)):
            values = np.nan_to_num(sample[key].astype(float), posinf=0, neginf=0)
            projections[key] += np.sum(values * random.standard_normal(values.shape))
    return sketch_digest([list(projections.values())])


def _part(split: Split, count: int, number: int) -> range:
    """The numbers of the samples in shard `number` of `count`."""
    return range(split.num_samples * number // count, split.num_samples * (number + 1) // count)


def _longest(split: Split, count: int, number: int) -> int:
    return split.longest(_part(split, count, number), writing.BLOCK_BYTES)


def _write_shard(
    split: Split, count: int, rows: int, number: int, path: pathlib.Path
) -> dict[str, object]:
    """Writes a shard, and returns the description of its records."""
    samples = split.samples(_part(split, count, number), rows, writing.BLOCK_BYTES)
    with TFRecordWriter(path) as writer:
        for sample in map(writing.in_stored_dtypes, samples):
            writer.write(serialize_example(sample))
    return metadata.features_of(sample)
