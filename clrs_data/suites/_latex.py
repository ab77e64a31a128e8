"""A table of results as LaTeX for a paper: in percent, with each row's best score in bold."""

import math
import re
import string
import unicodedata

from clrs_data.suites._tables import Line, Number, Table, one_line

_ESCAPES = str.maketrans(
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
# What pylatexenc writes for most other characters compiles only with some package.
_NEEDS_NO_PACKAGE = re.compile(
    "(?![«»ÐÞðþĄąĐđĘęĮįŉŊŋŲų])[¡-žΑ-Ωα-ωϵ–—‘’“”†‡•…ℓ←→↔−∞≈≠≤≥√∈]"  # noqa: RUF001
)
_TEMPLATE = string.Template(
    r"""% To \input inside a table environment or in the text. It needs no package.
% With graphicx, a table that is wider than the line shrinks to fit.
\begingroup
\footnotesize
\setlength{\tabcolsep}{3pt}
\renewcommand{\arraystretch}{1.1}
\sbox0{\begin{tabular}{@{}$alignments@{}}
\hline
$blocks
\hline
\end{tabular}}
\ifdefined\resizebox\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi
\par\smallskip{\centering\usebox0\par}
\smallskip\raggedright\noindent $note\par
\endgroup
"""
)


def latex(table: Table) -> str:
    """The table as a `tabular` with its note, which can be `\\input` as it is."""
    lines = [*table.splits, *table.means]
    header = " & ".join(map(_heading, table.header)) + r" \\"
    blocks = ["\n".join(map(_line_text, block)) for block in (table.splits, table.means) if block]
    return _TEMPLATE.substitute(
        alignments="".join(map(_alignment, zip(*lines, strict=True))),
        blocks="\n\\hline\n".join([header, *blocks]),
        note=_escape(f"Numbers are percentages. {table.note}"),
    )


def _alignment(column: Line) -> str:
    """Numbers stand to the right, unless intervals of different widths follow them."""
    numbers = [cell for cell in column if isinstance(cell, Number)]
    return "r" if numbers and all(number.interval is None for number in numbers) else "l"


def _heading(text: str) -> str:
    """A column's heading. A remark in parentheses goes below the name, and both are small."""
    name, parenthesis, remark = text.partition(" (")
    if not parenthesis:
        return _escape(text)
    return rf"\scriptsize\shortstack[r]{{\strut {_escape(name)}\\({_escape(remark)}}}"


def _line_text(line: Line) -> str:
    """One row of the `tabular`. Numbers that print the same are tied, and all of them are bold."""
    rivals = [cell.value for cell in line if isinstance(cell, Number) and cell.competes]
    known = [value for value in rivals if not math.isnan(value)]
    best = _percent(max(known)) if len(known) > 1 else None
    cells = [_escape(cell) if isinstance(cell, str) else _number(cell, best) for cell in line]
    return " & ".join(cells) + r" \\"


def _number(number: Number, best: str | None) -> str:
    if math.isnan(number.value):
        return "--"
    text = _percent(number.value)
    if number.competes and text == best:
        text = rf"\textbf{{{text}}}"
    if not math.isnan(number.error):
        text += rf"\,{{\scriptsize$\pm${_percent(number.error)}}}"
    if number.interval is not None and not math.isnan(number.interval.low):
        low, high = map(_percent, number.interval)
        text += rf" {{\scriptsize[{low}, {high}]}}"
    return text


def _percent(share: float) -> str:
    return f"{100 * share:.2f}"


def _escape(text: str) -> str:
    """The text in ASCII that LaTeX prints as that text."""
    composed = unicodedata.normalize("NFC", one_line(text))
    escaped = "".join(map(_escape_character, composed))
    # After the `\\` that ends a row, a bracket or a star would be read as its argument.
    if escaped.lstrip().startswith(("[", "*")):
        return "{}" + escaped
    return escaped


def _escape_character(character: str) -> str:
    """A character's LaTeX, or its code point if it has none that works without a package."""
    from pylatexenc.latexencode import unicode_to_latex

    if character.isascii():
        return character.translate(_ESCAPES)
    if _NEEDS_NO_PACKAGE.match(character):
        encoded = unicode_to_latex(character, unknown_char_warning=False)
        if encoded.isascii():
            return encoded
    return f"[U+{ord(character):04X}]"
