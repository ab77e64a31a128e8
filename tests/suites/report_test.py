"""A report's tables and plots, from rows made up here."""

import csv
import json
import math
import operator

import pytest
from absl.testing import absltest, parameterized

from clrs_data import suites
from clrs_data.suites import _running
from tests import shared_data, temporary

ODD = "=_a|b & <i>$x$\n50% \\é"


def report_of(suite, score=lambda split: 0.5):
    def row(label, split):
        ends = {"": 0, "_low": -0.125, "_high": 0.25}
        measures = {
            x + end: score(split) + by
            for x in ("score", "exact", "valid")
            for end, by in ends.items()
        }
        return _running.describe_split(label, split) | measures

    problems = {label: _running.problem_settings(split) for label, split in suite.items()}
    return suites.Report([row(*item) for item in suite.items()], {}, problems)


class ReportTest(parameterized.TestCase):
    def saved(self, report, name):
        report.save(path := temporary.folder(self) / name)
        return path.read_bytes().decode()

    def test_the_table(self):
        lines = str(report_of(suites.sweep("bfs(4)", 9, graph=["tree"]))).splitlines()
        self.assertEqual(
            lines[0].split(), ["algorithm", "length", "graph", "samples", "score", "exact", "valid"]
        )
        self.assertStartsWith(" ".join(lines[1].split()), "bfs 4 tree 9 0.5000 [0.3750, 0.7500]")
        self.assertRegex(lines[2], "over test samples .* not over seeds")

    def test_reports_of_different_splits_join(self):
        bfs, dfs = (report_of(suites.clrs30(name)) for name in ("bfs", "dfs"))
        self.assertEqual(bfs | dfs, report_of(suites.clrs30(["bfs", "dfs"])))
        self.assertRaisesRegex(
            ValueError, "Both reports have a split 'bfs'", operator.or_, bfs, bfs
        )

    def test_a_label_stays_text(self):
        report = report_of({ODD: suites.clrs30("bfs", "val")["bfs"]}, lambda split: math.nan)
        (row,) = json.loads(self.saved(report, "a.json"), parse_constant=self.fail)["rows"]
        self.assertEqual((row["label"], row["score"]), (ODD, None))
        (row,) = csv.DictReader(self.saved(report, "a.csv").splitlines(keepends=True))
        self.assertEqual((row["label"], row["length"]), (f"'{ODD}", "16"))
        self.assertIn(r"| =\_a\|b \& \<i\>\$x\$\\n50% \\é | bfs ", self.saved(report, "a.md"))
        self.assertIn(
            r"=\_a\textbar{}b \& \textless{}i\textgreater{}\$x\$\textbackslash{}n50\% ",
            self.saved(report, "a.TEX"),
        )
        self.assertLen(str(report).splitlines(), 3)

    def test_a_label_is_not_read_as_a_number_or_as_a_rows_argument(self):
        (split,) = suites.sweep("bfs(4)").values()
        report = report_of({"1e3": split, "007": split})
        for text in (str(report), self.saved(report, "a.md"), self.saved(report, "a.tex")):
            self.assertRegex(text, r"1e3 .*\n.*007 ")
        self.assertIn("{}[1cm]", self.saved(report_of({"[1cm]": split}), "a.tex"))

    def test_the_json(self):
        document = json.loads(self.saved(report := report_of(suites.clrs30("bfs")), "a.json"))
        self.assertEqual(document["format_version"], 2)
        self.assertEqual((document["rows"], document["means"]), (report.rows, report.means))

    def test_other_endings_are_refused(self):
        report, folder = report_of(suites.sweep("bfs(4)")), temporary.folder(self)
        self.assertRaisesRegex(ValueError, ".csv, .json", report.save, folder / "a.png")
        self.assertRaisesRegex(ValueError, ".png, .svg", report.plot, folder / "a.csv")
        self.assertEmpty(list(folder.iterdir()))

    def test_the_published_means(self):
        report = report_of(suites.clrs30(), lambda split: float("sort" in split.task.name))
        algorithms, categories = report.means.values()
        self.assertEqual((algorithms["count"], categories["count"]), (30, 8))
        self.assertAlmostEqual(algorithms["triplet_gmpnn"], 0.7598, 4)
        self.assertAlmostEqual(categories["triplet_gmpnn"], 0.7414, 4)
        self.assertIn("Triplet-GMPNN (single-task)", str(report).splitlines()[0])
        self.assertAlmostEqual(algorithms["score"], 5 / 30)
        self.assertAlmostEqual(categories["score"], (1 + 1 / 12) / 8)  # With topological_sort.
        self.assertRegex(str(report), r"mean of 8 categories +0.1354 +0.7414(.|\n)*Ibarz")
        self.assertEmpty(report_of(suites.clrs30("bfs", "val")).means)

    def test_one_row_gets_no_mean(self):
        self.assertNotIn("mean of", str(report_of(suites.clrs30("bfs"))).splitlines()[-2])
        printed = str(report_of(suites.clrs30(["bfs", "dfs"])))
        self.assertIn("mean of 2 algorithms", printed)
        self.assertNotIn("mean of 1", printed)

    def test_the_published_scores_are_those_of_the_source(self):
        with shared_data.path("triplet_gmpnn.csv").open() as file:
            source = {row["algorithm"]: float(row["triplet_gmpnn"]) for row in csv.DictReader(file)}
        rows = report_of(suites.clrs30()).rows
        self.assertEqual({x["algorithm"]: round(100 * x["triplet_gmpnn"], 2) for x in rows}, source)

    def test_a_line_for_each_family(self):
        suite = suites.sweep("bfs(4)", length=[8, 4], graph={"_$^$": "tree", "b": "path"})
        report = report_of(suite, lambda split: split.task.length / 16)
        figure = report.plot(temporary.folder(self) / "a.svg")
        (axes,), (legend,) = figure.axes, figure.legends
        self.assertEqual([x.get_xydata().tolist() for x in axes.lines], [[[4, 0.25], [8, 0.5]]] * 2)
        self.assertEqual([x.get_text() for x in legend.get_texts()], ["_$^$", "b"])

    def test_a_mark_for_each_split_where_lengths_do_not_vary(self):
        (axes,) = report_of(suites.clrs30(["bfs", "dfs"])).plot().axes
        self.assertEqual([list(x.get_xdata()) for x in axes.lines], [[0.5, 0.5], [0.9973, 0.4779]])

    @pytest.mark.slow
    def test_pandas_takes_the_rows(self):
        pandas = pytest.importorskip("pandas")
        report = report_of(suites.sweep("bfs(4)", length=[4, 8], graph=["tree", "path"]))
        frame = pandas.DataFrame(report.rows)
        self.assertEqual(frame.pivot(index="length", columns="graph", values="score").shape, (2, 2))
        report.save(path := temporary.folder(self) / "a.csv")
        pandas.testing.assert_frame_equal(pandas.read_csv(path), frame)


if __name__ == "__main__":
    absltest.main()
