"""Comparisons over seeds, and the JSON of reports and comparisons, from rows made up here."""

import csv
import dataclasses
import json
import math

import numpy as np
from absl.testing import absltest, parameterized
from scipy import stats

import clrs_data as cd
from clrs_data import suites
from clrs_data.suites._intervals import welch
from tests import temporary
from tests.child import ROOT
from tests.suites.report_test import ODD, report_of

STORED = ROOT / "tests/stored"
SWEEP = suites.sweep("bfs(4)", length=[4, 8])
SCORES = {"mpnn": [0.25, 0.5, 0.375], "ours": [0.75, 0.5]}


def reports_of(suite, scores):
    """A report for each score, of which a split of length 8 gets half, and dfs a quarter."""

    def share(split):
        return {8: 0.5}.get(split.task.length, 1) * {"dfs": 0.25}.get(split.task.name, 1)

    return [report_of(suite, lambda split, x=score: x * share(split)) for score in scores]


def comparison_of(suite, scores=SCORES):
    return suites.compare({model: reports_of(suite, each) for model, each in scores.items()})


def words(line):
    return " ".join(line.split())


class ComparisonTest(parameterized.TestCase):
    def test_rows_have_the_mean_and_its_standard_error(self):
        rows = comparison_of(SWEEP).rows
        self.assertEqual(
            " ".join(rows[0]),
            "model label algorithm length samples seeds "
            "score score_error exact exact_error valid valid_error",
        )
        self.assertEqual([row["label"] for row in rows], [*SWEEP] * 2)
        for row in rows:
            values = np.array(SCORES[row["model"]]) * 4 / row["length"]
            found = row["seeds"], row["score"], row["valid_error"]
            np.testing.assert_allclose(found, (len(values), values.mean(), stats.sem(values)))

    def test_a_difference_has_welchs_interval(self):
        first, second = comparison_of(SWEEP).difference("ours", "mpnn")
        low, high = stats.ttest_ind(
            *reversed(SCORES.values()), equal_var=False
        ).confidence_interval()
        cd.compare_trees(list(first.values())[1:], [0.25, low, high])
        self.assertEqual((second["label"], second["difference"]), ("length=8", 0.125))

    @parameterized.parameters(
        ((3, 3), (1, 1)), ((3, 3), (1, 4)), ((3, 10), (4, 1)), ((5, 5), (1, 2))
    )
    def test_the_interval_covers_the_true_difference(self, counts, deviations):
        rng = np.random.default_rng(0)
        firsts = rng.normal(0.7, deviations[0] / 100, (1000, counts[0]))
        seconds = rng.normal(0.6, deviations[1] / 100, (1000, counts[1]))
        lows, highs = np.transpose(list(map(welch, firsts, seconds)))
        self.assertBetween(np.mean((lows < 0.1) & (highs > 0.1)), 0.925, 0.98)

    @parameterized.parameters(([0.5], [0.25, 0.75]), ([0.1] * 3, [0.7] * 3))
    def test_there_is_no_interval_where_no_variance_is_known(self, first, second):
        table = comparison_of(SWEEP, {"a": first, "b": second})
        row = table.difference("a", "b")[0]
        self.assertTrue(math.isnan(row["low"]) and math.isnan(row["high"]))
        self.assertEqual(math.isnan(table.rows[0]["score_error"]), len(first) == 1)
        self.assertNotRegex(str(table), r"nan|\[")

    def test_a_seed_that_gave_nan_is_not_dropped(self):
        table = comparison_of(SWEEP, {"a": [0.5, math.nan, 0.25], "b": [0.25, 0.5]})
        self.assertTrue(math.isnan(table.rows[0]["score"]))
        self.assertTrue(np.isnan(list(table.difference("a", "b")[0].values())[1:]).all())

    def test_the_table(self):
        header, first, _, note = map(words, str(comparison_of(SWEEP)).splitlines())
        self.assertEqual(header, "length mpnn ours ours - mpnn")
        self.assertStartsWith(first, "4 0.3750 ± 0.0722 0.6250 ± 0.1250 0.2500 [-0.")
        self.assertIn("over seeds (mpnn: 3, ours: 2)", note)

    def test_a_mean_over_algorithms_is_taken_within_each_seed(self):
        table = comparison_of(suites.clrs30(["bfs", "dfs"]))
        means = np.array(SCORES["mpnn"]) * (1 + 0.25) / 2
        line = f"mean of 2 algorithms {means.mean():.4f} ± {stats.sem(means):.4f}"
        self.assertRegex(words(str(table).splitlines()[3]), f"^{line} .* 0.7376$")
        self.assertEqual(table.difference("ours", "mpnn")[-1]["label"], "mean of 2 algorithms")

    def test_splits_are_matched_by_label(self):
        backwards = dict(reversed(SWEEP.items()))
        reports = reports_of(SWEEP, [0.25]) + reports_of(backwards, [0.75])
        self.assertEqual([row["score"] for row in suites.compare({"a": reports}).rows], [0.5, 0.25])

    @parameterized.parameters(
        (suites.sweep("bfs(4)", length=[4]), r"a\[0\] and b\[1\] has the split 'length=8'"),
        (suites.sweep("bfs(4)", 64, length=[4, 8]), "samples was 256 and is 64"),
        (suites.sweep("dfs(4)", length=[4, 8]), "name was 'bfs' and is 'dfs'"),
        (suites.sweep("bfs(4, p=0.1)", length=[4, 8]), r"to b\[1\]: p was \[0.5\] and is \[0.1\]"),
        (suites.sweep("bfs(4, graph=tree)", length=[4, 8]), "graph was None and is 'tree'"),
    )
    def test_reports_of_other_splits_are_refused(self, other, message):
        reports = {"a": report_of(SWEEP), "b": [report_of(SWEEP), report_of(other)]}
        self.assertRaisesRegex(ValueError, message, suites.compare, reports)

    def test_an_older_report_hides_no_difference_between_newer_ones(self):
        older = dataclasses.replace(report_of(SWEEP), problems={})
        other = report_of(suites.sweep("bfs(4, p=0.1)", length=[4, 8]))
        with self.assertRaisesRegex(ValueError, r"from b\[0\] to c\[0\]: p was"):
            suites.compare({"a": older, "b": report_of(SWEEP), "c": other})

    def test_a_sweep_is_not_the_benchmarks_split(self):
        sweep = report_of(suites.sweep("bfs(64)", 32))
        for other in (sweep, dataclasses.replace(sweep, problems={})):
            with self.assertRaisesRegex(ValueError, "The split 'bfs' changes"):
                suites.compare({"a": report_of(suites.clrs30("bfs")), "b": other})

    def test_models_may_differ_in_their_probes(self):
        sparse = suites.sweep(cd.make("bfs", (4,), sparse=True, random_pos=True), seed=1)
        table = suites.compare({"a": report_of(suites.sweep("bfs(4)")), "b": report_of(sparse)})
        self.assertLen(table.rows, 2)

    def test_bad_arguments_are_refused(self):
        report = report_of(SWEEP)
        for reports in (
            [report],
            {},
            {"a": []},
            {"a": "a.json"},
            {1: [report]},
            {"a": [report, 1]},
        ):
            self.assertRaises(TypeError, suites.compare, reports)
        self.assertRaisesRegex(ValueError, "twice", suites.compare, {"a": [report] * 3})
        difference = comparison_of(SWEEP).difference
        self.assertRaisesRegex(ValueError, "Did you mean 'ours'", difference, "our", "mpnn")
        self.assertRaisesRegex(ValueError, "measure", difference, "ours", "mpnn", "samples")

    def test_a_models_name_stays_text(self):
        table = comparison_of(SWEEP, {"a": [0.5], ODD: [0.25, 0.5]})
        folder = temporary.folder(self)
        for name in ("a.csv", "a.md"):
            table.save(folder / name)
        with (folder / "a.csv").open(newline="") as file:
            self.assertEqual([row["model"] for row in csv.DictReader(file)][-1], f"'{ODD}")
        self.assertNotIn("<i>", (folder / "a.md").read_text())
        self.assertLen(str(table).splitlines(), 4)
        table.plot(folder / "a.svg")

    def test_a_curve_for_each_model(self):
        figure = comparison_of(SWEEP).plot()
        (axes,) = figure.axes
        self.assertEqual(
            [list(x.get_ydata()) for x in axes.lines], [[0.375, 0.1875], [0.625, 0.3125]]
        )
        self.assertEqual([text.get_text() for text in figure.legends[0].get_texts()], [*SCORES])
        self.assertIn("over seeds", axes.get_ylabel())

    def test_a_mark_for_each_model(self):
        (axes,) = comparison_of(suites.clrs30("bfs")).plot().axes
        self.assertEqual([list(x.get_xdata()) for x in axes.lines], [[0.375], [0.625], [0.9973]])
        (bar,) = axes.collections[1].get_segments()
        np.testing.assert_allclose(bar[:, 0], [0.5, 0.75])


def pinned(kind):
    """What the stored file of a kind was saved from."""
    suite = suites.clrs30("bfs") | suites.sweep("dfs(4)", graph=["tree"])
    if kind is suites.Report:
        return report_of(suite)
    return comparison_of(suite, {"mpnn": [0.25, 0.5], "ours": [0.75]})


class LoadTest(parameterized.TestCase):
    @parameterized.parameters(
        (suites.Report, "report_v2.json"), (suites.Comparison, "comparison_v1.json")
    )
    def test_the_current_formats_are_pinned_and_load_back(self, kind, name):
        stored = json.loads((STORED / name).read_text())
        self.assertEqual(kind.load(STORED / name), pinned(kind))
        path = temporary.folder(self) / name
        pinned(kind).save(path)
        self.assertEqual(json.loads(path.read_text(), parse_constant=self.fail), stored)

    def test_nan_loads_back(self):
        path = temporary.folder(self) / "a.json"
        report_of(SWEEP, lambda split: math.nan).save(path)
        self.assertTrue(math.isnan(suites.Report.load(path).rows[0]["score"]))

    def test_version_1_gets_the_current_score(self):
        """Release 0.3.0 wrote the file. Its eccentricity has a mean squared error of 2.5."""
        stored = json.loads((STORED / "report_v1.json").read_text())["rows"]
        with self.assertWarnsRegex(UserWarning, "edmonds_karp.* loads as NaN"):
            bfs, eccentricity, flow = suites.Report.load(STORED / "report_v1.json").rows
        self.assertEqual(bfs, stored[0])
        found = [eccentricity[name] for name in ("score_low", "score", "score_high", "exact")]
        np.testing.assert_allclose(found, [1 / 4.6964, 1 / 3.5, 1 / 2.3036, 0.25], rtol=1e-4)
        self.assertTrue(math.isnan(flow["score"]))
        self.assertEqual(flow["valid_high"], stored[2]["valid_high"])

    @parameterized.parameters(
        ("report_v1.json", '"algorithm": "bfs"', '"algorithm": "mine"', "'mine'. Register"),
        ("report_v2.json", '"format_version": 2', '"format_version": 3', "version 3.*Upgrade"),
        ("report_v2.json", '"format_version"', '"version"', "no format_version"),
        ("report_v2.json", '"score": 0.5', '"score": "0.5"', "Row 0 has no proper 'score'"),
        ("report_v2.json", '"rows"', '"lines"', "has no rows"),
        ("report_v2.json", "{", "", "is not JSON"),
        ("comparison_v1.json", "", "", "Open it with Comparison.load"),
    )
    def test_other_files_are_refused(self, name, old, new, message):
        path = temporary.folder(self) / name
        path.write_text((STORED / name).read_text().replace(old, new))
        self.assertRaisesRegex(ValueError, f"{name}.*{message}", suites.Report.load, path)


if __name__ == "__main__":
    absltest.main()
