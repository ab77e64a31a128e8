"""Generates a split into a folder, a block of samples at a time."""

import itertools
import os
import pathlib
from collections.abc import Callable, Iterator

import numpy as np

from clrs_data._batches import Flat
from clrs_data._loading import Split
from clrs_data._storage import _order, _publishing, metadata, reading
from clrs_data._storage._splits import SeededSplit
from clrs_data.records import FRAMING_BYTES, TFRecordWriter, serialize_example
from clrs_data.samplers.sources import has_own_code, settings_differences
from clrs_data.specs import CLRS30, Stage

BLOCK_BYTES = 2**24


def build(
    folder: pathlib.Path,
    split: Split,
    overwrite: bool,
    progress: Callable[[], object] = lambda: None,
) -> bool:
    """Stores a split in its own folder, calling `progress` for each sample written.

    Returns False if the split was there already.
    """
    # A finished split is left without locking it, which would need write access.
    if not overwrite and not _publishing.has_leftovers(folder) and is_done(folder, split):
        return False
    with _publishing.exclusive(folder):
        if overwrite:
            _publishing.discard(_publishing.successor(folder))
        elif is_done(folder, split):
            return False
        _write(folder, split, overwrite, progress)
        return True


def build_if_missing(root: str | os.PathLike[str], algorithm: str, split: str) -> None:
    """Stores one of the benchmark's splits, unless the root has a split of that name already."""
    folder = metadata.split_folder(root, algorithm, split)
    if metadata.is_built(folder):
        return
    _require_benchmark_siblings(root, algorithm, split)
    with _publishing.exclusive(folder):
        if not metadata.is_built(folder):
            _write(folder, SeededSplit.of(algorithm, split), overwrite=False, progress=lambda: None)


def _require_benchmark_siblings(root: str | os.PathLike[str], algorithm: str, missing: str) -> None:
    """Refuses to add the benchmark's split to a "train", "val" or "test" of other problems."""
    for sibling in CLRS30:
        folder = metadata.split_folder(root, algorithm, sibling)
        if not metadata.is_built(folder):
            continue
        settings = metadata.read(folder).settings
        if settings is None:  # dm-clrs built it, and builds only the benchmark's.
            continue
        if settings_differences(settings, SeededSplit.of(algorithm, sibling).settings):
            raise ValueError(
                f"{root} has no {missing!r} of {algorithm}, and its {sibling!r} is not the "
                f"benchmark's. Store one to match with save_dataset(folder, task, {missing!r}), or "
                f"the benchmark's with save_dataset(folder, {algorithm!r}, {missing!r})."
            )


def is_done(folder: pathlib.Path, split: Split) -> bool:
    """Whether `folder` holds this split. If it holds anything else, that is a FileExistsError."""
    if not metadata.is_built(folder):
        return False
    conflict = _conflict(metadata.read(folder), split)
    if conflict:
        raise FileExistsError(
            f"{folder} was built {conflict}. Use another folder, or replace it with overwrite."
        )
    return True


def _conflict(stored: metadata.Stored, split: Split) -> str | None:
    """How a stored split differs from this one, in words that follow "was built"."""
    if stored.settings is None:
        return "by another program, with unknown settings"
    is_from_training = stored.settings.get("source") == "task" and "stream" not in stored.settings
    if split.is_held_out and is_from_training:
        return (
            "from the stream that training draws from, as every task's split was up to clrs-data "
            f"0.3.0. It still opens, but this {split.label!r} is held out and has other samples"
        )
    differences = settings_differences(stored.settings, split.settings)
    if differences:
        return f"with other settings: {differences}"
    if has_own_code(split.task) and not _has_same_samples(stored, split):
        return "with a function or class that has the same name but gives other data"
    return None


def _has_same_samples(stored: metadata.Stored, split: Split) -> bool:
    """Whether every stored sample equals the split's, but for another machine's rounding."""
    found = (sample for shard in stored.shards for sample in reading.shard_samples(stored, shard))
    for old, new in zip(found, split.stored_samples(BLOCK_BYTES), strict=True):
        if {key: data.shape for key, data in new.items()} != stored.shapes:
            return False
        if not all(np.allclose(old[key], new[key], atol=1e-6, equal_nan=True) for key in new):
            return False
    return True


def _write(
    folder: pathlib.Path, split: Split, overwrite: bool, progress: Callable[[], object]
) -> None:
    """Writes the shards and the metadata beside `folder`, and then puts them in its place."""
    samples: Iterator[Flat] = map(in_stored_dtypes, split.stored_samples(BLOCK_BYTES))
    first = next(samples)
    samples = itertools.chain([first], samples)
    record_bytes = FRAMING_BYTES + len(serialize_example(first))
    lengths = _order.shard_lengths(split.num_samples, split.num_samples * record_bytes)
    with _publishing.staged(folder, overwrite) as scratch:
        shards = [
            metadata.Shard(scratch / metadata.shard_name(split.label, number, len(lengths)), count)
            for number, count in enumerate(lengths)
        ]
        for shard in shards:
            with TFRecordWriter(shard.path) as writer:
                for sample in itertools.islice(samples, shard.length):
                    writer.write(serialize_example(sample))
                    progress()
        metadata.write(scratch, metadata.features_of(first), shards, split)


def in_stored_dtypes(sample: Flat) -> Flat:
    """A sample in float32, but for the pointers on nodes among its inputs and outputs.

    dm-clrs stores them so. Records of the same size make the same shards, and so the same order.
    """
    stored = {}
    for key, data in sample.items():
        keeps_dtype = key.startswith((Stage.INPUT, Stage.OUTPUT)) and data.ndim == 1
        stored[key] = data if keeps_dtype else data.astype(np.float32, copy=False)
    return stored
