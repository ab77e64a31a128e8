"""The search with low links (CLRS problem 22-2) behind articulation points and bridges."""

from typing import NamedTuple, Protocol, Self, TypeVar

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.adjacency import as_graph
from clrs_data.samplers.algorithms import _preconditions
from clrs_data.samplers.algorithms.graphs._depth_first import Clock, Event, Traversal, ticks
from clrs_data.samplers.algorithms.graphs._graph import FEWER_EDGES, UNWEIGHTED, GraphAlgorithm
from clrs_data.samplers.distributions import Graph, SparseGraphs
from clrs_data.samplers.engine import PictureRoles, Probes
from clrs_data.samplers.ops import Bool, Int, indices, put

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

    @property
    def settled_children(self) -> Array:
        """The children of the node that finishes on this row, `[n]`."""
        children = (self.parent == self.row.u) & (indices(len(self.parent)) != self.row.u)
        return children & (self.row.event == Event.FINISH)

    def advance(self, A: Array, n: Int) -> "LowLinks":
        """The search's next row, on a graph of `n` real nodes."""
        row = self.row.advance(as_graph(A), n, revisit=True)
        clock = self.clock.record(row)
        # The benchmark folds in the children's links only when their parent finishes.
        through_children = jnp.min(jnp.where(self.parent == row.u, self.low, clock.time))
        link = jnp.where(row.event == Event.FINISH, through_children, clock.discovered[row.v])
        linking = (row.event == Event.FINISH) | (row.event == Event.REVISIT)
        low = put(self.low, row.u, jnp.minimum(self.low, link), when=linking)
        low = put(low, row.u, clock.time, when=row.event == Event.DISCOVER)
        return LowLinks(row, clock, row.record_parent(self.parent), low)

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
    training_options = FEWER_EDGES
    text_layout = UNWEIGHTED
    picture_roles = PictureRoles(cursors=("u", "v"), label="low")

    def done(self, problem: Graph, state: LinkState) -> Bool:
        return state.links.row.finished == self.n

    def max_steps(self, n: int) -> int:
        # The search's 3n rows, plus revisits; the complete graph with self loops attains this.
        return (3 * n * n + n + 2) // 2
