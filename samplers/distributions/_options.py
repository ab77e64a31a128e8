"""Checks and formulas for the options that several distributions share."""

import numbers
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias, TypeGuard, TypeVar

from jax import Array

from clrs_data.samplers.runtime import checks

Size = TypeVar("Size", int, Array)

Options: TypeAlias = dict[str, Any]
"""Keyword arguments of `make` or of a distribution, whose types follow from their names."""

LARGEST = 1e12
"""The bound on drawn values: a product of three still fits float32."""


def interval(low: object, high: object) -> tuple[float, float]:
    """The options `low` and `high` as floats, once they are known to be in order and in bounds."""
    least = checks.real("low", low, -LARGEST, LARGEST)
    most = checks.real("high", high, -LARGEST, LARGEST)
    if least > most:
        raise ValueError(f"low={least} is above high={most}. Swap them.")
    return least, most


def scaled(uniform: Array, low: float, high: float) -> Array:
    """Numbers in [0, 1) moved to [low, high)."""
    if low == 0 and high == 1:  # The usual range, and a sampler pays for each operation.
        return uniform
    return low + (high - low) * uniform


def lists_values(option: object) -> TypeGuard[Iterable[object]]:
    """Whether an option is a collection of values. A string is one value."""
    return isinstance(option, Iterable) and not isinstance(option, str)


def require_unweighted(name: str, choices: object) -> None:
    """Refuses a dict of weights, which only `length` takes. Its keys would pass for the values."""
    if isinstance(choices, Mapping):
        raise TypeError(f"{name} takes no weights. List its values, repeating the likelier ones.")


def probabilities(p: object) -> tuple[float, ...]:
    """The edge probabilities, of which each sample picks one."""
    if isinstance(p, numbers.Integral):  # dm-clrs reads p=1 as range(1), that is as no edges.
        raise ValueError(f"p={p} is ambiguous. Give a tuple of probabilities, such as p=(0.5,).")
    require_unweighted("p", p)
    choices = tuple(p) if lists_values(p) else (p,)
    if not choices:
        raise ValueError("p is empty. Give at least one probability, such as p=(0.5,).")
    return tuple(checks.real("Each probability in p", each, 0, 1) for each in choices)


def halves(length: Size, length_2: int | None) -> tuple[Size, Size | int]:
    """The sizes of two parts: as given, or `length` split in two with the larger half first."""
    if length_2 is None:
        return length - length // 2, length // 2
    return length, length_2
