"""The search with low links (CLRS problem 22-2) behind articulation points and bridges."""

from typing import NamedTuple, Protocol, Self, TypeVar

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.adjacency import Edges, Matrix, Neighbours
from clrs_data.samplers.algorithms import _preconditions
from clrs_data.samplers.algorithms.graphs._depth_first import Clock, Event, Traversal, ticks
from clrs_data.samplers.algorithms.graphs._graph import FEWER_EDGES, UNWEIGHTED, GraphAlgorithm
from clrs_data.samplers.distributions import Graph, SparseGraphs
from clrs_data.samplers.engine import PictureRoles, Probes
from clrs_data.samplers.ops import Bool, Int, indices, peek, poke

LOW_LINK_RULE = (
    "Search depth first, trying roots and neighbours lowest index first. A node has a step when "
    "it is reached, another right after that when it is discovered, and a third when it is "
    "finished. The first step reaches node 0. After its discovery a node scans its neighbours in "
    "ascending order. It skips its parent. It reaches an unvisited neighbour as its child, and "
    "once that child is finished the scan starts over from index 0. Any other neighbour, even a "
    "finished child or one seen in an earlier scan, takes one step. A self loop makes a node its "
    "own neighbour, except that a root skips itself. A node is finished when a scan finds no "
    "child."
)


class LowLinks(NamedTuple):
    """A depth-first search that also keeps each node's low link."""

    row: Traversal
    clock: Clock
    parent: Array  # [n]
    low: Array  # [n] the earliest discovery that a node's subtree has an edge to

    @classmethod
    def start(cls, n: int) -> Self:
        return cls(Traversal.start(n), Clock.start(n), indices(n), jnp.zeros(n, jnp.int32))

    def advance(self, graph: Matrix | Edges, n: Int) -> "LowLinks":
        """The search's next row, on a graph of `n` real nodes."""
        row = self.row.advance(graph, n, revisit=True)
        clock = self.clock.record(row)
        parent = row.record_parent(self.parent)
        finishing = row.event == Event.FINISH

        def fold_in(link: Array, edges: Neighbours) -> Array:
            is_child = edges.read(parent) == row.u
            return jnp.minimum(link, jnp.min(jnp.where(is_child, edges.read(self.low), link)))

        # The benchmark folds in the children's links only when their parent finishes.
        through_children = graph.visit(row.u, fold_in, jnp.asarray(clock.time), when=finishing)
        link = jnp.where(finishing, through_children, clock.discovered[row.v])
        lowered = jnp.minimum(peek(self.low, row.u), link)
        discovering = row.event == Event.DISCOVER
        changing = discovering | finishing | (row.event == Event.REVISIT)
        low = poke(self.low, row.u, jnp.where(discovering, clock.time, lowered), when=changing)
        return LowLinks(row, clock, parent, low)

    def stranded_children(self, edges: Neighbours, time: Int) -> Array:
        """Which neighbours are children of a node that finishes, with no link before `time`."""
        is_child = (edges.read(self.parent) == self.row.u) & (edges.nodes != self.row.u)
        return is_child & (self.row.event == Event.FINISH) & (edges.read(self.low) >= time)

    def hints(self) -> Probes:
        return self.row.hints() | self.clock.hints() | {"pi_h": self.parent, "low": ticks(self.low)}


class _HasLinks(Protocol):
    @property
    def links(self) -> LowLinks: ...


LinkState = TypeVar("LinkState", bound=_HasLinks)


class LowLinkSearch(GraphAlgorithm[LinkState]):
    """An algorithm whose state has `LowLinks` named `links`."""

    distribution = SparseGraphs
    preconditions = (_preconditions.symmetric,)
    undirected_only = True
    rests = True
    training_options = FEWER_EDGES
    text_layout = UNWEIGHTED
    picture_roles = PictureRoles(cursors=("u", "v"), label="low")

    def done(self, problem: Graph, state: LinkState) -> Bool:
        return state.links.row.finished == self.n

    def max_steps(self, n: int) -> int:
        # The search's 3n rows, plus revisits; the complete graph with self loops attains this.
        return (3 * n * n + n + 2) // 2
