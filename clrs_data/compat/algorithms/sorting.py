"""Sorting. Each function gives its result, and then its probes."""

import numpy as np

from clrs_data.compat.algorithms._recording import Run, rearrange
from clrs_data.compat.probing import ProbesDict

__all__ = ["bubble_sort", "heapsort", "insertion_sort", "quicksort"]


def insertion_sort(A: np.ndarray) -> tuple[np.ndarray, ProbesDict]:
    """Insertion sort. The result is `A`, sorted in place."""
    run = Run("insertion_sort", key=A)
    rearrange(A, run["pred"])
    return A, run.probes


def bubble_sort(A: np.ndarray) -> tuple[np.ndarray, ProbesDict]:
    """Bubble sort. The result is `A`, sorted in place."""
    run = Run("bubble_sort", key=A)
    rearrange(A, run["pred"])
    return A, run.probes


def heapsort(A: np.ndarray) -> tuple[np.ndarray, ProbesDict]:
    """Heapsort. The result is `A`, sorted in place."""
    run = Run("heapsort", key=A)
    rearrange(A, run["pred"])
    return A, run.probes


def quicksort(A: np.ndarray) -> tuple[np.ndarray, ProbesDict]:
    """Quicksort. The result is `A`, sorted in place."""
    run = Run("quicksort", key=A)
    rearrange(A, run["pred"])
    return A, run.probes
