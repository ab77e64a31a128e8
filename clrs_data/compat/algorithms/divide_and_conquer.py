"""Divide and conquer. Each function gives its result, and then its probes."""

from typing import Any

from clrs_data.compat.algorithms._recording import Out, Run

__all__ = ["find_maximum_subarray", "find_maximum_subarray_kadane"]


def find_maximum_subarray(A: Any) -> Out:
    """The subarray's first index, last index and sum."""
    return _subarray(Run("find_maximum_subarray", key=A))


def find_maximum_subarray_kadane(A: Any) -> Out:
    """The subarray's first index, last index and sum."""
    return _subarray(Run("find_maximum_subarray_kadane", key=A))


def _subarray(run: Run) -> Out:
    low, high = (int(run[end].argmax()) for end in ("start", "end"))
    return (low, high, run["key"][low : high + 1].sum()), run.probes
