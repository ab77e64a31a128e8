"""Puts edges in the order and form that `Edges` promises."""

import dataclasses
from typing import TYPE_CHECKING

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from clrs_data.samplers.adjacency._graphs import Edges
from clrs_data.samplers.adjacency._ordering import by_nodes
from clrs_data.samplers.ops import Int, indices

if TYPE_CHECKING:  # SciPy is slow to import.
    from scipy.sparse import csr_array


def listed(
    given: Edges, num_nodes: int, real_nodes: Int, num_edges: int, two_way: bool
) -> tuple[Edges, Array]:
    """Any list of edges in the form that `Edges` promises, and whether it was a valid graph.

    The nonzero entries are sorted. Self loops are added, and with `two_way` each edge's reverse,
    at weight 0. Edges that touch the padding are left out. The list was valid if no edge came
    twice, ended outside the nodes, or found no room among `num_edges`.
    """
    weights = given.weights
    tails = given.senders
    heads = given.receivers
    lowest = jnp.minimum(tails, heads)
    highest = jnp.maximum(tails, heads)
    inside = (weights != 0) & (lowest >= 0) & (highest < real_nodes)
    stray = (weights != 0) & ((lowest < 0) | (highest >= num_nodes))

    node = indices(num_nodes)
    parts = [(inside, tails, heads), (node < real_nodes, node, node)]
    if two_way:
        parts.append((inside, heads, tails))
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

    def compact(values: Array) -> Array:
        return jnp.zeros(num_edges, values.dtype).at[place].set(values, mode="drop")

    is_valid = ~stray.any() & ~repeated & (kept.sum() <= num_edges)
    return Edges(compact(weights), compact(tails), compact(heads)), is_valid


def is_listed(edges: Edges, real_nodes: Int) -> Array:
    """Whether a list is in order already. That takes far less time than to sort it."""
    mask = edges.mask
    tails = edges.senders
    heads = edges.receivers
    ascends = (tails[1:] > tails[:-1]) | (tails[1:] == tails[:-1]) & (heads[1:] > heads[:-1])
    inside = (jnp.minimum(tails, heads) >= 0) & (jnp.maximum(tails, heads) < real_nodes)
    is_sorted = jnp.all(~mask[1:] | mask[:-1] & ascends)
    has_no_stray = jnp.all(jnp.where(mask, inside, edges.weights == 0))
    has_all_loops = jnp.sum(mask & (tails == heads)) == real_nodes
    return is_sorted & has_no_stray & has_all_loops


def indexed(edges: Edges, num_nodes: int, two_way: bool) -> Edges:
    """A list that is in order, with the tables that its operations need."""
    mask = edges.mask
    degrees = jnp.zeros(num_nodes + 1, jnp.int32).at[edges.senders + 1].add(mask.astype(jnp.int32))
    reverse = None
    if two_way:  # Sorted by receiver, each edge comes to stand where its reverse does.
        receivers = jnp.where(mask, edges.receivers, num_nodes)
        _, reverse = by_nodes([receivers], indices(len(mask)), num_nodes)
    return dataclasses.replace(edges, starts=jnp.cumsum(degrees, dtype=jnp.int32), reverse=reverse)


def listed_on_host(matrices: list["csr_array"], two_way: bool) -> list[Edges]:
    """SciPy's CSR arrays of one size as indexed NumPy lists, with room for the longest."""
    from scipy import sparse

    def entries_of(matrix: "csr_array") -> "csr_array":
        """The entries that the list has: the edges, the self loops and any reverses."""
        entries = (matrix != 0) + sparse.eye_array(matrix.shape[0], dtype=bool)
        if two_way:
            entries = entries + entries.T
        return sparse.csr_array(entries).sorted_indices()

    all_entries = [entries_of(matrix) for matrix in matrices]
    capacity = max(entries.nnz for entries in all_entries)

    def edge_list(matrix: "csr_array", entries: "csr_array") -> Edges:
        tails, heads = (ends.astype(np.int32) for ends in entries.nonzero())
        spare = (0, capacity - entries.nnz)
        reverse = None
        if two_way:
            reverse = np.pad(np.argsort(heads, stable=True).astype(np.int32), spare)
        weights, senders, receivers = jax.tree.map(
            lambda values: np.pad(values, spare), (matrix[tails, heads], tails, heads)
        )
        return Edges(weights, senders, receivers, entries.indptr.astype(np.int32), reverse)

    return list(map(edge_list, matrices, all_entries))
