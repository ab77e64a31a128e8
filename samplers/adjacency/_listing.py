"""Puts edges in the order and form that `Edges` promises."""

import dataclasses
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from clrs_data.samplers.adjacency._graphs import Edges
from clrs_data.samplers.adjacency._ordering import by_nodes
from clrs_data.samplers.ops import Int, indices


def listed(
    given: Edges, num_nodes: int, real_nodes: Int, num_edges: int, two_way: bool
) -> tuple[Edges, Array]:
    """The nonzero entries of any list, in order, with self loops and with `two_way` reverses.

    Edges that touch the padding are left out. Also gives whether that is all that was lost: no
    edge is given twice, ends outside the nodes, or finds no room.
    """
    weights, tails, heads = given.weights, given.senders, given.receivers
    lowest, highest = jnp.minimum(tails, heads), jnp.maximum(tails, heads)
    inside = (weights != 0) & (lowest >= 0) & (highest < real_nodes)
    stray = (weights != 0) & ((lowest < 0) | (highest >= num_nodes))
    node = indices(num_nodes)
    parts = [(inside, tails, heads), (node < real_nodes, node, node)]
    parts += [(inside, heads, tails)] * two_way
    kept, tails, heads = map(jnp.concatenate, zip(*parts, strict=True))
    weights = jnp.pad(weights, (0, len(kept) - len(weights)))
    # The sort is stable, so of equal entries the one with a weight comes first.
    ends = [jnp.where(kept, nodes, num_nodes) for nodes in (tails, heads)]
    tails, heads, weights = by_nodes(ends, weights, num_nodes)
    kept = tails < num_nodes
    again = jnp.pad((tails[1:] == tails[:-1]) & (heads[1:] == heads[:-1]), (1, 0))
    repeated = jnp.any(kept & again & (weights != 0))
    kept &= ~again
    place = jnp.where(kept, jnp.cumsum(kept, dtype=jnp.int32) - 1, num_edges)
    edges = Edges(
        *(
            jnp.zeros(num_edges, x.dtype).at[place].set(x, mode="drop")
            for x in (weights, tails, heads)
        )
    )
    return edges, ~stray.any() & ~repeated & (kept.sum() <= num_edges)


def is_listed(edges: Edges, real_nodes: Int) -> Array:
    """Whether a list is in order already. That takes far less time than to sort it."""
    mask, tails, heads = edges.mask, edges.senders, edges.receivers
    ascends = (tails[1:] > tails[:-1]) | (tails[1:] == tails[:-1]) & (heads[1:] > heads[:-1])
    inside = (jnp.minimum(tails, heads) >= 0) & (jnp.maximum(tails, heads) < real_nodes)
    return (
        jnp.all(~mask[1:] | mask[:-1] & ascends)
        & jnp.all(jnp.where(mask, inside, edges.weights == 0))
        & (jnp.sum(mask & (tails == heads)) == real_nodes)
    )


def indexed(edges: Edges, num_nodes: int, two_way: bool) -> Edges:
    """A list that is in order, with the tables that its operations need."""
    mask = edges.mask
    degrees = jnp.zeros(num_nodes + 1, jnp.int32).at[edges.senders + 1].add(mask.astype(jnp.int32))
    receivers = jnp.where(mask, edges.receivers, num_nodes)
    reverse = by_nodes([receivers], indices(len(mask)), num_nodes)[1] if two_way else None
    return dataclasses.replace(edges, starts=jnp.cumsum(degrees, dtype=jnp.int32), reverse=reverse)


def listed_on_host(matrices: list[Any], two_way: bool) -> list[Edges]:
    """SciPy's CSR arrays of one size as indexed NumPy lists, with room for the longest."""
    from scipy import sparse

    def pattern_of(matrix: Any) -> Any:
        pattern = (matrix != 0) + sparse.eye_array(matrix.shape[0], dtype=bool)
        return sparse.csr_array(pattern + pattern.T if two_way else pattern).sorted_indices()

    patterns = list(map(pattern_of, matrices))
    capacity = max(pattern.nnz for pattern in patterns)

    def edges(matrix: Any, pattern: Any) -> Edges:
        tails, heads = (ends.astype(np.int32) for ends in pattern.nonzero())
        spare = (0, capacity - pattern.nnz)
        reverse = (
            np.pad(np.argsort(heads, stable=True).astype(np.int32), spare) if two_way else None
        )
        columns: Any = (np.pad(x, spare) for x in (matrix[tails, heads], tails, heads))
        return Edges(*columns, starts=pattern.indptr.astype(np.int32), reverse=reverse)  # type: ignore[misc]

    return list(map(edges, matrices, patterns))
