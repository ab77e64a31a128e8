"""The benchmark's scores."""

import numpy as np

from clrs_data._scoring import evaluate, evaluate_hints, opened
from clrs_data.compat.probing import DataPoint
from clrs_data.compat.specs import Type

__all__ = ["evaluate", "evaluate_hints", "fuse_perm_and_mask"]


def fuse_perm_and_mask(perm: DataPoint, mask: DataPoint) -> DataPoint:
    """A cycle and its first node as plain pointers, in which the first points to itself."""
    pointers = opened(np.asarray(perm.data), np.asarray(mask.data))
    return DataPoint(perm.name, perm.location, Type.POINTER, np.asarray(pointers))
