"""Reads the order of the nodes off their pointers."""

from typing import Any

import numpy as np

from clrs_data.samplers.runtime import namespace_of, own_transfers, to_device


def pointers_to_order(pointers: Any, node_mask: Any = None) -> Any:
    """The nodes of a linked list, from the one that points to itself on. It works under `jit`.

    A sort's `pred` gives the nodes by ascending key. topological_sort's `topo` points forwards, so
    it gives its order backwards.

    Args:
      pointers: Node indices `[..., n]`, or a `DataPoint` of them.
      node_mask: For a padded batch, `[..., n]`. The padding then comes last.

    Returns:
      Node indices `[..., n]`, as int32.
    """
    pointers, node_mask = (
        getattr(x, "data", x) if hasattr(x, "type_") else x for x in (pointers, node_mask)
    )
    with own_transfers():
        return to_device(in_list_order(pointers, node_mask))


def in_list_order(pointers: Any, node_mask: Any = None) -> Any:
    """As `pointers_to_order`, leaving NumPy arrays on the host."""
    xp = namespace_of((pointers, node_mask))
    pointers = xp.asarray(pointers)
    if pointers.dtype.kind not in "iu" or pointers.ndim == 0:
        raise TypeError(
            f"pointers must be integers [..., n], got {pointers.dtype}{list(pointers.shape)}. "
            "A task gives those with permutations=False."
        )
    n = pointers.shape[-1]
    depth = (
        pointers != xp.broadcast_to(xp.arange(n, dtype=pointers.dtype), pointers.shape)
    ).astype(np.int32)
    for _ in range(n.bit_length()):  # Each round doubles how far the pointers reach.
        depth = depth + xp.take_along_axis(depth, pointers, axis=-1)
        pointers = xp.take_along_axis(pointers, pointers, axis=-1)
    if node_mask is not None:
        depth = xp.where(xp.broadcast_to(node_mask, depth.shape) > 0, depth, 2**31 - 1)
    return xp.argsort(depth, axis=-1, stable=True).astype(np.int32)
