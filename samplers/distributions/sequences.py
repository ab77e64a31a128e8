"""Arrays of numbers."""

import dataclasses
from types import ModuleType

import numpy as np
from jax import Array

from clrs_data.samplers.distributions import _problems
from clrs_data.samplers.distributions._hazards import Hazard, Hazards
from clrs_data.samplers.distributions._options import interval, scaled
from clrs_data.samplers.ops import fill_past
from clrs_data.samplers.random import Distribution, Random
from clrs_data.samplers.runtime import checks

_FLOAT32_MAX = float(np.finfo(np.float32).max)
_LEAST_SIZE_RANGE = 1e-9  # Products of three sizes a thousand times smaller still fit float32.


@dataclasses.dataclass(frozen=True)
class UniformKeys(Distribution):
    """Keys that are uniform between `low` and `high`."""

    low: float = 0.0
    high: float = 1.0

    takes_padding = True
    _takes_lanes = True

    def __post_init__(self) -> None:
        super().__post_init__()
        interval(self.low, self.high)

    def draw(self, random: Random) -> Array:
        return random.uniform((self.length,))

    def build(self, draws: Array, xp: ModuleType) -> tuple[Array, ...]:
        return _problems.Keys(scaled(draws, self.low, self.high))


@dataclasses.dataclass(frozen=True)
class SignedKeys(UniformKeys):
    """Uniform keys, by default of both signs."""

    low: float = -1.0


class MatrixSizes(UniformKeys):
    """The sizes of a chain of matrices, which the benchmark draws as real numbers."""

    takes_padding = True

    def build(self, draws: Array, xp: ModuleType) -> _problems.MatrixChain:
        return _problems.MatrixChain(scaled(draws, self.low, self.high))

    def _hazards(self) -> Hazards:
        hazards = _sign_hazards(self.low, "sizes")
        cause = f"A cost is a sum of products of three sizes, and high={self.high} lets it"
        if 0 < self.high < _LEAST_SIZE_RANGE:
            hazards[Hazard.UNFIT_NUMBERS] = f"{cause} underflow. Use {_LEAST_SIZE_RANGE:g} or more."
        elif self.length * float(self.high) ** 3 > _FLOAT32_MAX:
            hazards[Hazard.UNFIT_NUMBERS] = f"{cause} overflow. Lower it."
        return hazards


class SortedKeys(UniformKeys):
    """Uniform keys in ascending order, and a target from the same range."""

    takes_padding = True
    _takes_lanes = True

    def draw(self, random: Random) -> Array:
        return random.uniform((self.length + 1,))

    def build(self, draws: Array, xp: ModuleType) -> _problems.Search:
        values = scaled(draws, self.low, self.high)
        keys = fill_past(values[:, :-1], self.real_nodes, xp.inf, axes=(1,))
        return _problems.Search(key=xp.sort(keys), target=values[:, -1])


class Intervals(UniformKeys):
    """Activities, each of which lasts from the earlier of two uniform times to the later."""

    takes_padding = True
    _takes_lanes = True

    def draw(self, random: Random) -> Array:
        return random.uniform((2, self.length))

    def build(self, draws: Array, xp: ModuleType) -> _problems.Activities:
        ends = scaled(draws, self.low, self.high)
        return _problems.Activities(s=ends.min(axis=1), f=ends.max(axis=1))


class Frequencies(Distribution):
    """How often `length` keys and the gaps around them are searched for. They add up to 1."""

    takes_padding = True
    _takes_lanes = True

    @property
    def num_nodes(self) -> int:
        return self.length + 1

    def draw(self, random: Random) -> Array:
        return random.uniform((2 * self.length + 1,))

    def build(self, draws: Array, xp: ModuleType) -> _problems.SearchFrequencies:
        keys = fill_past(draws[:, : self.length], self.real_nodes - 1, 0, axes=(1,))
        gaps = fill_past(draws[:, self.length :], self.real_nodes, 0, axes=(1,))
        both = xp.hstack([keys, gaps])
        shares = both / both.sum(axis=1, keepdims=True)
        return _problems.SearchFrequencies(p=shares[:, : self.length], q=shares[:, self.length :])


@dataclasses.dataclass(frozen=True)
class UniformDeadlines(Distribution):
    """Deadlines from 1 to `max_deadline`, by default n, and penalties between `low` and `high`."""

    max_deadline: int | None = None
    low: float = 0.0
    high: float = 1.0

    takes_padding = True
    _takes_lanes = True

    def __post_init__(self) -> None:
        super().__post_init__()
        interval(self.low, self.high)
        if self.max_deadline is not None:  # Larger integers are not exact in float32.
            checks.integer("max_deadline", self.max_deadline, 1, 2**24)

    def draw(self, random: Random) -> tuple[Array, Array]:
        slots = random.integers(self.max_deadline or self.real_nodes, (self.length,))
        penalties = random.uniform((self.length,))
        return slots, penalties

    def build(self, draws: tuple[Array, Array], xp: ModuleType) -> _problems.Deadlines:
        slots, penalties = draws
        return _problems.Deadlines(d=slots + 1, w=scaled(penalties, self.low, self.high))

    def _hazards(self) -> Hazards:
        return _sign_hazards(self.low, "penalties")


def _sign_hazards(low: float, values: str) -> Hazards:
    """The hazard of `values` that are drawn from `low` upwards, if that is negative."""
    if low >= 0:
        return {}
    return {Hazard.NEGATIVE_VALUES: f"low={low} gives negative {values}. Use low >= 0."}
