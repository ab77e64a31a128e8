"""Compares a model's completion with a record's answer."""

import re
from typing import NamedTuple

from clrs_data.clrs_text._marking._finding import filler, marked, undecorated
from clrs_data.clrs_text._marking._turn import spoken

_PLAIN = re.compile(r"[][(),|\s\d.e+-]++")
_TOKEN = re.compile(r"[][(),]|[^][(),\s]+")
_BLANK_LINE = re.compile(r"\n\n")


class Score(NamedTuple):
    """Which parts of a completion are right.

    Attributes:
      final: Whether the final answer is.
      trace: Whether every step before it is, or `None` if the answer has no trace.
    """

    final: bool
    trace: bool | None


def score(completion: object, answer: str, *, reasoning: bool = False) -> Score:
    """Scores by exact match, apart from spacing.

    Args:
      completion: Text, or chat messages. As in `reward`, reasoning is dropped and a marked answer
        is taken. It is read up to its first blank line, and its final answer is what follows the
        last `|`. Anything that is not text is wrong.
      answer: The record's `answer`.
      reasoning: As in `reward`.
    """
    if not isinstance(answer, str):
        raise TypeError(f"answer must be a record's 'answer', got {type(answer).__name__}.")
    true_trace, true_final = _parts(spoken(answer))
    trace, final = _parts(spoken(completion, reasoning))
    return Score(final == true_final, None if true_trace is None else trace == true_trace)


def _parts(text: str) -> tuple[list[str] | None, list[str]]:
    first = _BLANK_LINE.split(text.lstrip(), maxsplit=1)[0]
    if not _PLAIN.fullmatch(first) and (kinds := [*filter(None, marked(text, filler(())))]):
        pieces = {" ".join(undecorated(piece).split()).strip(": .") for piece in kinds[0]}
        first = pieces.pop() if len(pieces) == 1 else ""
    trace, bar, final = first.rpartition("|")
    return _TOKEN.findall(trace) if bar else None, _TOKEN.findall(final)
