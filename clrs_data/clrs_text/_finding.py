"""Where in a completion the final answer stands."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

_END = re.compile(
    r"<\|(?:im_end|endoftext|eot_id|end|end_of_text)\|>|</s>|<eos>|<end_of_turn>"
    r"|\n\n[A-Za-z]\w*+:\n\w++: "  # A base model goes on to another question.
)
_THOUGHT_ENDS = re.compile(r"</(?:think|thinking|reasoning)>")
_THOUGHT_STARTS = re.compile(r"<(?:think|thinking|reasoning)>")
_LABEL = re.compile(r"\banswer\b[ *_]{0,4}(?::|=|is\b|\n)|####", re.IGNORECASE)
_BOX = re.compile(r"\\boxed\s?\{|[{}]")


def text_of(completion: Any) -> str:
    """A string, or the last assistant message's. Anything else is empty."""
    if isinstance(completion, list | tuple):
        own = (
            x
            for x in reversed(completion)
            if isinstance(x, Mapping) and x.get("role", "assistant") == "assistant"
        )
        completion = next(own, None)
    if isinstance(completion, Mapping):
        completion = completion.get("content")
    if isinstance(completion, list):
        parts = (part.get("text") for part in completion if isinstance(part, Mapping))
        completion = "".join(part for part in parts if isinstance(part, str))
    return completion if isinstance(completion, str) else ""


def spoken(text: str) -> str:
    """What follows any reasoning, up to the end of the turn. Unfinished reasoning is no answer."""
    text = _END.split(_THOUGHT_ENDS.split(text)[-1], maxsplit=1)[0]
    return _THOUGHT_STARTS.split(text, maxsplit=1)[0]


def candidates(text: str, one_line: bool) -> Iterator[list[str]]:
    """The pieces that are marked as answers, by each kind of mark, the most explicit first."""
    tagged = [piece.partition("</answer>")[0] for piece in text.split("<answer>")[1:]]
    yield [*tagged, *_boxed(text)]
    labelled = _LABEL.split(text)[1:]
    yield [piece.lstrip(" *:\n").partition("\n")[0] for piece in labelled] if one_line else labelled
    yield text.split("```")[1::2]
    yield [text]


def _boxed(text: str) -> Iterator[str]:
    depth = start = 0
    for mark in _BOX.finditer(text):
        if not depth and len(mark[0]) > 1:
            start, depth = mark.end(), 1
        elif depth:
            depth += -1 if mark[0] == "}" else 1
            if not depth:
                yield text[start : mark.start()]
