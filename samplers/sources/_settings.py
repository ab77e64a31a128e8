"""The settings that stored data was made with, as they are stored and compared."""

import functools
import json
import re
from collections.abc import Mapping

import numpy as np

from clrs_data.samplers.distributions import Options


def as_json(settings: Mapping[str, object]) -> Options:
    """A copy of the settings, as they would come back from JSON."""
    return json.loads(json.dumps(settings, default=_jsonable))


def settings_differences(stored: Mapping[str, object], current: Mapping[str, object]) -> str:
    """A text that names each setting that differs. It is empty if none does."""
    return "; ".join(
        f"{name} was {stored.get(name)!r} and is {current.get(name)!r}"
        for name in {**stored, **current}
        if stored.get(name) != current.get(name)
    )


def format_option(value: object) -> str:
    """An option's `repr` made the same in every process, as Grain's checkpoints need."""
    if not isinstance(value, functools.partial):
        return _stable_name(value)
    parts = [format_option(each) for each in (value.func, *value.args)]
    parts += [f"{name}={format_option(each)}" for name, each in value.keywords.items()]
    return f"partial({', '.join(parts)})"


def _jsonable(value: object) -> object:
    """What JSON holds in place of a value that it does not know."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, functools.partial):
        return [value.func, value.args, value.keywords]
    return _stable_name(value)


def _stable_name(value: object) -> str:
    """A function's or a class's name, or else a `repr` without addresses, which never repeat."""
    name = getattr(value, "__qualname__", "")
    return name if name else re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value))
