"""Write CLRS-Text questions and answers as JSON Lines."""

import argparse
import itertools
import json

from clrs_data._cli import _out
from clrs_data.clrs_text import clrs_generator
from clrs_data.samplers.runtime import checks
from clrs_data.specs import CLRS_30_ALGS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("names", metavar="NAME", nargs="+", help="the algorithms, or `all` for CLRS-30")
    add(
        "--out",
        metavar="FILE",
        required=True,
        help="gzipped if it ends in .gz; - is standard output",
    )
    add("--lengths", metavar="N", type=int, nargs="+", default=[16], help="(default: 16)")
    add("--count", type=int, default=1000, help="the number of records (default: 1000)")
    add("--each", action="store_true", help="--count of each algorithm and length, unmixed")
    add("--hints", action="store_true", help="show the steps in the answers")
    add("--seed", type=int, default=0, help="(default: 0)")
    add("--decimals", type=int, default=3, help="that floats keep; 0 keeps all (default: 3)")
    _out.add_overwrite(parser)


def run(arguments: argparse.Namespace) -> None:
    from tqdm import tqdm

    out = _out.checked(arguments)
    count = checks.integer("--count", arguments.count, 1)
    names = CLRS_30_ALGS if arguments.names == ["all"] else arguments.names
    lengths = list(dict.fromkeys(arguments.lengths))  # A repeated length would repeat records.
    mixes = [dict.fromkeys(names, lengths)]
    if arguments.each:
        mixes = [{name: [length]} for name in mixes[0] for length in lengths]
    options = count, arguments.hints, arguments.seed, arguments.decimals
    records = itertools.chain(*(clrs_generator(mix, *options) for mix in mixes))
    with tqdm(records, total=count * len(mixes), unit=" records") as progress:
        lines = (f"{json.dumps(record)}\n" for record in progress)
        _out.write_lines(out, lines, gzipped=out is not None and out.suffix == ".gz")
