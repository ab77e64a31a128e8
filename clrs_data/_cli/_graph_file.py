"""The options of the subcommands that read a graph from a file."""

import argparse
import inspect
import sys
from typing import Any, NamedTuple

from clrs_data._graph_files import FORMATS, Choices, Needs, read_graph
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.distributions import WeightedGraphs
from clrs_data.samplers.sources import trace
from clrs_data.specs import Feedback, Location, Stage, Type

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
    add = parser.add_argument_group("for a graph file").add_argument
    for option in _NODES.values():
        add(f"--{option}", metavar="NODE", help="as the file names it")
    add("--undirected", action="store_true", default=None, help="its edges run both ways")
    add("--format", type=str.lower, choices=FORMATS, help="(default: by its header or its name)")
    add("--columns", type=columns, metavar="FROM,TO", help="the ends, by name or place from 1")
    add("--weight", metavar="NAME", help="the column or attribute of the weights, or none")
    add("--header", action=argparse.BooleanOptionalAction, help="whether the first row is no edge")


def columns(text: str) -> tuple[str, str]:
    tail, head = text.split(",")
    return tail, head


def require_unused(arguments: argparse.Namespace, remedy: str = "Give one") -> None:
    for option in Choices._fields:
        if getattr(arguments, option) is not None:
            raise ValueError(f"--{option} is for a graph file. {remedy}, or leave it out.")


def takes_graph(name: str) -> bool:
    return "A" in _fields(name)


def problem_of(arguments: argparse.Namespace, text: str) -> GraphProblem:
    """Also says on standard error what was read."""
    name, file, algorithm = arguments.name, arguments.file, registry.lookup(arguments.name)
    if not takes_graph(name):
        raise ValueError(f"{name} does not run on a graph, so it cannot read {file}.")
    if others := sorted(_fields(name) - {"A", *_NODES}):
        raise ValueError(
            f"{name} needs {', '.join(others)} beside the graph, which a graph file such as {file} "
            "does not give. Trace a problem in JSON, or call trace() in Python."
        )
    choices = Choices(*(getattr(arguments, option) for option in Choices._fields))
    for field, option in _NODES.items():
        if getattr(choices, option) is not None and field not in _fields(name):
            raise ValueError(f"{name} has no {option}. Leave out --{option}.")
    weighted = issubclass(algorithm.distribution, WeightedGraphs)
    needs = Needs(weighted, getattr(algorithm.distribution, "has_capacities", False))
    labels, matrix, terminals, repeats, notes = read_graph(file, text, choices, needs)
    for probe, kind in algorithm.spec.items():
        if repeats and not weighted and kind == (Stage.OUTPUT, Location.EDGE, Type.MASK):
            notes.append(f"So {probe} may mark a doubled edge, which it would not if both counted.")
    for note in notes:
        print(f"{file}: {note}", file=sys.stderr)
    if algorithm.undirected_only and (matrix != matrix.T).nnz:
        raise ValueError(
            f"{name} needs an undirected graph, and {file} is directed. Add --undirected."
        )
    fields = {"A": matrix}
    for field in sorted(_fields(name) & _NODES.keys()):
        node, number = getattr(choices, option := _NODES[field]), terminals.get(field)
        if number is None:
            raise ValueError(
                f"{name} needs --{option}, a node of {file}, from {labels[0]!r} to "
                f"{labels[-1]!r}" + ("." if node is None else f". There is no {node!r}.")
            )
        if node is None:
            print(f"{file}: Its {option} is {labels[number]!r}.", file=sys.stderr)
        fields[field] = number
    return GraphProblem(name, file, labels, fields)


def _fields(name: str) -> set[str]:
    return set(inspect.signature(registry.lookup(name).problem).parameters)
