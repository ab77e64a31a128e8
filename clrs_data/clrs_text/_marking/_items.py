"""The numbers and the bracketed lists in a text, found in one pass."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

# Markdown, LaTeX, HTML and JSON that change how a value looks, and not what it is.
DECORATION = re.compile(
    r"```\w*+(?=\n)|(?m:^ {0,8}[-•>] (?!\d))|[*$`\"{}]|(?<![a-z])'|'(?![a-z])"
    r"|\\[][(){},;:! ]|(?<=\d)~(?=[-\d])|</?\w++>|&nbsp;|\\hspace\{[\w.]++\}"
    r"|\\(?:boxed|fbox|(?:text|math)(?:bf|it|rm|sf|tt)?|left|right|[bB]igg?[lr]?|displaystyle"
    r"|q?quad|(?:en|thin)?space)\b"
)
_LETTER = r"[^\W\u4e00-\u9fff]"  # Chinese puts no space between a word and a number.
NUMBER = re.compile(
    rf"(?<!{_LETTER})(?<!\.)(?P<sign>[-+\u2212\u2013])?+"
    r"(?:\\[dt]?frac\{(?P<above>-?\d++)\}\{(?P<below>\d++)\}"
    r"|(?P<digits>\d++(?:\.\d++|\.(?=[eE][-+]?\d))?+|\.\d++)"
    r"(?:[eE](?P<exponent>[-+]?\d++)|/(?P<divisor>\d++)"
    r"| ?(?:\\times|\\cdot|[x*\u00d7]) ?10\^\{?(?P<power>[-+]?\d++)\}?)?+)"
    rf"(?!{_LETTER}|\.\d)"
)
_TOKEN = re.compile(
    r"(?P<name>\b[A-Za-z_]\w*+)[ *`\"}$]{0,3}[:=]"
    f"|(?P<number>{NUMBER.pattern})"
    r"|(?P<opens>\[|\\begin\{(?:[bp]?matrix|array\}\{[lcr]++)\})"
    r"|(?P<closes>\]|\\end\{(?:[bp]?matrix|array)\})|(?P<row>\\\\|;)"
    rf"|(?P<blank>{DECORATION.pattern}|[,&]|(?<=\d)\.(?!\.))|{_LETTER}++|\S"
)


class Item(NamedTuple):
    """A number, or a list or matrix of numbers, and its place in a text."""

    values: list[float]  # Empty for a list that is never closed, or that holds anything else.
    row_lengths: list[int] | None  # One for a list, and several for a matrix. None for a number.
    name: str | None  # The `name:` or `name =` before it.
    start: int
    end: int


def items_in(text: str) -> Iterator[Item]:
    """The text's items, in order."""
    tokens = _TOKEN.finditer(text)
    name = None
    for token in tokens:
        value = _value(token)
        if value is not None:
            yield Item([value], None, name, *token.span())
        elif token["opens"]:
            values, rows, end = _rest_of_list(tokens, len(text))
            if any(rows):
                yield Item(values, rows, name, token.start(), end)
        if not token["blank"]:
            name = token["name"]


def _rest_of_list(tokens: Iterator[re.Match[str]], size: int) -> tuple[list[float], list[int], int]:
    """The values, the rows' lengths and the end of a list whose opening bracket has been read."""
    rows: list[list[float]] = [[]]
    depth = 1
    for token in tokens:
        value = _value(token)
        if value is not None:
            rows[-1].append(value)
        elif token["opens"]:
            depth += 1
        elif token["closes"] or token["row"]:
            rows.append([])
            depth -= bool(token["closes"])
        elif not token["blank"]:
            return [], list(map(len, rows)), token.start()
        if not depth:
            values = list(itertools.chain.from_iterable(rows))
            lengths = [len(row) for row in rows if row]
            is_column = len(lengths) == len(values)
            return values, [len(values)] if is_column else lengths, token.end()
    return [], list(map(len, rows)), size


def _value(token: re.Match[str]) -> float | None:
    """The number that a token spells, if it spells one."""
    if not token["number"]:
        return None
    power = token["exponent"] or token["power"] or 0
    value = float(f"{token['above'] or token['digits']}e{power}")
    divisor = float(token["below"] or token["divisor"] or 1)
    if divisor == 0 or (token["divisor"] and (value / divisor).is_integer()):
        return None  # "0/1" offers a choice between two answers.
    sign = 1 if token["sign"] in (None, "+") else -1
    return sign * value / divisor
