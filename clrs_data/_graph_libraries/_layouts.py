"""Brings a model's arrays from any layout of a joined graph into the layout of an `EdgeList`."""

import jax.numpy as jnp
import numpy as np

from clrs_data.specs import NODE_INDEX_TYPES, DataPoint, Location

LAYOUTS = ("edge_list", "index", "salsa")


def in_edge_list_layout(
    probe: DataPoint, is_hint: bool, values: np.ndarray, layout: str | None, edge_index: np.ndarray
) -> np.ndarray:
    """One probe's values with a hint's `T` first, and edge (u, v) scoring that v points to u.

    Args:
      probe: The batch's own probe.
      is_hint: Whether that is a hint.
      values: The model's array.
      layout: One of `LAYOUTS`. With None, values that may be in another layout are refused.
      edge_index: The joined graph's senders and receivers, `[2, E]`.
    """
    is_pointer = probe.type_ in NODE_INDEX_TYPES
    if is_hint and values.ndim > 1:
        if layout is None and values.shape[0] == values.shape[1] > 1:
            raise ValueError(
                f"The hint {probe.name!r} has shape {values.shape}, so either axis could be T. "
                'Pass layout="edge_list" if T is first, or else the layout of pyg_graphs, which '
                'by default is "index".'
            )
        if layout == "salsa" or (layout == "index" and not is_pointer):
            values = values.swapaxes(0, 1)

    is_node_pointer = is_pointer and probe.location == Location.NODE
    has_edge_axis = values.shape[1 if is_hint else 0 :] == edge_index.shape[1:]
    if not (is_node_pointer and has_edge_axis) or jnp.issubdtype(values.dtype, jnp.integer):
        return values
    if layout == "salsa":
        scores = values.astype(np.float32) if values.dtype == bool else values
        return scores[..., _reverse_edges(probe.name, edge_index)]
    if layout is None:
        raise ValueError(
            f"{probe.name!r} has a logit on each edge (u, v), and either end could be the one that "
            'points. Pass layout="salsa" if u points to v. If v points to u, pass "index" for a '
            'model on pyg_graphs, or "edge_list" for one on an EdgeList.'
        )
    return values


def _reverse_edges(name: str, edge_index: np.ndarray) -> np.ndarray:
    """The place of each edge's reverse, `[E]`."""
    senders, receivers = edge_index
    reverses = np.empty_like(senders)
    reverses[np.lexsort((receivers, senders))] = np.lexsort((senders, receivers))
    if not np.array_equal(edge_index[::-1, reverses], edge_index):
        raise ValueError(
            f"{name!r} has SALSA-CLRS's layout, which needs an undirected graph, and this one is "
            "directed. Give the chosen nodes as integers."
        )
    return reverses
