"""Strings over an alphabet of at most four symbols."""

import dataclasses
from collections.abc import Sequence
from types import ModuleType
from typing import Any, ClassVar

from clrs_data.samplers.distributions._options import halves
from clrs_data.samplers.distributions._problems import ALPHABET_SIZE, StringPair, TextAndPattern
from clrs_data.samplers.ops import fill_past
from clrs_data.samplers.random import Distribution, Random
from clrs_data.samplers.runtime import checks

_LONGEST_NEEDLE, _FIT = 8, "fit"  # In training.


class _Strings(Distribution):
    which_string: ClassVar[str] = "string"  # The input that is 0 on the first, and 1 on the second.


@dataclasses.dataclass(frozen=True)
class TwoStrings(_Strings):
    length_2: int | None = None
    chars: int = ALPHABET_SIZE

    takes_padding = True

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

    def draw(self, random: Random) -> Any:
        return random.integers(self.chars, (self.num_nodes,))

    def build(self, draws: Any, xp: ModuleType) -> StringPair:
        split, _ = halves(self.length, self.length_2)
        sizes = halves(self.real_nodes - (self.length_2 or 0), self.length_2)
        strings = zip((draws[:, :split], draws[:, split:]), sizes, strict=True)
        return StringPair(*(fill_past(string, size, -1, axes=(1,)) for string, size in strings))


@dataclasses.dataclass(frozen=True)
class NeedleInHaystack(_Strings):
    """A pattern, planted in a text.

    A negative `length_needle` is the most that is drawn. "fit" draws up to 8, as far as they fit.
    """

    length_needle: Any = None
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
    def training_options(cls, lengths: Sequence[int] | None) -> dict[str, Any]:
        has_room = lengths is None or min(lengths) > 2 * _LONGEST_NEEDLE
        return super().training_options(lengths) | ({} if has_room else {"length_needle": _FIT})

    def draw(self, random: Random) -> Any:
        n, size = self.real_nodes, self.length_needle
        if size is None:
            size = n // 5 + (n < 5)
        elif size == _FIT:
            excess = (n - 1) // 2 - _LONGEST_NEEDLE
            size = 1 + random.integers(_LONGEST_NEEDLE + excess * (excess < 0))
        elif size < 0:
            size = 1 + random.integers(-size)
        needle_then_text = random.integers(self.chars, (self.length,))
        # The benchmark never plants the needle at the last offset.
        return size, needle_then_text, random.integers(n - 2 * size)

    def build(self, draws: Any, xp: ModuleType) -> TextAndPattern:
        size, needle_then_text, offset = draws
        node = xp.arange(self.length)[None, :]
        in_needle = node - offset[:, None]
        planted = (in_needle >= 0) & (in_needle < size[:, None])
        source = xp.where(planted, in_needle, (node + size[:, None]) % self.real_nodes)
        symbols = xp.take_along_axis(needle_then_text, source, axis=1)
        return TextAndPattern(symbols, split=self.real_nodes - size)
