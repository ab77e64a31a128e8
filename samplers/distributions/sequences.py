"""Arrays of numbers."""

import dataclasses
from types import ModuleType
from typing import Any

from clrs_data.samplers.distributions import _problems
from clrs_data.samplers.distributions._options import interval, scaled
from clrs_data.samplers.ops import fill_past
from clrs_data.samplers.random import Distribution, Random
from clrs_data.samplers.runtime import checks


@dataclasses.dataclass(frozen=True)
class UniformKeys(Distribution):
    low: float = 0.0
    high: float = 1.0

    takes_padding = True

    def __post_init__(self) -> None:
        super().__post_init__()
        interval(self.low, self.high)

    def draw(self, random: Random) -> Any:
        return random.uniform((self.length,))

    def build(self, draws: Any, xp: ModuleType) -> Any:
        return _problems.Keys(scaled(draws, self.low, self.high))


@dataclasses.dataclass(frozen=True)
class SignedKeys(UniformKeys):
    low: float = -1.0


class MatrixSizes(UniformKeys):
    takes_padding = True

    def build(self, draws: Any, xp: ModuleType) -> Any:
        return _problems.MatrixChain(scaled(draws, self.low, self.high))


class SortedKeys(UniformKeys):
    takes_padding = True

    def draw(self, random: Random) -> Any:
        return random.uniform((self.length + 1,))

    def build(self, draws: Any, xp: ModuleType) -> Any:
        values = scaled(draws, self.low, self.high)
        keys = fill_past(values[:, :-1], self.real_nodes, xp.inf, axes=(1,))
        return _problems.Search(key=xp.sort(keys), target=values[:, -1])


class Intervals(UniformKeys):
    takes_padding = True

    def draw(self, random: Random) -> Any:
        return random.uniform((2, self.length))

    def build(self, draws: Any, xp: ModuleType) -> Any:
        ends = scaled(draws, self.low, self.high)
        return _problems.Activities(s=ends.min(axis=1), f=ends.max(axis=1))


class Frequencies(Distribution):
    takes_padding = True

    @property
    def num_nodes(self) -> int:
        return self.length + 1

    def draw(self, random: Random) -> Any:
        return random.uniform((2 * self.length + 1,))

    def build(self, draws: Any, xp: ModuleType) -> Any:
        keys, gaps = draws[:, : self.length], draws[:, self.length :]
        n = self.real_nodes
        draws = xp.hstack([fill_past(keys, n - 1, 0, axes=(1,)), fill_past(gaps, n, 0, axes=(1,))])
        shares = draws / draws.sum(axis=1, keepdims=True)
        return _problems.SearchFrequencies(p=shares[:, : self.length], q=shares[:, self.length :])


@dataclasses.dataclass(frozen=True)
class UniformDeadlines(Distribution):
    max_deadline: int | None = None
    low: float = 0.0
    high: float = 1.0

    takes_padding = True

    def __post_init__(self) -> None:
        super().__post_init__()
        interval(self.low, self.high)
        if self.max_deadline is not None:  # Larger integers are not exact in float32.
            checks.integer("max_deadline", self.max_deadline, 1, 2**24)

    def draw(self, random: Random) -> Any:
        shape = (self.length,)
        return random.integers(self.max_deadline or self.real_nodes, shape), random.uniform(shape)

    def build(self, draws: Any, xp: ModuleType) -> Any:
        slots, penalties = draws
        return _problems.Deadlines(d=slots + 1, w=scaled(penalties, self.low, self.high))
