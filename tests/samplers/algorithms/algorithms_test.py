"""Bounds on steps that no simple problem attains, on every small input."""

import numpy as np
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from tests import probes
from tests.contract.worst_cases import ATTAINED


def _every(shape, base):
    """Every array of this shape with entries below `base`."""
    size = int(np.prod(shape))
    return np.indices((base,) * size).reshape(size, -1).T.reshape(-1, *shape)


def _every_flow_network():
    networks = np.pad(_every((3, 3), 2), ((0, 0), (1, 4), (4, 1)))
    networks[:, 0, 1:4] = networks[:, 4:7, 7] = 1
    return {"A": networks}


def _every_weighted_graph():
    upper = np.zeros((4**6, 4, 4))
    upper[:, *np.triu_indices(4, 1)] = _every((6,), 4)
    return {"A": upper + upper.mT}


def _every_match():
    texts, patterns = _every((6,), 2).repeat(8, axis=0), np.tile(_every((3,), 2), (64, 1))
    return {"text": np.hstack([texts, patterns]), "pattern": patterns}


EXHAUSTED = {
    "quickselect": lambda: {"key": _every((5,), 5)},
    "heapsort": lambda: {"key": _every((5,), 5)},
    "lcs_length": lambda: {"x": _every((7,), 3)[:, :4], "y": _every((7,), 3)[:, 4:]},
    "mst_kruskal": _every_weighted_graph,
    "bipartite_matching": _every_flow_network,
    "kmp_matcher": _every_match,
}


class StepBoundTest(parameterized.TestCase):
    def lengths_and_bound(self, name, problem):
        feedback = cd.trace(name, **problem)
        n = probes.arrays(feedback)["pos"].shape[1]
        task = cd.make(name, n - {"optimal_bst": 1, "bipartite_matching": 2}.get(name, 0))
        self.assertEqual(task.num_nodes, n)
        return np.asarray(feedback.features.lengths), task.max_steps

    def test_every_algorithm_has_a_worst_case(self):
        self.assertContainsSubset(cd.SPECS, [*ATTAINED, *EXHAUSTED])

    @parameterized.parameters(*EXHAUSTED)
    @pytest.mark.slow
    def test_no_small_input_passes_the_bound(self, name):
        lengths, bound = self.lengths_and_bound(name, EXHAUSTED[name]())
        self.assertBetween(lengths.max(), bound / 2, bound)


if __name__ == "__main__":
    absltest.main()
