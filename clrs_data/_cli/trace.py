"""Run an algorithm on your own problems, in JSON or JSON Lines, or on a graph file."""

import argparse
import itertools
import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from clrs_data._cli import _graph_file, _out
from clrs_data._cli._tables import print_summary
from clrs_data._files import read_problems, read_text
from clrs_data._graph_files import is_graph
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.sources import trace
from clrs_data.specs import RECEIVERS, SENDERS, Feedback, Location, Type, is_sparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the algorithm")
    parser.add_argument(
        "file",
        metavar="FILE",
        help='problems such as {"key": [3, 1, 2]}, or a graph; - is standard input',
    )
    parser.add_argument(
        "--out", metavar="FILE", help="save every probe as JSON Lines; - is standard output"
    )
    parser.add_argument("--no-hints", action="store_true", help="leave the hints out")
    _graph_file.add_arguments(parser)
    parser.add_argument(
        "--dense", action="store_true", help="give a graph file's edge probes as matrices"
    )
    _out.add_overwrite(parser)


class _Result(NamedTuple):
    feedback: Feedback
    labels: list[Any] | None = None  # A graph file's.


def run(arguments: argparse.Namespace) -> None:
    registry.lookup(arguments.name)
    if arguments.out is None:
        for number, (feedback, labels) in enumerate(list(_traced(arguments))):
            print(end="\n" if number else "")
            print_summary(feedback)
            print(*_outputs(feedback) if labels is None else _labelled(feedback, labels), sep="\n")
    else:
        out = _out.checked(arguments)
        _out.write_lines(out, _json_lines(_traced(arguments)))


def _traced(arguments: argparse.Namespace) -> Iterator[_Result]:
    """One result per problem, so that their sizes may differ."""
    name, text = arguments.name, read_text(arguments.file)
    options: dict[str, Any] = {"hints": False} if arguments.no_hints else {}
    if arguments.format or (_graph_file.takes_graph(name) and is_graph(arguments.file, text)):
        graph = _graph_file.problem_of(arguments, text)
        sparse = registry.lookup(name).takes_edge_list and not arguments.dense
        yield _Result(graph.traced(sparse=sparse, **options), graph.labels)
        return
    problems = read_problems(arguments.file, text)
    _graph_file.require_unused(arguments, 'Give JSON with "nodes" and "links"')
    for where, problem in problems:
        try:
            yield _Result(trace(name, **problem | options))
        except (TypeError, ValueError) as error:
            raise ValueError(f"{where}: {error}") from None


def _outputs(feedback: Feedback) -> Iterator[str]:
    for probe in feedback.outputs:
        for values in np.asarray(probe.data):
            shown = f"node {values.argmax()}" if probe.type_ == Type.MASK_ONE else _plain(values)
            yield f"{probe.name}: {shown}"


def _labelled(feedback: Feedback, labels: list[Any]) -> Iterator[str]:
    """A mask as the nodes or edges that it marks, and other probes as a value for each."""
    for probe in feedback.outputs:
        values, places = np.asarray(probe.data)[0], labels
        if probe.location == Location.EDGE and is_sparse(feedback):
            ends = (np.asarray(feedback.probe(name).data)[0] for name in (SENDERS, RECEIVERS))
            places = [(labels[u], labels[v]) for u, v in zip(*ends, strict=True)]
        elif probe.location == Location.EDGE:
            places = list(itertools.product(labels, labels))
            values = values.reshape(len(places), *values.shape[2:])
        shown = (
            [labels[node] for node in values.flat]
            if probe.type_ == Type.POINTER
            else _plain(values)
        )
        if probe.type_ == Type.MASK_ONE:
            shown = f"node {labels[values.argmax()]!r}"
        elif probe.location != Location.GRAPH and probe.type_ == Type.MASK:
            shown = list(itertools.compress(places, values > 0))
        elif probe.location != Location.GRAPH:
            shown = dict(zip(places, shown, strict=True))
        yield f"{probe.name}: {shown}"


def _json_lines(results: Iterator[_Result]) -> Iterator[str]:
    for ((inputs, hints, lengths), outputs), labels in results:
        for lane, length in enumerate(lengths.tolist()):
            record = {
                "length": length,
                **({} if labels is None else {"labels": labels}),
                "inputs": {p.name: _plain(np.asarray(p.data)[lane]) for p in inputs},
                "hints": {p.name: _plain(np.asarray(p.data)[:length, lane]) for p in hints},
                "outputs": {p.name: _plain(np.asarray(p.data)[lane]) for p in outputs},
            }
            yield json.dumps(record) + "\n"


def _plain(values: np.ndarray) -> Any:
    """Nested lists. A float32 keeps its shortest digits: 0.1, not 0.10000000149."""
    return (values.astype(str).astype(float) if values.dtype.kind == "f" else values).tolist()
