"""A family's parameters: one value, a choice of several, or a range."""

import dataclasses
import itertools
from typing import Any, TypeAlias

import jax.numpy as jnp

from clrs_data.samplers.distributions._options import (
    LARGEST,
    lists_values,
    probabilities,
    require_unweighted,
)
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
        high = checks.real("high", self.high, low, LARGEST)
        vars(self).update(low=low, high=high)


Counts: TypeAlias = int | tuple[int, ...]
Reals: TypeAlias = tuple[float, ...] | Uniform


def counts(name: str, value: object, least: int, most: int = 2**31 - 1) -> Counts:
    """A parameter of whole numbers, checked: one, or a tuple to choose from."""
    if isinstance(value, Uniform):
        raise TypeError(f"{name} must be whole numbers. Give a tuple or a range of them.")
    if not lists_values(value):
        return checks.integer(name, value, least, most)
    return tuple(checks.integer(f"Each {name}", each, least, most) for each in choices(name, value))


def reals(name: str, value: object, least: float, most: float) -> Reals:
    """A parameter of real numbers, checked: a `Uniform`, or a tuple to choose from."""
    if isinstance(value, Uniform):
        checks.real(name, value.low, least, most)
        checks.real(name, value.high, least, most)
        return value
    return tuple(checks.real(name, each, least, most) for each in choices(name, value))


def chances(p: object) -> Reals:
    """The parameter `p`, checked: a `Uniform` of probabilities, or a tuple to choose from."""
    return reals("p", p, 0, 1) if isinstance(p, Uniform) else probabilities(p)


def choices(name: str, value: object) -> tuple[object, ...]:
    """The values that an option lists, or its one value."""
    require_unweighted(name, value)
    if not lists_values(value):
        return (value,)
    values = tuple(itertools.islice(value, _MOST_CHOICES + 1))
    if not 1 <= len(values) <= _MOST_CHOICES:
        raise ValueError(f"{name} must list from 1 to {_MOST_CHOICES} values.")
    return values


def values_of(parameter: Counts | Reals) -> tuple[Any, ...]:
    """A parameter's choices, or the ends of its range."""
    if isinstance(parameter, Uniform):
        return parameter.low, parameter.high
    return parameter if isinstance(parameter, tuple) else (parameter,)


def picked(random: Random, parameter: Counts | Reals) -> Any:
    """One sample's value of a parameter: a Python number if it is fixed, or else 32 bits wide."""
    if isinstance(parameter, Uniform):
        width = parameter.high - parameter.low
        return parameter.low + width * random.uniform().astype(jnp.float32)
    values = values_of(parameter)
    if len(values) == 1:
        return values[0]
    dtype = jnp.int32 if isinstance(values[0], int) else jnp.float32
    return random.choice(values).astype(dtype)
