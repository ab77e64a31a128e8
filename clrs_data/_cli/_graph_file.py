"""The flags of the subcommands that read a graph file, and the problem that they make of it."""

import argparse
import inspect
import itertools
import sys
from typing import Any, NamedTuple

import numpy as np

from clrs_data._batches import Batch
from clrs_data._graph_files import FORMATS, Choices, Label, Needs, read_graph
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.distributions import WeightedGraphs
from clrs_data.samplers.sources import trace
from clrs_data.specs import RECEIVERS, SENDERS, Location, Type

_FLAG_OF_FIELD = {"s": "source", "t": "sink"}
_RULES = """\
how a graph file is read:
  A column is what its name, the format or a flag says. Where two readings give
  different results, the file is refused, and the error says how to settle it.
  A flag that does not apply is refused too.

  Text     It is UTF-8, UTF-16 or what XML declares, plain or gzipped. It may
           unpack to 1/64 of the memory limit.
  Rows     Tabs, semicolons, commas, bars or spaces separate the fields, with
           CSV's quotes. #, % and // start comments. A missing field, a footer,
           a row of units or totals, and in CSV a row #a,b are refused.
  Header   A header names the ends, even in a comment, or has words above
           numbers. Titles, copies, rules and R's row numbers are skipped. Any
           other first row is an edge if an end is a number or appears again,
           and is refused if it could count the nodes and edges.
  Ends     They are source and target, from and to, or the like. Failing that
           they are the first two columns, if a quantity or only a column of
           numbers follows. A column head before a column tail is refused.
  Weight   It is capacity for a flow, and then weight. Failing that it is the
           only column of numbers, apart from ids and dates, if that is named as
           a quantity (cost, km, value) or is an unnamed third. Any other column
           of numbers, a blank and 9,5 are refused. With no such column, or on
           an edge that lacks the attribute weight, the weight is 1.
  Zero     A weight of 0 is no edge in a flow, and elsewhere becomes 1e-30.
  Twins    Parallel edges add up in a flow, and elsewhere the lightest is kept.
           One that would be marked as a bridge is refused. --undirected adds
           nothing to a file that lists every edge both ways.
  Labels   They are integers if all are whole numbers with no leading zero or
           plus, and else text. Undeclared NA or -1, Oslo beside OSLO, and (1
           beside 1) are refused. A node goes by its id, or in GML and yEd's
           files by its label. If --source or --sink is a node's other name, and
           each node has its own, all nodes go by those. The two flags override
           a max-flow file's own nodes.

formats, known by a file's start or else by its name:
  edgelist  Any other file, and csv for .csv or .tsv. A column such as directed,
            oneway or Gephi's Type, or SNAP's first comment, can say that edges
            are undirected. Mixed counts as directed.
  networkx  Lines such as 1 2 {'weight': 5}.
  konect    % asym, or % sym, which is undirected. The kind positive counts
            parallel edges. The line of counts must agree with the edges.
  adjlist   .adjlist, .adj or NetworkX's comments. Numbers that read as weights
            or counts are refused.
  mtx       %%MatrixMarket, .mtx or .mm. A symmetric matrix is undirected.
  dimacs    p sp, p max or p edge, which is undirected; or .gr, .max, .col, .clq
            or .dimacs.
  graphml   XML, .graphml or .xml. A boolean is no weight, nor is a string that
            is not named as a quantity.
  gml       graph [ or .gml. It needs the graphs extra.
  json      "nodes" with "links" or "edges", as NetworkX, d3, Cytoscape and
            graphology write them.

  The last three are undirected unless they are marked as directed, as
  graphology's are by default.

  These are refused by name: METIS, Pajek, GEXF, DOT, GDF, UCINET DL, LEDA, TNTP,
  TSPLIB, graph6, TGF, SIF, LGL, KONECT's bip and dynamic, an adjacency matrix,
  and GraphML with hyperedges, XML entities or several graphs.
"""


class GraphProblem(NamedTuple):
    """An algorithm's problem, as a graph file gives it."""

    name: str
    file: str
    labels: list[Label]
    fields: dict[str, Any]  # The arguments of `trace`.
    doubled: dict[tuple[int, int], str]  # Edges with a twin that no weight tells from them.

    def solve(self, sparse: bool = False, hints: bool = True) -> Batch:
        """Runs the algorithm, and refuses an answer that depends on merging parallel edges."""
        try:
            batch = Batch.of(trace(self.name, **self.fields, sparse=sparse, hints=hints))
        except ValueError as error:
            raise ValueError(
                f"{self.file}, with nodes counted from 0 in ascending order: {error}"
            ) from None
        for probe in batch.outputs:
            if self.doubled and probe.location == Location.EDGE and probe.type_ == Type.MASK:
                marked = itertools.compress(edge_ends(batch), np.ravel(probe.data) > 0)
                twin = next((self.doubled[ends] for ends in marked if ends in self.doubled), None)
                if twin is not None:
                    raise ValueError(
                        f"{self.file}: The {twin} has a twin, and {probe.name} marks it only if "
                        "the two are one edge. If they are, list it once, or list every edge both "
                        "ways in place of --undirected. If not, put a node in the middle of one."
                    )
        return batch


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds a flag for each field of `Choices`, and ends the help with the rules of reading."""
    parser.epilog = _RULES
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    add = parser.add_argument_group("for a graph file").add_argument
    for flag in _FLAG_OF_FIELD.values():
        add(f"--{flag}", metavar="NODE", help="as the file names it")
    add("--undirected", action="store_true", default=None, help="its edges run both ways")
    add("--format", type=str.lower, choices=FORMATS, help="(default: by its start or its name)")
    add("--columns", type=columns, metavar="FROM,TO", help="the ends, by name or place from 1")
    add("--weight", metavar="NAME", help="the column or attribute of the weights, or none")
    add("--header", action=argparse.BooleanOptionalAction, help="whether the first row is no edge")
    add("--exact-labels", action="store_true", default=None, help="NA, -1, a and A are all nodes")


def columns(text: str) -> tuple[str, str]:
    """Parses `--columns`. argparse puts this function's name in its errors."""
    tail, head = text.split(",")
    return tail, head


def require_unused(arguments: argparse.Namespace, remedy: str = "Give one") -> None:
    """Refuses the flags of a graph file, where the command reads none."""
    given = [name for name in Choices._fields if getattr(arguments, name) is not None]
    if given:
        flag = given[0].replace("_", "-")
        raise ValueError(f"--{flag} is for a graph file. {remedy}, or leave it out.")


def takes_graph(name: str) -> bool:
    """Whether the algorithm's problem has an adjacency matrix."""
    return "A" in _problem_fields(name)


def problem_of(arguments: argparse.Namespace, text: str) -> GraphProblem:
    """The problem in the text of `arguments.file`. Standard error is told what was read."""
    name = arguments.name
    file = arguments.file
    choices = Choices(*(getattr(arguments, field) for field in Choices._fields))
    _require_graph_alone(name, file, choices)
    algorithm = registry.lookup(name)
    needs = Needs(
        weights=issubclass(algorithm.distribution, WeightedGraphs),
        capacities=algorithm.distribution.has_capacities,
    )
    graph = read_graph(file, text, choices, needs)
    if not needs.weights and choices.weight is not None and choices.weight.casefold() != "none":
        raise ValueError(f"{name} has no weights. Leave out --weight.")
    for note in graph.notes:
        print(f"{file}: {note}", file=sys.stderr)
    if algorithm.undirected_only and (graph.matrix != graph.matrix.T).nnz:
        raise ValueError(
            f"{name} needs an undirected graph, and {file} is directed. Add --undirected."
        )

    fields = {"A": graph.matrix}
    for field in sorted(_problem_fields(name) & _FLAG_OF_FIELD.keys()):
        flag = _FLAG_OF_FIELD[field]
        asked = getattr(choices, flag)
        node = graph.terminals.get(field)
        if node is None:
            absent = "" if asked is None else f" There is no {asked!r}."
            raise ValueError(
                f"{name} needs --{flag}, a node of {file}, from {graph.labels[0]!r} to "
                f"{graph.labels[-1]!r}.{absent}"
            )
        if asked is None:
            print(f"{file}: Its {flag} is {graph.labels[node]!r}.", file=sys.stderr)
        fields[field] = node
    return GraphProblem(name, file, graph.labels, fields, {} if needs.weights else graph.doubled)


def edge_ends(batch: Batch) -> list[tuple[int, int]]:
    """The two nodes of each entry of an edge probe, flattened, in a batch of one sample."""
    if not batch.layout.sparse:
        return list(itertools.product(range(batch.layout.n), range(batch.layout.n)))
    senders = np.ravel(batch.feedback.probe(SENDERS).data).tolist()
    receivers = np.ravel(batch.feedback.probe(RECEIVERS).data).tolist()
    return list(zip(senders, receivers, strict=True))


def _require_graph_alone(name: str, file: str, choices: Choices) -> None:
    """Refuses an algorithm that needs more than a graph, and a source or a sink that it lacks."""
    fields = _problem_fields(name)
    if "A" not in fields:
        raise ValueError(f"{name} does not run on a graph, so it cannot read {file}.")
    others = sorted(fields - {"A", *_FLAG_OF_FIELD})
    if others:
        raise ValueError(
            f"{name} needs {', '.join(others)} beside the graph, which a graph file such as {file} "
            "does not give. Trace a problem in JSON, or call trace() in Python."
        )
    for field, flag in _FLAG_OF_FIELD.items():
        if getattr(choices, flag) is not None and field not in fields:
            raise ValueError(f"{name} has no {flag}. Leave out --{flag}.")


def _problem_fields(name: str) -> set[str]:
    return set(inspect.signature(registry.lookup(name).problem).parameters)
