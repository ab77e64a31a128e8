"""Searching. Each function gives its result, and then its probes."""

import numpy as np
from numpy.typing import ArrayLike

from clrs_data.compat.algorithms._recording import Run, rearrange
from clrs_data.compat.probing import ProbesDict

__all__ = ["binary_search", "minimum", "quickselect"]


def minimum(A: ArrayLike) -> tuple[int, ProbesDict]:
    """The search for the smallest key. The result is its index."""
    run = Run("minimum", key=A)
    return run.marked_node("min"), run.probes


def binary_search(x: ArrayLike, A: ArrayLike) -> tuple[int, ProbesDict]:
    """Binary search in sorted keys. The result is the index of the first that is not below `x`."""
    run = Run("binary_search", key=A, target=x)
    return run.marked_node("return"), run.probes


def quickselect(A: np.ndarray) -> tuple[float, ProbesDict]:
    """Hoare's selection, which partitions `A` in place. The result is the upper median."""
    run = Run("quickselect", key=A)
    rearrange(A, run["pred_h"][-1])
    return A[len(A) // 2], run.probes
