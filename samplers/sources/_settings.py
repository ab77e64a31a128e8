"""The settings that stored data was made with, as they are stored and compared."""

import functools
import json
import re
from collections.abc import Mapping
from typing import Any

import numpy as np


def as_json(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A copy, as it would come back from JSON."""
    return json.loads(json.dumps(settings, default=_plain))


def settings_differences(stored: Mapping[str, Any], current: Mapping[str, Any]) -> str:
    """Names each setting that differs. Empty if none does."""
    return "; ".join(
        f"{name} was {stored.get(name)!r} and is {current.get(name)!r}"
        for name in {**stored, **current}
        if stored.get(name) != current.get(name)
    )


def _plain(value: Any) -> Any:
    """NumPy values as they are, and functions by name: a `repr` with an address never repeats."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, functools.partial):
        return [value.func, value.args, value.keywords]
    return getattr(value, "__qualname__", None) or _without_addresses(value)


def format_option(value: Any) -> str:
    """A `repr` that is the same in every process, which Grain's checkpoints rely on."""
    if isinstance(value, functools.partial):
        keywords = [f"{name}={format_option(each)}" for name, each in value.keywords.items()]
        return f"partial({', '.join([*map(format_option, (value.func, *value.args)), *keywords])})"
    return getattr(value, "__qualname__", None) or _without_addresses(value)


def _without_addresses(value: Any) -> str:
    return re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value))
