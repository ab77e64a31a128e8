"""Score a model's completions of CLRS-Text records, by algorithm and length."""

import argparse
import sys
from collections.abc import Iterator
from typing import Any

from clrs_data._cli import _out
from clrs_data._cli._records import placed_records
from clrs_data._cli._tables import print_table
from clrs_data._files import output_file
from clrs_data._plot import accuracy_figure, require_matplotlib
from clrs_data.clrs_text import Result, report, text_of

_FIELDS = {"question": str, "answer": str, "algo_name": str, "length": int, "completion": object}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's options."""
    parser.epilog = (
        "A completion is a string or chat messages, and null counts as wrong. A record's `prompt` "
        "that ends in an open <think> has the effect of --reasoning. The best constant is the best "
        "of five answers: the three commonest, all zeros and all ones."
    )
    parser.add_argument(
        "file",
        metavar="FILE",
        help="JSON Lines or a JSON array of records, each with a `completion`",
    )
    parser.add_argument(
        "--out", metavar="FILE", help="also plot it, as .png, .svg or .pdf (needs the plot extra)"
    )
    parser.add_argument(
        "--reasoning", action="store_true", help="the prompts opened the reasoning themselves"
    )
    _out.add_overwrite(parser)


def run(arguments: argparse.Namespace) -> None:
    """Marks the file's completions, prints their table, and plots it if `--out` asks."""
    if arguments.overwrite and arguments.out is None:
        raise ValueError("--overwrite replaces the plot that --out names. Give --out too.")
    out = None if arguments.out is None else _out.checked(arguments)
    if arguments.out is not None:
        require_matplotlib()
        if out is None or out.suffix.lower() not in (".png", ".svg", ".pdf"):
            raise ValueError(f"Cannot write {arguments.out}. End its name in .png, .svg or .pdf.")
    results = report(_completed(arguments.file), arguments.reasoning)
    rows = map(_row, results)
    print_table(("algorithm", "length", "records", "exact", "valid", "best constant"), *rows)
    if out is not None:
        with output_file(out) as file:
            accuracy_figure(results).savefig(file, format=out.suffix[1:].lower(), dpi=130)


def _row(result: Result) -> tuple[object, ...]:
    shares = (f"{share:.3f}" for share in (result.exact, result.valid, result.constant))
    return result.algo_name, result.length, result.records, *shares


def _completed(file: str) -> Iterator[dict[str, Any]]:
    """The file's records, of which each has a completion that is text, messages or null."""
    missing = 0
    for place, record in placed_records(file, _FIELDS):
        completion = record["completion"]
        missing += completion is None
        if completion is not None and text_of(completion) is None:
            raise ValueError(
                f"{place}, has the completion {completion!r:.60}. Give one string, "
                "or chat messages of which one is the assistant's."
            )
        yield record
    if missing:
        print(f"Completions that are null count as wrong: {missing} of them.", file=sys.stderr)
