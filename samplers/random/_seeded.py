"""Problems drawn from NumPy's `RandomState`, number for number as dm-clrs draws them."""

from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

import numpy as np

from clrs_data.samplers.ops import Bool, Int
from clrs_data.samplers.random._protocol import Draw, Random, Shape


class _Unseeded(np.random.bit_generator.ISeedSequence):
    """Zeros, for a generator that is seeded next. NumPy's own first state takes long to hash."""

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> np.ndarray:
        return np.zeros(n_words, dtype)


class SeededRandom:
    """A `Random` that consumes `RandomState`'s stream as its slower methods would."""

    xp: ModuleType = np

    def __init__(self, seed: Any, truncate_decimals: int | None = None) -> None:
        self._bits = np.random.MT19937(_Unseeded())  # type: ignore[arg-type]
        self._state = np.random.RandomState(self._bits)
        self._state.seed(seed)
        self._decimals = truncate_decimals

    def uniform(self, shape: Shape = ()) -> np.ndarray:
        return self._state.random_sample(shape)

    def bernoulli(self, p: Any, shape: Shape = ()) -> Any:
        if not shape:  # A scalar is several times as fast as an array with no axes.
            return outcomes(np.float64(self._state.random_sample()), p)
        return outcomes(self._state.random_sample(shape), p)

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
        raise self.exhausted(attempts)

    def exhausted(self, attempts: int) -> ValueError:
        """The error for so many refusals in a row."""
        return ValueError(
            f"No valid problem came up in {attempts} attempts. Keep more decimals "
            f"(truncate_decimals is {self._decimals}), widen the range, or lower the length."
        )

    def truncate(self, values: np.ndarray) -> np.ndarray:
        if not self._decimals or values.dtype.kind != "f":
            return values
        return np.trunc(values * 10**self._decimals) / 10**self._decimals


def outcomes(uniform: Any, p: Any) -> Any:
    """The booleans that `binomial(1, p)` makes of uniform numbers. It counts from the likelier."""
    if isinstance(p, float):
        return uniform > 1 - p if p <= 0.5 else uniform <= p
    return np.where(p <= 0.5, uniform > 1 - p, uniform <= p)
