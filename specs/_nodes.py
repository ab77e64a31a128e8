"""The node axes of a probe, and the padding along them."""

from clrs_data.specs._vocabulary import NODE_AXES, Location, Stage, Type

NODE_MASK = "node_mask"
"""The input that marks the real nodes of a padded batch. They come first."""

NODE_MASK_KIND = (Stage.INPUT, Location.NODE, Type.MASK)


def count_node_axes(location: str, type_: str, sparse: bool = False) -> int:
    """How many axes of `n` a probe has. They follow time and the batch, and precede classes."""
    if sparse and location == Location.EDGE:
        return 0
    return NODE_AXES[location] + (type_ in (Type.PERMUTATION_POINTER, Type.SOFT_POINTER))
