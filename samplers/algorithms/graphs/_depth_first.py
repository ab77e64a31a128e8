"""The depth-first traversal (CLRS 22.3) behind six algorithms, and what they record along it."""

from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
from jax import Array, lax

from clrs_data.samplers.adjacency import Edges, Matrix, Neighbours
from clrs_data.samplers.engine import Probes
from clrs_data.samplers.ops import Bool, Int, first_case, first_from, indices, one_of, poke, select

WHITE, GRAY, BLACK = range(3)
TICK = 0.01  # The benchmark shows counts in hundredths.


SEARCH_MEANINGS = {
    "color": "0 until a node is reached, 1 while it is open, and 2 once it is finished",
    "d": "each node's discovery time, in hundredths",
    "f": "each node's finishing time, in hundredths",
    "time": "the clock, in hundredths",
    "pi_h": "each node's parent in the search so far",
    "s_prev": "the node below each on the stack",
    "s": "the root of the current tree",
    "u": "the node being scanned",
    "v": "the neighbour being tried",
    "s_last": "the top of the stack",
    "low": "the earliest discovery that a node's subtree has an edge to, in hundredths",
}


class Event:
    """What a row of the traversal shows."""

    ROOT = 0  # u starts a new tree.
    DISCOVER = 1  # u is visited.
    DESCEND = 2  # v, a white neighbour of u, turns gray and is pushed.
    REVISIT = 3  # v, a neighbour of u other than its parent, is not white.
    FINISH = 4  # u turns black. It is popped on the next row.
    REST = 5  # The search is over, and nothing changes any more.


class Traversal(NamedTuple):
    """One row of a depth-first search: its event, and the colours and the stack that it leaves."""

    event: Int
    color: Array  # [n]
    below: Array  # [n] the stack, as pointers; a node off the stack points to itself
    root: Int
    u: Int
    v: Int
    finished: Int  # How many nodes are black.

    @classmethod
    def start(cls, n: int, root: Int = 0) -> Self:
        return cls(Event.ROOT, jnp.full(n, WHITE, jnp.int32), indices(n), root, root, root, 0)

    @property
    def top(self) -> Int:
        """The node on top of the stack."""
        return jnp.where(self.event == Event.DESCEND, self.v, self.u)

    @property
    def tree_finished(self) -> Bool:
        return (self.event == Event.FINISH) & (self.u == self.root)

    def first_white(self, when: Bool = True) -> Array:
        """The lowest white node. It is right only if a tree is finished and `when` holds."""
        return first_from(self.root, self.color, lambda x: x == WHITE, when & self.tree_finished)

    def advance(
        self,
        graph: Matrix | Edges,
        n: Int,
        *,
        next_root: Int | None = None,
        backwards: Bool = False,
        discover_children: Bool = True,
        revisit: bool = False,
        one_tree: bool = False,
    ) -> "Traversal":
        """The next row.

        Args:
          graph: What is searched.
          n: The number of real nodes.
          next_root: The node that would start the next tree. By default, the first white one.
          backwards: Whether to follow the edges in reverse.
          discover_children: Whether nodes other than roots get a DISCOVER row.
          revisit: Whether there are REVISIT rows.
          one_tree: Whether the search ends with its first tree.
        """
        u, below = self._stack()
        arrived = (self.event == Event.ROOT) | (self.event == Event.DESCEND) & discover_children
        is_over = (
            self.tree_finished | (self.event == Event.REST) if one_tree else self.finished == n
        )

        def is_wanted(edges: Neighbours) -> Array:
            white = edges.read(self.color) == WHITE
            return self._to_revisit(edges.nodes, white, below[u]) if revisit else white

        # The scan of u goes on from its last revisit, or else from the child that has finished.
        if revisit:
            lowest = jnp.where(self.event == Event.REVISIT, self.v, 0)
        else:
            lowest = jnp.where(self.event == Event.FINISH, self.u, 0)
        scanning = jnp.logical_not(is_over | self.tree_finished | arrived)
        found = graph.first_neighbour(
            u, is_wanted, lowest=lowest, when=scanning, backwards=backwards
        )
        if not one_tree:
            next_root = self.first_white() if next_root is None else next_root
            found = jnp.where(self.tree_finished, next_root, found)
        event = first_case(
            (is_over, Event.REST),
            (self.tree_finished, Event.ROOT),
            (arrived, Event.DISCOVER),
            (found == len(graph), Event.FINISH),
            (self.color[found] == WHITE if revisit else True, Event.DESCEND),
            otherwise=Event.REVISIT,
        )
        root = select(event == Event.ROOT, found, self.root)
        u = select(event == Event.ROOT, found, u)
        # A scan that finds nothing leaves the benchmark's v on the last node.
        v = jnp.where(arrived | (event == Event.REST), self.v, jnp.minimum(found, n - 1))
        return self._replace(event=event, below=below, root=root, u=u, v=v)._apply_event()

    def restarted(self, graph: Matrix | Edges, when: Bool) -> "Traversal":
        """If `when` holds of a search that is over, the first row of another from its last root."""

        def whiten(_: Array, color: Array) -> Array:
            return jnp.full_like(color, WHITE)

        if graph.is_long:  # A loop of one turn or none, since `where` would pass over the nodes.
            with jax.named_scope("restart"):
                turns = jnp.asarray(when, jnp.int32)
                color = lax.fori_loop(jnp.int32(0), turns, whiten, self.color)
        else:
            color = jnp.where(when, WHITE, self.color)
        first = self._replace(event=Event.ROOT, v=self.root, finished=0)
        return select(when, first, self)._replace(color=color)

    def _stack(self) -> tuple[Array, Array]:
        """The top of the stack and its pointers, once a finished node is popped."""
        popping = self.event == Event.FINISH
        top = jnp.where(popping, self.below[self.u], self.top)
        # The write depends on the read, or XLA would read from a copy. A root points to itself.
        return top, poke(self.below, self.u, self.u, when=popping & (top != self.u))

    def _to_revisit(self, node: Array, white: Array, parent: Int) -> Array:
        """Which neighbours the scan stops at: white ones, and visited ones other than the parent.

        The benchmark's scan starts over after each child, and so repeats its REVISIT rows.
        """
        unscanned = (self.event != Event.REVISIT) | (node > self.v)
        return (white | (node != parent)) & unscanned

    def _apply_event(self) -> "Traversal":
        """The row with the colours and the stack that its event leaves."""
        descending = self.event == Event.DESCEND
        finishing = self.event == Event.FINISH
        shading = (self.event != Event.ROOT) & (self.event != Event.REST)
        color = poke(self.color, self.u, jnp.where(finishing, BLACK, GRAY), when=shading)
        return self._replace(
            color=poke(color, self.v, GRAY, when=descending),
            below=poke(self.below, self.v, self.u, when=descending),
            finished=self.finished + finishing,
        )

    def record_parent(self, parent: Array) -> Array:
        """The search's parents, with the tree edge of this row if it descends."""
        return poke(parent, self.v, self.u, when=self.event == Event.DESCEND)

    def hints(self) -> Probes:
        return {
            "color": one_of(self.color, 3),
            "s_prev": self.below,
            "s": self.root,
            "u": self.u,
            "v": self.v,
            "s_last": self.top,
        }


class Clock(NamedTuple):
    """The timestamps, in ticks."""

    time: Int
    discovered: Array  # [n]
    finished: Array  # [n]

    @classmethod
    def start(cls, n: int) -> Self:
        return cls(0, jnp.zeros(n, jnp.int32), jnp.zeros(n, jnp.int32))

    def record(self, row: Traversal) -> "Clock":
        """The clock after a row. It ticks when a node is discovered or finished."""
        discovering = row.event == Event.DISCOVER
        finishing = row.event == Event.FINISH
        time = self.time + (discovering | finishing)
        return Clock(
            time,
            poke(self.discovered, row.u, time, when=discovering),
            poke(self.finished, row.u, time, when=finishing),
        )

    def hints(self) -> Probes:
        return {"d": ticks(self.discovered), "f": ticks(self.finished), "time": ticks(self.time)}


class FinishOrder(NamedTuple):
    """The black nodes as a linked list, the latest first. The last points to itself."""

    head: Int  # The benchmark's is node 0 while the list is empty.
    after: Array  # [n]

    @classmethod
    def start(cls, n: int) -> Self:
        return cls(0, indices(n))

    def record(self, row: Traversal) -> "FinishOrder":
        """The list after a row, with any node that finishes put in front."""
        finishing = row.event == Event.FINISH
        after = poke(self.after, row.u, self.head, when=finishing & (row.finished > 1))
        return FinishOrder(jnp.where(finishing, row.u, self.head), after)

    def hints(self) -> Probes:
        return {"topo_h": self.after, "topo_head_h": self.head}


def ticks(count: Int) -> Array:
    """A count as the benchmark shows it, in hundredths."""
    return jnp.asarray(count, float) * TICK
