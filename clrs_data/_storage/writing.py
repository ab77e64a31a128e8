"""Generates a split into a folder, a block of samples at a time."""

import dataclasses
import itertools
import os
import pathlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from clrs_data._batches import Flat
from clrs_data._loading import Split
from clrs_data._storage import _order, _publishing, metadata, reading
from clrs_data._storage._splits import SeededSplit, size_and_seed
from clrs_data.records import FRAMING_BYTES, TFRecordWriter, serialize_example
from clrs_data.samplers.runtime import checks
from clrs_data.samplers.sources import Task, has_own_code, settings_differences
from clrs_data.specs import CLRS30, Stage

BLOCK_BYTES = 2**24
_PURPOSES = {"train": "training", "val": "validation", "test": "test"}


def save_dataset(
    folder: str | os.PathLike[str],
    name: str | Task | Split,
    split: str | None = None,
    *,
    length: int | None = None,
    num_samples: int | None = None,
    seed: int | None = None,
    overwrite: bool = False,
    **options: Any,
) -> pathlib.Path:
    """Stores a split as a TFDS folder that `create_dataset` opens, ours or dm-clrs's.

    The split appears whole or not at all. If it is already there with the same settings nothing is
    done, and with other settings that is a FileExistsError. Where your own function or class makes
    the data, its name says too little, so the stored samples are compared with new ones.

    Args:
      folder: The root, which holds any number of splits.
      name: The algorithm, for its seeded samples. Or a `Task`, whose "train" is the items of its
        `TaskSource`, and whose "val" and "test" each have a stream of their own. Or a split of a
        suite, which settles all that follows but `overwrite`.
      split: "train", "val" or "test". It gives the defaults of the next three. A suite's split
        goes under its own label, or under this one.
      length: The size of a problem.
      num_samples: How many samples to store.
      seed: Chooses the samples.
      overwrite: Whether to replace an existing split, once the new one is complete.
      **options: `truncate_decimals` and the distribution's options. An unknown one is an error.
        With a `Task`, these and `length` go to its `replace`.

    Returns:
      The split's own folder, `FOLDER/clrs_dataset/NAME_SPLIT/1.0.0`.
    """
    chosen: Split
    if isinstance(name, Split):
        if options or (length, num_samples, seed) != (None, None, None):
            raise TypeError("A split has its own options, size and seed. Set them in its suite.")
        chosen = name if split is None else _relabelled(name, split)
    elif isinstance(name, dict):
        raise TypeError("save_dataset stores one split. Call it for each of the suite's values.")
    elif split is None:
        raise TypeError('save_dataset needs a split: "train", "val" or "test".')
    elif isinstance(name, Task):
        if length is not None:
            options["length"] = length
        task = name.replace(**options) if options else name
        num_samples, seed = size_and_seed(task.name, split, num_samples, seed)
        chosen = Split(task, split, num_samples, seed)
    else:
        chosen = SeededSplit.of(
            name, split, length=length, num_samples=num_samples, seed=seed, **options
        )
    destination = metadata.split_folder(folder, chosen.task.name, chosen.label)
    build(destination, chosen, checks.flag("overwrite", overwrite))
    return destination


def build(
    folder: pathlib.Path,
    split: Split,
    overwrite: bool,
    progress: Callable[[], object] = lambda: None,
) -> None:
    """Stores a split in its own folder, calling `progress` for each sample written."""
    # A finished split is left without locking it, which would need write access.
    if not overwrite and not _publishing.has_leftovers(folder) and is_done(folder, split):
        return
    with _publishing.exclusive(folder):
        if overwrite or not is_done(folder, split):
            _write(folder, split, overwrite, progress)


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


def _relabelled(split: Split, label: str) -> Split:
    """The same samples under another label, which may not give them another purpose."""
    origin = split.stream if split.is_held_out else split.label
    purpose = origin if origin in CLRS30 else "test"
    if label in CLRS30 and label != purpose:
        raise ValueError(
            f"The split {split.label!r} is a {_PURPOSES[purpose]} set, so as {label!r} it would "
            f"leak. Use save_dataset(folder, split.task, {label!r})."
        )
    return dataclasses.replace(split, label=label)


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
    samples: Iterator[Flat] = map(_in_stored_dtypes, split.stored_samples(BLOCK_BYTES))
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
        metadata.write(scratch, first, shards, split)


def _in_stored_dtypes(sample: Flat) -> Flat:
    """A sample in float32, but for the pointers on nodes among its inputs and outputs.

    dm-clrs stores them so. Records of the same size make the same shards, and so the same order.
    """
    stored = {}
    for key, data in sample.items():
        keeps_dtype = key.startswith((Stage.INPUT, Stage.OUTPUT)) and data.ndim == 1
        stored[key] = data if keeps_dtype else data.astype(np.float32, copy=False)
    return stored
