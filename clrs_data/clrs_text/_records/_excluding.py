"""Keeps the problems of other sets out of this one, however either set prints its floats.

A printed number stands for an interval: all the floats that could have been printed so. Two
questions may show one problem if each number's interval in the one meets that in the other.
"""

import collections
import decimal
import hashlib
import re
import traceback
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from clrs_data.clrs_text._printing import FIRST_STEP

Record: TypeAlias = dict[str, Any]
Excludable: TypeAlias = str | Mapping[str, object] | Sequence[Mapping[str, object]]
"""A record, a text that holds a question, or chat messages that do."""

PATIENCE = 10_000
"""So many excluded records in a row mean that no other is left."""

# Three lines: the algorithm's name, its inputs, and what is asked for.
_QUESTION = re.compile(r"\b(\w+):\r?\n(\w+: [-\d\[][^\r\n]*)\r?\n[^\r\n]*:")
_INPUT_NAME = re.compile(r"\w+:")
_PUNCTUATION = str.maketrans("[],", "   ")
_TEXT_COLUMNS = ("question", "prompt", "messages", "text", "content")

_SURE_DIGITS = 6  # Those that a number keeps if it passes through float32.
_SHORT_DIGITS = 3  # Those of `short_floats`, which alone prints a float without a point.
_FLOAT32 = np.finfo(np.float32)

_LEADING = 64  # So many numbers of a problem are its key in an index.
_CANDIDATES_AT_ONCE = 1024  # For each problem that is looked up. It bounds the memory.


class _Kind(NamedTuple):
    """What two questions of one problem have in common, whatever their digits."""

    algorithm: str
    num_values: int


class _Intervals(NamedTuple):
    """The open intervals `[..., k]` in which the true values of `k` printed numbers lie."""

    low: np.ndarray
    high: np.ndarray


class Exclusion:
    """A set of problems that a stream of records must skip.

    Where a number was printed with too few digits to tell two problems apart, both are skipped.
    """

    def __init__(self, excluded: Iterable[Excludable]) -> None:
        if isinstance(excluded, str | Mapping):
            raise TypeError("exclude takes several records or questions. Put this one in a tuple.")
        if isinstance(excluded, list) and _may_be_a_shard():
            raise ValueError(
                "datasets takes a list in gen_kwargs for shards, and would exclude only a part of "
                "it from each. Pass exclude as a tuple."
            )
        self._inputs: dict[_Kind, set[str]] = collections.defaultdict(set)
        for item in excluded:
            for kind, inputs in _problems_in(item):
                self._inputs[kind].add(inputs)
        if isinstance(excluded, Iterator) and not self._inputs:
            raise ValueError(
                "exclude is an iterator with nothing left in it, so it would exclude nothing. "
                "To use records more than once, keep them in a tuple."
            )
        self._indexes: dict[_Kind, _Index] = {}

    def __bool__(self) -> bool:
        return bool(self._inputs)

    def __repr__(self) -> str:
        """The number of problems and a digest of them, which is the same in every process."""
        digest = hashlib.blake2b(digest_size=8)
        for kind in sorted(self._inputs):
            for inputs in sorted(self._inputs[kind]):
                digest.update(f"{kind.algorithm} {inputs}\n".encode())
        count = sum(len(inputs) for inputs in self._inputs.values())
        return f"<{count} problems, {digest.hexdigest()}>"

    def filter(
        self, batches: Iterator[list[Record]], decimals: int | None, short_floats: bool = False
    ) -> Iterator[Record]:
        """The records of an endless stream of batches that `holds` does not hold.

        Raises:
          ValueError: If `PATIENCE` records in a row are excluded.
        """
        excluded_in_a_row = 0
        for batch in batches:
            held = self.holds(batch, decimals, short_floats)
            for record, is_held in zip(batch, held.tolist(), strict=True):
                if not is_held:
                    excluded_in_a_row = 0
                    yield record
                    continue
                excluded_in_a_row += 1
                if excluded_in_a_row == PATIENCE:
                    remedy = "more decimals in both sets"
                    raise nothing_left(record["algo_name"], record["length"], remedy)

    def holds(
        self, records: Sequence[Record], decimals: int | None, short_floats: bool = False
    ) -> np.ndarray:
        """Booleans `[B]`: whether each record's problem is excluded.

        Args:
          records: One or more, of one algorithm and size.
          decimals: To how many the records' floats were truncated. None or 0 is not at all.
          short_floats: Whether they were then rounded to three digits.
        """
        held = np.zeros(len(records), bool)
        if not self._inputs:
            return held
        inputs = [_without_first_step(record["question"].split("\n")[1]) for record in records]
        kind = _kind_of(records[0]["algo_name"], inputs[0])
        if kind not in self._inputs:
            return held

        held[:] = [each in self._inputs[kind] for each in inputs]
        if held.all():
            return held
        if kind not in self._indexes:  # Reading numbers is slow, so only the kinds in use are read.
            self._indexes[kind] = _Index(self._inputs[kind])
        index = self._indexes[kind]

        def meets(rows: np.ndarray, count: int) -> np.ndarray:
            chosen = [inputs[row] for row in rows.tolist()]
            if short_floats:
                return index.meets(_read_each(chosen))
            return index.meets(_read_truncated(chosen, decimals, count))

        # The leading numbers rule nearly every problem out, and then the rest need not be read.
        rows = np.flatnonzero(~held)
        rows = rows[meets(rows, _LEADING)]
        if rows.size:
            held[rows] = meets(rows, kind.num_values)
        return held


def nothing_left(name: str, length: int, remedy: str) -> ValueError:
    """The error for `PATIENCE` records in a row that were excluded."""
    return ValueError(
        f"{name} at length {length} has no new question left, or hardly any: {PATIENCE} in a row "
        f"were excluded. Use a larger length, or {remedy}."
    )


class _Index:
    """The intervals of many problems of one kind, by a weighted sum of their leading numbers.

    If two problems' intervals all meet, then so do the intervals of their sums. So a search for the
    sum leaves few problems to compare in full.
    """

    def __init__(self, inputs: Iterable[str]) -> None:
        problems = _read_each(inputs)
        # Unequal weights tell apart the graphs that have equally many edges.
        self._weights = np.random.default_rng(0).uniform(1, 2, _LEADING)
        order = np.argsort(self._sums(problems.low))
        self._low = problems.low[order]
        self._high = problems.high[order]
        self._low_sums = self._sums(self._low)
        self._highest_sums_so_far = np.maximum.accumulate(self._sums(self._high))

    def meets(self, problems: _Intervals) -> np.ndarray:
        """Booleans `[B]`: whether all of a problem's intervals meet those of one in the index.

        The problems may be cut short after their leading numbers.
        """
        starts = np.searchsorted(self._highest_sums_so_far, self._sums(problems.low), side="left")
        stops = np.searchsorted(self._low_sums, self._sums(problems.high), side="right")
        found = np.zeros(len(starts), bool)
        widest = int((stops - starts).max())
        for first in range(0, widest, _CANDIDATES_AT_ONCE):
            offsets = np.arange(first, min(first + _CANDIDATES_AT_ONCE, widest))
            rows, columns = np.nonzero(starts[:, None] + offsets < stops[:, None])
            found[self._meeting(problems, rows, starts[rows] + offsets[columns])] = True
        return found

    def _meeting(self, problems: _Intervals, rows: np.ndarray, ours: np.ndarray) -> np.ndarray:
        """Those of the problems' `rows` that meet the problem of ours with which each is paired."""
        for number in range(problems.low.shape[1]):
            meets = self._low[ours, number] < problems.high[rows, number]
            meets &= problems.low[rows, number] < self._high[ours, number]
            rows = rows[meets]
            ours = ours[meets]
            if not rows.size:
                break
        return rows

    def _sums(self, bounds: np.ndarray) -> np.ndarray:
        leading = bounds[:, :_LEADING]
        # `@` would start the threads of BLAS, which then spin for longer than the sum takes.
        return np.einsum("bk,k->b", leading, self._weights[: leading.shape[1]])


def _problems_in(item: object) -> list[tuple[_Kind, str]]:
    """The kind and the inputs of each question in a record, a text or chat messages."""
    questions = [found for text in _texts_in(item) for found in _QUESTION.findall(text)]
    if not questions:
        raise ValueError(
            f"exclude has {repr(item)[:60]}, which is no question and holds none. Give records, "
            "or their questions or prompts."
        )
    problems = [(name, _without_first_step(line)) for name, line in questions]
    return [(_kind_of(name, inputs), inputs) for name, inputs in problems]


def _texts_in(item: object) -> list[str]:
    """A text, those of chat messages, or those in the first of a record's columns that has any."""
    if isinstance(item, str):
        return [item]
    if isinstance(item, Mapping):
        columns = (item[name] for name in _TEXT_COLUMNS if item.get(name) is not None)
        return _texts_in(next(columns, None))
    if isinstance(item, list | tuple | np.ndarray):
        return [text for part in item for text in _texts_in(part)]
    return []


def _without_first_step(inputs_line: str) -> str:
    """A question's inputs, without the first step that hints add to their line."""
    inputs, _, _ = inputs_line.partition(f", {FIRST_STEP}:")
    return inputs


def _kind_of(algorithm: str, inputs: str) -> _Kind:
    num_values = len(inputs.translate(_PUNCTUATION).split()) - inputs.count(":")
    return _Kind(algorithm, num_values)


def _read_truncated(inputs: Sequence[str], decimals: int | None, count: int) -> _Intervals:
    """The intervals of the first `count` numbers of inputs, truncated to `decimals` or whole."""
    lines = [each.translate(_PUNCTUATION) for each in inputs]
    words = lines[0].split()
    columns = [column for column, word in enumerate(words) if not word.endswith(":")][:count]
    values = np.loadtxt(lines, usecols=columns, ndmin=2)
    unit = 10.0**-decimals if decimals else 0.0
    return _intervals(values, np.float64(unit), may_be_rounded=False)


def _read_each(inputs: Iterable[str]) -> _Intervals:
    """The intervals `[B, k]` of inputs of one kind, each of which may be printed in any way."""
    lows, highs = zip(*map(_read_any_printing, inputs), strict=True)
    return _Intervals(np.stack(lows), np.stack(highs))


def _read_any_printing(inputs: str) -> _Intervals:
    """The intervals of inputs that may have been rounded or truncated, to any number of digits."""
    values = []
    units = []
    _, *texts = _INPUT_NAME.split(inputs.translate(_PUNCTUATION))
    for words in map(str.split, texts):
        try:
            values.append(np.array(words, float))
        except ValueError as error:
            raise ValueError(f"exclude has a question with an unreadable input: {error}.") from None
        units.append(_last_place_units(words, values[-1]))
    return _intervals(np.concatenate(values), np.concatenate(units), may_be_rounded=True)


def _last_place_units(words: list[str], values: np.ndarray) -> np.ndarray:
    """For each number of one input, the most that the last digit which was kept can be worth.

    Zeros at the end are not printed, so 0.5 may stand for 0.500. But one input's numbers keep
    either equally many decimals or equally many digits, and the longest show at least how many.
    """
    numbers = [number for number in map(decimal.Decimal, set(words)) if number.is_finite()]
    parts = [number.as_tuple() for number in numbers]
    decimals = max((-int(part.exponent) for part in parts), default=0)
    digits = max((len(part.digits) for part in parts), default=0)

    if decimals > 0:
        unit_by_decimals = 10.0**-decimals
        digits = min(digits, _SURE_DIGITS)
    else:
        unit_by_decimals = 0.0
        digits = min(max(digits, _SHORT_DIGITS), _SURE_DIGITS)
    with np.errstate(divide="ignore"):  # The first place of 0 is minus infinity, and its unit 0.
        first_place = np.floor(np.log10(np.abs(values)))
    return np.maximum(unit_by_decimals, 10.0 ** (first_place - digits + 1))


def _intervals(
    values: np.ndarray, units: np.ndarray | np.float64, may_be_rounded: bool
) -> _Intervals:
    """Where the floats lie that give `values` when the places below `units` are dropped."""
    sizes = np.abs(values)
    least = sizes - units / 2 if may_be_rounded else sizes
    least = np.where(sizes < 1.5 * units, 0, least)  # The lightest edges are raised to one unit.

    # dm-clrs truncates points twice, and the second time lowers a number such as 0.57, because a
    # hundred times that float is just under 57.
    with np.errstate(divide="ignore", invalid="ignore"):
        scales = np.round(1 / units)
        next_up = np.round(sizes * scales) + 1
        may_be_lowered = next_up / scales * scales < next_up
    most = sizes + np.where(may_be_lowered, 2 * units, units)

    # A number with all its digits needs some width too, since it may meet its float32 copy.
    rounding = np.maximum(4 * _FLOAT32.eps * sizes, _FLOAT32.tiny)
    is_precise = units < rounding
    least = np.where(is_precise, sizes - rounding, least)
    most = np.where(is_precise, sizes + rounding, most)

    low = np.where(values > 0, least, -most)
    high = np.where(values < 0, -least, most)
    # In float32, the end of one interval equals the start of the next, so the two do not meet.
    return _Intervals(low.astype(np.float32), high.astype(np.float32))


def _may_be_a_shard() -> bool:
    """Whether Hugging Face's `datasets` is calling, and may have split a list on the way.

    It splits each list in `gen_kwargs` and calls the generator once for each part. A part looks
    like any other list, so only the call stack can tell.
    """
    frames = [
        frame
        for frame, _ in traceback.walk_stack(None)
        if frame.f_globals.get("__name__", "").startswith("datasets.")
    ]
    if not frames:
        return False
    arguments = [frame.f_locals.get("gen_kwargs") for frame in frames]
    arguments_seen = [each for each in arguments if isinstance(each, dict)]
    has_list = any(isinstance(value, list) for each in arguments_seen for value in each.values())
    return has_list or not arguments_seen
