"""Splits text into rows of cells. NetworkX's readers skip short lines, and name none in errors."""

import csv
import io
import itertools
import re
import statistics
from typing import NamedTuple

from clrs_data.samplers.adjacency import NUMBER

TOP_ROWS = 30  # The rows that decide the separator, and among which a header is sought.
COMMENT_MARK = re.compile(r"\s*(#+|%+|//)")

_LAYOUT = re.compile(r"sep=.?|[+|: ]*+---[-+|:\s]*")  # Excel's first line, and a table's rule.
_SPACE_OR_COMMENT = re.compile(r'("[^"]*")|\s#(\s.*)?$|[^\S ]')
_COMMENT_AFTER_NUMBER = re.compile(rf'(?<![^\t,;])( *+{NUMBER})\s++#\s[^\t,;"]*$')


class Row(NamedTuple):
    """A line's number, and its cells without the blank ones at the end."""

    line: int
    cells: list[str]


class Table(NamedTuple):
    """A file's rows that hold anything, and the words of the last comment above them."""

    rows: list[Row]
    comment: Row
    separator: str

    @property
    def width(self) -> int:
        """The number of cells that most rows have, and at least 2."""
        return max([2, *statistics.multimode(len(row.cells) for row in self.rows)])


def split_table(text: str, separator: str | None = None) -> Table:
    """Splits each line at the separator, as CSV does, and drops comments and empty rows."""
    separator = separator or _separator_of(text)
    rows: list[Row] = []
    comment = Row(0, [])
    lines = enumerate(io.StringIO(text), 1)
    for number, line in lines:
        if _is_comment(line, separator):
            words = re.findall(r"[^\s,;|]+", line.lstrip("#%/ "))
            if words and not rows:
                comment = Row(number, words)
            continue
        if separator == " ":
            line = _SPACE_OR_COMMENT.sub(lambda match: match[1] or " ", line.strip())
        elif "#" in line:
            line = _COMMENT_AFTER_NUMBER.sub(r"\1", line)
        # The reader takes further lines only while a quote is open.
        rest = itertools.chain([line], (more for _, more in lines))
        try:
            cells = next(csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True))
        except csv.Error as error:
            raise ValueError(f"On line {number}, a quote is unclosed or stray: {error}.") from None
        cells = [cell.strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append(Row(number, cells))
    return Table(rows, comment, separator)


def _is_comment(line: str, separator: str) -> bool:
    """Whether the line can only be a comment, a rule or `sep=`. In CSV, `#a,#b` has two cells."""
    mark = COMMENT_MARK.match(line)
    if mark is None:
        return _LAYOUT.fullmatch(line.strip()) is not None
    return separator == " " or separator not in line or line.startswith(" ", mark.end())


def _separator_of(text: str) -> str:
    """The separator that most of the first lines have outside quotes, or else a space."""
    bare = re.sub(r'(?m)^[ \t]*(#+|%+|//) .*|"[^"]*"', "", text[: 2**16])
    bare = re.sub(r"(?m)^([^\s,]+ +[^\s,]+ +\d+),(?=\d+$)", r"\1", bare)  # A decimal comma.
    lines = [line.strip() for line in bare.split("\n") if line.strip()]
    uncommented = [line for line in lines if not COMMENT_MARK.match(line)]
    top = (uncommented or lines)[:TOP_ROWS]
    counts = {separator: sum(separator in line for line in top) for separator in "\t;,|"}
    best = max(counts, key=lambda separator: counts[separator])
    spaced = sum(" " in line and best not in line for line in top)
    return best if counts[best] > spaced else " "
