"""Divide and conquer. Each function gives its result, and then its probes."""

from numpy.typing import ArrayLike

from clrs_data.compat.algorithms._recording import Run
from clrs_data.compat.probing import ProbesDict

__all__ = ["find_maximum_subarray", "find_maximum_subarray_kadane"]


def find_maximum_subarray(A: ArrayLike) -> tuple[tuple[int, int, float], ProbesDict]:
    """The subarray of largest sum, by halving. The result is its first and last index, and sum."""
    return _subarray(Run("find_maximum_subarray", key=A))


def find_maximum_subarray_kadane(A: ArrayLike) -> tuple[tuple[int, int, float], ProbesDict]:
    """The subarray of largest sum, in one pass. The result is its first and last index, and sum."""
    return _subarray(Run("find_maximum_subarray_kadane", key=A))


def _subarray(run: Run) -> tuple[tuple[int, int, float], ProbesDict]:
    low = run.marked_node("start")
    high = run.marked_node("end")
    return (low, high, run["key"][low : high + 1].sum()), run.probes
