"""The role of an algorithm whose pointers follow the edges of its graph."""

from collections.abc import Sequence
from typing import ClassVar


class PointsAlongEdges:
    """In a sparse batch such a pointer needs one logit for each edge, and not `n` for each node.

    Attributes:
      pointers_along_edges: The node pointers that always name the node itself, or the sender of
        an edge to it that the list has.
    """

    pointers_along_edges: ClassVar[Sequence[str]] = ("pi", "pi_h", "s_prev")
