"""The far ends of one node's edges: all nodes in a matrix, and a few at a time in a list."""

from typing import NamedTuple, TypeAlias

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.ops import Bool, Real, first_true, indices


class Row(NamedTuple):
    """A node's edges in a matrix: one for every node."""

    weights: Array  # [n] zero where there is no edge

    @property
    def nodes(self) -> Array:
        return indices(len(self.weights))

    def read(self, values: Array) -> Array:
        """Values on nodes, `[n]`, as these edges find them."""
        return values

    def write(self, values: Array, new: Real, when: Bool) -> Array:
        """Values on nodes, `[n]`, with new ones at the ends of the marked edges."""
        return jnp.where(when, new, values)

    def first(self, mask: Array) -> Array:
        """The lowest end of a marked edge, or `n`."""
        return first_true(mask)


class Block(NamedTuple):
    """A few of a node's edges in a list. It has the operations of `Row`."""

    weights: Array  # [size] zero where there is no edge
    nodes: Array  # [size] ascending
    num_nodes: int

    def read(self, values: Array) -> Array:
        return values.at[self.nodes].get(mode="clip", wrap_negative_indices=False)

    def write(self, values: Array, new: Real, when: Bool) -> Array:
        at = jnp.where(when, self.nodes, self.num_nodes)
        return values.at[at].set(new, mode="drop", wrap_negative_indices=False)

    def first(self, mask: Array) -> Array:
        return jnp.min(jnp.where(mask, self.nodes, self.num_nodes))


Neighbours: TypeAlias = Row | Block
