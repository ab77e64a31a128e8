"""What releases promised: the digests of the data that they added, and their manuals' samples."""

import json
import shutil
import subprocess

import jax
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data.distributions import Uniform
from tests import pages, probes
from tests.child import ROOT
from tests.samplers.algorithms.additions_test import ADDED

FAMILIES = [
    "erdos_renyi",
    "sparse_erdos_renyi",
    "block_model",
    "watts_strogatz",
    "barabasi_albert",
    "regular",
    "delaunay",
    "geometric",
    "tree",
    "grid",
    "path",
]


def keyed(*arguments, **options):
    return lambda: cd.make(*arguments, **options).sample(jax.random.key(0), 4, hints=False)


def augmented():
    task, key = cd.make("bridges", 5), jax.random.key(0)
    problems, _ = cd.augment.relabel(task, task.problems(key, 4), key)
    return task.replace(length=7).run(cd.augment.causal(task, problems, key, 2)[0], hints=False)


CASES = {
    **{
        f"seeded {x}": lambda x=x: cd.build_sampler(x, 4, 7, seed=0)[0].next()
        for x in (*ADDED, "vertex_cover")
    },
    **{
        f"mixed {x}": keyed(x, (5, 7))
        for x in (*ADDED[:3], "edmonds_karp", "knapsack", "kmp_matcher", "vertex_cover")
    },
    **{f"sparse {x}": keyed("dijkstra", 9, graph=x, sparse=True) for x in FAMILIES},
    "sparse communities": keyed("tarjan_scc", 9, sparse=True),
    "sparse vertex_cover": keyed("vertex_cover", 9, sparse=True),
    "shifts": keyed(
        "dijkstra",
        9,
        graph=["tree", "erdos_renyi"],
        p=Uniform(0.2, 0.6),
        directed=True,
        weight_levels=(1, 2),
    ),
    "salsa": lambda: next(cd.salsa_batches("dfs", "ws_16", 4)),
    "augmented": augmented,
}
STORED = ROOT / "tests/stored/added_digests.json"
RELEASES = {"0.1.0": "ff2b10f", "0.2.0": "1d07750", "0.3.0": "ab0f279"}
# The steps of docs/upgrading.md that a released sample needs, as the text to replace.
UPGRADE_STEPS = {"--max-chars 2000": "--max-chars 3000"}


@pytest.mark.slow
@pytest.mark.optimized
class DigestTest(parameterized.TestCase):
    @parameterized.parameters(list(CASES))
    def test_digest(self, case):
        self.assertEqual(
            probes.digest(CASES[case](), scalars=False), json.loads(STORED.read_text())[case]
        )


def git(*arguments):
    return subprocess.run(["git", *arguments], cwd=ROOT, capture_output=True, encoding="utf-8")


def released_pages():
    """Each release's own pages, some of which the manual may since have dropped."""
    for release, commit in RELEASES.items():
        listing = (
            git("ls-tree", "--name-only", commit, "docs/").stdout if shutil.which("git") else ""
        )
        for page in ["README.md", *listing.split()]:
            if page.endswith(".md"):
                yield release, page


@pytest.mark.slow
@pytest.mark.filterwarnings("default::UserWarning")  # A new warning breaks no program.
class ManualTest(parameterized.TestCase):
    @parameterized.parameters(released_pages())
    def test_a_released_pages_samples_run(self, release, page):
        shown = shutil.which("git") and git("show", f"{RELEASES[release]}:{page}")
        if not shown or not pages.python(shown.stdout):
            self.skipTest("The page had no samples, or the history is absent.")
        text = shown.stdout
        for old, new in UPGRADE_STEPS.items():
            text = text.replace(old, new)
        pages.run(self, text)


if __name__ == "__main__":
    absltest.main()
