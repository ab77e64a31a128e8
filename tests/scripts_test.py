"""Between them, .ci/run and .ci/release run every test."""

import argparse
import itertools
import re
import shlex
import tomllib

from absl.testing import absltest, parameterized

from tests.child import ROOT

SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["pytest"]["ini_options"]
APART = [f"tests/{x}" for x in SETTINGS["norecursedirs"] if list(ROOT.glob(f"tests/{x}/*_test.py"))]


def steps_of(script):
    return re.search(r"^steps=\((.*)\)", (ROOT / ".ci" / script).read_text(), re.M)[1].split()


def selections():
    """The folder and the marks of each call that takes a whole folder, in a step that is listed."""
    parser = argparse.ArgumentParser()
    for flag in ("-m", "-k", "-n", "--dist"):
        parser.add_argument(flag)
    parser.add_argument("-q", action="store_true")
    parser.add_argument("paths", nargs="*", default=SETTINGS["testpaths"])
    for script in ("run", "release"):
        bodies = re.findall(
            r"^(\w+)\(\) {(.*?)^}", (ROOT / ".ci" / script).read_text(), re.M | re.S
        )
        listed = "".join(dict(bodies)[step] for step in steps_of(script))
        for line in re.findall(r"^ +(?:pytest|spread) (.*)", listed, re.M):
            call = parser.parse_args([*SETTINGS["addopts"], *shlex.split(line)])
            yield from ((path, call.m) for path in call.paths if not call.k)


class ScriptsTest(parameterized.TestCase):
    @parameterized.parameters(itertools.product(["tests", *APART], (False, True), (False, True)))
    def test_some_step_runs_a_test_with_these_marks(self, folder, slow, optimized):
        marks = {"slow": slow, "optimized": optimized}
        chosen = [m for path, m in selections() if path == folder and eval(m or "True", marks)]
        if optimized and folder != "tests/integrations":
            chosen = [each for each in chosen if each.startswith("optimized")]
        self.assertNotEmpty(chosen)

    def test_the_workflow_runs_every_step_of_a_release(self):
        workflow = (ROOT / ".github/workflows/release.yml").read_text()
        self.assertIn(f"step: [{', '.join(steps_of('release'))}]", workflow)


if __name__ == "__main__":
    absltest.main()
