"""What an algorithm may ask of a graph. Values on edges are `[n, n]` or `[E]`, as it holds them."""

import dataclasses
from collections.abc import Callable
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from clrs_data.samplers.adjacency._neighbours import Block, Neighbours, Row
from clrs_data.samplers.adjacency._queue import Queue
from clrs_data.samplers.ops import (
    Bool,
    Int,
    Tree,
    first_min,
    first_true,
    in_any_lane,
    indices,
    is_long,
    varying_like,
)


@dataclasses.dataclass(frozen=True)
class Matrix:
    """A graph whose values on edges are `[n, n]`. `as_graph` describes the operations."""

    weights: Array

    is_long: ClassVar[bool] = False  # A step passes over a row in any case.

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def senders(self) -> Array:
        return indices(len(self))[:, None]

    @property
    def receivers(self) -> Array:
        return indices(len(self))[None, :]

    def row(self, u: Int) -> Array:
        return self.weights[u]

    def column(self, v: Int) -> Array:
        return self.weights[:, v]

    def at_senders(self, values: Array) -> Array:
        return values[:, None]

    def at_receivers(self, values: Array) -> Array:
        return values[None, :]

    def reversed(self, values: Array) -> Array:
        return values.T

    def any(self, mask: Array) -> Array:
        return mask.any(axis=0)

    def first_sender(self, mask: Array) -> Array:
        return first_true(mask, axis=0)

    def best_offer(self, offers: Array) -> tuple[Array, Array]:
        return first_min(offers, axis=0)

    def total(self, values: Array) -> Array:
        return values.sum(axis=0)

    # The built-in searches use the rest. On a list, a step then reads only one node's edges.

    def queue(self, key: Array) -> Queue:
        """A priority queue of the nodes, with these keys."""
        return Queue.flat(key)

    def settled(self, values: Array) -> Array:
        """The same integers or booleans, for ones read off an array that the step then writes."""
        return values

    def visit(
        self, u: Int, update: Callable[[Tree, Neighbours], Tree], state: Tree, when: Bool = True
    ) -> Tree:
        """`state`, updated along the edges from `u`.

        `update` may also be shown pairs of weight 0, which are no edges. A list skips the work
        unless `when` holds. A matrix does not, so the result must not depend on it.
        """
        return update(state, Row(self.row(u)))

    def first_neighbour(
        self,
        u: Int,
        is_wanted: Callable[[Neighbours], Array],
        *,
        lowest: Int,
        when: Bool,
        backwards: Bool,
    ) -> Array:
        """The lowest wanted node that `u` has an edge to, or one from. It is `n` if none is.

        The answer is right only if `when` holds, and if no node under `lowest` is wanted.
        """
        edges = Row(self.row(u))
        if backwards is not False:
            edges = Row(jnp.where(backwards, self.column(u), edges.weights))
        return edges.first((edges.weights != 0) & is_wanted(edges))


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Edges:
    """A graph whose values on edges are `[E]`, by sender and then receiver.

    Each node's self loop is listed, with weight 0 if the graph lacks it. Spare entries come last
    and are all zero. `starts` and `reverse` follow from the others: see `indexed`. A search reads
    `block_size` of a node's edges at a time.
    """

    weights: Array
    senders: Array
    receivers: Array
    starts: Any = None  # [n + 1] where each node's edges begin
    reverse: Any = None  # [E] where each edge's reverse is, if the list has them all
    block_size: int = dataclasses.field(default=16, metadata={"static": True})

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def is_long(self) -> bool:
        """Whether it has so many nodes that a step should not pass over them all."""
        return is_long(len(self))

    @property
    def dtype(self) -> np.dtype:
        return self.weights.dtype

    @property
    def mask(self) -> Array:
        """The entries that are not spare. Only the first is a loop on node 0."""
        return (indices(len(self.senders)) == 0) | (self.senders != 0) | (self.receivers != 0)

    def row(self, u: Int) -> Array:
        return self._spread(u, backwards=False)

    def column(self, v: Int) -> Array:
        return self._spread(v, backwards=True)

    def at_senders(self, values: Array) -> Array:
        return _take(values, self.senders)

    def at_receivers(self, values: Array) -> Array:
        return _take(values, self.receivers)

    def reversed(self, values: Array) -> Array:
        return _take(values, self._reverse)

    def any(self, mask: Array) -> Array:
        return self.first_sender(mask) < len(self)

    def first_sender(self, mask: Array) -> Array:
        return self._least(jnp.where(mask, self.senders, len(self)), len(self))

    def best_offer(self, offers: Array) -> tuple[Array, Array]:
        most = jnp.inf if offers.dtype.kind == "f" else jnp.iinfo(offers.dtype).max
        best = self._least(offers, most)
        return best, self.first_sender(offers == self.at_receivers(best))

    def total(self, values: Array) -> Array:
        values = jnp.where(self.mask, values, 0)
        return jnp.zeros(len(self), values.dtype).at[self.receivers].add(values)

    def queue(self, key: Array) -> Queue:
        return Queue.tree(key)

    def settled(self, values: Array) -> Array:
        if self.block_size > 1:
            return values

        # XLA repeats the read of one entry wherever it is needed, and copies the array to keep that
        # entry past a write. `optimization_barrier` does not stop it, but a loop of one turn does.
        def differs(other: Array) -> Array:
            return in_any_lane(jnp.any(other != values))

        return lax.while_loop(differs, lambda _: values, ~values)

    def position(self, u: Int, v: Int, when: Bool) -> Array:
        """Where the edge from `u` to `v` is in the list. It is right only if `when` holds."""
        start, end = self._span(u, when)
        start = self._bisect(start, end, v)
        return start + first_true(self._block(start, end, backwards=False).nodes == v)

    def visit(
        self,
        u: Int,
        update: Callable[[Tree, Neighbours], Tree],
        state: Tree,
        when: Bool = True,
        backwards: Bool = False,
    ) -> Tree:
        start, end = self._span(u, when)

        def read(carry: tuple[Array, Tree]) -> tuple[Array, Tree]:
            start, state = carry
            return start + self.block_size, update(state, self._block(start, end, backwards))

        def has_more(carry: tuple[Array, Tree]) -> Array:
            start, _ = carry
            return in_any_lane(start < end)

        _, state = lax.while_loop(has_more, read, (start, varying_like(end, state)))
        return state

    def first_neighbour(
        self,
        u: Int,
        is_wanted: Callable[[Neighbours], Array],
        *,
        lowest: Int,
        when: Bool,
        backwards: Bool,
    ) -> Array:
        start, end = self._span(u, when)

        def look(carry: tuple[Array, Array]) -> tuple[Array, Array]:
            start, _ = carry
            edges = self._block(start, end, backwards)
            return start + self.block_size, edges.first((edges.weights != 0) & is_wanted(edges))

        def goes_on(carry: tuple[Array, Array]) -> Array:
            start, found = carry
            return (start < end) & (found == len(self))

        first = varying_like(end, (self._bisect(start, end, lowest), jnp.int32(len(self))))
        _, found = lax.while_loop(goes_on, look, first)
        return found

    @property
    def _reverse(self) -> Array:
        if self.reverse is None:
            raise TypeError("This list lacks its edges' reverses. Set the algorithm's two_way.")
        return self.reverse

    def _least(self, values: Array, most: float) -> Array:
        """Each node's least value over its incoming edges, or `most` if it has none."""
        start = jnp.full(len(self), most, values.dtype)
        return start.at[self.receivers].min(
            jnp.where(self.mask, values, most),
            mode="promise_in_bounds",
            wrap_negative_indices=False,
        )

    def _span(self, u: Int, when: Bool) -> tuple[Array, Array]:
        """Where the edges from `u` start and end. There are none unless `when` holds."""
        start = self.starts[u]
        return start, jnp.where(when, self.starts[u + 1], start)

    def _bisect(self, start: Array, end: Array, v: Int) -> Array:
        """Where in a span a block starts that has the last edge to `v` or a lower node, if any."""

        def halve(span: tuple[Array, Array]) -> tuple[Array, Array]:
            start, end = span
            middle = start + ((end - start) >> 1)
            is_past = _take(self.receivers, middle) > v
            return jnp.where(is_past, start, middle), jnp.where(is_past, middle, end)

        def is_wide(span: tuple[Array, Array]) -> Array:
            start, end = span
            return end - start > self.block_size

        start, _ = lax.while_loop(is_wide, halve, (start, end))
        return start

    def _block(self, start: Array, end: Array, backwards: Bool) -> Block:
        """The next few edges from `start`. Those from `end` on have weight 0 and lead nowhere."""
        edge = start + indices(self.block_size)
        at = edge if backwards is False else jnp.where(backwards, self._reverse[edge], edge)
        nodes = jnp.where(edge < end, self.receivers[edge], len(self))
        weights = jnp.where(edge < end, self.weights[at], jnp.zeros((), self.dtype))
        return Block(weights, nodes, len(self))

    def _spread(self, u: Int, backwards: bool) -> Array:
        """The weights of the edges from `u`, or to it, at their other ends: `[n]`."""

        def write(row: Array, edges: Neighbours) -> Array:
            return edges.write(row, edges.weights, True)

        return self.visit(u, write, jnp.zeros(len(self), self.dtype), backwards=backwards)


def as_graph(A: Array | Edges) -> Matrix | Edges:
    """A problem's matrix or edge list, behind operations that serve both.

    Values on edges are shaped as `graph.weights` is, or broadcast to it. A weight of 0 is no edge,
    so mask every value by `graph.weights != 0`. An algorithm that uses `column` or `reversed` sets
    `two_way`, so that its edge lists have each edge's reverse.

    | Operation | Gives |
    |---|---|
    | `len(graph)` | `n` |
    | `weights`, `senders`, `receivers` | Each edge's weight and ends |
    | `row(u)`, `column(v)` | The weights of the edges from `u`, or to `v`, `[n]` |
    | `at_senders(x)`, `at_receivers(x)` | Values on nodes, `[n]`, as each edge finds them |
    | `reversed(x)` | Values on edges, each moved to its edge's reverse |
    | `any(mask)` | Whether each node has a marked incoming edge |
    | `first_sender(mask)` | Each node's lowest sender over the marked edges, or `n` if none is |
    | `best_offer(x)` | Each node's least value over its incoming edges, and its first sender |
    | `total(x)` | Each node's sum over its incoming edges |
    """
    return A if isinstance(A, Edges) else Matrix(A)


def adjacency_mask(A: Array | Edges) -> Array:
    """The input `adj`: true on a graph's edges and, as in the benchmark, on the diagonal."""
    graph = as_graph(A)
    return (graph.weights != 0) | (graph.senders == graph.receivers)


def edges_of(problem: object) -> Edges | None:
    """A sparse problem's graph."""
    found = jax.tree.leaves(problem, is_leaf=_is_edges)
    return next(filter(_is_edges, found), None)


def map_edges(function: Callable[[Edges], object], problem: Tree) -> Tree:
    """A pytree with `function` applied to each edge list in it."""
    return jax.tree.map(lambda x: function(x) if _is_edges(x) else x, problem, is_leaf=_is_edges)


def _is_edges(value: object) -> bool:
    return isinstance(value, Edges)


def _take(values: Array, at: Array) -> Array:
    return jnp.asarray(values).at[at].get(mode="promise_in_bounds", wrap_negative_indices=False)
