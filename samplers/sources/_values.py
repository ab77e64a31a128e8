"""The checks of a user's numbers that `trace` and `Task.run` share."""

from collections.abc import Callable, Mapping
from typing import TypeAlias

import numpy as np

from clrs_data.specs import Feedback

EXACT_INTEGERS = 2**53  # float64 holds every integer up to this.
_FLOAT32_MAX = float(np.finfo(np.float32).max)
# XLA takes anything smaller than these, a subnormal number, for 0.
_FLOAT32_LEAST = float(np.finfo(np.float32).smallest_normal)
_FLOAT64_LEAST = float(np.finfo(np.float64).smallest_normal)

EntryNamer: TypeAlias = Callable[[np.ndarray], str]
"""A function that names the first entry that a mask marks, as in "A[1][0]"."""


def entry_name(name: str, mask: np.ndarray, place: tuple[int, ...] = ()) -> str:
    """The name of the first entry that `mask` marks, in the part of an array at `place`."""
    indices = (*place, *np.argwhere(mask)[0])
    return name + "".join(f"[{index}]" for index in indices)


def require_finite(numbers: np.ndarray, name_entry: EntryNamer) -> None:
    """Refuses NaN, and any number past float32's range."""
    unfit = ~(np.abs(numbers) <= _FLOAT32_MAX)
    if unfit.any():
        raise ValueError(
            f"{name_entry(unfit)} is {numbers[unfit][0]}. Use finite values that fit float32, "
            "with no NaN; a missing edge is 0."
        )


def require_no_lost_edge(weights: np.ndarray, name_entry: EntryNamer) -> None:
    """Refuses a weight so small that a float32 probe would show no edge."""
    unfit = (weights != 0) & (np.abs(weights.astype(np.float64, copy=False)) < _FLOAT32_LEAST)
    if unfit.any():
        raise ValueError(
            f"{name_entry(unfit)} is {weights[unfit][0]!s}, which is 0 in a float32 probe, and "
            "so no edge. Scale the weights up, or set it to 0."
        )


def require_no_lost_subnormal(arrays: Mapping[str, np.ndarray]) -> None:
    """Refuses a subnormal number in a problem that has another value about as small.

    JAX takes it for 0. On its own that is mere rounding, but beside such a value it makes a tie.
    """
    sizes = {name: np.abs(values) for name, values in arrays.items()}
    num_tiny = sum(np.sum(size < _FLOAT64_LEAST * EXACT_INTEGERS) for size in sizes.values())
    if num_tiny < 2:
        return
    for name, size in sizes.items():
        unfit = (size > 0) & (size < _FLOAT64_LEAST)
        if unfit.any():
            raise ValueError(
                f"{entry_name(name, unfit)} is {arrays[name][unfit][0]}, a subnormal number, which "
                "JAX takes for 0. Scale the values up, or set it to 0."
            )


def require_no_overflow(algorithm_name: str, feedback: Feedback) -> None:
    """Refuses a result in which a hint or an output is not finite."""
    for probe in (*feedback.features.hints, *feedback.outputs):
        if not np.isfinite(probe.data).all():
            raise ValueError(
                f"{algorithm_name}: {probe.name!r} overflows float32. Scale the values down."
            )
