"""The one answer that a text gives to a question, as numbers."""

import functools
import math
import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from clrs_data.clrs_text._marking._finding import (
    DOUBT,
    REASON,
    filler,
    marked,
    set_apart,
    undecorated,
)
from clrs_data.clrs_text._marking._items import Item, items_in
from clrs_data.clrs_text._marking._prose import is_plain
from clrs_data.clrs_text._marking._question import Question
from clrs_data.clrs_text._printing import FIRST_STEP
from clrs_data.samplers.algorithms import registry
from clrs_data.specs import NODE_AXES, Type

Written = tuple[tuple[float, ...], ...]  # The numbers of each part of an answer.

_FIRST_STEP = re.compile(rf"{FIRST_STEP}[^\w\n|]*+(?:[][(),\d.+ -]|(?<=\d)e)*+")
_NEAR = 60  # So many characters on each side show whether a value is stated.
_SPELLINGS = {r"\_": "_", r"\mid": "|", r"\|": "|", "\uff0c": ",", "\uff1a": ":"}
_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}+(?:(?:\\?,|\{,\}|\u202f)\d{3})++(?!\d)")
_WORDED = re.compile(r"(?:\\boxed\{|\\fbox\{|<answer>)\s*+[\\A-Za-z]")  # Marked, but no number.
_CLOSING = re.compile(r"[\s),;]*+\.?\s*+")
_STATING = re.compile(
    r"(?:\b(?:is|are|be|it s|becomes?|get|have|obtain|gives(?: us)?|yields|produces|returns|occurs"
    r"|lies|so|thus|hence|therefore|with)|[,(] ?(?=at|index|located|found)|[:|]|(?<![<>!])=)"
    r"[\s,(]*(?:(?:located|found|at|the|index|node|position|vertex|list|array) +)*\Z",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(rf"[ )]*+(?:[,;!\n]|\.(?!\.)|\Z|is the |{REASON})")
_LINE_END = re.compile(r"[ )]*+(?:is the [\w ]++)?[.!]?[ \t]*+(?:\n|\Z)")
_RETRACTION = re.compile(r"\b(?:wrong|incorrect|mistake|wait|reject|not (?:right|correct))\b", re.I)


class Part(NamedTuple):
    """One of the probes that an answer gives."""

    name: str
    type_: str
    shape: tuple[int, ...]  # As printed.


class Answer(NamedTuple):
    final: Written
    steps: list[Written | None]  # What stands before the bar. None is a malformed step.


def answer_parts(asked: Question, names: Iterable[str]) -> list[Part]:
    kinds = ((name, *asked.layout.spec[name][1:]) for name in names)
    return [
        Part(name, type_, () if type_ == Type.MASK_ONE else (asked.num_nodes,) * NODE_AXES[place])
        for name, place, type_ in kinds
    ]


class Reader:
    """Reads answers to one question, in time that is linear in their length."""

    def __init__(self, asked: Question) -> None:
        self._inputs, self._layout = asked.inputs, (layout := asked.layout)
        ends_on_trace = layout.ends_on_trace and layout.trace
        self._parts = answer_parts(asked, layout.trace if ends_on_trace else layout.outputs)
        self._step = answer_parts(asked, layout.trace.values())
        self._naming = filler([*layout.outputs, *layout.trace, "trace"])
        self._is_plain = functools.partial(is_plain, registry.lookup(layout.name))

    def answer(self, text: str) -> Answer | None:
        """The marked answer, or else the only one that the text can be read to give."""
        text = self._without_echoes(text)
        if not self._step and [part.shape for part in self._parts] == [()]:  # No comma splits it.
            text = _THOUSANDS.sub(lambda number: re.sub(r"\D", "", number[0]), text)
        kinds = [[*map(self._whole, pieces)] for pieces in marked(text, self._naming) if pieces]
        if kinds:
            return _agreed([x for kind in kinds for x in kind]) if all(kinds[0]) else None
        if _WORDED.search(text):
            return None
        pieces = set_apart(text, self._layout.heading, self._naming)
        if pieces and (apart := [self._whole(text[piece]) for _, piece in pieces])[-1]:
            lead, end = undecorated(text[: pieces[-1][0]]).rstrip(), pieces[-1][1].stop
            is_offered = not lead.endswith(":") or self._is_plain(lead)
            return _agreed(apart) if is_offered and not _RETRACTION.search(text, end) else None
        return self._whole(text) or self._stated(text)

    def steps(self, text: str) -> list[Written | None]:
        """Those before the answer, or those of a trace that is cut off before it."""
        if not self._step:
            return []
        is_first_step = "|" not in text and self._whole(text)  # It looks like an answer too.
        if not is_first_step and (answer := self.answer(text)):
            return answer.steps
        trace = self._without_echoes(text).partition("|")[0]
        return [_written(run, self._step) for run in _runs(trace, self._step)]

    def _without_echoes(self, text: str) -> str:
        for other, plain in _SPELLINGS.items():
            text = text.replace(other, plain)
        kept, start = [], 0
        for item in items_in(text):
            given = self._inputs.get(item.label or "")
            if given is not None and np.array_equal(given.ravel(), item.values):
                kept.append(text[start : item.start])
                start = item.end
        return _FIRST_STEP.sub("given ", "given".join([*kept, text[start:]]))

    def _whole(self, text: str) -> Answer | None:
        """The answer, if the text holds nothing else."""
        steps, text = self._at_bar(text)
        items = list(items_in(text))
        *gaps, rest = _gaps(text, items)
        if not (items and _CLOSING.fullmatch(rest) and all(map(self._naming.fullmatch, gaps))):
            return None
        # Parts that all have their names may come in any order.
        names = [part.name.lower() for part in self._parts]
        said = [[x for x in re.findall(r"\w+", gap.lower()) if x in names][-1:] for gap in gaps]
        if sorted(said) == sorted([name] for name in names):
            items = [items[said.index([name])] for name in names]
        final = _written(items, self._parts)
        return None if final is None else Answer(final, steps)

    def _stated(self, text: str) -> Answer | None:
        """In prose: with no rival, at the end of a clause that plainly states it."""
        steps, final = self._at_bar(text)
        final = final if final is text else f"|{final}"
        runs = _runs(final, self._parts)
        if not runs or len({_written(run, self._parts) for run in runs}) > 1:
            return None
        stated = [run for run in runs if _is_stated(final, run)]
        stated = [run for run in stated if run[0].rows or run[0].label not in self._inputs]
        for run in stated[:1] + stated[-1:]:  # The answer comes before its reasons, or after.
            start, end = run[0].start, run[-1].end
            taken_back = _RETRACTION.search(final, end) or DOUBT.search(final, end, runs[-1][0].end)
            if not taken_back and self._is_plain(final[:start], final[end:]):
                # The first part's name comes along, since parts with names may be in any order.
                words = re.findall(r"\w+", final[:start])[-2:]
                names = [x for x in words if x in self._layout.outputs]
                answer = self._whole(" ".join([*names, final[start:end]]))
                return None if answer is None else Answer(answer.final, steps)
        return None

    def _at_bar(self, text: str) -> tuple[list[Written | None], str]:
        """The steps before the first bar that a value follows, and the text after it."""
        start = 0
        for item in items_in(text) if self._step else ():
            bar = text.rfind("|", start, item.start)
            if bar >= 0 and self._naming.fullmatch(undecorated(text[bar + 1 : item.start])):
                if not self._is_plain(text[:bar]):
                    break
                steps = [_written(run, self._step) for run in _runs(text[:bar], self._step)]
                return steps, text[bar + 1 :]
            start = item.end
        return [], text


def _is_stated(text: str, run: list[Item]) -> bool:
    lead = undecorated(text[max(run[0].start - _NEAR, 0) : run[0].start])
    tail = undecorated(text[run[-1].end : run[-1].end + _NEAR])
    if re.search(r"(?:\n|\A)[ \t(]*\Z", lead):  # It might number a list of steps.
        return bool(_LINE_END.match(tail))
    return bool(_STATING.search(lead) and _CLAUSE_END.match(tail))


def _agreed(answers: list[Answer | None]) -> Answer | None:
    read = [answer for answer in answers if answer]
    return read[0] if len({answer.final for answer in read}) == 1 else None


def _gaps(text: str, items: list[Item]) -> list[str]:
    starts, ends = [0, *(x.end for x in items)], [*(x.start for x in items), len(text)]
    return [undecorated(text[start:end]) for start, end in zip(starts, ends, strict=True)]


def _runs(text: str, parts: list[Part]) -> list[list[Item]]:
    """All that could be taken for one of the parts, in runs of as many as there are parts."""

    def could_be(item: Item, part: Part) -> bool:
        if part.shape:  # A list of any length, but for a subscript.
            return item.rows is not None and (item.rows != [1] or part.shape[-1] == 1)
        return part.type_ == Type.SCALAR or all(x.is_integer() for x in item.values)

    items = [x for x in items_in(text) if any(could_be(x, part) for part in parts)]
    runs: list[list[Item]] = []
    missing = 0
    for item in items:
        if missing <= 0:
            runs.append([])
            missing = len(parts)
        runs[-1].append(item)
        missing -= 1 if any(part.shape for part in parts) else len(item.values)
    return runs


def _written(items: list[Item], parts: list[Part]) -> Written | None:
    """The items' numbers, if they have the parts' shapes. Brackets may all be left out."""
    numbers, sizes = [x for item in items for x in item.values], [math.prod(p.shape) for p in parts]
    is_flat = all(item.rows is None for item in items) or not any(part.shape for part in parts)
    rows = [[p.shape[-1]] * math.prod(p.shape[:-1]) if p.shape else None for p in parts]
    if len(numbers) != sum(sizes) or not all(item.values for item in items):
        return None
    if not is_flat and [item.rows for item in items] != rows:
        return None
    remaining = iter(numbers)
    return tuple(tuple(next(remaining) for _ in range(size)) for size in sizes)
