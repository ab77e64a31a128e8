"""Problems drawn from NumPy's `RandomState`, number for number as dm-clrs draws them."""

from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

import jax
import numpy as np

from clrs_data.samplers.ops import Bool, Int
from clrs_data.samplers.random._distribution import Distribution
from clrs_data.samplers.random._protocol import Draw, Random, Shape


class SeededRandom:
    """A `Random` that consumes `RandomState`'s stream as its slower methods would."""

    xp: ModuleType = np

    def __init__(self, seed: Any, truncate_decimals: int | None = None) -> None:
        self._bits = np.random.MT19937()
        self._state = np.random.RandomState(self._bits)
        self._state.seed(seed)
        self._decimals = truncate_decimals

    def uniform(self, shape: Shape = ()) -> np.ndarray:
        return self._state.random_sample(shape)

    def bernoulli(self, p: Any, shape: Shape = ()) -> Any:
        # `binomial(1, p)` inverts one uniform number, counting from the likelier outcome.
        uniform = self._state.random_sample(shape)
        if isinstance(p, float):
            return uniform > 1 - p if p <= 0.5 else uniform <= p
        return np.where(p <= 0.5, uniform > 1 - p, uniform <= p)

    def integers(self, high: Any, shape: Shape = ()) -> Any:
        if isinstance(high, int) and 1 <= high <= 2**32:
            # `randint` masks 32-bit words until one fits, and draws none when there is no choice.
            mask = (1 << (high - 1).bit_length()) - 1
            if not shape:
                if high == 1:
                    return 0
                while True:
                    value = self._bits.random_raw() & mask
                    if value < high:
                        return value
            if 1 < high == mask + 1:
                return self._bits.random_raw(shape).view(np.int64) & mask
        return self._state.randint(0, high, shape)

    def choice(self, options: Sequence[float]) -> float:
        return options[self.integers(len(options))]

    def permutation(self, n: int, moved: Int | None = None) -> np.ndarray:
        order = np.arange(n)
        self._state.shuffle(order[:moved])
        return order

    def until(
        self, draw: Callable[[Random], Draw], accept: Callable[[Draw], Bool], attempts: int
    ) -> Draw:
        for _ in range(attempts):
            candidate = draw(self)
            if accept(candidate):
                return candidate
        raise ValueError(
            f"No valid problem came up in {attempts} attempts. Keep more decimals "
            f"(truncate_decimals is {self._decimals}), widen the range, or lower the length."
        )

    def truncate(self, values: np.ndarray) -> np.ndarray:
        if not self._decimals or values.dtype.kind != "f":
            return values
        return np.trunc(values * 10**self._decimals) / 10**self._decimals


def draw_seeded(distribution: Distribution, random: SeededRandom, count: int) -> Any:
    """The stream's next problems, as NumPy arrays `[count, ...]`."""
    draws = [distribution.draw(random) for _ in range(count)]
    stacked = jax.tree.map(lambda *leaves: np.array(leaves), *draws)
    return jax.tree.map(random.truncate, distribution.build(stacked, np))
