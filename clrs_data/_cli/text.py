"""Write CLRS-Text questions and answers as JSON Lines, or as a corpus of shards."""

import argparse
import functools
import itertools
import json
import pathlib
import sys
import warnings
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from clrs_data._cli import _out, _tasks
from clrs_data._cli._records import read_records, write_like_dm_clrs
from clrs_data._files import Share, local_path
from clrs_data.clrs_text import (
    FILE_FORMATS,
    PROMPT_FORMS,
    SEEDS_AND_COUNT,
    Budget,
    Corpus,
    Exclusion,
    Record,
    TextDataset,
    preset_lengths,
    preset_records,
    seeded_records,
    task_records,
    with_prompts,
)
from clrs_data.samplers.runtime import checks
from clrs_data.samplers.sources import Task
from clrs_data.specs import CLRS_30_ALGS

_DEFAULT_LENGTHS = [16]
_DEFAULTS = {"lengths": _DEFAULT_LENGTHS, "count": 1000, "seed": 0, "decimals": 3}
_FILE_OPTIONS = ("each", "preset", "layout", "short_floats", "prompts", "max_chars")
_CORPUS_OPTIONS = ("share", "format", "weights", "keep_validation", "exclude_trivial")


class _Records(NamedTuple):
    """The records to write, and how many there will be."""

    stream: Iterable[Record]
    total: int


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's options."""
    parser.epilog = (
        "Without --shards, the file appears only when it is complete. Algorithms' names then give "
        "dm-clrs's records for the seed, and tasks draw their own problems. Only the problems of "
        "--exclude are left out of such a file."
    )
    add = parser.add_argument
    add(
        "names",
        metavar="NAME",
        nargs="+",
        help=f"each {_tasks.HELP}; or `all` for CLRS-30. They take turns, and --preset takes "
        "only names",
    )
    add(
        "--out",
        metavar="PATH",
        required=True,
        help="a file, gzipped if it ends in .gz; - for standard output; with --shards, a folder",
    )
    add(
        "--lengths",
        metavar="N",
        type=int,
        nargs="+",
        action="extend",
        help="(default: a task's, or 16)",
    )
    add("--count", type=int, help="the number of records (default: 1000)")
    add("--each", action="store_true", help="--count of each algorithm and length, unmixed")
    add("--hints", action="store_true", help="show the steps in the answers")
    add("--seed", type=int, help="(default: 0)")
    add("--decimals", type=int, help="that floats keep; 0 keeps all (default: 3)")
    add("--preset", choices=list(SEEDS_AND_COUNT), help="the paper's lengths, seeds and counts")
    add(
        "--layout",
        choices=["jsonl", "dm-clrs"],
        help="dm-clrs writes a preset as OUT/PRESET/NAME.json (default: jsonl)",
    )
    add(
        "--exclude",
        metavar="FILE",
        nargs="+",
        action="extend",
        default=[],
        help="JSON Lines or a JSON array of records, whose problems are skipped",
    )
    _out.add_overwrite(parser)
    add("--short-floats", action="store_true", help="three significant digits, as first published")
    add("--prompts", choices=PROMPT_FORMS, help="write `prompt` and `completion`, for TRL")
    add("--max-chars", metavar="N", type=int, help="drop longer records, and say how many")

    add = parser.add_argument_group("a corpus", "TextDataset's records, in a folder").add_argument
    add("--shards", metavar="N", type=int, help="the number of files; a rerun adds what is missing")
    add("--share", metavar="I/N", help="write part I of N, counting from 1")
    add("--format", choices=FILE_FORMATS, help="(default: parquet)")
    add("--weights", metavar="W", type=float, nargs="+", help="each NAME's share of the records")
    add("--keep-validation", action="store_true", help="keep the paper's validation problems")
    add("--exclude-trivial", action="store_true", help="skip answers that equal initial_trace")


def run(arguments: argparse.Namespace) -> None:
    """Generates the records that the options ask for, and writes them."""
    names = CLRS_30_ALGS if arguments.names == ["all"] else arguments.names
    if arguments.shards is None:
        _refuse(arguments, _CORPUS_OPTIONS, "is for a corpus. Add --shards N, or leave it out.")
        _write_file(arguments, names)
    else:
        _refuse(arguments, _FILE_OPTIONS, "does not go with --shards. Leave one of them out.")
        _write_corpus(arguments, names)


def _refuse(arguments: argparse.Namespace, options: Iterable[str], reason: str) -> None:
    """Raises if any of these options was given."""
    for option in options:
        value = getattr(arguments, option)
        if value is not None and value is not False:
            raise ValueError(f"--{option.replace('_', '-')} {reason}")


def _write_corpus(arguments: argparse.Namespace, names: Sequence[str]) -> None:
    """Writes this share's shards, apart from those that are already there."""
    from tqdm import tqdm

    if arguments.out == "-":
        raise ValueError("--shards writes a folder. Name one with --out.")
    if arguments.overwrite:  # A share that is started again would erase the work of the others.
        raise ValueError("--overwrite does not go with --shards. Delete the folder instead.")
    share = Share() if arguments.share is None else Share.parse(arguments.share)
    options = _with_defaults(arguments)
    are_names = all(_tasks.is_name(name) for name in names)
    dataset = TextDataset(
        dict.fromkeys(names, options.lengths) if are_names else _given_tasks(arguments, names),
        options.count,
        options.hints,
        options.seed,
        options.decimals,
        weights=options.weights,
        exclude=_read_excluded(arguments),
        exclude_validation=not options.keep_validation,
        exclude_trivial=options.exclude_trivial,
    )
    corpus = Corpus(dataset, options.out, options.shards, options.format or "parquet")
    corpus.folder.check()
    pending = len(corpus.folder.pending(share))
    with tqdm(total=pending, unit=" shards", disable=None if pending else True) as bar:
        outcome = corpus.build(share, progress=lambda number: bar.update())
    print(f"{options.out}: {outcome}")


def _write_file(arguments: argparse.Namespace, names: Sequence[str]) -> None:
    """Writes one stream of records, as a file or in dm-clrs's layout."""
    from tqdm import tqdm

    has_tasks = not all(_tasks.is_name(name) for name in names)
    if has_tasks and arguments.preset:
        raise ValueError("--preset has its own problems. Give it algorithms' names, not tasks.")
    if has_tasks and arguments.short_floats:
        raise ValueError("--short-floats is for the benchmark's problems. Give names, not tasks.")

    if arguments.out.lower().endswith(".parquet"):
        raise ValueError(
            "One file is written as JSON Lines, so name it .jsonl. For Parquet, give --shards N "
            "and name a folder."
        )

    if arguments.layout == "dm-clrs":
        write = functools.partial(write_like_dm_clrs, _checked_folder(arguments, names))
    else:
        write = functools.partial(_write_json_lines, _out.checked(arguments))
    if arguments.preset:
        records = _records_of_preset(arguments, names)
    elif has_tasks:
        records = _records_of_tasks(arguments, names)
    else:
        records = _records_of_names(arguments, names)

    with tqdm(records.stream, total=records.total, unit=" records", disable=None) as progress:
        stream = with_prompts(progress, arguments.prompts) if arguments.prompts else progress
        if arguments.max_chars is None:
            write(stream)
            return
        budget = Budget(stream, arguments.max_chars)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "max_chars")  # The last line says the same.
            write(budget)
    print(
        f"--max-chars dropped {budget.dropped.total()} of {records.total} records.", file=sys.stderr
    )


def _records_of_names(arguments: argparse.Namespace, names: Sequence[str]) -> _Records:
    """dm-clrs's records for the seed: one mixed stream, or with `--each` one for each pair."""
    options = _with_defaults(arguments)
    excluded = Exclusion(_read_excluded(arguments))
    if options.each:
        mixes = [{name: [length]} for name in dict.fromkeys(names) for length in options.lengths]
    else:
        mixes = [dict.fromkeys(names, options.lengths)]
    streams = [
        seeded_records(
            mix,
            options.count,
            options.hints,
            options.seed,
            options.decimals,
            excluded,
            options.short_floats,
        )
        for mix in mixes
    ]
    return _Records(itertools.chain(*streams), options.count * len(streams))


def _records_of_tasks(arguments: argparse.Namespace, names: Sequence[str]) -> _Records:
    """The records of tasks, which take turns, or with `--each` follow one another by length."""
    options = _with_defaults(arguments)
    excluded = Exclusion(_read_excluded(arguments))
    tasks = _given_tasks(arguments, names)
    if options.each:
        tasks = [task.replace(length=length) for task in tasks for length in np.ravel(task.length)]
    streams = task_records(
        dict.fromkeys(tasks), options.count, options.hints, options.seed, options.decimals, excluded
    )
    if options.each:
        return _Records(itertools.chain(*streams), options.count * len(streams))
    turns = itertools.islice(itertools.cycle(streams), options.count)
    return _Records((next(stream) for stream in turns), options.count)


def _given_tasks(arguments: argparse.Namespace, names: Sequence[str]) -> list[Task]:
    """The task of each NAME, at `--lengths` if that is given."""
    lengths = None if arguments.lengths is None else _with_defaults(arguments).lengths
    return [_tasks.task_of(name, lengths, _DEFAULT_LENGTHS) for name in names]


def _records_of_preset(arguments: argparse.Namespace, names: Sequence[str]) -> _Records:
    settled = [option for option in _DEFAULTS if getattr(arguments, option) is not None]
    if arguments.each:
        settled.append("each")
    if settled:
        raise ValueError(f"--preset settles --{settled[0]}. Leave one of them out.")
    stream = preset_records(
        arguments.preset,
        names,
        arguments.hints,
        exclude=_read_excluded(arguments),
        short_floats=arguments.short_floats,
    )
    seeds, count = SEEDS_AND_COUNT[arguments.preset]
    pairs = sum(len(lengths) for lengths in preset_lengths(arguments.preset, names).values())
    return _Records(stream, pairs * len(seeds) * count)


def _with_defaults(arguments: argparse.Namespace) -> argparse.Namespace:
    """The options, with those filled in that the parser leaves None so that `--preset` can tell."""
    options = argparse.Namespace(**vars(arguments))
    for name, default in _DEFAULTS.items():
        if getattr(options, name) is None:
            setattr(options, name, default)
    options.count = checks.integer("--count", options.count, 1)
    options.lengths = list(dict.fromkeys(options.lengths))  # A repeated one would repeat records.
    return options


def _read_excluded(arguments: argparse.Namespace) -> Iterable[Record]:
    """The records of the `--exclude` files, which are read one line at a time."""
    if not arguments.exclude:
        return ()
    return (record for file in arguments.exclude for record in read_records(file, {}))


def _write_json_lines(out: pathlib.Path | None, records: Iterable[Record]) -> None:
    _out.write_lines(out, (f"{json.dumps(record)}\n" for record in records))


def _checked_folder(arguments: argparse.Namespace, names: Sequence[str]) -> pathlib.Path:
    """The folder for `--layout dm-clrs`, once it is known that its files may be written."""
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
