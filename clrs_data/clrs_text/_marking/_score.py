"""The benchmark's strict score, which compares a completion's spelling with a record's answer."""

import re
from typing import NamedTuple

from clrs_data.clrs_text._marking._finding import find_answer
from clrs_data.clrs_text._marking._items import DECORATION, items_in
from clrs_data.clrs_text._marking._passage import Passage
from clrs_data.clrs_text._marking._question import (
    AnswerForm,
    Part,
    read_question,
    words_between_values,
)
from clrs_data.clrs_text._marking._turn import spoken
from clrs_data.specs import SPECS, Stage, names_in

_TOKEN = re.compile(r"[][(),]|[^][(),\s]+")
_INPUTS = {name for spec in SPECS.values() for name in names_in(spec, Stage.INPUT)}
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
    """The benchmark's strict score: whether a completion spells the record's answer exactly.

    The answer is found as by `parse`. The final answer and the trace before the `|` must each match
    apart from spacing and formatting, so `0.50` is not `0.5`, and `[0, 1]` is not `[0 1]`. Unlike
    `reward`, it accepts no other right answer, even where the record's is one of the benchmark's
    oddities.

    Args:
      completion: Text, or chat messages. Anything else is wrong.
      answer: The record's `answer`.
      reasoning: As in `reward`.
      question: The record's `question`. With it, an input that the completion repeats is known
        by its values as well as its name.
    """
    if not isinstance(answer, str):
        raise TypeError(f"answer must be a record's 'answer', got {type(answer).__name__}.")
    true_trace, bar, true_final = spoken(answer).rpartition("|")
    said = spoken(completion, reasoning, question)
    if question is None:
        form = _form_like(true_final, true_trace if bar else None)
        # "A:" also stands for "Answer:", so a list under an input's name counts if no other does.
        found = find_answer(_without_inputs(said), form) or find_answer(said, form)
    else:
        form = read_question(question.partition(":")[0], question).form
        found = find_answer(said, form)
    final = found is not None and _tokens(found.spelling) == _tokens(true_final)
    if not bar:
        return Score(final, None)
    trace = Passage(said, form).trace
    return Score(final, trace is not None and _tokens(trace) == _tokens(true_trace))


def _form_like(final: str, trace: str | None) -> AnswerForm:
    """The form that a record's final answer and its trace, if any, show."""
    parts = []
    for item in items_in(final):
        rows = item.row_lengths or []
        shape = (len(rows), rows[0]) if len(rows) > 1 else tuple(rows)
        parts.append(
            Part("", shape, is_integer=not re.search("[.e]", final[item.start : item.end]))
        )
    step = [] if trace is None else parts
    return AnswerForm(parts, step, words_between_values(trace or ""), _OUTPUTS, inputs={})


def _without_inputs(text: str) -> str:
    """The text with each list struck out that stands under the name of an algorithm's input."""
    letters = list(text)
    for item in items_in(text):
        if item.row_lengths and item.name in _INPUTS:
            letters[item.start : item.end] = "_" * (item.end - item.start)
    return "".join(letters)


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(DECORATION.sub(" ", text))
