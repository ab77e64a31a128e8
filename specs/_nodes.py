"""The node axes of a probe, and the padding along them."""

from typing import Any

from clrs_data.specs._edges import is_sparse
from clrs_data.specs._feedback import DataPoint
from clrs_data.specs._vocabulary import NODE_AXES, Location, Stage, Type

NODE_MASK = "node_mask"
"""The input that marks the real nodes of a padded batch. They come first."""

NODE_MASK_KIND = (Stage.INPUT, Location.NODE, Type.MASK)


def count_node_axes(location: str, type_: str, sparse: bool = False) -> int:
    """How many axes of `n` a probe has. They follow time and the batch, and precede classes."""
    if sparse and location == Location.EDGE:
        return 0
    return NODE_AXES[location] + (type_ in (Type.PERMUTATION_POINTER, Type.SOFT_POINTER))


def first_nodes(probe: DataPoint, n: int | None, num_edges: int | None = None) -> tuple[slice, ...]:
    """The index that cuts one sample's node axes at `n`, and a sparse one's edges."""
    if num_edges is not None and probe.location == Location.EDGE:
        return (slice(num_edges),)
    return (slice(n),) * count_node_axes(probe.location, probe.type_)


def node_mask_of(feedback: Any) -> Any:
    """The real nodes as booleans `[..., n]`, or None if the batch is not padded."""
    masks = (probe.data for probe in feedback.features.inputs if probe.name == NODE_MASK)
    return next((mask.astype(bool) for mask in masks), None)  # `> 0` would transfer the zero.


def num_nodes_of(feedback: Any) -> int:
    """The `n` in the shapes of a batch, a chunk or a single sample."""
    sparse = is_sparse(feedback)
    for probe in (*feedback.features.inputs, *feedback.outputs):
        if count_node_axes(probe.location, probe.type_, sparse):
            return probe.data.shape[feedback.features[-1].ndim]
    raise ValueError("The batch has no input or output on nodes or edges, so it has no size.")
