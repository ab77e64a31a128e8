"""The options of the subcommands that read a graph from a file."""

import argparse
import inspect
import sys
from typing import Any, NamedTuple

from clrs_data._files import read_graph
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.distributions import WeightedGraphs
from clrs_data.samplers.sources import trace
from clrs_data.specs import Feedback

_NODES = {"s": "source", "t": "sink"}  # A problem's field, and its option.


class GraphProblem(NamedTuple):
    name: str
    file: str
    labels: list[Any]
    fields: dict[str, Any]

    def traced(self, **options: Any) -> Feedback:
        try:
            return trace(self.name, **self.fields, **options)
        except ValueError as error:
            raise ValueError(
                f"{self.file}, with nodes counted from 0 in ascending order: {error}"
            ) from None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for option in _NODES.values():
        parser.add_argument(f"--{option}", metavar="NODE", help="as a graph file names it")
    parser.add_argument(
        "--undirected", action="store_true", help="a graph file's edges run both ways"
    )


def require_unused(arguments: argparse.Namespace) -> None:
    for option in (*_NODES.values(), "undirected"):
        if getattr(arguments, option) not in (None, False):
            raise ValueError(f"--{option} is for a graph file. Give one, or leave it out.")


def takes_graph(name: str) -> bool:
    return _fields(name) - _NODES.keys() == {"A"}


def problem_of(arguments: argparse.Namespace, text: str) -> GraphProblem:
    name, file, algorithm = arguments.name, arguments.file, registry.lookup(arguments.name)
    if not takes_graph(name):
        raise ValueError(f"{name} does not run on a graph, so it cannot read {file}.")
    weighted = issubclass(algorithm.distribution, WeightedGraphs)
    labels, matrix, notes = read_graph(
        file, text, undirected=arguments.undirected, weighted=weighted
    )
    if algorithm.undirected_only and (matrix != matrix.T).nnz:
        raise ValueError(
            f"{name} needs an undirected graph, and {file} is directed. Add --undirected."
        )
    fields, numbers = {"A": matrix}, {str(label): number for number, label in enumerate(labels)}
    for field, option in _NODES.items():
        if (node := getattr(arguments, option)) is not None and field not in _fields(name):
            raise ValueError(f"{name} has no {option}. Leave out --{option}.")
        if field in _fields(name):
            if node not in numbers:
                raise ValueError(
                    f"{name} needs --{option}, a node of {file}, from {labels[0]!r} to "
                    f"{labels[-1]!r}" + ("." if node is None else f". There is no {node!r}.")
                )
            fields[field] = numbers[node]
    for note in notes:
        print(f"{file}: {note}", file=sys.stderr)
    return GraphProblem(name, file, labels, fields)


def _fields(name: str) -> set[str]:
    return set(inspect.signature(registry.lookup(name).problem).parameters)
