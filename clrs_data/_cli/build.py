"""Store splits as TFDS folders: all of CLRS-30, unless told otherwise."""

import argparse
import collections
import re

from clrs_data._cli import _tasks
from clrs_data._loading import Split, read_config
from clrs_data._storage import SeededSplit, metadata, writing
from clrs_data.specs import CLRS30, CLRS_30_ALGS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="FOLDER", help="the root, created if need be")
    parser.add_argument(
        "--algorithms",
        nargs="+",
        default=CLRS_30_ALGS,
        metavar="NAME",
        help=f"each {_tasks.HELP} (default: CLRS-30)",
    )
    parser.add_argument(
        "--splits", nargs="+", default=list(CLRS30), choices=list(CLRS30), help="(default: all)"
    )
    parser.add_argument("--length", type=int, help="the problem size (default: the split's)")
    parser.add_argument("--num-samples", type=int, help="in each split (default: the split's)")
    parser.add_argument("--seed", type=int, help="of a single split (default: the split's)")
    parser.add_argument(
        "--share", default="1/1", metavar="I/N", help="build part I of N, counting from 1"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace existing splits")


def run(arguments: argparse.Namespace) -> None:
    import tqdm

    splits = {
        metadata.split_folder(arguments.folder, split.task.name, split.label): split
        for split in _requested(arguments)[_share(arguments.share)]
    }
    # A conflict is reported now, not an hour into the build.
    pending = [
        split.num_samples
        for folder, split in splits.items()
        if arguments.overwrite or not writing.is_done(folder, split)
    ]
    with tqdm.tqdm(total=sum(pending), unit=" samples", disable=not pending) as bar:
        for folder, split in splits.items():
            bar.set_description(folder.parent.name)
            writing.build(folder, split, arguments.overwrite, bar.update)
    print(f"{arguments.folder}: {len(pending)} built, {len(splits) - len(pending)} already there.")


def _requested(arguments: argparse.Namespace) -> list[Split]:
    """In one order on every machine, and with the costly test splits together to be dealt out."""
    names = [name for name in CLRS30 if name in arguments.splits]
    if arguments.seed is not None and len(names) > 1:
        raise ValueError(
            "With one --seed the splits would share samples. Choose one with --splits."
        )
    given = sorted(set(arguments.algorithms))
    splits = [_split(arguments, each, name) for name in names for each in given]
    for (algorithm, _), count in collections.Counter(
        (x.task.name, x.label) for x in splits
    ).items():
        if count > 1:
            raise ValueError(
                f"A folder holds one {algorithm} of each split. Build the other apart."
            )
    return splits


def _split(arguments: argparse.Namespace, given: str, name: str) -> Split:
    length, count, seed = arguments.length, arguments.num_samples, arguments.seed
    if _tasks.is_name(given):
        return SeededSplit.of(given, name, length=length, num_samples=count, seed=seed)
    if (algorithm := read_config(given).get("name")) is None:
        raise ValueError(f"{given} has no name. Give the algorithm's.")
    usual = SeededSplit.of(algorithm, name, num_samples=count, seed=seed)
    task = _tasks.task_of(given, length, usual.task.length)
    return Split(task, name, usual.num_samples, usual.seed)


def _share(text: str) -> slice:
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise ValueError(f"--share must be I/N with I from 1 to N, such as 2/4, got {text!r}.")
    return slice(int(match[1]) - 1, None, int(match[2]))
