"""The 32 algorithms, checked without dm-clrs."""

import functools

import jax
import numpy as np
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from tests import probes, seeded_cases, solvers

pool = functools.cache(functools.partial(seeded_cases.pool, cd))

N = 7
ASCENDING = np.arange(N)
COMPLETE, EMPTY, PATH = np.ones((N, N)), np.zeros((N, N)), np.eye(N, k=1)
ON_A_CIRCLE = {"x": np.cos(ASCENDING * 0.8), "y": np.sin(ASCENDING * 0.8)}

ATTAINED = {
    "insertion_sort": {"key": ASCENDING},
    "bubble_sort": {"key": ASCENDING},
    "quicksort": {"key": ASCENDING},
    "minimum": {"key": ASCENDING},
    "binary_search": {"key": ASCENDING, "target": 0},
    "find_maximum_subarray": {"key": ASCENDING},
    "find_maximum_subarray_kadane": {"key": ASCENDING},
    "matrix_chain_order": {"p": [1, 2, 3, 4, 5, 6, 7]},
    "optimal_bst": {"p": ASCENDING[1:], "q": ASCENDING},
    "activity_selector": {"s": ASCENDING, "f": ASCENDING + 1},
    "task_scheduling": {"d": ASCENDING + 1, "w": ASCENDING},
    "dfs": {"A": COMPLETE},
    "topological_sort": {"A": EMPTY},
    "strongly_connected_components": {"A": EMPTY},
    "articulation_points": {"A": COMPLETE},
    "bridges": {"A": COMPLETE},
    "bfs": {"A": PATH, "s": 0},
    "bellman_ford": {"A": PATH, "s": 0},
    "dijkstra": {"A": PATH, "s": 0},
    "mst_prim": {"A": COMPLETE, "s": 0},
    "dag_shortest_paths": {"A": PATH, "s": 0},
    "floyd_warshall": {"A": COMPLETE},
    "naive_string_matcher": {"text": "aaaab", "pattern": "ab"},
    "segments_intersect": {"x": [0, 1, 0, 1], "y": [0, 1, 1, 0]},
    "graham_scan": {"x": [0, 9, -9, 0.1, -1, 2, 1], "y": [0, 9, 9, 3, 5, 7, 4.5]},
    "jarvis_march": ON_A_CIRCLE,
}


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


class SeededDataTest(parameterized.TestCase):
    @parameterized.product(name=list(cd.SPECS), case=list(seeded_cases.CASES))
    def test_digest(self, name, case):
        self.assertEqual(probes.digest(pool(name, case)), seeded_cases.DIGESTS[name][case])

    @parameterized.product(name=list(cd.SPECS), case=list(seeded_cases.CASES))
    def test_outputs_agree_with_an_independent_solver(self, name, case):
        for sample in probes.samples(pool(name, case)):
            solvers.check(name, sample)

    @parameterized.parameters(*cd.SPECS)
    def test_containers_and_dtypes(self, name):
        feedback = pool(name, "defaults")
        for part in (feedback.features.inputs, feedback.features.hints, feedback.outputs):
            self.assertIsInstance(part, tuple)
        self.assertEqual(feedback.features.lengths.dtype, np.int32)
        for probe in probes.all_probes(feedback):
            is_index = probe.type_ in ("pointer", "should_be_permutation")
            self.assertIsInstance(probe.data, jax.Array)
            self.assertEqual(probe.data.dtype, np.int32 if is_index else np.float32)


class StepBoundTest(parameterized.TestCase):
    def lengths_and_bound(self, name, problem):
        feedback = cd.trace(name, **problem)
        n = probes.arrays(feedback)["pos"].shape[1]
        task = cd.make(name, n - {"optimal_bst": 1, "bipartite_matching": 2}.get(name, 0))
        self.assertEqual(task.num_nodes, n)
        return np.asarray(feedback.features.lengths), task.max_steps

    def test_every_algorithm_has_a_worst_case(self):
        self.assertCountEqual([*ATTAINED, *EXHAUSTED], cd.SPECS)

    @parameterized.parameters(*ATTAINED)
    @pytest.mark.sweep
    def test_the_worst_case_attains_the_bound(self, name):
        lengths, bound = self.lengths_and_bound(name, ATTAINED[name])
        self.assertEqual(lengths.tolist(), [bound])

    @parameterized.parameters(*EXHAUSTED)
    @pytest.mark.sweep
    def test_no_small_input_passes_the_bound(self, name):
        lengths, bound = self.lengths_and_bound(name, EXHAUSTED[name]())
        self.assertBetween(lengths.max(), bound / 2, bound)


if __name__ == "__main__":
    absltest.main()
