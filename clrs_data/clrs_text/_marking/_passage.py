"""The values that a text asserts, apart from those that it only mentions."""

import bisect
import math
import re
from collections.abc import Sequence

import numpy as np

from clrs_data.clrs_text._marking._items import DECORATION, Item, items_in
from clrs_data.clrs_text._marking._question import AnswerForm, Part
from clrs_data.clrs_text._printing import FIRST_STEP

Written = tuple[tuple[float, ...], ...]  # The numbers of each part of an answer or a step.

# In a passage's outline, these fill the place of a number and of a list.
_NUMBER = "\x01"
_LIST = "\x02"
VALUE = f"[{_NUMBER}{_LIST}]"

# "Not less than" and "less than or equal" compare, and cast no doubt.
DOUBT = (
    r"(?:\b(?:not(?! below| above| \w++ than)|(?<!than )or|nor|cannot|never|except|maybe"
    r"|perhaps|possibly|may|might|could|if|whether|unless|suppose|doubt|reject|wait|wrong"
    r"|anything but|incorrect)|n['\u2019]t)\b"
)
# A clause runs on past a colon, past a word of doubt, and into words that take it back.
_CLAUSE = re.compile(
    rf"(?P<doubt>{DOUBT}[\s,:]*+|\?)|(?<!{VALUE}):\s*+(?!(?:final )?answer)"
    r"|(?P<end>[.!;](?=\s)|(?<=\?)|\n|[,(] {0,8}(?=[a-z])|(?<=[a-z])\)"
    r"|:|—| - |\b(?:and|as|because|since|so)\b|\Z)"
    r"(?![\s(]{0,8}(?:(?:that|which) is )?"
    r"(?:or|unless|wait|wrong|incorrect|(?:maybe|perhaps|possibly)(?!,? *+[^\s.!)]))\b)",
    re.IGNORECASE,
)
_MENTIONED = re.compile(
    rf"^[ #]*+{_NUMBER}++[.)] ++(?=[\w{_LIST}])|\bstep {_NUMBER}++"  # The numbers of paragraphs.
    rf"|[a-z]{VALUE}++|(?<!array)(?<=\w)\({VALUE}++"  # Subscripts and arguments.
    # An operator with the operand after it, and then an operand before its operator.
    rf"|(?:(?<![-=])>|[<+/^√≠≤≥]|[!<>]=|\\(?:sqrt|neq?|[lg]eq?|times)|\bthan(?: or equal to)?"
    rf"|-(?! )|(?:^|(?<=[:={_NUMBER}{_LIST}])) {{0,4}}-) {{0,4}}{VALUE}++"
    rf"|(?<!{VALUE}){VALUE}++(?= ?[<>+/^%]| ?- ?{VALUE}|-[a-z]|\.\.| ?\\times)",
    re.IGNORECASE | re.MULTILINE,
)
_FIRST_STEP = re.compile(rf"{FIRST_STEP}[ :=]*+(?:{VALUE}|[ ,()])*+")
_WORDLESS = re.compile(rf"(?:{VALUE}|[ ,()|]|\n(?! *+\n))++")
_BESIDE = re.compile(r"(?:[ ,;()]|and)*+\n?[ (]*+")


class Passage:
    """A text in which the values that could be an answer have been located.

    Attributes:
      text: The text.
      outline: The text at the same length, with decoration blanked and each value filled in, so
        that patterns can describe what surrounds a value. Whatever asserts no answer is struck
        out: the question's own values, operands, doubted clauses and the steps of a trace.
      trace: The text of the steps before the last bar, or None if there is no bar.
    """

    def __init__(self, text: str, form: AnswerForm) -> None:
        self.text = text
        self._form = form
        items = list(items_in(text))
        self.outline = _outline(text, items, form)
        self.trace: str | None = None
        if form.step:
            self.outline = _WORDLESS.sub(self._without_steps, self.outline)
        self._items = [item for item in items if self.outline[item.start] in (_NUMBER, _LIST)]

    def _without_steps(self, run: re.Match[str]) -> str:
        """A run of values without its steps. A run with several bars is a table."""
        if run[0].count("|") != 1 or not re.search(VALUE, run[0]):
            return run[0]
        steps, _, final = run[0].partition("|")
        self.trace = self.text[run.start() : run.start() + len(steps)]
        # The answer gets a line to itself, and colons carry a label's reach over the steps.
        return f"{':' * len(steps)}\n{final}"

    def items(self, start: int = 0, end: float = math.inf) -> list[Item]:
        """The asserted items that begin between two places."""
        first = bisect.bisect_left(self._items, start, key=lambda item: item.start)
        last = bisect.bisect_left(self._items, end, key=lambda item: item.start)
        return self._items[first:last]

    def candidates(self, items: Sequence[Item]) -> list[list[Item]]:
        """The items in groups that could each be an answer, well formed or not.

        A group has an item for each part. It also takes in the items that stand right beside it,
        so that "0, 1, 2" is one malformed index, or one list without its brackets.
        """
        parts = self._form.parts
        groups: list[list[Item]] = []
        for item in of_kind(items, parts):
            if groups and (len(groups[-1]) < len(parts) or self._is_beside(groups[-1][-1], item)):
                groups[-1].append(item)
            else:
                groups.append([item])
        if all(part.shape for part in parts):  # Stray numbers are no attempt at a list.
            return [group for group in groups if group[0].rows or written(group, parts)]
        return groups

    def _is_beside(self, before: Item, item: Item) -> bool:
        # A number that ends the line before a list is no part of an answer that has only lists.
        has_number = any(not part.shape for part in self._form.parts)
        is_alike = has_number or (before.rows is None) == (item.rows is None)
        return is_alike and bool(_BESIDE.fullmatch(self.outline, before.end, item.start))


def of_kind(items: Sequence[Item], parts: Sequence[Part]) -> list[Item]:
    """The items whose kind of numbers suits the parts. "[1, 3]" may stand for two numbers."""
    if all(part.whole for part in parts):
        items = [item for item in items if all(value.is_integer() for value in item.values)]
    if any(part.shape for part in parts):
        return list(items)
    fitting = (item for item in items if item.rows is None or len(item.values) == len(parts))
    return [item._replace(values=[value], rows=None) for item in fitting for value in item.values]


def written(items: Sequence[Item], parts: Sequence[Part]) -> Written | None:
    """The items' numbers, if they have the parts' shapes. Brackets may all be left out."""
    numbers = [value for item in items for value in item.values]
    sizes = [math.prod(part.shape) for part in parts]
    if len(numbers) != sum(sizes) or not all(item.values for item in items):
        return None
    rows = [length for item in items for length in item.rows or [0]]  # A number counts as 0.
    if any(rows) and rows != [length for part in parts for length in rows_of(part) or [0]]:
        return None
    remaining = iter(numbers)
    return tuple(tuple(next(remaining) for _ in range(size)) for size in sizes)


def rows_of(part: Part) -> list[int] | None:
    """The `rows` of an item that has the part's shape."""
    return [part.shape[-1]] * math.prod(part.shape[:-1]) if part.shape else None


def _outline(text: str, items: Sequence[Item], form: AnswerForm) -> str:
    """As `Passage.outline`, but with the steps of a trace still in it."""
    outline = list(DECORATION.sub(lambda found: " " * len(found[0]), re.sub(VALUE, " ", text)))
    for item in items:
        given = form.inputs.get(item.name or "")
        filler = _NUMBER if item.rows is None else _LIST
        if given is not None and np.array_equal(given.ravel(), item.values):
            filler = "~"
        outline[item.start : item.end] = filler * (item.end - item.start)
    clauses = "".join(outline)
    for word in form.step_words:
        clauses = re.sub(rf"(?<![a-z]){re.escape(word)}(?![a-z])", " " * len(word), clauses)
    clauses = _FIRST_STEP.sub(_struck, clauses)
    return _MENTIONED.sub(_struck, _without_doubted_clauses(clauses))


def _without_doubted_clauses(outline: str) -> str:
    """The outline with each clause struck out that holds a word of doubt or a question mark."""
    pieces = []
    start = 0
    is_doubted = False
    for mark in _CLAUSE.finditer(outline):
        if mark["doubt"]:
            is_doubted = True
        elif mark["end"] is not None:
            clause = outline[start : mark.start()]
            pieces += ["~" * len(clause) if is_doubted else clause, mark[0]]
            start = mark.end()
            is_doubted = False
    return "".join(pieces)


def _struck(found: re.Match[str]) -> str:
    return "~" * len(found[0])
