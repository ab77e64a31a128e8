"""A model's scores on a suite, as rows, tables and a plot."""

import collections
import csv
import dataclasses
import io
import json
import math
import os
import re
import statistics
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from clrs_data._files import local_path, output_file
from clrs_data._plot import require_matplotlib
from clrs_data._scoring import Scores
from clrs_data.suites import _published

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MEASURES = ("score", "exact", "valid")

_VERSION = 1  # Of the JSON.
_PICTURES = (".png", ".svg", ".pdf")
_LATEX = {ord(x): f"\\{x}" for x in "#$%&_{}"}
_LATEX |= {
    ord(x): f"\\text{name}{{}}"
    for x, name in zip(
        "\\~^<>|", ("backslash", "asciitilde", "asciicircum", "less", "greater", "bar"), strict=True
    )
}


@dataclasses.dataclass(frozen=True, repr=False)
class Report:
    """What `run` found. It prints as a table.

    Attributes:
      rows: A flat dict for each split, as `pandas.DataFrame` takes them: "label", "algorithm",
        "length", the swept options and "samples", then "score", "exact" and "valid", each with the
        ends of its 95% interval, such as "score_low" and "score_high".
      scores: Each split's `Scores` by label, for the scores of single outputs and `per_graph`.
    """

    rows: list[dict[str, Any]]
    scores: dict[str, Scores]

    @property
    def means(self) -> dict[str, dict[str, float]]:
        """Over "algorithms" and over "categories", of the rows that have a published score."""
        categories = collections.defaultdict(list)
        for row in self.rows:
            if _published.COLUMN in row:
                categories[row["category"]].append(row)
        groups = {
            "algorithms": [row for rows in categories.values() for row in rows],
            "categories": [_mean(rows) for rows in categories.values()],
        }
        return {name: {"count": len(rows)} | _mean(rows) for name, rows in groups.items() if rows}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes it whole or not at all, as its name ends: in .csv, .json, .md or .tex."""
        forms = {".csv": self._csv, ".json": self._json, ".md": self._markdown, ".tex": self._latex}
        out = local_path(path)
        if out.suffix.lower() not in forms:
            raise ValueError(
                f"Cannot write {out}. End its name in {', '.join(forms)}, or use plot."
            )
        with output_file(out) as file:
            file.write(forms[out.suffix.lower()]().encode())

    def plot(self, path: str | os.PathLike[str] | None = None) -> "Figure":
        """Draws score against length, with a line for each family and a panel for each algorithm.

        Where lengths do not vary, each split gets a mark. `path` may end in .png, .svg or .pdf.
        """
        require_matplotlib()
        from clrs_data.suites._figure import figure_of

        out = None if path is None else local_path(path)
        if out and out.suffix.lower() not in _PICTURES:
            raise ValueError(f"Cannot write {out}. End its name in {', '.join(_PICTURES)}.")
        figure = figure_of(self.rows)
        if out:
            with output_file(out) as file:
                figure.savefig(file, format=out.suffix.lower()[1:], dpi=150)
        return figure

    def __repr__(self) -> str:
        table = self._table(str)
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
        return "\n".join([*lines, self._note])

    @property
    def _note(self) -> str:
        source = f" {_published.SOURCE}" if self.means else ""
        return f"In brackets, 95% intervals over samples.{source}"

    def _columns(self) -> list[str]:
        """Those of any row, in the rows' own order."""
        names = dict.fromkeys(name for row in self.rows for name in row)
        return sorted(names, key=lambda x: (x == "samples") + 2 * (x.partition("_")[0] in MEASURES))

    def _table(self, escape: Callable[[str], str]) -> list[list[str]]:
        """For reading: each interval stands by its score, and the label only if it says more."""

        def text(row: dict[str, Any], name: str) -> str:
            if name not in (*MEASURES, _published.COLUMN) or name not in row:
                return _one_line(row.get(name, ""))
            ends = [f"{row[key]:.4f}" for key in (f"{name}_low", f"{name}_high") if key in row]
            return f"{row[name]:.4f}" + f" [{', '.join(ends)}]" * bool(ends)

        apart = {f"{name}_{end}" for name in MEASURES for end in ("low", "high")}
        apart |= {"label"} if all(map(_label_repeats, self.rows)) else set()
        names = [name for name in self._columns() if name not in apart]
        if _published.COLUMN in names:
            names.remove(_published.COLUMN)
            names.insert(names.index("score") + 1, _published.COLUMN)
        several = {over: x for over, x in self.means.items() if x["count"] > 1}
        means = [x | {names[0]: f"mean of {x['count']} {over}"} for over, x in several.items()]
        body = ([text(row, name) for name in names] for row in (*self.rows, *means))
        return [list(map(escape, row)) for row in (names, *body)]

    def _csv(self) -> str:
        def inert(value: Any) -> Any:  # A spreadsheet would run it as a formula.
            return re.sub(r"^(?=\s*[-+=@])", "'", value) if isinstance(value, str) else value

        writer = csv.DictWriter(text := io.StringIO(), self._columns())
        writer.writeheader()
        writer.writerows({name: inert(value) for name, value in row.items()} for row in self.rows)
        return text.getvalue()

    def _json(self) -> str:
        def finite(row: dict[str, Any]) -> dict[str, Any]:  # JSON has no NaN.
            return {
                k: None if isinstance(x, float) and not math.isfinite(x) else x
                for k, x in row.items()
            }

        means = {over: finite(row) for over, row in self.means.items()}
        document = {"format_version": _VERSION, "rows": [*map(finite, self.rows)], "means": means}
        return json.dumps(document | {"note": self._note}, indent=2) + "\n"

    def _markdown(self) -> str:
        special = r"[\\`*<>|&~$]|(?<![^\W_])_|_(?![^\W_])|\](?=[(\[])"
        head, *body = self._table(lambda text: re.sub(special, r"\\\g<0>", text))
        lines = [f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *body)]
        return "\n".join([*lines, "", self._note, ""])

    def _latex(self) -> str:
        # After a line's `\\`, a bracket or a star would be read as its argument.
        table = self._table(lambda text: re.sub(r"^(?= *[\[*])", "{}", text.translate(_LATEX)))
        first, *lines = (" & ".join(row) + r" \\" for row in table)
        start = rf"\begin{{tabular}}{{{'l' * len(table[0])}}}"
        parts = start, r"\hline", first, r"\hline", *lines, r"\hline", r"\end{tabular}"
        return "\n".join([*parts, "", self._note.translate(_LATEX), ""])


def _mean(rows: list[dict[str, Any]]) -> dict[str, float]:
    return {x: statistics.fmean(row[x] for row in rows) for x in (*MEASURES, _published.COLUMN)}


def _label_repeats(row: dict[str, Any]) -> bool:
    """Whether the label is one that `sweep` or `clrs30` made from the other cells."""
    said = {row["algorithm"], f"name={row['algorithm']}", *(f"{k}={x}" for k, x in row.items())}
    return said.issuperset(re.split(r",(?=\w+=)", row["label"]))


def _one_line(value: Any) -> str:
    return "".join(x if x.isprintable() else repr(x)[1:-1] for x in str(value))
