"""Draws and sizes beyond the contract's, against what a release gave for them."""

import json

import jax
import numpy as np
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data.samplers.distributions.families import FAMILIES
from tests import probes
from tests.child import ROOT

KEY = np.array([0, 5], np.uint32)
STORED = json.loads((ROOT / "tests/stored/pinned_sums.json").read_text())
SMALLEST = {
    "lcs_length": 2,
    "kmp_matcher": 3,
    "naive_string_matcher": 3,
    "strongly_connected_components": 4,
}
DRAWS = {
    **{f"dense DAG on {graph}": ("dag_shortest_paths", {"graph": graph}) for graph in FAMILIES},
    **{
        f"sparse digraph on {graph}": ("dfs", {"graph": graph, "sparse": True})
        for graph in FAMILIES
    },
    "dense digraph on path": ("dfs", {"graph": "path"}),
    "sparse DAG on path": ("dag_shortest_paths", {"graph": "path", "sparse": True}),
    "sparse DAG of the benchmark's": ("topological_sort", {"sparse": True}),
    "sparse weights of the benchmark's": ("dijkstra", {"sparse": True}),
    "sparse communities": ("strongly_connected_components", {"sparse": True}),
}


def weighted_sum(values):
    """It tells places apart as a digest does, and allows for rounding."""
    values = np.asarray(values, float).ravel()
    return float(values @ np.random.RandomState(0).uniform(1, 2, len(values)))


def draws(case):
    name, options = DRAWS[case]
    problems = cd.make(name, (6, 9), **options).problems(KEY, 6)
    return {field: weighted_sum(x) for field, x in problems.items()}


def every_size(name):
    """The release showed each of these samples to be the unpadded run of its problem."""
    known = cd.training_tasks(name)[0].options
    options = {flag: known[flag] for flag in ("random_pos", "pred_as_input", "permutations")}
    options |= {k: x for k, x in {"p": (0.2, 0.5, 0.9), "chars": 2}.items() if k in known}
    task = cd.make(name, range(SMALLEST.get(name, 1), 8), **options)
    key = jax.random.key(2)
    batches = [jax.device_get(task.sample(key, 16, length=length)) for length in task.length]
    return [
        [probes.digest(batch, scalars=False)]
        + [weighted_sum(p.data) for p in probes.all_probes(batch) if p.type_ == "scalar"]
        for batch in batches
    ]


class PinnedTest(parameterized.TestCase):
    @parameterized.parameters(*STORED["draws"])
    @pytest.mark.slow_except("on path", "on sparse_erdos", "benchmark's", "communities")
    def test_graphs_of_mixed_sizes(self, case):
        cd.compare_trees(draws(case), STORED["draws"][case], rtol=1e-6)

    @parameterized.parameters(*cd.SPECS)
    @pytest.mark.slow
    def test_every_size_from_the_smallest(self, name):
        cd.compare_trees(every_size(name), STORED["every_size"][name], rtol=1e-5)


if __name__ == "__main__":
    absltest.main()
