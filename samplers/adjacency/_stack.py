"""A stack of distinct nodes, for algorithms that treat many of its nodes in one step."""

from typing import NamedTuple, TypeAlias

import jax.numpy as jnp
from jax import Array, lax

from clrs_data.samplers.adjacency._graphs import Edges, Matrix
from clrs_data.samplers.ops import Bool, Int, Real, in_any_lane, indices, poke, put, varying_like


class MaskedStack(NamedTuple):
    """A stack that knows only which nodes are on it. Each operation passes over all the nodes."""

    mask: Array  # [n]

    def push(self, u: Int, when: Bool) -> "MaskedStack":
        """The stack with `u` on top, if `when` holds."""
        return MaskedStack(put(self.mask, u, True, when))

    def push_over(
        self, graph: Matrix | Edges, u: Int, labels: Array, when: Bool
    ) -> tuple["MaskedStack", Array]:
        """If `when` holds, sets the `labels` of all the stack's nodes to `u`, and pushes `u`."""
        return self.push(u, when), jnp.where(self.mask & when, u, labels)

    def restarted(self, graph: Matrix | Edges, u: Int, when: Bool) -> "MaskedStack":
        """A stack of `u` alone, if `when` holds."""
        return MaskedStack(jnp.where(when, indices(len(graph)) == u, self.mask))

    def pop_through(
        self, graph: Matrix | Edges, u: Int, pushed_at: Array, labels: Array, when: Bool
    ) -> tuple["MaskedStack", Array]:
        """If `when` holds, pops `u` and the nodes above it, and sets their `labels` to `u`.

        The times `pushed_at`, `[n]`, must rise from the bottom of the stack to its top.
        """
        popped = when & self.mask & (pushed_at >= pushed_at[u])
        return MaskedStack(self.mask & ~popped), jnp.where(popped, u, labels)


class ListedStack(NamedTuple):
    """A stack with the operations of `MaskedStack`, which touch only the nodes that they change."""

    mask: Array  # [n]
    nodes: Array  # [n] from the bottom up
    place: Array  # [n] where each node of the stack is in `nodes`
    height: Int

    def push(self, u: Int, when: Bool) -> "ListedStack":
        return ListedStack(
            poke(self.mask, u, True, when),
            poke(self.nodes, self.height, u, when),
            poke(self.place, u, self.height, when),
            self.height + when,
        )

    def push_over(
        self, graph: Matrix | Edges, u: Int, labels: Array, when: Bool
    ) -> tuple["ListedStack", Array]:
        labels, height = self._fill(graph, labels, u, jnp.where(when, 0, self.height))
        return self._replace(height=height).push(u, when), labels

    def restarted(self, graph: Matrix | Edges, u: Int, when: Bool) -> "ListedStack":
        mask, height = self._fill(graph, self.mask, False, jnp.where(when, 0, self.height))
        return self._replace(mask=mask, height=jnp.where(when, 0, height)).push(u, when)

    def pop_through(
        self, graph: Matrix | Edges, u: Int, pushed_at: Array, labels: Array, when: Bool
    ) -> tuple["ListedStack", Array]:
        floor = jnp.where(when, self.place[u], self.height)
        mask, _ = self._fill(graph, self.mask, False, floor)
        labels, _ = self._fill(graph, labels, u, floor)
        return self._replace(mask=mask, height=floor), labels

    def _fill(
        self, graph: Matrix | Edges, values: Array, value: Real, floor: Array
    ) -> tuple[Array, Array]:
        """`values`, with `value` on the stack's nodes from the place `floor` up; and the height.

        That height comes out of the loop, so XLA sees that a push at it follows the loop's reads.
        Otherwise it would copy `nodes` for the push.
        """
        assert isinstance(graph, Edges)
        size = graph.block_size

        def write(carry: tuple[Array, Array]) -> tuple[Array, Array]:
            values, start = carry
            places = start + indices(size)
            nodes = jnp.where(places < self.height, self.nodes[places], len(values))
            values = values.at[nodes].set(value, mode="drop", wrap_negative_indices=False)
            return values, jnp.minimum(start + size, self.height)

        def has_more(carry: tuple[Array, Array]) -> Array:
            _, start = carry
            return in_any_lane(start < self.height)

        return lax.while_loop(has_more, write, varying_like(floor, (values, floor)))


Stack: TypeAlias = MaskedStack | ListedStack


def empty_stack(graph: Matrix | Edges) -> Stack:
    """A stack with room for the graph's nodes, in the form that suits the graph."""
    mask = jnp.zeros(len(graph), bool)
    if not graph.is_long:
        return MaskedStack(mask)
    blank = jnp.zeros(len(graph), jnp.int32)
    return ListedStack(mask, nodes=blank, place=blank, height=0)
