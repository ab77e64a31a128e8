"""The benchmark's strict score, which compares a completion's spelling with a record's answer."""

import re
from typing import NamedTuple

from clrs_data.clrs_text._marking._finding import find_answer
from clrs_data.clrs_text._marking._items import DECORATION, items_in
from clrs_data.clrs_text._marking._passage import Passage
from clrs_data.clrs_text._marking._question import AnswerForm, Part, read_question
from clrs_data.clrs_text._marking._turn import spoken
from clrs_data.specs import SPECS, Stage, names_in

_TOKEN = re.compile(r"[][(),]|[^][(),\s]+")
_OUTPUTS = sorted({name for spec in SPECS.values() for name in names_in(spec, Stage.OUTPUT)})


class Score(NamedTuple):
    """Which parts of a completion are right.

    Attributes:
      final: Whether the final answer is.
      trace: Whether every step before it is, or `None` if the answer has no trace.
    """

    final: bool
    trace: bool | None


def score(
    completion: object, answer: str, *, reasoning: bool = False, question: str | None = None
) -> Score:
    """Finds the answer as `reward` does, and scores it by exact match, apart from spacing.

    Args:
      completion: Text, or chat messages. Anything else is wrong.
      answer: The record's `answer`.
      reasoning: As in `reward`.
      question: The record's `question`. With it, an input that the completion repeats is known
        to be no answer.
    """
    if not isinstance(answer, str):
        raise TypeError(f"answer must be a record's 'answer', got {type(answer).__name__}.")
    true_trace, bar, true_final = spoken(answer).rpartition("|")
    if question is None:
        form = _form_like(true_final, has_trace=bool(bar))
    else:
        form = read_question(question.partition(":")[0], question).form
    said = spoken(completion, reasoning, question)
    found = find_answer(said, form)
    final = found is not None and _tokens(found.spelling) == _tokens(true_final)
    if not bar:
        return Score(final, None)
    trace = Passage(said, form).trace
    return Score(final, trace is not None and _tokens(trace) == _tokens(true_trace))


def _form_like(final: str, has_trace: bool) -> AnswerForm:
    """The form that a record's final answer shows."""
    parts = []
    for item in items_in(final):
        rows = item.rows or []
        shape = (len(rows), rows[0]) if len(rows) > 1 else tuple(rows)
        parts.append(Part("", shape, whole=not re.search("[.e]", final[item.start : item.end])))
    return AnswerForm(parts, parts if has_trace else [], _OUTPUTS, inputs={})


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(DECORATION.sub(" ", text))
