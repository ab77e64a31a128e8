"""A family's parameters: one value, a choice of several, or a range."""

import dataclasses
import itertools
from collections.abc import Iterable
from typing import Any, TypeAlias

import jax.numpy as jnp

from clrs_data.samplers.distributions._options import LARGEST, probabilities, require_unweighted
from clrs_data.samplers.random import Random
from clrs_data.samplers.runtime import checks

_MOST_CHOICES = 4096


@dataclasses.dataclass(frozen=True)
class Uniform:
    """A parameter of a graph family that each sample draws from between `low` and `high`."""

    low: float
    high: float

    def __post_init__(self) -> None:
        low = checks.real("low", self.low, -LARGEST, LARGEST)
        vars(self).update(low=low, high=checks.real("high", self.high, low, LARGEST))


Counts: TypeAlias = int | tuple[int, ...]
Reals: TypeAlias = tuple[float, ...] | Uniform


def counts(name: str, value: Any, least: int, most: int = 2**31 - 1) -> Counts:
    if isinstance(value, Uniform):
        raise TypeError(f"{name} must be whole numbers. Give a tuple or a range of them.")
    if isinstance(value, str) or not isinstance(value, Iterable):
        return checks.integer(name, value, least, most)
    return tuple(checks.integer(f"Each {name}", each, least, most) for each in choices(name, value))


def reals(name: str, value: Any, least: float, most: float) -> Reals:
    given = values_of(value) if isinstance(value, Uniform) else choices(name, value)
    checked = tuple(checks.real(name, each, least, most) for each in given)
    return value if isinstance(value, Uniform) else checked


def chances(p: Any) -> Reals:
    return reals("p", p, 0, 1) if isinstance(p, Uniform) else probabilities(p)


def choices(name: str, value: Any) -> tuple[Any, ...]:
    require_unweighted(name, value)
    if isinstance(value, str) or not isinstance(value, Iterable):
        return (value,)
    listed = tuple(itertools.islice(value, _MOST_CHOICES + 1))
    if not 1 <= len(listed) <= _MOST_CHOICES:
        raise ValueError(f"{name} must list from 1 to {_MOST_CHOICES} values.")
    return listed


def values_of(parameter: Counts | Reals) -> tuple[Any, ...]:
    """Its choices, or the ends of its range."""
    if isinstance(parameter, Uniform):
        return parameter.low, parameter.high
    return parameter if isinstance(parameter, tuple) else (parameter,)


def picked(random: Random, parameter: Counts | Reals) -> Any:
    """One sample's value, in 32 bits whatever x64 says."""
    if isinstance(parameter, Uniform):
        width = parameter.high - parameter.low
        return parameter.low + width * random.uniform().astype(jnp.float32)
    values = values_of(parameter)
    if len(values) == 1:
        return values[0]
    return random.choice(values).astype(jnp.int32 if isinstance(values[0], int) else jnp.float32)
