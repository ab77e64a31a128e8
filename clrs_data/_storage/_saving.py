"""`save_dataset`, which works out the split that its arguments mean."""

import dataclasses
import os
import pathlib
from concurrent.futures import Executor
from typing import Any

from clrs_data._files import Share, require_executor
from clrs_data._loading import Split
from clrs_data._storage import metadata, writing
from clrs_data._storage._sharding import ShardedSplit
from clrs_data._storage._splits import SeededSplit, size_and_seed
from clrs_data.samplers.runtime import checks
from clrs_data.samplers.sources import Task
from clrs_data.specs import CLRS30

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
    shards: int | None = None,
    executor: Executor | None = None,
    share: tuple[int, int] | None = None,
    **options: Any,
) -> pathlib.Path:
    """Stores a split as a TFDS folder that `create_dataset` opens, ours or dm-clrs's.

    The split appears whole or not at all. If it is already there with the same settings nothing is
    done, and with other settings that is a FileExistsError. Where your own function or class makes
    the data, its name says too little, so the stored samples are compared with new ones. A split
    that dm-clrs built is a FileExistsError too. The next build removes what a killed one left.

    Only one block of about 16 MiB of samples is held at a time, with a seeded split's problems.
    If two processes build one split without `shards`, one waits for the other. Where file locks do
    not reach across machines one of them may fail, and the split is still sound.

    Without `shards`, the number of files is the largest power of two that leaves each 64 MiB, as
    TFDS chooses. dm-clrs stores a few whole-number probes, such as bfs's `A`, as int64, and here
    they are floats of the same value.

    With `shards`, the hints are still as long as the split's longest trajectory. So the shares that
    run first divide a pass without hints over the whole split. With `overwrite` too, the old split
    stays until the last share ends, and a share that starts after that begins another build.
    The hidden folder `.shards` is as in `clrs_text.write_shards`.

    Args:
      folder: The root, which holds any number of splits.
      name: The algorithm, for its seeded samples. Or a `Task`, whose "train" is the items of its
        `TaskSource`, and whose "val" and "test" each have a stream of their own. Or a split of a
        suite, which settles `length`, `num_samples`, `seed` and the options.
      split: "train", "val" or "test". It gives the defaults of the next three. A suite's split
        goes under its own label, or under this one.
      length: The size of a problem.
      num_samples: How many samples to store.
      seed: Chooses the samples.
      overwrite: Whether to replace an existing split, once the new one is complete. The folder
        and its files keep their modes, and their owners where the user may set them.
      shards: Into how many files to cut a task's split, at most one for each sample. They are
        made independently, and a rerun makes only those that are missing. The samples are the
        same for any number. Nothing opens the split until the last shard is there. An algorithm's
        name takes no shards, since its seeded samples come from one sequence.
      executor: Any `concurrent.futures.Executor` to make the shards, whose workers see `folder`.
        By default this process makes them. Workers that were forked after JAX started are refused.
      share: `(i, n)`, to make only every `n`th shard from the `i`th, counting from 1. Whichever
        share finishes last completes the split.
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
    overwrite = checks.flag("overwrite", overwrite)
    if shards is not None:
        require_executor(executor)
        ShardedSplit(destination, chosen, shards, overwrite).build(Share.checked(share), executor)
    elif executor is not None or share is not None:
        raise TypeError("executor and share divide a split's shards. Give their number as shards.")
    else:
        writing.build(destination, chosen, overwrite)
    return destination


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
