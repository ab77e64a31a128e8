"""Options that several distributions share."""

import numbers
from collections.abc import Iterable, Mapping
from typing import Any

from clrs_data.samplers.runtime import checks

LARGEST = 1e12
"""The bound on drawn values: a product of three still fits float32."""


def interval(low: Any, high: Any) -> tuple[float, float]:
    low = checks.real("low", low, -LARGEST, LARGEST)
    high = checks.real("high", high, -LARGEST, LARGEST)
    if low > high:
        raise ValueError(f"low={low} is above high={high}. Swap them.")
    return low, high


def scaled(uniform: Any, low: float, high: float) -> Any:
    return low + (high - low) * uniform


def require_unweighted(name: str, choices: Any) -> None:
    """`length` takes weights as a dict. For another option that would be read as its keys."""
    if isinstance(choices, Mapping):
        raise TypeError(f"{name} takes no weights. List its values, repeating the likelier ones.")


def probabilities(p: Any) -> tuple[float, ...]:
    """The edge probabilities, of which each sample picks one."""
    if isinstance(p, numbers.Integral):  # dm-clrs reads p=1 as range(1), that is as no edges.
        raise ValueError(f"p={p} is ambiguous. Give a tuple of probabilities, such as p=(0.5,).")
    require_unweighted("p", p)
    choices = tuple(p) if isinstance(p, Iterable) and not isinstance(p, str) else (p,)
    if not choices:
        raise ValueError("p is empty. Give at least one probability, such as p=(0.5,).")
    return tuple(checks.real("Each probability in p", each, 0, 1) for each in choices)


def halves(length: Any, length_2: int | None) -> tuple[Any, Any]:
    """The sizes of two parts: as given, or `length` split in two."""
    return (length - length // 2, length // 2) if length_2 is None else (length, length_2)
