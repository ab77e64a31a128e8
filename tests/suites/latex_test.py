"""The LaTeX of reports and comparisons. `.ci/release latex` installs what compiles it."""

import math
import re
import shutil
import subprocess

import pytest
from absl.testing import absltest, parameterized

from clrs_data import suites
from tests import temporary
from tests.suites.comparison_test import SWEEP, comparison_of
from tests.suites.report_test import ODD, report_of

ALPHA = "\N{GREEK SMALL LETTER ALPHA}"
NAMES = [f"{ALPHA}=5%", "A&B_1", "#{é}^~", "[*]", "($\\", "模型 (é)"]


def latex_of(test, results):
    path = temporary.folder(test) / "table.tex"
    results.save(path)
    return path.read_text("ascii")


class TextTest(absltest.TestCase):
    def test_percentages_with_the_best_in_bold(self):
        text = latex_of(self, comparison_of(SWEEP))
        self.assertIn(
            r"4 & 37.50\,{\scriptsize$\pm$7.22} & \textbf{62.50}\,{\scriptsize$\pm$12.50} \\",
            text,
        )

    def test_ties_are_all_bold_and_nan_is_never_the_best(self):
        table = comparison_of(SWEEP, {"a": [math.nan], "b": [0.5], "c": [0.500001], "d": [0.4]})
        self.assertIn(r"4 & -- & \textbf{50.00} & \textbf{50.00} & 40.00 \\", latex_of(self, table))

    def test_the_published_score_competes_and_one_run_has_no_error(self):
        text = latex_of(self, report_of(suites.clrs30(["bfs", "dfs"])))
        self.assertIn(r"bfs & 50.00 {\scriptsize[37.50, 75.00]} & \textbf{99.73} & 50.00 &", text)
        self.assertRegex(text, r"dfs & \\textbf\{50.00\} .* & 47.79 &")
        self.assertIn("(single-task)", text)
        self.assertNotIn(r"\pm", text)

    def test_the_rows_of_joined_suites_are_told_apart(self):
        longer = suites.sweep("bfs(4)", length=[64])
        for other, names in (
            (suites.clrs30("bfs"), ["length=64", "bfs"]),
            (suites.sweep("dfs(4)", length=[8]), ["bfs & 64", "dfs & 8"]),
        ):
            for results in (report_of(longer | other), comparison_of(longer | other, {"a": [0.5]})):
                text = latex_of(self, results)
                self.assertEqual(re.findall(r"^(.*?) & (?:\\textbf.)?\d+\.", text, re.M), names)

    def test_names_stay_text(self):
        text = latex_of(self, comparison_of(SWEEP, {name: [0.5] for name in NAMES}))
        self.assertIn(r"\ensuremath{\alpha}=5\% & A\&B\_1 & \#\{\'e\}", text)
        self.assertIn("[U+6A21]", text)


@pytest.mark.slow
@absltest.skipUnless(shutil.which("pdflatex"), "It needs pdflatex.")
class CompilingTest(parameterized.TestCase):
    def check(self, results, preamble=""):
        """Compiles the table in `article`, as a float and in the text."""
        folder = temporary.folder(self)
        results.save(folder / "table.tex")
        body = r"\input{table}\begin{table}\centering\caption{A}\input{table}\end{table}"
        paper = rf"\documentclass{{article}}{preamble}\begin{{document}}{body}\end{{document}}"
        (folder / "paper.tex").write_text(paper)
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-draftmode", "paper"]
        status = subprocess.run(command, cwd=folder, capture_output=True).returncode
        log = (folder / "paper.log").read_text(errors="replace")
        self.assertEqual(status, 0, log[-2000:])
        self.assertNotRegex(log, "Overfull|Float too large|Missing character")

    def test_a_report_on_the_benchmark_fits(self):
        self.check(report_of(suites.clrs30(), lambda split: 0.75))

    def test_three_models_on_the_benchmark_fit(self):
        scores = {name: [0.5, 0.9] for name in NAMES[:3]}
        self.check(comparison_of(suites.clrs30(), scores))

    def test_more_models_shrink_to_fit(self):
        scores = {name: [0.5, 0.9] for name in NAMES}
        self.check(comparison_of(suites.clrs30(), scores), r"\usepackage{graphicx}")

    @parameterized.parameters("", r"\usepackage[T1]{fontenc}")
    def test_any_label_compiles(self, preamble):
        (split,) = suites.sweep("bfs(4)").values()
        characters = "".join(map(chr, [*range(0x500), *range(0x2000, 0x2300), 0x1D400, 0x1F600]))
        pieces = [characters[start : start + 48] for start in range(0, len(characters), 48)]
        report = report_of(dict.fromkeys([*NAMES, ODD, *pieces], split))
        self.check(report, rf"\usepackage{{graphicx}}{preamble}")


if __name__ == "__main__":
    absltest.main()
