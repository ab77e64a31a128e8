"""Store splits as TFDS folders: all of CLRS-30, unless told otherwise."""

import argparse
import collections
import re

from clrs_data._cli import _tasks
from clrs_data._loading import Split, read_config
from clrs_data._storage import SeededSplit, metadata, writing
from clrs_data.specs import CLRS30, CLRS_30_ALGS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds the arguments of `clrs-data build`."""
    parser.add_argument("folder", metavar="FOLDER", help="the root, created if need be")
    parser.add_argument(
        "--algorithms",
        nargs="+",
        action="extend",
        metavar="NAME",
        help=f"each {_tasks.HELP} (default: CLRS-30)",
    )
    parser.add_argument(
        "--splits", nargs="+", action="extend", choices=list(CLRS30), help="(default: all)"
    )
    parser.add_argument("--length", type=int, help="the problem size (default: the split's)")
    parser.add_argument("--num-samples", type=int, help="in each split (default: the split's)")
    parser.add_argument("--seed", type=int, help="of a single split (default: the split's)")
    parser.add_argument(
        "--share", default="1/1", metavar="I/N", help="build part I of N, counting from 1"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace existing splits")


def run(arguments: argparse.Namespace) -> None:
    """Builds this share's splits, apart from those that are already there."""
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
    """The splits to build, in an order that is the same on every machine.

    The costly test splits stand together, so that `--share` deals them out evenly.
    """
    labels = [label for label in CLRS30 if label in (arguments.splits or CLRS30)]
    if arguments.seed is not None and len(labels) > 1:
        raise ValueError(
            "With one --seed the splits would share samples. Choose one with --splits."
        )
    algorithms = sorted(set(arguments.algorithms or CLRS_30_ALGS))
    splits = [_split(arguments, algorithm, label) for label in labels for algorithm in algorithms]
    counts = collections.Counter((split.task.name, split.label) for split in splits)
    repeated = [name for (name, _), count in counts.items() if count > 1]
    if repeated:
        raise ValueError(f"A folder holds one {repeated[0]} of each split. Build the other apart.")
    return splits


def _split(arguments: argparse.Namespace, algorithm: str, label: str) -> Split:
    """The benchmark's split of an algorithm's name, or a task's split of the same size."""
    count = arguments.num_samples
    seed = arguments.seed
    if _tasks.is_name(algorithm):
        return SeededSplit.of(
            algorithm, label, length=arguments.length, num_samples=count, seed=seed
        )
    name = read_config(algorithm).get("name")
    if name is None:
        raise ValueError(f"{algorithm} has no name. Give the algorithm's.")
    usual = SeededSplit.of(name, label, num_samples=count, seed=seed)
    task = _tasks.task_of(algorithm, arguments.length, usual.task.length)
    return Split(task, label, usual.num_samples, usual.seed)


def _share(text: str) -> slice:
    """Parses `--share I/N` as every Nth split from the Ith."""
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise ValueError(f"--share must be I/N with I from 1 to N, such as 2/4, got {text!r}.")
    return slice(int(match[1]) - 1, None, int(match[2]))
