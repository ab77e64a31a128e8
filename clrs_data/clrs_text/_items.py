"""The numbers and the bracketed arrays in a text. It reads each character once."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = re.compile(
    r"(?P<label>\b[A-Za-z_]\w*+)(?:[ *`\"]{0,3}[:=])"
    r"|(?P<number>(?<![\w.])[-−]?\d++(?:\.\d++)?+(?:[eE][-+]?\d++)?+)"  # noqa: RUF001
    r"|(?P<bracket>[][])"
    r"|\w++"
)


class Item(NamedTuple):
    values: list[float]
    rows: list[int] | None  # How many each inner list has, or the one list. None for a bare number.
    label: str | None  # The `name:` before it.


def items_in(text: str) -> Iterator[Item]:
    """A list that is never closed is left out."""
    depth, label = 0, None
    values: list[float] = []
    ends: list[int] = []
    for token in _TOKEN.finditer(text):
        if token["number"]:
            values.append(float(token["number"].replace("−", "-")))  # noqa: RUF001
            if not depth:
                yield Item(values, None, label)
                values, label = [], None
        elif token["bracket"] == "[":
            depth += 1
        elif token["bracket"] and depth:
            depth -= 1
            if len(values) > (ends[-1] if ends else 0):
                ends.append(len(values))
            if not depth:
                rows = [end - start for start, end in zip([0, *ends], ends, strict=False)]
                yield Item(values, rows, label)
                values, ends, label = [], [], None
        elif not depth:
            label = token["label"]
