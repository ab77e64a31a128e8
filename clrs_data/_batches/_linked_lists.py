"""Reads the order of the nodes off their pointers."""

from typing import Any

import numpy as np
from jax import Array
from jax.typing import ArrayLike

from clrs_data.samplers.runtime import namespace_of, own_transfers, to_device
from clrs_data.specs import AnyArray, DataPoint, as_array

_PADDING_DEPTH = 2**31 - 1  # Deeper than any node, so that the padding comes last.


def pointers_to_order(
    pointers: DataPoint | ArrayLike, node_mask: DataPoint | ArrayLike | None = None
) -> Array:
    """The nodes of a linked list, from the one that points to itself on. It works under `jit`.

    A sort's `pred` gives the nodes by ascending key. topological_sort's `topo` points forwards, so
    it gives its order backwards.

    Args:
      pointers: Node indices `[..., n]`, or a `DataPoint` of them.
      node_mask: For a padded batch, `[..., n]`. The padding then comes last.

    Returns:
      Node indices `[..., n]`, as int32.
    """
    real = None if node_mask is None else as_array(node_mask)
    with own_transfers():
        return to_device(in_list_order(as_array(pointers), real))


def in_list_order(pointers: AnyArray, node_mask: AnyArray | None = None) -> Any:
    """As `pointers_to_order`, leaving NumPy arrays on the host."""
    xp = namespace_of((pointers, node_mask))
    pointers = xp.asarray(pointers)
    if pointers.dtype.kind not in "iu" or pointers.ndim == 0:
        raise TypeError(
            f"pointers must be integers [..., n], got {pointers.dtype}{list(pointers.shape)}. "
            "A task gives those with permutations=False."
        )
    n = pointers.shape[-1]
    nodes = xp.broadcast_to(xp.arange(n, dtype=pointers.dtype), pointers.shape)
    depth = (pointers != nodes).astype(np.int32)
    for _ in range(n.bit_length()):  # Each round doubles how far the pointers reach.
        depth = depth + xp.take_along_axis(depth, pointers, axis=-1)
        pointers = xp.take_along_axis(pointers, pointers, axis=-1)
    if node_mask is not None:
        depth = xp.where(xp.broadcast_to(node_mask, depth.shape) > 0, depth, _PADDING_DEPTH)
    return xp.argsort(depth, axis=-1, stable=True).astype(np.int32)
