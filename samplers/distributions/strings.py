"""Strings over an alphabet of at most four symbols."""

import dataclasses
from collections.abc import Sequence
from types import ModuleType
from typing import ClassVar

from jax import Array

from clrs_data.samplers.distributions._options import Options, halves
from clrs_data.samplers.distributions._problems import ALPHABET_SIZE, StringPair, TextAndPattern
from clrs_data.samplers.ops import Int, fill_past
from clrs_data.samplers.random import Distribution, Random
from clrs_data.samplers.runtime import checks

_LONGEST_NEEDLE = 8  # In dm-clrs's training script.
_FIT = "fit"


class _Strings(Distribution):
    """Problems of two strings, which lie side by side on the nodes."""

    which_string: ClassVar[str] = "string"  # The input that is 0 on the first, and 1 on the second.


@dataclasses.dataclass(frozen=True)
class TwoStrings(_Strings):
    """Two random strings: of `length` and `length_2` symbols, or else of `length` between them."""

    length_2: int | None = None
    chars: int = ALPHABET_SIZE

    takes_padding = True
    _takes_lanes = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.length_2 is None:
            checks.integer("length", self.length, 2)
        else:
            checks.integer("length_2", self.length_2, 1)
        checks.integer("chars", self.chars, 1, ALPHABET_SIZE)

    @property
    def num_nodes(self) -> int:
        return self.length + (self.length_2 or 0)

    def draw(self, random: Random) -> Array:
        return random.integers(self.chars, (self.num_nodes,))

    def build(self, draws: Array, xp: ModuleType) -> StringPair:
        split, _ = halves(self.length, self.length_2)
        x_size, y_size = halves(self.real_nodes - (self.length_2 or 0), self.length_2)
        return StringPair(
            x=fill_past(draws[:, :split], x_size, -1, axes=(1,)),
            y=fill_past(draws[:, split:], y_size, -1, axes=(1,)),
        )


@dataclasses.dataclass(frozen=True)
class NeedleInHaystack(_Strings):
    """A pattern, planted in a text.

    A negative `length_needle` is the most that is drawn. "fit" draws up to 8, as far as they fit.
    """

    length_needle: int | str | None = None
    chars: int = ALPHABET_SIZE

    takes_padding = True

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.integer("length", self.length, 3)
        checks.integer("chars", self.chars, 1, ALPHABET_SIZE)
        if self.length_needle in (None, _FIT):
            return
        longest = abs(checks.integer("length_needle", self.length_needle, -(2**31)))
        if longest == 0:
            raise ValueError("length_needle cannot be 0. Use None for a fifth of the length.")
        if self.length <= 2 * longest:
            raise ValueError(
                f"length_needle={self.length_needle} cannot fit in length={self.length}, which "
                f"counts the text and the needle. Use a length of at least {2 * longest + 1}."
            )

    @classmethod
    def training_options(cls, lengths: Sequence[int] | None) -> Options:
        options = super().training_options(lengths)
        if lengths is not None and min(lengths) <= 2 * _LONGEST_NEEDLE:
            options["length_needle"] = _FIT
        return options

    def draw(self, random: Random) -> tuple[Int, Array, Array]:
        size = self._draw_needle_size(random)
        needle_then_text = random.integers(self.chars, (self.length,))
        # The benchmark never plants the needle at the last offset.
        offset = random.integers(self.real_nodes - 2 * size)
        return size, needle_then_text, offset

    def _draw_needle_size(self, random: Random) -> Int:
        # The size may be traced, so arithmetic stands in for `max` and `min`.
        n = self.real_nodes
        if self.length_needle is None:
            return n // 5 + (n < 5)
        if isinstance(self.length_needle, str):  # It is "fit".
            excess = (n - 1) // 2 - _LONGEST_NEEDLE
            return 1 + random.integers(_LONGEST_NEEDLE + excess * (excess < 0))
        if self.length_needle < 0:
            return 1 + random.integers(-self.length_needle)
        return self.length_needle

    def build(self, draws: tuple[Array, Array, Array], xp: ModuleType) -> TextAndPattern:
        size, needle_then_text, offset = draws
        node = xp.arange(self.length)[None, :]
        in_needle = node - offset[:, None]
        planted = (in_needle >= 0) & (in_needle < size[:, None])
        source = xp.where(planted, in_needle, (node + size[:, None]) % self.real_nodes)
        symbols = xp.take_along_axis(needle_then_text, source, axis=1)
        return TextAndPattern(symbols, split=self.real_nodes - size)
