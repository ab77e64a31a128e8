"""The pieces of a text that are marked as its answer."""

import itertools
import re
from collections.abc import Iterable, Iterator

from clrs_data.clrs_text._marking._items import DECORATION, NUMBER

DOUBT = re.compile(
    r"\b(?:no|not|never|n?either|n?or|cannot|but|except|unless|if|whether|than|maybe|perhaps"
    r"|possibly|might|could|suppose|assume|try|example|doubt|unlikely|wait|wrong|incorrect"
    r"|false)\b|n['\u2019]t\b|\?",
    re.IGNORECASE,
)
REASON = r"\b(?:because|since|where|which)\b"
_NAMING = "the|final|answer|is|and|at|index|node|position|vertex|list|array|matrix|[a-z](?= *+[:=])"
_DENIED = re.compile(
    r"(?:\b(?:not|never|if|whether|wrong|incorrect|doubt|deny|reject|suppose|opposite|reverse)"
    r"|n['\u2019]t)(?: (?:think|sure|be|that|of|the|final))*[ $*\\(]*\Z",
    re.IGNORECASE,
)
_BOX = re.compile(r"\\(?:boxed|fbox|framebox)\s?\{|[{}]")
_TAG = re.compile(r"<((?:final_)?answer)>(.*?)(?=</?\1>|\Z)", re.IGNORECASE | re.DOTALL)
_LABELS = (
    r"(?<![a-z])(?:answer|答案)[ *_\"}]{0,4}[:=]|^[#* ]{0,8}(?:final )?answer[* ]{0,4}$",
    r"\banswer[ *]{1,4}is\b",
)
_SENTENCE_END = re.compile(rf"[.!] ++(?=[A-Z])|![*\s]*+\Z|{REASON}")


def filler(names: Iterable[str]) -> re.Pattern[str]:
    """What may stand beside the values in a whole answer: punctuation, and words that name them."""
    words = "|".join([*map(re.escape, names), _NAMING])
    return re.compile(rf"(?:[\s,;:=()]|\\?\b(?:{words})\b)*+", re.IGNORECASE)


def undecorated(text: str) -> str:
    return DECORATION.sub(" ", text)


def marked(text: str, naming: re.Pattern[str]) -> list[list[str]]:
    """By kind, the most explicit first: boxes, tags, labels and "answer is". Each has a digit."""
    tagged = ((tag.start(), tag[2]) for tag in _TAG.finditer(text))
    labelled = (
        [(at, text[piece]) for at, piece in _labelled(text, label, naming)] for label in _LABELS
    )
    return [
        [
            f"not {piece}" if _DENIED.search(text[max(at - 40, 0) : at]) else piece
            for at, piece in kind
            if re.search(r"\d", piece)
        ]
        for kind in (_boxed(text), tagged, *labelled)
    ]


def set_apart(text: str, heading: str, naming: re.Pattern[str]) -> list[tuple[int, slice]]:
    """Code fences and lesser labels. Scratch work has those too, so they must end the text."""
    label = (
        rf"^[#* ]{{0,8}}(?:final )?(?:A|result|output|solution|{re.escape(heading)})\**+:|^####"
        r"|^```\w*+$"
    )
    pieces = [each for each in _labelled(text, label, naming) if re.search(r"\d", text[each[1]])]
    return [] if not pieces or re.search(r"\d", text[pieces[-1][1].stop :]) else pieces


def _boxed(text: str) -> Iterator[tuple[int, str]]:
    depth = at = start = 0
    for mark in _BOX.finditer(text):
        if not depth and len(mark[0]) > 1:
            (at, start), depth = mark.span(), 1
        elif depth:
            depth += -1 if mark[0] == "}" else 1
            if not depth:
                yield at, text[start : mark.start()]
    if depth:
        yield at, f"{text[start:]} (cut off)"


def _labelled(text: str, label: str, naming: re.Pattern[str]) -> Iterator[tuple[int, slice]]:
    """A label marks the rest of its sentence, and the lines after it that hold only values."""
    labels = re.finditer(label, text, re.IGNORECASE | re.MULTILINE)
    spans = [*(each.span() for each in labels), (len(text), len(text))]
    for (at, start), (limit, _) in itertools.pairwise(spans):
        end = reached = start
        for line in text[start:limit].splitlines(keepends=True):
            rest, count = NUMBER.subn(" ", line)
            rest = re.sub(r"[][|&.]|\\\\|\\(?:begin|end) \w++", " ", undecorated(rest))
            if not naming.fullmatch(rest):
                if end == start:
                    stop = None if DOUBT.search(line) else _SENTENCE_END.search(line)
                    end = reached + (stop.start() if stop else len(line))
                break
            reached += len(line)
            end = reached if count or "]" in line or r"\end" in line else end
        yield at, slice(start, end)
