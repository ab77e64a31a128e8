"""The one answer that a text commits to, found in time that is linear in its length.

The first of these that the text has decides, and all of that kind must agree: a box or tag; the
first value after a label; a value that stands alone; one in a bold phrase; any value of the
answer's shape. At most one is ever marked, so no wording can raise a completion's expected reward.
"""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from clrs_data.clrs_text._marking._items import Item, items_in
from clrs_data.clrs_text._marking._passage import (
    DOUBT,
    VALUE,
    Numbers,
    Passage,
    numbers_of,
    of_kind,
    row_lengths_of,
)
from clrs_data.clrs_text._marking._question import AnswerForm

_BOX = re.compile(r"\\(?:boxed|fbox|framebox)\s?\{|[{}]")
_BRACELESS_BOX = re.compile(r"\\boxed ?(\d)(?=[$*\s]|\\[)\]]|\.?\Z|\.\s)")  # LaTeX boxes one digit.
_TAG = re.compile(r"<((?:final_)?answer)>(.*?)(?=</?\1>|\Z)", re.IGNORECASE | re.DOTALL)
_DENIAL = re.compile(rf"{DOUBT}(?: be)?[ $*\\(]*\Z", re.IGNORECASE)
_ALTERNATIVE = re.compile(r"\}(?:[ ,$*]|\\\))*+or (?:[ $*(\[]|\\\()*+-?\d", re.IGNORECASE)
_BOLD = re.compile(r"\*\*.+?\*\*:?")
_HEADING = re.compile(rf"{VALUE} *+:")
_FENCE = re.compile(r"```[^`]*+```")
_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}+(?:(?:\\?,|\{,\}|\u202f)\d{3})++(?!\d)")

# The labels, the most explicit first. Each match runs as far as its label reaches.
_ANSWER = (
    r"(?:(?<![a-z])answer|答案) *+(?:\([^)\n]{0,30}\) *+)?[:=]"
    rf"|^[# ]*+(?:final )?answer *+(?=$|[-\u2013—]|{VALUE})"
)
_AT_ONCE = rf"[\s:(]*+(?:{VALUE}|[ ,()]|\n(?!\n))++"
_LABELS = [
    re.compile(pattern, re.IGNORECASE | re.MULTILINE)
    for pattern in (
        rf"(?:{_ANSWER})(?:(?!{_ANSWER})[\s\S])*+",
        r"\banswer ++is\b[\s:]*+(?:[^.\n:]|:\s*+)*+",
        rf"^[# ]*+(?:final )?(?:result|output|solution|A) *+:{_AT_ONCE}|^####{_AT_ONCE}$",
    )
]
_RESTATED = re.compile(rf"\banswer *+(?::|is\b){_AT_ONCE}", re.IGNORECASE)


class Answer(NamedTuple):
    """A final answer."""

    numbers: Numbers
    spelling: str


class _Enclosure(NamedTuple):
    """A box or a tag."""

    content: str
    end: int
    is_void: bool  # Whether it is denied, is offered beside another value, or never closes.


def find_answer(text: str, form: AnswerForm) -> Answer | None:
    """The answer that the text commits to, or None if it commits to none or to several."""
    if not form.step and [part.shape for part in form.parts] == [()]:  # No comma can split it.
        text = _THOUSANDS.sub(lambda number: re.sub(r"\D", "", number[0]), text)
    text = _BRACELESS_BOX.sub(r"\\boxed{\1}", text)
    enclosures = _enclosures(text)
    if not enclosures:
        return _unenclosed(Passage(text, form), form)
    if any(each.is_void for each in enclosures):
        return None
    answers = [_unenclosed(Passage(each.content, form), form) for each in enclosures]
    rest = Passage(text[max(each.end for each in enclosures) :], form)
    restated = [_read(rest, group, form) for group in _labelled(rest, _RESTATED)]
    return _agreed([*answers, *restated])


def find_steps(text: str, form: AnswerForm) -> list[Numbers | None]:
    """The steps before the bar, or those of a trace that is cut off. None is a malformed one."""
    if not form.step:
        return []
    passage = Passage(text, form)
    if passage.trace is not None:
        items = list(items_in(passage.trace))
    elif re.search("[A-Za-z]", passage.outline) and find_answer(text, form):
        return []  # An answer in words, and not a lone first step.
    else:
        items = passage.items()
    if all(part.shape for part in form.step):
        items = [item for item in items if item.row_lengths]
    items = of_kind(items, form.step)
    size = len(form.step)
    return [numbers_of(items[at : at + size], form.step) for at in range(0, len(items), size)]


def _enclosures(text: str) -> list[_Enclosure]:
    """The boxes, and the tags that hold no box."""
    tags = [(tag.start(), *tag.span(2)) for tag in _TAG.finditer(text) if not any(_boxes(tag[2]))]
    found = []
    for opening, start, end in [*_boxes(text), *tags]:
        is_denied = _DENIAL.search(text[max(opening - 40, 0) : opening])
        is_void = bool(is_denied or _ALTERNATIVE.match(text, end)) or end > len(text)
        found.append(_Enclosure(text[start:end], end, is_void))
    # An empty one, or one of words beside one of numbers, only repeats the instruction.
    with_digits = [each for each in found if re.search(r"\d", each.content)]
    return with_digits or [each for each in found if re.match(r"\s*+[\\A-Za-z]", each.content)]


def _boxes(text: str) -> Iterator[tuple[int, int, int]]:
    """Where each outermost box opens, and where its content starts and ends."""
    depth = opening = start = 0
    for mark in _BOX.finditer(text):
        if depth:
            depth += -1 if mark[0] == "}" else 1
            if not depth:
                yield opening, start, mark.start()
        elif mark[0] not in "{}":
            opening, start = mark.span()
            depth = 1
    if depth:
        yield opening, start, len(text) + 1


def _unenclosed(passage: Passage, form: AnswerForm) -> Answer | None:
    """The answer of a passage that has no box or tag."""
    labelled = (_labelled(passage, label) for label in _LABELS)
    in_bold = _items_within(passage, _bold_spans(passage))
    unlabelled = (
        [group for group in passage.candidates(items) if _has_shape(group, form)]
        for items in (_standing_alone(passage, form), in_bold, passage.items())
    )
    chosen = next(filter(None, itertools.chain(labelled, unlabelled)), None)
    if chosen is None:
        return None
    restated = _labelled(passage, _RESTATED, start=chosen[-1][-1].end)
    return _agreed(_read(passage, group, form) for group in [*chosen, *restated])


def _labelled(passage: Passage, label: re.Pattern[str], start: int = 0) -> list[list[Item]]:
    """The first candidate within the reach of each label."""
    reaches = label.finditer(passage.outline, start)
    found = (passage.candidates(passage.items(*reach.span())) for reach in reaches)
    return [candidates[0] for candidates in found if candidates]


def _standing_alone(passage: Passage, form: AnswerForm) -> list[Item]:
    """The items that share a line or a bold span with their names at most, or that end a fence."""
    names = "".join(rf"|\\?\b{re.escape(name)}\b" for name in form.names)
    wordless = re.compile(rf"(?i)(?:{VALUE}|[ \t,;:=().!#]{names})++")
    lines = [line.span() for line in re.finditer(".+", passage.outline)]
    spans = [
        span for span in lines + _bold_spans(passage) if wordless.fullmatch(passage.outline, *span)
    ]
    for fence in _FENCE.finditer(passage.text):
        content = passage.outline[fence.start() : fence.end()].rstrip(" \n.)")
        if re.match(VALUE, content[-1:]):  # Any other fence holds a program.
            spans.append(fence.span())
    return _items_within(passage, spans)


def _bold_spans(passage: Passage) -> list[tuple[int, int]]:
    """The places of bold text, apart from headings such as "**Index 0:**"."""
    spans = (bold.span() for bold in _BOLD.finditer(passage.text))
    return [span for span in spans if not _HEADING.search(passage.outline, *span)]


def _items_within(passage: Passage, spans: Iterable[tuple[int, int]]) -> list[Item]:
    """The items in any of the spans, in order and once each."""
    by_place = {item.start: item for span in spans for item in passage.items(*span)}
    return [by_place[start] for start in sorted(by_place)]


def _has_shape(group: Sequence[Item], form: AnswerForm) -> bool:
    """Whether a candidate is more than lists of other lengths. A broken list may have any."""
    shapes = [row_lengths_of(part) for part in form.parts]
    has_a_part = any(item.row_lengths in shapes or not item.values for item in group)
    return has_a_part or numbers_of(group, form.parts) is not None


def _read(passage: Passage, group: Sequence[Item], form: AnswerForm) -> Answer | None:
    """A candidate as an answer, if it is well formed. Parts with names may come in any order."""
    start = group[0].start
    end = group[-1].end
    spelling = passage.text[start:end]
    if len(group) > 1 and re.match(r" ?\)", passage.outline[end : end + 2]):
        spelling = f"({spelling})"
    names = [part.name.lower() for part in form.parts]
    named = {}
    for before, item in zip([max(start - 40, 0), *(x.end for x in group)], group, strict=False):
        words = re.findall(r"\w+", passage.outline[before : item.start].lower())
        named[next((word for word in reversed(words) if word in names), None)] = item
    if len(group) == len(names) and named.keys() == set(names):
        group = [named[name] for name in names]
    numbers = numbers_of(group, form.parts)
    return None if numbers is None else Answer(numbers, spelling)


def _agreed(answers: Iterable[Answer | None]) -> Answer | None:
    """The first answer, if all are well formed and have the same numbers."""
    first, *others = answers
    if first and all(other and other.numbers == first.numbers for other in others):
        return first
    return None
