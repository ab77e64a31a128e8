"""The benchmark's scores."""

from typing import Any

import numpy as np

from clrs_data._scoring import evaluate, evaluate_hints
from clrs_data.compat.probing import DataPoint
from clrs_data.compat.specs import Type

__all__ = ["evaluate", "evaluate_hints", "fuse_perm_and_mask"]


def fuse_perm_and_mask(perm: Any, mask: Any) -> DataPoint:
    """A cycle and its first node as plain pointers, in which the first points to itself."""
    pointers = np.where(mask.data > 0.5, np.arange(perm.data.shape[-1]), np.argmax(perm.data, -1))
    return DataPoint(perm.name, perm.location, Type.POINTER, pointers)
