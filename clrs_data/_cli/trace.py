"""Run an algorithm on your own problems, read from JSON or JSON Lines."""

import argparse
import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from clrs_data._cli import _out
from clrs_data._cli._tables import print_summary
from clrs_data._files import read_problems
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.sources import trace
from clrs_data.specs import Feedback, Type


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the algorithm")
    parser.add_argument(
        "file", metavar="FILE", help='problems such as {"key": [3, 1, 2]}; - is standard input'
    )
    parser.add_argument(
        "--out", metavar="FILE", help="save every probe as JSON Lines; - is standard output"
    )
    parser.add_argument("--no-hints", action="store_true", help="leave the hints out")
    _out.add_overwrite(parser)


def run(arguments: argparse.Namespace) -> None:
    registry.lookup(arguments.name)
    if arguments.out is None:
        for number, feedback in enumerate(list(_traced(arguments))):
            print(end="\n" if number else "")
            print_summary(feedback)
            _print_outputs(feedback)
    else:
        out = _out.checked(arguments)
        _out.write_lines(out, _json_lines(_traced(arguments)))


def _traced(arguments: argparse.Namespace) -> Iterator[Feedback]:
    """One result per problem, so that their sizes may differ."""
    for where, problem in read_problems(arguments.file):
        try:
            yield trace(
                arguments.name, **({"hints": False} if arguments.no_hints else {}) | problem
            )
        except (TypeError, ValueError) as error:
            raise ValueError(f"{where}: {error}") from None


def _print_outputs(feedback: Feedback) -> None:
    for probe in feedback.outputs:
        for values in np.asarray(probe.data):
            shown = f"node {values.argmax()}" if probe.type_ == Type.MASK_ONE else _plain(values)
            print(f"{probe.name}: {shown}")


def _json_lines(results: Iterator[Feedback]) -> Iterator[str]:
    for (inputs, hints, lengths), outputs in results:
        for lane, length in enumerate(lengths.tolist()):
            record = {
                "length": length,
                "inputs": {p.name: _plain(np.asarray(p.data)[lane]) for p in inputs},
                "hints": {p.name: _plain(np.asarray(p.data)[:length, lane]) for p in hints},
                "outputs": {p.name: _plain(np.asarray(p.data)[lane]) for p in outputs},
            }
            yield json.dumps(record) + "\n"


def _plain(values: np.ndarray) -> Any:
    """Nested lists. A float32 keeps its shortest digits: 0.1, not 0.10000000149."""
    return (values.astype(str).astype(float) if values.dtype.kind == "f" else values).tolist()
