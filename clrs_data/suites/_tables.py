"""Cells of text as a table: plain, in Markdown or in LaTeX. A user's label stays text in each.

`tabulate` lays the tables out. The escaping is ours, since it escapes nothing for Markdown and
misses some of LaTeX's characters.
"""

import re
from collections.abc import Callable, Sequence
from typing import TypeAlias

Table: TypeAlias = Sequence[Sequence[str]]
"""The header, and then the rows."""

_MARKDOWN_SYNTAX = re.compile(
    r"""
    [\\`*<>|&~$]
    | (?<![^\W_])_ | _(?![^\W_])  # An underscore, unless it is inside a word.
    | \](?=[(\[])                 # The bracket that would end a link's text.
    """,
    re.VERBOSE,
)
_LATEX_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "#$%&_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def plain(table: Table, note: str) -> str:
    """The table in aligned columns, with a note below it."""
    return f"{_lay_out(table, 'plain', escape=str)}\n{note}"


def markdown(table: Table, note: str) -> str:
    """The table in GitHub's Markdown, with a note below it."""
    return f"{_lay_out(table, 'github', _escape_markdown)}\n\n{note}\n"


def latex(table: Table, note: str) -> str:
    """The table as a `tabular` that needs no package, with a note below it."""
    return f"{_lay_out(table, 'latex_raw', _escape_latex)}\n\n{_escape_latex(note)}\n"


def _lay_out(table: Table, style: str, escape: Callable[[str], str]) -> str:
    import tabulate

    header, *rows = ([escape(_one_line(cell)) for cell in row] for row in table)
    # Left to parse numbers, it would print the label "1e3" as 1000.
    return tabulate.tabulate(rows, header, tablefmt=style, disable_numparse=True)


def _one_line(text: str) -> str:
    """The text with line breaks and other unprintable characters written as in Python."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def _escape_markdown(text: str) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", text)


def _escape_latex(text: str) -> str:
    escaped = text.translate(_LATEX_ESCAPES)
    # After the `\\` that ends a row, a bracket or a star would be read as its argument.
    if escaped.lstrip().startswith(("[", "*")):
        return "{}" + escaped
    return escaped
