"""What the graph algorithms share."""

import types
from collections.abc import Sequence
from typing import ClassVar

from jax import Array

from clrs_data.samplers.adjacency import as_graph
from clrs_data.samplers.algorithms.graphs._certificates import any_tied_parent
from clrs_data.samplers.distributions import TRAINING_PROBABILITIES, Graph, RootedGraph
from clrs_data.samplers.engine import (
    Paddable,
    PictureRoles,
    Probes,
    State,
    TextLayout,
)

UNWEIGHTED = TextLayout(integers=("A",))
ONE_EDGE = PictureRoles(cursors=("u", "v"))
FEWER_EDGES = types.MappingProxyType({"p": tuple(p / 2 for p in TRAINING_PROBABILITIES)})
"""For training an algorithm whose trajectories grow with the number of edges."""


PARENTS = {"pi": "each node's parent; the source, and any node that is not reached, has itself"}


def repick_parents(problem: RootedGraph, outputs: Probes, noise: Array, weighted: bool) -> Probes:
    """A tree of shortest paths, in which each node has picked among its tied parents."""
    return {"pi": any_tied_parent(as_graph(problem.A), outputs["pi"], noise, weighted)}


class GraphAlgorithm(Paddable[Graph, State]):
    """An algorithm on a graph `A`, which it reads as a matrix or as a list of edges."""

    problem = Graph
    takes_edge_list = True
    unordered = True
    pointers_along_edges: ClassVar[Sequence[str]] = ("pi", "pi_h", "s_prev")


class RootedGraphAlgorithm(Paddable[RootedGraph, State]):
    """An algorithm on a graph `A` and a source `s`."""

    problem = RootedGraph
    takes_edge_list = True
    unordered = True
    pointers_along_edges: ClassVar[Sequence[str]] = ("pi", "pi_h", "s_prev")
