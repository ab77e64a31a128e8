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
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from clrs_data._files import local_path, output_file
from clrs_data._plot import require_matplotlib
from clrs_data._scoring import Scores
from clrs_data.suites import _published, _tables
from clrs_data.suites._suites import Cell

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MEASURES = ("score", "exact", "valid")
_INTERVAL_ENDS = tuple(f"{name}_{end}" for name in _MEASURES for end in ("low", "high"))
MEASURED_COLUMNS = (*_MEASURES, *_INTERVAL_ENDS)

_JSON_VERSION = 2
_PICTURES = (".png", ".svg", ".pdf")


@dataclasses.dataclass(frozen=True, repr=False)
class Report:
    """What `run` found. It prints as a table.

    Attributes:
      rows: A flat dict for each split, as `pandas.DataFrame` takes them: "label", "algorithm",
        "length", the swept options and "samples", then "score", "exact" and "valid", each with the
        ends of its 95% interval, such as "score_low" and "score_high". All are from 0 to 1, and
        higher is better.
      scores: Each split's `Scores` by label, for the scores of single outputs and `per_graph`.
    """

    rows: list[dict[str, Any]]
    scores: dict[str, Scores]

    @property
    def means(self) -> dict[str, dict[str, float]]:
        """The means over "algorithms" and "categories", of the rows with a published score."""
        categories = collections.defaultdict(list)
        for row in self.rows:
            if _published.COLUMN in row:
                categories[row["category"]].append(row)
        if not categories:
            return {}
        return {
            "algorithms": _mean([row for rows in categories.values() for row in rows]),
            "categories": _mean([_mean(rows) for rows in categories.values()]),
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes it whole or not at all, as its name ends: in .csv, .json, .md or .tex."""
        forms = {".csv": self._csv, ".json": self._json, ".md": self._markdown, ".tex": self._latex}
        out = local_path(path)
        ending = out.suffix.lower()
        if ending not in forms:
            raise ValueError(
                f"Cannot write {out}. End its name in {', '.join(forms)}, or use plot."
            )
        with output_file(out) as file:
            file.write(forms[ending]().encode())

    def plot(self, path: str | os.PathLike[str] | None = None) -> "Figure":
        """Draws score against length, with a line for each family and a panel for each algorithm.

        Where lengths do not vary, each split gets a mark. `path` may end in .png, .svg or .pdf.
        """
        require_matplotlib()
        from clrs_data.suites._figure import figure_of

        if path is None:
            return figure_of(self.rows)
        out = local_path(path)
        ending = out.suffix.lower()
        if ending not in _PICTURES:
            raise ValueError(f"Cannot write {out}. End its name in {', '.join(_PICTURES)}.")
        figure = figure_of(self.rows)
        with output_file(out) as file:
            figure.savefig(file, format=ending.removeprefix("."), dpi=150)
        return figure

    def __repr__(self) -> str:
        return _tables.plain(self._table(), self._note())

    def _markdown(self) -> str:
        return _tables.markdown(self._table(), self._note())

    def _latex(self) -> str:
        return _tables.latex(self._table(), self._note())

    def _csv(self) -> str:
        text = io.StringIO()
        writer = csv.DictWriter(text, self._columns())
        writer.writeheader()
        for row in self.rows:
            writer.writerow({name: _without_formula(cell) for name, cell in row.items()})
        return text.getvalue()

    def _json(self) -> str:
        document = {
            "format_version": _JSON_VERSION,
            "rows": [_with_nulls(row) for row in self.rows],
            "means": {group: _with_nulls(mean) for group, mean in self.means.items()},
            "note": self._note(),
        }
        return json.dumps(document, indent=2) + "\n"

    def _note(self) -> str:
        note = "In brackets, 95% intervals over samples."
        return f"{note} {_published.SOURCE}" if self.means else note

    def _columns(self) -> list[str]:
        """The columns of all rows: those that describe a split, "samples", and the measured."""
        names = dict.fromkeys(name for row in self.rows for name in row)
        measured = [name for name in names if name in MEASURED_COLUMNS]
        describing = [name for name in names if name not in ("samples", *measured)]
        return [*describing, "samples", *measured]

    def _table(self) -> _tables.Table:
        """The table for reading, with each interval beside its score, and then the means."""
        hidden = {*_INTERVAL_ENDS}
        if all(map(_is_label_redundant, self.rows)):
            hidden.add("label")
        header = [name for name in self._columns() if name not in hidden]
        if _published.COLUMN in header:
            header.remove(_published.COLUMN)
            header.insert(header.index("score") + 1, _published.COLUMN)

        rows = list(self.rows)
        for group, mean in self.means.items():
            if mean["count"] > 1:
                rows.append({**mean, header[0]: f"mean of {mean['count']} {group}"})
        return [header, *([_cell_text(row, name) for name in header] for row in rows)]


def _mean(rows: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """The number of rows, and the mean of each measure and of the published score."""
    names = (*_MEASURES, _published.COLUMN)
    means = {name: statistics.fmean(row[name] for row in rows) for name in names}
    return {"count": len(rows), **means}


def _cell_text(row: Mapping[str, Cell], name: str) -> str:
    """A cell as it is printed. A measure has four decimals, and then its interval if it has one."""
    if name not in row:
        return ""
    if name not in (*_MEASURES, _published.COLUMN):
        return str(row[name])
    if f"{name}_low" not in row:
        return f"{row[name]:.4f}"
    return f"{row[name]:.4f} [{row[f'{name}_low']:.4f}, {row[f'{name}_high']:.4f}]"


def _is_label_redundant(row: Mapping[str, Cell]) -> bool:
    """Whether the label is one that `sweep` or `clrs30` made from the other cells."""
    algorithm = row["algorithm"]
    in_cells = {algorithm, f"name={algorithm}", *(f"{name}={cell}" for name, cell in row.items())}
    return in_cells.issuperset(re.split(r",(?=\w+=)", str(row["label"])))


def _without_formula(cell: Cell) -> Cell:
    """The cell, with a `'` before any text that a spreadsheet would run as a formula."""
    if isinstance(cell, str) and cell.lstrip().startswith(("-", "+", "=", "@")):
        return f"'{cell}"
    return cell


def _with_nulls(row: Mapping[str, Cell]) -> dict[str, Cell | None]:
    """The row with None for NaN and the infinities, which JSON lacks."""
    return {
        name: None if isinstance(cell, float) and not math.isfinite(cell) else cell
        for name, cell in row.items()
    }
