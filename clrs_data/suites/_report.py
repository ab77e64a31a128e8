"""One model's scores on a suite."""

import collections
import dataclasses
import statistics
from collections.abc import Mapping, Sequence
from typing import Any, Self

from clrs_data._scoring import Scores
from clrs_data.suites import _published, _stored
from clrs_data.suites._intervals import Interval
from clrs_data.suites._results import Results
from clrs_data.suites._rows import MEASURES, Row, describing_columns, naming_columns
from clrs_data.suites._tables import Line, Number, Table

_NOTE = (
    "In brackets, 95% intervals over test samples for this one trained model. They are not over "
    "seeds, and another seed's score may lie far outside them."
)


@dataclasses.dataclass(frozen=True, repr=False)
class Report(Results):
    """What `run` found. It prints as a table, and `|` joins the reports of different splits.

    The intervals are over samples. Those of "exact" and "valid" are Wilson's. The nodes of a sample
    are not independent, so the variance of "score" is taken between samples, by the delta method,
    and its interval is Wilson's at that variance. A score of exactly 0 or 1 gets Wilson's interval
    for that many samples. With no variance to measure, as for one sample, the interval is 0 to 1.

    The JSON that `save` writes has "format_version" 2, "rows", "means", "note" and "problems". In
    version 1 a scalar output counts as its squared error. `load` converts such a score, unless it
    is mixed with other outputs, as edmonds_karp's is, and then loads it as NaN. Training could draw
    the samples of version 1's sweeps, so score those again.

    Attributes:
      rows: A flat dict for each split, as `pandas.DataFrame` takes them: "label", "algorithm",
        "length", the swept options and "samples", then "score", "exact" and "valid", each with the
        ends of its 95% interval, such as "score_low" and "score_high". All are from 0 to 1, and
        higher is better.
      scores: Each split's `Scores` by label, for the scores of single outputs and `per_graph`.
        They are not saved, so a report that was loaded has none.
      problems: The settings of each split's problems by label, which `compare` checks.
    """

    rows: list[Row]
    scores: dict[str, Scores]
    problems: dict[str, dict[str, Any]] = dataclasses.field(default_factory=dict)

    _JSON_VERSION = 2
    _BAND = "score, with 95% interval over samples"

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

    def __or__(self, other: "Report") -> "Report":
        if not isinstance(other, Report):
            return NotImplemented
        shared = {row["label"] for row in self.rows} & {row["label"] for row in other.rows}
        if shared:
            raise ValueError(
                f"Both reports have a split {min(shared)!r}. Give several seeds to compare instead."
            )
        rows = self.rows + other.rows
        return Report(rows, self.scores | other.scores, self.problems | other.problems)

    def _table(self, for_paper: bool) -> Table:
        naming = naming_columns(self.rows)
        if not for_paper:
            hidden = {_published.COLUMN, "label"}.difference(naming)
            naming = [name for name in describing_columns(self.rows) if name not in hidden]
            naming.append("samples")
        measured = list(MEASURES)
        note = _NOTE
        if self.means:
            measured.insert(1, _published.COLUMN)
            note = f"{_NOTE} {_published.SOURCE}"

        def line(row: Row) -> Line:
            numbers = [_cell(row, name, for_paper) for name in measured]
            return [*(str(row.get(name, "")) for name in naming), *numbers]

        header = [_published.HEADING if name == _published.COLUMN else name for name in measured]
        means = [line(row | {naming[0]: row["label"]}) for row in mean_rows(self)]
        return Table([*naming, *header], list(map(line, self.rows)), means, note)

    def _plotted_rows(self) -> dict[str, list[Row]]:
        return {"this model": self.rows}

    def _document(self) -> dict[str, Any]:
        return {
            "format_version": self._JSON_VERSION,
            "rows": self.rows,
            "means": self.means,
            "note": self._table(for_paper=False).note,
            "problems": self.problems,
        }

    @classmethod
    def _from_document(cls, document: dict[str, Any]) -> Self:
        return cls(_stored.rows_in(document), {}, _stored.problems_in(document))


def mean_rows(report: Report) -> list[Row]:
    """The report's means of more than one number, as rows with labels."""
    return [
        {"label": f"mean of {mean['count']} {group}", **mean}
        for group, mean in report.means.items()
        if mean["count"] > 1
    ]


def _mean(rows: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """The number of rows, and the mean of each measure and of the published score."""
    names = (*MEASURES, _published.COLUMN)
    means = {name: statistics.fmean(row[name] for row in rows) for name in names}
    return {"count": len(rows), **means}


def _cell(row: Row, name: str, for_paper: bool) -> Number | str:
    """A measure with its interval. A paper has room for the score's interval alone."""
    if name not in row:
        return ""
    competes = name in ("score", _published.COLUMN)
    if f"{name}_low" not in row or (for_paper and name != "score"):
        return Number(row[name], competes=competes)
    interval = Interval(row[f"{name}_low"], row[f"{name}_high"])
    return Number(row[name], interval=interval, competes=competes)
