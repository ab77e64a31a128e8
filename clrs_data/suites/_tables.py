"""A table of results, and its plain and Markdown forms. A user's label stays text in each.

`tabulate` lays the tables out. The escaping is ours, since it escapes nothing for Markdown.
"""

import math
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from clrs_data.suites._intervals import Interval

_MARKDOWN_SYNTAX = re.compile(
    r"""
    [\\`*<>|&~$]
    | (?<![^\W_])_ | _(?![^\W_])  # An underscore, unless it is inside a word.
    | \](?=[(\[])                 # The bracket that would end a link's text.
    """,
    re.VERBOSE,
)


class Number(NamedTuple):
    """A measured cell.

    Attributes:
      value: A share, or the difference of two.
      error: Its standard error, or NaN if it has none.
      interval: Its 95% interval.
      competes: Whether it is among the numbers of which a paper shows the row's best in bold.
    """

    value: float
    error: float = math.nan
    interval: Interval | None = None
    competes: bool = False


Line: TypeAlias = Sequence[str | Number]


class Table(NamedTuple):
    """What is printed: a line for each split, then lines for their means, and a note below."""

    header: Sequence[str]
    splits: Sequence[Line]
    means: Sequence[Line]
    note: str


def plain(table: Table) -> str:
    """The table in aligned columns."""
    return f"{_lay_out(table, 'plain', escape=str)}\n{one_line(table.note)}"


def markdown(table: Table) -> str:
    """The table in GitHub's Markdown."""
    note = _escape_markdown(one_line(table.note))
    return f"{_lay_out(table, 'github', _escape_markdown)}\n\n{note}\n"


def one_line(text: str) -> str:
    """The text with line breaks and other unprintable characters written as in Python."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def _lay_out(table: Table, style: str, escape: Callable[[str], str]) -> str:
    import tabulate

    lines = [table.header, *table.splits, *table.means]
    header, *rows = ([escape(_cell_text(cell)) for cell in line] for line in lines)
    # Left to parse numbers, it would print the label "1e3" as 1000.
    return tabulate.tabulate(rows, header, tablefmt=style, disable_numparse=True)


def _cell_text(cell: str | Number) -> str:
    if isinstance(cell, str):
        return one_line(cell)
    text = f"{cell.value:.4f}"
    if not math.isnan(cell.error):
        text += f" ± {cell.error:.4f}"
    if cell.interval is not None and not math.isnan(cell.interval.low):
        text += f" [{cell.interval.low:.4f}, {cell.interval.high:.4f}]"
    return text


def _escape_markdown(text: str) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", text)
