"""Run an algorithm on your own problems, in JSON or JSON Lines, or on a graph file."""

import argparse
import itertools
import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from clrs_data._batches import Batch
from clrs_data._cli import _graph_file, _out
from clrs_data._cli._tables import print_summary
from clrs_data._files import read_problems
from clrs_data._graph_files import Label, is_graph, read_graph_text
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.sources import trace
from clrs_data.specs import DataPoint, Location, Stage, Type


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds the arguments of `clrs-data trace`."""
    parser.add_argument("name", metavar="NAME", help="the algorithm")
    parser.add_argument(
        "file",
        metavar="FILE",
        help='problems such as {"key": [3, 1, 2]}, in a list or one after another, or a graph; '
        "- is standard input",
    )
    parser.add_argument(
        "--out",
        metavar="FILE",
        help="save every probe as JSON Lines, gzipped if FILE ends in .gz; - is standard output",
    )
    parser.add_argument("--no-hints", action="store_true", help="leave the hints out")
    _graph_file.add_arguments(parser)
    parser.add_argument(
        "--dense",
        action="store_true",
        help="give a graph file's edge probes as matrices, not lists",
    )
    _out.add_overwrite(parser)


class _Result(NamedTuple):
    """The run on one problem, and its nodes' labels if it came from a graph file."""

    batch: Batch
    labels: list[Label] | None = None


def run(arguments: argparse.Namespace) -> None:
    """Prints each problem's shapes and outputs, or with `--out` saves all its probes."""
    registry.lookup(arguments.name)  # An unknown name is refused before the file is read.
    if arguments.out is not None:
        _out.write_lines(_out.checked(arguments), _json_lines(_results(arguments)))
        return
    if arguments.overwrite:
        raise ValueError("--overwrite replaces the file that --out names. Add --out.")
    results = list(_results(arguments))  # Nothing is printed unless every problem succeeds.
    for number, (batch, labels) in enumerate(results):
        if number:
            print()
        print_summary(batch)
        for probe in batch.outputs:
            values = _samples(probe) if labels is None else [_by_label(probe, batch, labels)]
            for value in values:
                print(f"{probe.name}: {value}")


def _results(arguments: argparse.Namespace) -> Iterator[_Result]:
    """One result for each problem in the file, so that their sizes may differ."""
    name = arguments.name
    text = read_graph_text(arguments.file)
    if arguments.format or (_graph_file.takes_graph(name) and is_graph(arguments.file, text)):
        graph = _graph_file.problem_of(arguments, text)
        sparse = registry.lookup(name).takes_edge_list and not arguments.dense
        yield _Result(graph.solve(sparse, hints=not arguments.no_hints), graph.labels)
        return
    problems = read_problems(arguments.file, text)
    _graph_file.require_unused(arguments, 'Give JSON with "nodes" and "links"')
    if arguments.dense:
        raise ValueError("--dense is for a graph file. Problems in JSON are dense: leave it out.")
    for where, problem in problems:
        if arguments.no_hints:
            problem["hints"] = False
        try:
            yield _Result(Batch.of(trace(name, **problem)))
        except (TypeError, ValueError) as error:
            raise ValueError(f"{where}: {error}") from None


def _samples(output: DataPoint) -> list[object]:
    """An output's value in each sample, with a one-hot mask as the number of its node."""
    samples = np.asarray(output.data)
    if output.type_ == Type.MASK_ONE:
        return [f"node {values.argmax()}" for values in samples]
    return [_shortest_digits(values).tolist() for values in samples]


def _by_label(output: DataPoint, batch: Batch, labels: list[Label]) -> object:
    """A graph's output: a mask as the nodes or edges that it marks, or else a value for each."""
    values = np.asarray(output.data)[0]
    if output.type_ == Type.MASK_ONE:
        return f"node {labels[values.argmax()]!r}"
    places: Sequence[object] = labels
    if output.location == Location.EDGE:
        places = [(labels[tail], labels[head]) for tail, head in _graph_file.edge_ends(batch)]
        if not batch.layout.sparse:
            values = values.reshape(len(places), *values.shape[2:])
    if output.type_ == Type.POINTER:
        entries = [labels[node] for node in values.flat]
    else:
        entries = _shortest_digits(values).tolist()
    if output.location == Location.GRAPH:
        return entries
    if output.type_ == Type.MASK:
        return list(itertools.compress(places, values > 0))
    return dict(zip(places, entries, strict=True))


def _json_lines(results: Iterator[_Result]) -> Iterator[str]:
    """A line for each sample, with its hints cut to its length."""
    for batch, labels in results:
        on_host = batch.map(lambda probe, axes: np.asarray(probe.data))
        for lane, length in enumerate(batch.lengths.tolist()):
            sample = on_host.take(T=slice(length), B=slice(lane, lane + 1))
            record = {"length": length}
            if labels is not None:
                record["labels"] = labels
            for stage in (Stage.INPUT, Stage.HINT, Stage.OUTPUT):
                lane_axis = sample.layout.leading_axes(stage).index("B")
                record[f"{stage}s"] = {
                    probe.name: _shortest_digits(np.squeeze(probe.data, lane_axis)).tolist()
                    for probe in sample.probes(stage)
                }
            yield json.dumps(record) + "\n"


def _shortest_digits(values: np.ndarray) -> np.ndarray:
    """Widens a float32 by its shortest digits, so that it prints as 0.1 and not 0.10000000149."""
    return values.astype(str).astype(float) if values.dtype.kind == "f" else values
