"""The numbers and the bracketed arrays in a text. It reads each character once."""

import re
from collections.abc import Iterator
from typing import NamedTuple

# Markdown, LaTeX and JSON that change how a value looks, and not what it is.
DECORATION = re.compile(
    r"```\w*+(?=\n)|(?m:^ {0,8}[-•] (?=[A-Za-z*`]))|[*$`\"'{}]|\\[][(){},;:! ]"
    r"|\\(?:boxed|fbox|(?:text|math)(?:bf|it|rm|sf|tt)?|left|right|displaystyle|q?quad)\b"
)
NUMBER = re.compile(
    r"(?<![\w.])(?P<sign>[-+\u2212\u2013])?+"
    r"(?:\\[dt]?frac\{(?P<above>-?\d++)\}\{(?P<below>\d++)\}"
    r"|(?P<digits>\d++(?:\.\d++|\.(?=[eE][-+]?\d))?+|\.\d++)"
    r"(?:[eE](?P<exponent>[-+]?\d++)|/(?P<divisor>\d++)"
    r"| ?(?:\\times|\\cdot|[x*\u00d7]) ?10\^\{?(?P<power>[-+]?\d++)\}?)?+)"
    r"(?!\w|\.\d| ?\*\*? ?\d)"
)
_TOKEN = re.compile(
    r"(?P<label>\b[A-Za-z_]\w*+)[ *`\"}$]{0,3}[:=]"
    f"|(?P<number>{NUMBER.pattern})"
    r"|(?P<opens>\[|\\begin\{(?:[bp]?matrix|array\}\{[lcr]++)\})"
    r"|(?P<closes>\]|\\end\{(?:[bp]?matrix|array)\})|(?P<row>\\\\|;)"
    rf"|(?P<blank>{DECORATION.pattern}|[,&]|(?<=\d)\.(?!\.))|\w++|\S"
)


class Item(NamedTuple):
    values: list[float]
    rows: list[int] | None  # How many each inner list has, or the one list. None for a bare number.
    label: str | None  # The `name:` before it.
    start: int
    end: int


def items_in(text: str) -> Iterator[Item]:
    """A list that is never closed, or holds anything but numbers, has no values."""
    depth, start, label = 0, 0, None
    values: list[float] = []
    ends: list[int] = []
    for token in _TOKEN.finditer(text):
        kind = token.lastgroup
        value = _value(token) if kind == "number" else None
        if kind == "opens":
            start, depth = start if depth else token.start(), depth + 1
        elif not depth:
            if value is not None:
                yield Item([value], None, label, *token.span())
            label = label if kind == "blank" else token["label"]
        elif value is not None:
            values.append(value)
        elif kind in ("closes", "row"):
            depth -= kind == "closes"
            if len(values) > (ends[-1] if ends else 0):
                ends.append(len(values))
            if not depth:
                rows = [end - first for first, end in zip([0, *ends], ends, strict=False)]
                if values:  # A column is a list.
                    yield Item(
                        values, rows if max(rows) > 1 else [len(rows)], label, start, token.end()
                    )
                values, ends, label = [], [], None
        elif kind != "blank":
            if values:
                yield Item([], [], label, start, token.start())
            depth, values, ends, label = 0, [], [], None
    if values:
        yield Item([], [], label, start, len(text))


def _value(number: re.Match[str]) -> float | None:
    power = number["exponent"] or number["power"] or 0
    value = float(f"{number['above'] or number['digits']}e{power}")
    if not (divisor := float(number["below"] or number["divisor"] or 1)):
        return None
    if number["divisor"] and (value / divisor).is_integer():  # "0/1" offers a choice.
        return None
    return value / divisor * (1 if number["sign"] in (None, "+") else -1)
