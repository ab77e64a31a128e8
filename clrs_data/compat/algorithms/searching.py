"""Searching. Each function gives its result, and then its probes."""

from typing import Any

from clrs_data.compat.algorithms._recording import Out, Run, rearrange

__all__ = ["binary_search", "minimum", "quickselect"]


def minimum(A: Any) -> Out:
    """The smallest key's index."""
    return Run("minimum", key=A).giving("min")


def binary_search(x: Any, A: Any) -> Out:
    """The index of the first key that is not below `x`."""
    return Run("binary_search", key=A, target=x).giving("return")


def quickselect(A: Any) -> Out:
    """The upper median. `A` is partitioned in place."""
    run = Run("quickselect", key=A)
    return rearrange(A, run["pred_h"][-1])[len(A) // 2], run.probes
