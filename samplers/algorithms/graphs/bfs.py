"""Breadth-first search (CLRS 22.2). One step is one level; the lowest-numbered parent wins."""

import functools
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.adjacency import as_graph
from clrs_data.samplers.algorithms import _growth, _preconditions
from clrs_data.samplers.algorithms._fixed_point import FixedPoint, Sweep
from clrs_data.samplers.algorithms._forests import depths
from clrs_data.samplers.algorithms.graphs._certificates import spans_like
from clrs_data.samplers.algorithms.graphs._graph import (
    PARENTS,
    UNWEIGHTED,
    RootedGraphAlgorithm,
    repick_parents,
)
from clrs_data.samplers.distributions import RootedGraph, RootedGraphs
from clrs_data.samplers.engine import Augmentation, Description, Probes
from clrs_data.samplers.ops import Bool, indices


class Tree(NamedTuple):
    """The search's tree so far."""

    reached: Array  # [n]
    parent: Array  # [n]


class Bfs(RootedGraphAlgorithm[Sweep[Tree]], FixedPoint[RootedGraph, Tree]):
    """A node is reached as soon as a reached node has an edge to it."""

    name = "bfs"
    augmentation = Augmentation(
        ("pi_h",), _growth.subgraph, noisy_outputs=functools.partial(repick_parents, weighted=False)
    )
    distribution = RootedGraphs
    preconditions = (_preconditions.no_negative_weight,)
    text_layout = UNWEIGHTED
    description = Description(
        task="Search the graph breadth first from the source.",
        step="One more level is reached.",
        trace="In the first step every node is its own parent, and only the source is reached. "
        "Each later step reaches all the new neighbours of the reached nodes at once, and gives "
        "each its lowest-numbered neighbour that was reached before as its parent. The last step "
        "reaches the farthest nodes.",
        probes={
            **PARENTS,
            "reach_h": "the nodes reached so far",
        },
    )

    def start(self, problem: RootedGraph) -> Tree:
        node = indices(len(problem.A))
        return Tree(reached=node == problem.s, parent=node)

    def sweep(self, problem: RootedGraph, table: Tree) -> Tree:
        graph = as_graph(problem.A)
        parent = graph.first_sender((graph.weights != 0) & graph.at_senders(table.reached))
        new = (parent < len(parent)) & ~table.reached
        return Tree(table.reached | new, jnp.where(new, parent, table.parent))

    def watched(self, table: Tree) -> Array:
        return table.reached

    def hints(self, problem: RootedGraph, state: Sweep[Tree]) -> Probes:
        return {"reach_h": state.shown.reached, "pi_h": state.shown.parent}

    def outputs(self, problem: RootedGraph, state: Sweep[Tree]) -> Probes:
        return {"pi": state.after.parent}

    def accepts(self, inputs: Probes, answer: Probes, truth: Probes) -> Bool:
        theirs = answer["pi"]
        ours = truth["pi"]
        their_depth, _ = depths(theirs)
        our_depth, _ = depths(ours)
        as_short = jnp.all(their_depth == our_depth)
        return spans_like(as_graph(inputs["A"]), theirs, ours) & as_short

    def max_steps(self, n: int) -> int:
        return n
