"""What a model said: its completion, less its reasoning and whatever follows its turn."""

import re
from collections.abc import Mapping

from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.runtime import checks

_TAGS = "think", "thinking", "thought", "reasoning", "scratchpad", "analysis", "seed:think"
_REASONING = {  # What opens it, and what closes it.
    **{f"<{tag}>": f"</{tag}>" for tag in _TAGS},
    r"\[THINK\]": r"\[/THINK\]",
    "◁think▷": "◁/think▷",
    r"<\|im_start\|>think": r"<\|im_start\|>answer",
    r"<\|(?:begin_of_thought|START_THINKING)\|>": r"<\|(?:end_of_thought|END_THINKING)\|>",
    r"<\|channel>thought": r"<channel\|>",
    r"<\|channel\|>(?:analysis|commentary)": r"<\|channel\|>final",
    r"\Aanalysis(?=\w)": "assistantfinal",  # The same, decoded without its special tokens.
}
_OPENS = "|".join(_REASONING)
_DELIMITER = re.compile(
    f"(?P<opens>{_OPENS})|(?P<closes>{'|'.join(_REASONING.values())})"
    r"|\n\n(?P<question>\w++):(?=\n|\Z)|(?P<digit>\d++)",
    re.IGNORECASE,
)
_END_OF_TURN = re.compile(
    r"<\|(?:endoftext|end_of_text|eot_id|return|user|END_OF_TURN_TOKEN)\|>"
    # These two also end the reasoning within a turn.
    r"|<\|end\|>(?!\s*+<\|start\|>assistant)|<\|im_end\|>(?!\s*+<\|im_start\|>answer)"
    r"|</s>|<eos>|<pad>|<end_of_turn>|<turn\|>|<\uff5cend▁of▁sentence\uff5c>"
)
_SPELLINGS = {
    "<|begin_of_box|>": r"\boxed{",
    "<|end_of_box|>": "}",
    "__": "**",
    r"\_": "_",
    r"\mid": "|",
    r"\|": "|",
    "\uff0c": ",",
    "\uff1a": ":",
}
_UNSAID = re.compile(r"<\|\w++\|>|~~[^~\n]++~~")  # A special token, or what is struck through.
_REASONING_FIELDS = "reasoning_content", "reasoning", "thinking"


def text_of(completion: object) -> str | None:
    """A string itself, or the text of the last assistant message. Anything else has none.

    The text of a message that keeps its reasoning apart starts with a closing tag.
    """
    if isinstance(completion, list | tuple):
        messages = [x for x in completion if isinstance(x, Mapping)]
        own = [x for x in messages if x.get("role", "assistant") == "assistant"]
        completion = own[-1] if own else None
    if not isinstance(completion, Mapping):
        return completion if isinstance(completion, str) else None
    content = completion.get("content")
    has_reasoned = any(map(completion.get, _REASONING_FIELDS))
    if isinstance(content, list):
        parts = [part for part in content if isinstance(part, Mapping)]
        has_reasoned |= any(part.get("type") in _REASONING_FIELDS for part in parts)
        texts = (part.get("text") for part in parts if part.get("type") not in _REASONING_FIELDS)
        content = "".join(text for text in texts if isinstance(text, str)) if parts else None
    if completion.get("channel") == "analysis" or (content is None and "role" in completion):
        return ""
    if not isinstance(content, str):
        return None
    return f"</think>{content}" if has_reasoned else content


def opens_reasoning(prompt: object) -> bool:
    """Whether a prompt ends in an open `<think>` or its like. Messages must end on the model's."""
    text = text_of(prompt[-1:] if isinstance(prompt, list | tuple) else prompt) or ""
    return bool(re.search(rf"(?:{_OPENS})(?:<\|message\|>)?\Z", text.rstrip()[-40:], re.IGNORECASE))


def spoken(completion: object, reasoning: bool = False, question: str | None = None) -> str:
    """The text after the last reasoning, up to the end of the turn or the next question.

    Args:
      completion: Text, or chat messages.
      reasoning: Whether the completion begins inside reasoning.
      question: The one that was asked. Quoting it does not begin another.
    """
    text = _END_OF_TURN.split(text_of(completion) or "", maxsplit=1)[0].replace("\r\n", "\n")
    kinds = (mark.lastgroup for mark in _DELIMITER.finditer(text))
    first = next((kind for kind in kinds if kind in ("opens", "closes")), None)
    is_inside = checks.flag("reasoning", reasoning) or first == "closes"
    start = 0
    end = 0 if is_inside else len(text)
    has_answered = False
    closer = ""  # Any closer ends the reasoning that a prompt opened.
    for mark in _DELIMITER.finditer(text):
        if mark["closes"] and re.match(closer, mark[0], re.IGNORECASE):
            start = mark.end()
            end = len(text)
            is_inside = has_answered = False
            closer = ""
        elif is_inside:
            continue
        elif mark["opens"]:
            end = mark.start()
            is_inside = True
            opening = text[end : end + 40]
            closer = next(y for x, y in _REASONING.items() if re.match(x, opening, re.IGNORECASE))
        elif mark["digit"]:
            has_answered = True
        elif has_answered and mark["question"] in registry.algorithm_names():
            is_quoted = question and text.startswith(question.rstrip(), mark.start("question"))
            if not is_quoted:
                end = mark.start()  # A base model goes on to a question of its own.
                break
    said = text[start:end]
    for other, plain in _SPELLINGS.items():
        said = said.replace(other, plain)
    return _UNSAID.sub(" ", said)
