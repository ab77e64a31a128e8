"""Checks of arguments, with errors that name the cause and the remedy."""

import difflib
import math
import numbers
from collections.abc import Iterable
from typing import Any

import jax
import numpy as np


def plain(value: Any) -> Any:
    """A concrete NumPy or JAX number of no axes as a Python number, and anything else as it is."""
    is_known = isinstance(value, np.ndarray | jax.Array) and not isinstance(value, jax.core.Tracer)
    is_number = is_known and value.ndim == 0 and jax.numpy.issubdtype(value.dtype, np.number)
    return jax.device_get(value).item() if is_number else value


def integer(name: str, value: object, least: int, most: float = math.inf) -> int:
    """Returns `value` as an int, if it is an integer within the bounds."""
    value = plain(value)
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be a Python or NumPy integer, got {value!r}.")
    if not least <= int(value) <= most:
        bounds = f"at least {least}" if most == math.inf else f"between {least} and {most}"
        raise ValueError(f"{name} must be {bounds}, got {value}.")
    return int(value)


def real(name: str, value: object, least: float, most: float) -> float:
    """Returns `value` as a float, if it is a number within the bounds."""
    value = plain(value)
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, got {value!r}.")
    if not least <= float(value) <= most:
        raise ValueError(f"{name} must be between {least:g} and {most:g}, got {value}.")
    return float(value)


def flag(name: str, value: object) -> bool:
    """Returns `value` as a bool, if it is one, or is 0, 1 or None.

    Anything else is refused, since "false", `[False]` and `{"a": 0}` would all count as true.
    """
    known = np.asarray(jax.device_get(value)) if isinstance(value, jax.Array) else value
    if isinstance(known, np.ndarray | np.generic) and known.ndim == 0:
        known = known.item()
    if not (known is None or (isinstance(known, int) and known in (0, 1))):
        raise TypeError(f"{name} must be True or False, got the {type(value).__name__} {value!r}.")
    return bool(known)


def seed(value: object) -> int:
    """Returns a seed that fits 32 bits. JAX would silently wrap a larger one."""
    return integer("seed", value, 0, 2**32 - 1)


def unknown(kind: str, name: object, choices: Iterable[str]) -> str:
    """A message that suggests the nearest choice, or lists them all."""
    choices = sorted(choices)
    nearest = difflib.get_close_matches(str(name).lower(), choices, n=1)
    remedy = f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(choices)}."
    return f"Unknown {kind} {name!r}. {remedy}"
