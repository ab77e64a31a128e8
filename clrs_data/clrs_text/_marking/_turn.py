"""What a model said: its completion, less its reasoning and whatever follows its turn."""

import re
from collections.abc import Mapping
from typing import Any

from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.runtime import checks

_TAGS = "think", "thinking", "thought", "reasoning", "scratchpad", "analysis", "seed:think"
_REASONING = {  # What opens it, and what closes it.
    **{f"<{tag}>": f"</{tag}>" for tag in _TAGS},
    r"\[THINK\]": r"\[/THINK\]",
    "◁think▷": "◁/think▷",
    r"<\|(?:begin_of_thought|START_THINKING)\|>": r"<\|(?:end_of_thought|END_THINKING)\|>",
    r"<\|channel>thought": r"<channel\|>",
    r"<\|channel\|>(?:analysis|commentary)": r"<\|channel\|>final",
    r"\Aanalysis(?=\w)": "assistantfinal",  # The same, decoded without its special tokens.
}
_DELIMITER = re.compile(
    f"(?P<opens>{'|'.join(_REASONING)})|(?P<closes>{'|'.join(_REASONING.values())})"
    r"|\n\n(?P<question>\w++):(?=\n|\Z)|(?P<digit>\d++)",
    re.IGNORECASE,
)
_END_OF_TURN = re.compile(
    r"<\|(?:im_end|endoftext|end_of_text|eot_id|return|user|END_OF_TURN_TOKEN)\|>"
    r"|<\|end\|>(?!\s*+<\|start\|>assistant)"  # Channels end so too, within a turn.
    r"|</s>|<eos>|<pad>|<end_of_turn>|<turn\|>|<\uff5cend▁of▁sentence\uff5c>"
)
_SPECIAL_TOKEN = re.compile(r"<\|\w++\|>")
_REASONING_FIELDS = "reasoning_content", "reasoning", "thinking"


def text_of(completion: Any) -> str | None:
    """A string, or the last assistant message's. Anything else has none."""
    if isinstance(completion, list | tuple):
        own = (x for x in completion if isinstance(x, Mapping))
        own = (x for x in own if x.get("role", "assistant") == "assistant")
        completion = [None, *own][-1]
    if not isinstance(completion, Mapping):
        return completion if isinstance(completion, str) else None
    content, has_reasoned = completion.get("content"), any(map(completion.get, _REASONING_FIELDS))
    if isinstance(content, list):
        parts = [part for part in content if isinstance(part, Mapping)]
        has_reasoned |= any(part.get("type") in _REASONING_FIELDS for part in parts)
        texts = (part.get("text") for part in parts if part.get("type") not in _REASONING_FIELDS)
        content = "".join(text for text in texts if isinstance(text, str)) if parts else None
    if completion.get("channel") == "analysis" or (content is None and "role" in completion):
        return ""
    return "</think>" * has_reasoned + content if isinstance(content, str) else None


def spoken(completion: Any, reasoning: bool = False) -> str:
    """What follows the last reasoning. With `reasoning`, the completion begins inside some."""
    text = _END_OF_TURN.split(text_of(completion) or "", maxsplit=1)[0].replace("\r\n", "\n")
    kinds = (mark.lastgroup for mark in _DELIMITER.finditer(text))
    first = next((x for x in kinds if x in ("opens", "closes")), None)
    inside = checks.flag("reasoning", reasoning) or first == "closes"
    start, end, has_answered = 0, 0 if inside else len(text), False
    closer = ""  # Any will do for what the prompt opened.
    for mark in _DELIMITER.finditer(text):
        if mark["closes"] and re.match(closer, mark[0], re.IGNORECASE):
            start, end, inside, has_answered, closer = mark.end(), len(text), False, False, ""
        elif inside:
            continue
        elif mark["opens"]:
            end, inside = mark.start(), True
            closer = next(
                y for x, y in _REASONING.items() if re.match(x, text[end : end + 40], re.I)
            )
        elif mark["digit"]:
            has_answered = True
        elif has_answered and mark["question"] in registry.algorithm_names():
            end = mark.start()  # A base model goes on.
            break
    return _SPECIAL_TOKEN.sub(" ", text[start:end])
