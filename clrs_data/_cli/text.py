"""Write CLRS-Text questions and answers as JSON Lines."""

import argparse
import contextlib
import gzip
import itertools
import json
import pathlib

from clrs_data._files import atomic_path
from clrs_data.clrs_text import clrs_generator
from clrs_data.samplers.runtime import checks
from clrs_data.specs import CLRS_30_ALGS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("names", metavar="NAME", nargs="+", help="the algorithms, or `all` for CLRS-30")
    add("--out", metavar="FILE", required=True, help="gzipped if it ends in .gz")
    add("--lengths", metavar="N", type=int, nargs="+", default=[16], help="(default: 16)")
    add("--count", type=int, default=1000, help="the number of records (default: 1000)")
    add("--each", action="store_true", help="--count of each algorithm and length, unmixed")
    add("--hints", action="store_true", help="show the steps in the answers")
    add("--seed", type=int, default=0, help="(default: 0)")
    add("--decimals", type=int, default=3, help="that floats keep; 0 keeps all (default: 3)")
    add("--overwrite", action="store_true", help="replace --out if it exists")


def run(arguments: argparse.Namespace) -> None:
    from tqdm import tqdm

    out = pathlib.Path(arguments.out)
    if out.is_dir():
        raise IsADirectoryError(f"{out} is a folder. Name a file.")
    if out.exists() and not arguments.overwrite:
        raise FileExistsError(f"{out} exists. Choose another name, or pass --overwrite.")
    count = checks.integer("--count", arguments.count, 1)
    names = CLRS_30_ALGS if arguments.names == ["all"] else arguments.names
    lengths = list(dict.fromkeys(arguments.lengths))  # A repeated length would repeat records.
    mixes = [dict.fromkeys(names, lengths)]
    if arguments.each:
        mixes = [{name: [length]} for name in mixes[0] for length in lengths]
    options = count, arguments.hints, arguments.seed, arguments.decimals
    records = itertools.chain(*(clrs_generator(mix, *options) for mix in mixes))
    with (
        atomic_path(out) as path,
        path.open("wb") as raw,
        # With no name or time in the header, the same arguments give the same bytes.
        gzip.GzipFile("", "wb", 6, raw, mtime=0)
        if out.suffix == ".gz"
        else contextlib.nullcontext(raw) as file,
        tqdm(records, total=count * len(mixes), unit=" records") as progress,
    ):
        file.writelines(f"{json.dumps(record)}\n".encode() for record in progress)
