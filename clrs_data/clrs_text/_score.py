"""Compares a model's completion with a record's answer."""

import re
from typing import NamedTuple

_TOKEN = re.compile(r"[][(),]|[^][(),\s]+")
_BLANK_LINE = re.compile(r"\n\r?\n")


class Score(NamedTuple):
    """Which parts of a completion are right.

    Attributes:
      final: Whether the final answer is.
      trace: Whether every step before it is, or `None` if the answer has no trace.
    """

    final: bool
    trace: bool | None


def score(completion: object, answer: str) -> Score:
    """Scores by exact match, apart from spacing.

    Args:
      completion: What the model wrote after the question. It is read up to its first blank line,
        and its final answer is what follows the last `|`. Anything that is not text is wrong.
      answer: The record's `answer`.
    """
    if not isinstance(answer, str):
        raise TypeError(f"answer must be a record's 'answer', got {type(answer).__name__}.")
    true_trace, true_final = _parts(answer)
    trace, final = _parts(completion) if isinstance(completion, str) else (None, None)
    return Score(final == true_final, None if true_trace is None else trace == true_trace)


def _parts(text: str) -> tuple[list[str] | None, list[str]]:
    trace, bar, final = _BLANK_LINE.split(text.lstrip(), maxsplit=1)[0].rpartition("|")
    return _TOKEN.findall(trace) if bar else None, _TOKEN.findall(final)
