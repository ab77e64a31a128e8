"""Several models' scores on one suite, each over its training seeds."""

import collections
import dataclasses
import itertools
import statistics
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

from clrs_data.samplers.runtime import checks
from clrs_data.samplers.sources import settings_differences
from clrs_data.suites import _published
from clrs_data.suites._intervals import Interval, standard_error, welch
from clrs_data.suites._report import Report, mean_rows
from clrs_data.suites._results import Results
from clrs_data.suites._rows import MEASURES, Row, describing_columns, description_of, naming_columns
from clrs_data.suites._tables import Line, Number, Table

_OWN_COLUMNS = {"model", "seeds", *(f"{name}_error" for name in MEASURES)}


def compare(reports: Mapping[str, Iterable[Report] | Report]) -> "Comparison":
    """The table of several models, with each score's mean and standard error over seeds.

    Where each algorithm is trained apart, join one seed's reports with `|`.

    Args:
      reports: For each model's name, a report for each of its training seeds. The first model is
        the baseline of the printed differences. All must be of the same splits, though their
        tasks may differ in what only changes the probes, such as `sparse`, and sweeps in seed.
    """
    if not isinstance(reports, Mapping) or not reports:
        raise TypeError('Give reports by model, as in compare({"mpnn": [report, other_report]}).')
    listed = {model: _seeds_of(model, given) for model, given in reports.items()}
    named = [
        (f"{model}[{number}]", report)
        for model, seeds in listed.items()
        for number, report in enumerate(seeds)
    ]
    for name, report in named:
        _require_own_labels_and_columns(name, report)
    # Every pair is checked, since two reports that differ may both match one without `problems`.
    for first, second in itertools.combinations(named, 2):
        _require_same_splits(*first, *second)
    return Comparison(listed)


@dataclasses.dataclass(frozen=True, repr=False)
class Comparison(Results):
    """What `compare` found. It prints, plots, saves and loads as a `Report` does.

    Its JSON has "format_version" 1, "rows", and under "reports" the JSON of each model's reports.

    Attributes:
      reports: Each model's reports, one for each seed.
      rows: A flat dict for each model and split, as `pandas.DataFrame` takes them. It has "model",
        a report's columns up to "samples", and "seeds". Then come the means of "score", "exact" and
        "valid", each with its standard error, such as "score_error". One seed's errors are NaN.
    """

    reports: dict[str, list[Report]]
    rows: list[Row] = dataclasses.field(init=False, compare=False)

    _JSON_VERSION = 1
    _BAND = "score ± standard error over seeds"

    def __post_init__(self) -> None:
        rows = []
        for model in self.reports:
            summaries = self._summaries(model)
            for split in self._first.rows:
                rows.append({"model": model, **description_of(split), **summaries[split["label"]]})
        object.__setattr__(self, "rows", rows)

    def difference(self, model: str, baseline: str, measure: str = "score") -> list[Row]:
        """How far a model's mean is above a baseline's, with Welch's 95% interval over seeds.

        The interval needs three seeds or more. With two noisy seeds against five steady ones, it
        covers the true difference only 89% of the time.

        Args:
          model: The name of a model.
          baseline: The name of another.
          measure: "score", "exact" or "valid".

        Returns:
          A dict of "label", "difference", "low" and "high" for each split, and then for each of the
          table's means. The ends are NaN if a model has one seed, or if no model's seeds differ.
        """
        for name in (model, baseline):
            if name not in self.reports:
                raise ValueError(checks.unknown("model", name, self.reports))
        if measure not in MEASURES:
            raise ValueError(checks.unknown("measure", measure, MEASURES))
        ours = self._by_seed(model, measure)
        theirs = self._by_seed(baseline, measure)
        return [
            {
                "label": label,
                "difference": statistics.fmean(ours[label]) - statistics.fmean(theirs[label]),
                **welch(ours[label], theirs[label])._asdict(),
            }
            for label in ours
        ]

    @property
    def _first(self) -> Report:
        """The report that gives the splits their order and their description."""
        return next(iter(self.reports.values()))[0]

    def _by_seed(self, model: str, measure: str) -> dict[str, list[float]]:
        """The model's value for each seed, by the label of a split or of a mean."""
        values: dict[str, list[float]] = {row["label"]: [] for row in _all_rows(self._first)}
        for report in self.reports[model]:
            for row in _all_rows(report):
                values[row["label"]].append(row[measure])
        return values

    def _summaries(self, model: str) -> dict[str, Row]:
        """The model's cells from "seeds" on, by the label of a split or of a mean."""
        summaries: dict[str, Row] = {}
        for measure in MEASURES:
            for label, values in self._by_seed(model, measure).items():
                summary = summaries.setdefault(label, {"seeds": len(values)})
                summary[measure] = statistics.fmean(values)
                summary[f"{measure}_error"] = standard_error(values)
        return summaries

    def _table(self, for_paper: bool) -> Table:
        """A column for each model and the published scores. A paper leaves out the differences."""
        first = self._first
        baseline, *others = self.reports
        columns = [(model, self._score_cells(model)) for model in self.reports]
        seeds = ", ".join(f"{model}: {len(each)}" for model, each in self.reports.items())
        notes = [f"Mean score ± standard error over seeds ({seeds})."]
        if others and not for_paper:
            columns += [(f"{x} - {baseline}", self._difference_cells(x, baseline)) for x in others]
            notes.append("In brackets, Welch's 95% intervals over seeds.")
        if first.means:
            columns.append((_published.HEADING, _published_cells(first)))
            notes.append(_published.SOURCE)
        naming = naming_columns(first.rows)

        def line(row: Row) -> Line:
            numbers = [cells.get(row["label"], "") for _, cells in columns]
            return [*(str(row.get(name, "")) for name in naming), *numbers]

        header = [*naming, *(heading for heading, _ in columns)]
        means = [line(row | {naming[0]: row["label"]}) for row in mean_rows(first)]
        return Table(header, list(map(line, first.rows)), means, " ".join(notes))

    def _score_cells(self, model: str) -> dict[str, Number]:
        return {
            label: Number(summary["score"], summary["score_error"], competes=True)
            for label, summary in self._summaries(model).items()
        }

    def _difference_cells(self, model: str, baseline: str) -> dict[str, Number]:
        return {
            row["label"]: Number(row["difference"], interval=Interval(row["low"], row["high"]))
            for row in self.difference(model, baseline)
        }

    def _plotted_rows(self) -> dict[str, list[Row]]:
        by_model: dict[str, list[Row]] = {model: [] for model in self.reports}
        for row in self.rows:
            plotted = {name: cell for name, cell in row.items() if name != "model"}
            plotted["score_low"] = row["score"] - row["score_error"]
            plotted["score_high"] = row["score"] + row["score_error"]
            by_model[row["model"]].append(plotted)
        return by_model

    def _document(self) -> dict[str, Any]:
        reports = {
            model: [report._document() for report in seeds] for model, seeds in self.reports.items()
        }
        return {"format_version": self._JSON_VERSION, "rows": self.rows, "reports": reports}

    @classmethod
    def _from_document(cls, document: dict[str, Any]) -> Self:
        stored = document["reports"]
        if not isinstance(stored, dict) or not stored or not all(map(_is_seeds, stored.values())):
            raise ValueError("It has no reports by model. Give the file as save wrote it.")
        reports = {model: map(Report._from_document, seeds) for model, seeds in stored.items()}
        return cls(compare(reports).reports)


def _all_rows(report: Report) -> list[Row]:
    return [*report.rows, *mean_rows(report)]


def _published_cells(report: Report) -> dict[str, Number]:
    return {
        row["label"]: Number(row[_published.COLUMN], competes=True)
        for row in _all_rows(report)
        if _published.COLUMN in row
    }


def _is_seeds(stored: object) -> bool:
    return isinstance(stored, list) and all(isinstance(each, dict) for each in stored)


def _seeds_of(model: object, given: Iterable[Report] | Report) -> list[Report]:
    """A model's reports as a list, in which none comes twice."""
    if not isinstance(model, str):
        raise TypeError(f"A model's name must be text, and {model!r} is not.")
    seeds: Sequence[object] = list(given) if isinstance(given, Iterable) else [given]
    reports = [seed for seed in seeds if isinstance(seed, Report)]
    if not reports or len(reports) < len(seeds):
        raise TypeError(
            f"{model} must have a list of reports, one for each seed. Report.load opens a file."
        )
    if len(set(map(id, reports))) < len(reports):
        raise ValueError(f"{model} has one report twice, which is no second seed. Drop the repeat.")
    return reports


def _require_own_labels_and_columns(name: str, report: Report) -> None:
    """Refuses a report whose rows or cells would overwrite each other in a comparison."""
    labels = collections.Counter(row["label"] for row in _all_rows(report))
    repeated = [label for label, count in labels.items() if count > 1]
    if repeated:
        raise ValueError(f"{name} has two rows {repeated[0]!r}. Relabel one of the splits.")
    taken = sorted(_OWN_COLUMNS.intersection(describing_columns(report.rows)))
    if taken:
        raise ValueError(f"A comparison has a column {taken[0]!r} of its own. Rename that option.")


def _require_same_splits(first_name: str, first: Report, name: str, report: Report) -> None:
    """Refuses a report that is not of the first one's splits."""
    remedy = "Run every model on the same suite."
    expected = {row["label"]: row for row in first.rows}
    found = {row["label"]: row for row in report.rows}
    unshared = sorted(expected.keys() ^ found.keys())
    if unshared:
        raise ValueError(
            f"Only one of {first_name} and {name} has the split {unshared[0]!r}. {remedy}"
        )
    for label in expected:
        if label in first.problems and label in report.problems:
            differences = settings_differences(first.problems[label], report.problems[label])
        else:
            differences = settings_differences(_cells(expected[label]), _cells(found[label]))
        if differences:
            raise ValueError(
                f"The split {label!r} changes from {first_name} to {name}: {differences}. {remedy}"
            )


def _cells(row: Row) -> dict[str, str]:
    """What an older report tells of a split's problems. As text, NaN equals itself."""
    return {name: str(cell) for name, cell in description_of(row).items()}
