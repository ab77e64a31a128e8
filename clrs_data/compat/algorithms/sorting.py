"""Sorting. Each function gives its result, and then its probes."""

from typing import Any

from clrs_data.compat.algorithms._recording import Out, Run, rearrange

__all__ = ["bubble_sort", "heapsort", "insertion_sort", "quicksort"]


def insertion_sort(A: Any) -> Out:
    """`A`, sorted in place."""
    run = Run("insertion_sort", key=A)
    return rearrange(A, run["pred"]), run.probes


def bubble_sort(A: Any) -> Out:
    """`A`, sorted in place."""
    run = Run("bubble_sort", key=A)
    return rearrange(A, run["pred"]), run.probes


def heapsort(A: Any) -> Out:
    """`A`, sorted in place."""
    run = Run("heapsort", key=A)
    return rearrange(A, run["pred"]), run.probes


def quicksort(A: Any) -> Out:
    """`A`, sorted in place."""
    run = Run("quicksort", key=A)
    return rearrange(A, run["pred"]), run.probes
