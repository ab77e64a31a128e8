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
from clrs_data.specs import Stage

BLOCK_BYTES = 2**24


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
      name: The algorithm, for its seeded samples. Or a `Task`, for the items of its `TaskSource`.
        Or a split of a suite, which settles all that follows but `overwrite`.
      split: "train", "val" or "test". It gives the defaults of the next three. A suite's split
        goes under its own label, or under this one.
      length: The size of a problem.
      num_samples: How many samples to store.
      seed: For `build_sampler` or `TaskSource`.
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
        chosen = name if split is None else dataclasses.replace(name, label=split)
    elif isinstance(name, dict):
        raise TypeError("save_dataset stores one split. Call it for each of the suite's values.")
    elif split is None:
        raise TypeError('save_dataset needs a split: "train", "val" or "test".')
    elif isinstance(name, Task):
        changes = options if length is None else options | {"length": length}
        task = name.replace(**changes) if changes else name
        chosen = Split(task, split, *size_and_seed(task.name, split, num_samples, seed))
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
    """As `save_dataset`, calling `progress` for each sample written."""
    # A finished split is left without locking it, which would need write access.
    if overwrite or _publishing.has_leftovers(folder) or not is_done(folder, split):
        with _publishing.exclusive(folder):
            if overwrite or not is_done(folder, split):
                _write(folder, split, overwrite, progress)


def build_if_missing(folder: pathlib.Path, algorithm: str, split: str) -> None:
    """Keeps whatever is there, whoever built it and however."""
    if not metadata.is_built(folder):
        with _publishing.exclusive(folder):
            if not metadata.is_built(folder):
                _write(
                    folder, SeededSplit.of(algorithm, split), overwrite=False, progress=lambda: None
                )


def is_done(folder: pathlib.Path, split: Split) -> bool:
    """Whether `folder` holds this split. If it holds anything else, that is an error."""
    if not metadata.is_built(folder):
        return False
    stored = metadata.read(folder)
    if stored.settings is None:
        conflict = "by another program, with unknown settings"
    elif changed := settings_differences(stored.settings, split.settings):
        conflict = f"with other settings: {changed}"
    elif has_own_code(split.task) and not _holds(stored, split):
        conflict = "with a function or class that has the same name but gives other data"
    else:
        return True
    raise FileExistsError(
        f"{folder} was built {conflict}. Use another folder, or replace it with overwrite."
    )


def _holds(stored: metadata.Stored, split: Split) -> bool:
    """Compares every sample, but for another machine's rounding."""
    found = (sample for shard in stored.shards for sample in reading.shard_samples(stored, shard))
    return all(
        {key: data.shape for key, data in new.items()} == stored.shapes
        and all(np.allclose(old[key], new[key], atol=1e-6, equal_nan=True) for key in new)
        for old, new in zip(found, split.stored_samples(BLOCK_BYTES), strict=True)
    )


def _write(
    folder: pathlib.Path, split: Split, overwrite: bool, progress: Callable[[], object]
) -> None:
    samples: Iterator[Flat] = (
        {key: _as_stored(key, data) for key, data in sample.items()}
        for sample in split.stored_samples(BLOCK_BYTES)
    )
    first = next(samples)
    num_bytes = split.num_samples * (FRAMING_BYTES + len(serialize_example(first)))
    lengths = _order.shard_lengths(split.num_samples, num_bytes)
    samples = itertools.chain([first], samples)
    with _publishing.staged(folder, overwrite) as scratch:
        shards = [
            metadata.Shard(scratch / metadata.shard_name(split.label, number, len(lengths)), count)
            for number, count in enumerate(lengths)
        ]
        for path, count in shards:
            with TFRecordWriter(path) as writer:
                for sample in itertools.islice(samples, count):
                    writer.write(serialize_example(sample))
                    progress()
        metadata.write(scratch, first, shards, split)


def _as_stored(key: str, data: np.ndarray) -> np.ndarray:
    """Floats, but for pointers on nodes outside the hints.

    dm-clrs stores them so. Records of the same size make the same shards, and so the same order.
    """
    stays = key.startswith((Stage.INPUT, Stage.OUTPUT)) and data.ndim == 1
    return data if stays else data.astype(np.float32, copy=False)
