"""The depth-first traversal (CLRS 22.3) behind six algorithms, and what they record along it."""

from collections.abc import Callable
from typing import NamedTuple, Self

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.engine import Probes
from clrs_data.samplers.ops import Bool, Int, first_case, first_true, indices, one_of, put, select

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


class Traversal(NamedTuple):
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
        return jnp.where(self.event == Event.DESCEND, self.v, self.u)

    @property
    def tree_finished(self) -> Bool:
        return (self.event == Event.FINISH) & (self.u == self.root)

    def advance(
        self,
        edges_from: Callable[[Array], Array],
        n: Int,
        *,
        roots: Array | bool = True,
        discover_children: Bool = True,
        revisit: bool = False,
    ) -> "Traversal":
        """The next row.

        Args:
          edges_from: Gives a node's row of the adjacency matrix, `[n]`.
          n: The number of real nodes. The search must stop once that many are finished.
          roots: `[n]`, the nodes that may start the next tree. The first white one does.
          discover_children: Whether nodes other than roots get a DISCOVER row.
          revisit: Whether there are REVISIT rows.
        """
        u, below = self._stack()
        white = self.color == WHITE
        neighbours = (edges_from(u) != 0) & (self._to_revisit(below[u]) if revisit else white)
        found = first_true(jnp.where(self.tree_finished, white & roots, neighbours))
        arrived = (self.event == Event.ROOT) | (self.event == Event.DESCEND) & discover_children
        event = first_case(
            (self.tree_finished, Event.ROOT),
            (arrived, Event.DISCOVER),
            (found == len(white), Event.FINISH),
            (white[found], Event.DESCEND),
            otherwise=Event.REVISIT,
        )
        root, u = select(self.tree_finished, (found, found), (self.root, u))
        # A scan that finds nothing leaves the benchmark's v on the last node.
        v = jnp.where(arrived, self.v, jnp.minimum(found, n - 1))
        return self._replace(event=event, below=below, root=root, u=u, v=v)._applied(found)

    def _stack(self) -> tuple[Array, Array]:
        """The top of the stack and its pointers, once a finished node is popped."""
        popping = self.event == Event.FINISH
        top = jnp.where(popping, self.below[self.u], self.top)
        return top, put(self.below, self.u, self.u, when=popping)

    def _to_revisit(self, parent: Int) -> Array:
        """The benchmark's scan starts over after each child, and so repeats its REVISIT rows."""
        node = indices(len(self.color))
        unscanned = (self.event != Event.REVISIT) | (node > self.v)
        return ((self.color == WHITE) | (node != parent)) & unscanned

    def _applied(self, child: Int) -> "Traversal":
        """With the colours and the stack that this row's event leaves."""
        descending, finishing = self.event == Event.DESCEND, self.event == Event.FINISH
        shade = jnp.where(finishing, BLACK, GRAY)
        color = put(self.color, self.u, shade, when=self.event != Event.ROOT)
        return self._replace(
            color=put(color, child, GRAY, when=descending),
            below=put(self.below, child, self.u, when=descending),
            finished=self.finished + finishing,
        )

    def record_parent(self, parent: Array) -> Array:
        return put(parent, self.v, self.u, when=self.event == Event.DESCEND)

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
        discovering, finishing = row.event == Event.DISCOVER, row.event == Event.FINISH
        time = self.time + (discovering | finishing)
        return Clock(
            time,
            put(self.discovered, row.u, time, when=discovering),
            put(self.finished, row.u, time, when=finishing),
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
        finishing = row.event == Event.FINISH
        after = put(self.after, row.u, self.head, when=finishing & (row.finished > 1))
        return FinishOrder(jnp.where(finishing, row.u, self.head), after)

    def hints(self) -> Probes:
        return {"topo_h": self.after, "topo_head_h": self.head}


def ticks(count: Int) -> Array:
    return jnp.asarray(count, float) * TICK
