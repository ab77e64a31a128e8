"""Write CLRS-Text questions and answers as JSON Lines."""

import argparse
import itertools
import json
import pathlib
import sys
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from clrs_data._cli import _out, _tasks
from clrs_data._cli._records import read_records, write_like_dm_clrs
from clrs_data._files import local_path
from clrs_data.clrs_text import (
    PROMPT_FORMS,
    SEEDS_AND_COUNT,
    Budget,
    Exclusion,
    generated,
    preset_lengths,
    preset_records,
    task_records,
    with_prompts,
)
from clrs_data.samplers.runtime import checks
from clrs_data.specs import CLRS_30_ALGS

_DEFAULTS = {"lengths": [16], "count": 1000, "seed": 0, "decimals": 3}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("names", metavar="NAME", nargs="+", help=f"each {_tasks.HELP}; or `all` for CLRS-30")
    add(
        "--out",
        metavar="FILE",
        required=True,
        help="gzipped if it ends in .gz; - is standard output",
    )
    add("--lengths", metavar="N", type=int, nargs="+", help="(default: a task's, or 16)")
    add("--count", type=int, help="the number of records (default: 1000)")
    add("--each", action="store_true", help="--count of each algorithm and length, unmixed")
    add("--hints", action="store_true", help="show the steps in the answers")
    add("--seed", type=int, help="(default: 0)")
    add("--decimals", type=int, help="that floats keep; 0 keeps all (default: 3)")
    add("--preset", choices=list(SEEDS_AND_COUNT), help="the paper's lengths, seeds and counts")
    add(
        "--layout",
        choices=["jsonl", "dm-clrs"],
        default="jsonl",
        help="dm-clrs writes a preset as OUT/PRESET/NAME.json (default: jsonl)",
    )
    add(
        "--exclude",
        metavar="FILE",
        nargs="+",
        default=[],
        help="records whose problems are skipped",
    )
    _out.add_overwrite(parser)
    add("--short-floats", action="store_true", help="three significant digits, as first published")
    add("--prompts", choices=PROMPT_FORMS, help="write `prompt` and `completion`, for TRL")
    add("--max-chars", metavar="N", type=int, help="drop longer records, and say how many")


def run(arguments: argparse.Namespace) -> None:
    from tqdm import tqdm

    names = CLRS_30_ALGS if arguments.names == ["all"] else arguments.names
    if arguments.preset and not all(map(_tasks.is_name, names)):
        raise ValueError("--preset has its own problems. Give it algorithms' names, not tasks.")
    in_folder = arguments.layout == "dm-clrs"
    out = _checked_folder(arguments, names) if in_folder else _out.checked(arguments)
    exclude = {
        x["question"] for file in arguments.exclude for x in read_records(file, {"question": str})
    }
    records, total = (_preset if arguments.preset else _own)(arguments, names, exclude)
    with tqdm(records, total=total, unit=" records") as progress, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "max_chars")  # It is said below.
        kept: Any = with_prompts(progress, arguments.prompts) if arguments.prompts else progress
        kept = kept if arguments.max_chars is None else Budget(kept, arguments.max_chars)
        if in_folder and out:
            write_like_dm_clrs(out, kept)
        else:
            lines = (f"{json.dumps(record)}\n" for record in kept)
            _out.write_lines(out, lines)
    if isinstance(kept, Budget):
        print(f"--max-chars dropped {kept.dropped.total()} of {total} records.", file=sys.stderr)


def _own(
    arguments: argparse.Namespace, names: Sequence[str], exclude: set[str]
) -> tuple[Iterator[Any], int]:
    given: dict[str, Any] = _DEFAULTS | {
        name: x for name, x in vars(arguments).items() if x is not None
    }
    count = checks.integer("--count", given["count"], 1)
    lengths = list(dict.fromkeys(given["lengths"]))  # A repeated length would repeat records.
    options = arguments.hints, given["seed"], given["decimals"], Exclusion(exclude)
    if not all(map(_tasks.is_name, names)):
        if arguments.short_floats:
            raise ValueError(
                "--short-floats is for the benchmark's problems. Give names, not tasks."
            )
        return _of_tasks(arguments, names, count, options)
    mixes = [dict.fromkeys(names, lengths)]
    if arguments.each:
        mixes = [{name: [length]} for name in mixes[0] for length in lengths]
    streams = (generated(mix, count, *options, arguments.short_floats) for mix in mixes)
    return itertools.chain(*streams), count * len(mixes)


def _of_tasks(
    arguments: argparse.Namespace, names: Sequence[str], count: int, options: tuple[Any, ...]
) -> tuple[Iterator[Any], int]:
    """The tasks take turns."""
    lengths = arguments.lengths and [*dict.fromkeys(arguments.lengths)]
    tasks = [_tasks.task_of(x, lengths, _DEFAULTS["lengths"]) for x in names]
    if arguments.each:
        tasks = [task.replace(length=n) for task in tasks for n in np.ravel(task.length)]
    streams = task_records([*dict.fromkeys(tasks)], count, *options)
    if arguments.each:
        return itertools.chain(*streams), count * len(streams)
    return (next(streams[number % len(streams)]) for number in range(count)), count


def _preset(
    arguments: argparse.Namespace, names: Sequence[str], exclude: set[str]
) -> tuple[Iterator[Any], int]:
    for option in (*_DEFAULTS, "each"):
        if (value := getattr(arguments, option)) is not None and value is not False:
            raise ValueError(f"--preset settles --{option}. Leave one of them out.")
    seeds, count = SEEDS_AND_COUNT[arguments.preset]
    pairs = sum(map(len, preset_lengths(arguments.preset, names).values()))
    options: dict[str, Any] = {"exclude": exclude, "short_floats": arguments.short_floats}
    records = preset_records(arguments.preset, names, arguments.hints, **options)
    return records, pairs * len(seeds) * count


def _checked_folder(arguments: argparse.Namespace, names: Sequence[str]) -> pathlib.Path:
    if not arguments.preset or arguments.out == "-":
        raise ValueError(
            "--layout dm-clrs writes a preset into a folder. Give --preset, and name one."
        )
    if arguments.prompts:
        raise ValueError("--layout dm-clrs has its own columns. Leave --prompts out.")
    folder = local_path(arguments.out) / arguments.preset
    for name in names:
        _out.checked(argparse.Namespace(out=folder / f"{name}.json", overwrite=arguments.overwrite))
    return folder
