"""The numbers and lists that a model's completion asserts, apart from those it only mentions.

The patterns here run on an *outline* of the text, which has the text's length. In it a number or
a list is a run of one placeholder character, and what has been struck out is a run of "~".
"""

import bisect
import math
import re
from collections.abc import Sequence

import numpy as np

from clrs_data.clrs_text._marking._items import DECORATION, Item, items_in
from clrs_data.clrs_text._marking._question import AnswerForm, Part
from clrs_data.clrs_text._printing import FIRST_STEP

Numbers = tuple[tuple[float, ...], ...]  # The numbers of each part of an answer or a step.

# In a passage's outline, these fill the place of a number and of a list.
_NUMBER = "\x01"
_LIST = "\x02"
VALUE = f"[{_NUMBER}{_LIST}]"  # A pattern for one character of either.

# "Not less than" and "less than or equal" compare, and cast no doubt.
DOUBT = (
    r"(?:\b(?:not(?! below| above| \w++ than)|(?<!than )or|nor|cannot|never|except|maybe"
    r"|perhaps|possibly|may|might|could|if|whether|unless|suppose|doubt|reject|wait|wrong"
    r"|anything but|incorrect)|n['\u2019]t)\b"
)
# The marks that divide a text into clauses. There are three kinds of match:
# - `doubt`: a word of doubt with the punctuation after it, so that "maybe, 2" is one clause;
# - no group: a colon that ends nothing, so that "not this: 2" is one clause;
# - `end`: the end of a clause, unless words follow that take it back, as in "2, or 3".
_CLAUSE_MARK = re.compile(
    rf"(?P<doubt>{DOUBT}[\s,:]*+|\?)|(?<!{VALUE}):\s*+(?!(?:final )?answer)"
    r"|(?P<end>[.!;](?=\s)|(?<=\?)|\n|[,(] {0,8}(?=[a-z])|(?<=[a-z])\)"
    r"|:|—| - |\b(?:and|as|because|since|so)\b|\Z)"
    r"(?![\s(]{0,8}(?:(?:that|which) is )?"
    r"(?:or|unless|wait|wrong|incorrect|(?:maybe|perhaps|possibly)(?!,? *+[^\s.!)]))\b)",
    re.IGNORECASE,
)
# Values that are no answer: "1. First", "Step 2", "key[2]", "f(2)", and both sides of "2 + 1".
_MENTIONED = re.compile(
    rf"^[ #]*+{_NUMBER}++[.)] ++(?=[\w{_LIST}])|\bstep {_NUMBER}++"  # The numbers of paragraphs.
    rf"|[a-z]{VALUE}++|(?<!array)(?<=\w)\({VALUE}++"  # Subscripts and arguments.
    # An operator with the operand after it, and then an operand before its operator.
    rf"|(?:(?<![-=])>|[<+/^√≠≤≥]|[!<>]=|\\(?:sqrt|neq?|[lg]eq?|times)|\bthan(?: or equal to)?"
    rf"|-(?! )|(?:^|(?<=[:={_NUMBER}{_LIST}])) {{0,4}}-) {{0,4}}{VALUE}++"
    rf"|(?<!{VALUE}){VALUE}++(?= ?[<>+/^%]| ?- ?{VALUE}|-[a-z]|\.\.| ?\\times)",
    re.IGNORECASE | re.MULTILINE,
)
# The question's own first step, which a completion may repeat.
_FIRST_STEP = re.compile(rf"{FIRST_STEP}[ :=]*+(?:{VALUE}|[ ,()])*+")
# Values with only punctuation between them, within a paragraph: a trace, a table or an answer.
_WORDLESS = re.compile(rf"(?:{VALUE}|[ ,()|]|\n(?! *+\n))++")
# What may stand between two values of one candidate, as in "0, 1 and 2".
_BESIDE = re.compile(r"(?:[ ,;()]|and)*+\n?[ (]*+")


class Passage:
    """A text in which the values that could be an answer have been located.

    Attributes:
      text: The text.
      outline: The text at the same length, with decoration blanked and each value filled in, so
        that patterns can describe what surrounds a value. Whatever asserts no answer is struck
        out: the question's own values, operands, doubted clauses and the steps of a trace.
      trace: The steps of the last "steps | answer". None if there is none, or none was asked for.
    """

    def __init__(self, text: str, form: AnswerForm) -> None:
        self.text = text
        self._form = form
        items = list(items_in(text))
        self.outline = _outline(text, items, form)
        self.trace: str | None = None
        if form.step:
            self.outline = _WORDLESS.sub(self._take_out_steps, self.outline)
        self._items = [item for item in items if self.outline[item.start] in (_NUMBER, _LIST)]

    def _take_out_steps(self, run: re.Match[str]) -> str:
        """Moves the steps of "steps | answer" to `trace`. A run with several "|" is a table."""
        if run[0].count("|") != 1 or not re.search(VALUE, run[0]):
            return run[0]
        steps, _, final = run[0].partition("|")
        self.trace = self.text[run.start() : run.start() + len(steps)]
        # The answer gets a line to itself. The steps become colons, since the patterns of labels
        # in _finding.py skip those: "Answer: steps | 2" then still labels the 2.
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
            return [group for group in groups if group[0].row_lengths or numbers_of(group, parts)]
        return groups

    def _is_beside(self, before: Item, item: Item) -> bool:
        # Where the answer has only lists, a number next to a list is no part of it.
        has_number = any(not part.shape for part in self._form.parts)
        is_alike = has_number or (before.row_lengths is None) == (item.row_lengths is None)
        return is_alike and bool(_BESIDE.fullmatch(self.outline, before.end, item.start))


def of_kind(items: Sequence[Item], parts: Sequence[Part]) -> list[Item]:
    """The items whose kind of numbers suits the parts. "[1, 3]" may stand for two numbers."""
    if all(part.is_integer for part in parts):
        items = [item for item in items if all(value.is_integer() for value in item.values)]
    if any(part.shape for part in parts):
        return list(items)
    fitting = (item for item in items if item.row_lengths is None or len(item.values) == len(parts))
    return [
        item._replace(values=[value], row_lengths=None) for item in fitting for value in item.values
    ]


def numbers_of(items: Sequence[Item], parts: Sequence[Part]) -> Numbers | None:
    """The items' numbers, if they have the parts' shapes. Brackets may all be left out."""
    numbers = [value for item in items for value in item.values]
    sizes = [math.prod(part.shape) for part in parts]
    if len(numbers) != sum(sizes) or not all(item.values for item in items):
        return None
    # A bare number has no row, and stands in these lists as a row of length 0.
    given = [length for item in items for length in item.row_lengths or [0]]
    wanted = [length for part in parts for length in row_lengths_of(part) or [0]]
    if any(given) and given != wanted:
        return None
    remaining = iter(numbers)
    return tuple(tuple(next(remaining) for _ in range(size)) for size in sizes)


def row_lengths_of(part: Part) -> list[int] | None:
    """The length of each row of a part, as in `Item.row_lengths`. None if the part is a number."""
    return [part.shape[-1]] * math.prod(part.shape[:-1]) if part.shape else None


def _outline(text: str, items: Sequence[Item], form: AnswerForm) -> str:
    """As `Passage.outline`, but with the steps of a trace still in it."""
    without_placeholders = re.sub(VALUE, " ", text)  # A completion could hold those characters.
    undecorated = DECORATION.sub(lambda found: " " * len(found[0]), without_placeholders)
    outline = list(undecorated)
    for item in items:
        given = form.inputs.get(item.name or "")
        filler = _NUMBER if item.row_lengths is None else _LIST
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
    for mark in _CLAUSE_MARK.finditer(outline):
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
