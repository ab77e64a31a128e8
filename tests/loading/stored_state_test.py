"""Loader states that a release stored must resume to the same data for good."""

import itertools
import json

import jax
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from tests import probes
from tests.child import ROOT

FAMILIES = (
    "sparse_erdos_renyi",
    "watts_strogatz",
    "barabasi_albert",
    "delaunay",
    "tree",
    "grid",
    "path",
)


def coins(key, n):
    heads = jax.random.bernoulli(key, 0.3, (n, n))
    return heads | heads.T


LOADERS = {
    "whole": lambda: cd.Loader(cd.training_tasks("kmp_matcher"), 4, seed=1),
    "chunked": lambda: cd.Loader(cd.training_tasks("bfs")[:2], 4, seed=2**32 - 1, chunk_length=5),
    "families": lambda: cd.Loader(
        [cd.make("bfs", 6, graph=each) for each in FAMILIES], 4, hints=False
    ),
    "own function": lambda: cd.Loader(cd.make("dijkstra", 6, graph=coins), 4, hints=False),
}


def continuation(loader):
    """Digests of the discrete probes, and sums of the inputs, which may differ by rounding."""
    batches = [feedback for _, feedback in itertools.islice(loader, len(FAMILIES))]
    sums = [float(probe.data.sum()) for batch in batches for probe in batch.features.inputs]
    return {"digests": [probes.digest(batch, scalars=False) for batch in batches], "sums": sums}


class StoredStateTest(parameterized.TestCase):
    @parameterized.parameters(*LOADERS)
    @pytest.mark.slow_except("whole")
    def test_version_1_resumes(self, name):
        stored = json.loads((ROOT / "tests/stored/loader_state_v1.json").read_text())[name]
        loader = LOADERS[name]()
        loader.set_state(stored["state"])
        cd.compare_trees(continuation(loader), stored["continuation"], rtol=1e-5)


if __name__ == "__main__":
    absltest.main()
