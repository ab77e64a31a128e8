"""Store splits as TFDS folders: all of CLRS-30, unless told otherwise."""

import argparse
import collections
import dataclasses
import pathlib
from collections.abc import Callable

from clrs_data._cli import _tasks
from clrs_data._files import Outcome, Share
from clrs_data._loading import Split, read_config
from clrs_data._storage import SeededSplit, ShardedSplit, metadata, writing
from clrs_data.specs import CLRS30, CLRS_30_ALGS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds the arguments of `clrs-data build`."""
    parser.epilog = (
        "Every split is checked for a conflict before any is built. Shares deal out the shards of "
        "all the splits in turn, and without --shards a split counts as one shard. A share that "
        "has nothing to do exits with 0."
    )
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
        "--shards", type=int, metavar="N", help="to cut each split of a task into (default: uncut)"
    )
    parser.add_argument(
        "--share", default="1/1", metavar="I/N", help="build every Nth shard from the Ith, from 1"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace existing splits")


def run(arguments: argparse.Namespace) -> None:
    """Builds this share's shards, apart from those that are already there."""
    import tqdm

    share = Share.parse(arguments.share)
    work = []
    for split in _requested(arguments):
        job = _job(arguments, split)
        work.append((f"{split.task.name}_{split.label}", job, share))
        share = share.after(job.count)
    # A conflict is reported now, not an hour into the build.
    total = sum(job.pending_samples(share) for _, job, share in work)
    for _, job, _ in work:  # A split may have its turn only hours from now.
        if isinstance(job, ShardedSplit):
            job.reserve()
    outcomes = []
    with tqdm.tqdm(total=total, unit=" samples", disable=None if total else True) as bar:
        for name, job, share in work:
            bar.set_description(name)
            outcomes.append(job.build(share, progress=bar.update))
    overall = Outcome(*(sum(counts) for counts in zip(*outcomes, strict=True)))
    print(f"{arguments.folder}: {overall}")


@dataclasses.dataclass(frozen=True)
class _UncutSplit:
    """A split that one process builds whole. Shares deal it out as a single shard."""

    folder: pathlib.Path
    split: Split
    overwrite: bool

    count = 1

    def pending_samples(self, share: Share) -> int:
        if not share.shards(self.count):
            return 0
        if not self.overwrite and writing.is_done(self.folder, self.split):
            return 0
        return self.split.num_samples

    def build(self, share: Share, progress: Callable[[], object]) -> Outcome:
        if not share.shards(self.count):
            return Outcome(written=0, skipped=0, missing=0)
        if writing.build(self.folder, self.split, self.overwrite, progress):
            return Outcome(written=1, skipped=0, missing=0)
        return Outcome(written=0, skipped=1, missing=0)


def _job(arguments: argparse.Namespace, split: Split) -> ShardedSplit | _UncutSplit:
    folder = metadata.split_folder(arguments.folder, split.task.name, split.label)
    if arguments.shards is None:
        return _UncutSplit(folder, split, arguments.overwrite)
    return ShardedSplit(folder, split, arguments.shards, arguments.overwrite)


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
