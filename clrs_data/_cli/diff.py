"""Compare two stored datasets. The exit status is 0 if they are equal and 1 if they differ."""

import argparse
import itertools
import pathlib
from collections.abc import Iterator

from clrs_data._batches import Flat
from clrs_data._checking import compare_trees
from clrs_data._files import local_path
from clrs_data._storage import DATASET, INFO_FILE, VERSION, Stored, metadata, reading

_LONE = ""  # The name of a split that is given by its own folder.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds the arguments of `clrs-data diff`."""
    parser.epilog = (
        "The exit status is 2 if a dataset is missing or damaged. Floats have the default "
        "tolerances of compare_trees. Dtypes, sharding and recorded settings are ignored, so a "
        "split that was built here equals dm-clrs's at the same length."
    )
    parser.add_argument("a", metavar="A", help="a root, or one split's folder")
    parser.add_argument("b", metavar="B", help="another of the same kind")


def run(arguments: argparse.Namespace) -> int:
    """Prints the first difference, if there is one, and returns the exit status."""
    paths = [local_path(arguments.a), local_path(arguments.b)]
    a, b = map(_splits, paths)
    if (_LONE in a) != (_LONE in b):
        raise ValueError("One is a root and the other a split's folder. Give two of a kind.")
    unmatched = a.keys() ^ b.keys()
    if unmatched:
        name = min(unmatched)
        print(f"{name}: only in {arguments.a if name in a else arguments.b}")
        return 1
    for name in a:
        difference = _first_difference(a[name], b[name])
        if difference:
            print(f"{name}: {difference}" if name else difference)
            return 1
    print(f"Equal: {sum(stored.num_samples for stored in a.values())} samples.")
    return 0


def _splits(path: pathlib.Path) -> dict[str, Stored]:
    """The splits under a root by their folders' names, or the one split in its own folder."""
    for folder in (path, path / VERSION):
        if (folder / INFO_FILE).exists():
            return {_LONE: metadata.read(folder)}
    configs = path / DATASET if (path / DATASET).is_dir() else path
    folders = sorted(filter(metadata.is_built, configs.glob(f"*/{VERSION}")))
    if folders:
        return {folder.parent.name: metadata.read(folder) for folder in folders}
    raise FileNotFoundError(
        f"{path} holds no dataset. Give a folder that holds {DATASET}/, or a split's within that."
    )


def _first_difference(a: Stored, b: Stored) -> str | None:
    """Words for the first count, shape or record in which two splits differ."""
    if a.num_samples != b.num_samples:
        return f"{a.num_samples} samples != {b.num_samples} samples"
    for key in sorted(a.shapes | b.shapes):
        if a.shapes.get(key) != b.shapes.get(key):
            return f"{key}: shape {a.shapes.get(key, 'absent')} != {b.shapes.get(key, 'absent')}"
    for number, pair in enumerate(zip(_samples(a), _samples(b), strict=True)):
        try:  # Around the comparison alone: damage is bad input, not a difference.
            compare_trees(*pair, check_dtypes=False)
        except ValueError as difference:
            return f"record {number}: {difference}"
    return None


def _samples(stored: Stored) -> Iterator[Flat]:
    """A split's samples, shard after shard, which is one order for any number of shards."""
    shards = (reading.shard_samples(stored, shard) for shard in stored.shards)
    return itertools.chain.from_iterable(shards)
