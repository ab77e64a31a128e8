"""Users' own problems: each odd input has a right answer, a refusal, or a documented oddity."""

import hypothesis
import networkx as nx
import numpy as np
import pytest
from absl.testing import absltest, parameterized
from hypothesis import strategies
from hypothesis.extra import numpy as arrays

import clrs_data as cd
from tests import probes, solvers

EDGE, NEGATIVE_EDGE = [[0, 1], [1, 0]], [[0, -1], [-1, 0]]


def path(*weights, undirected=False):
    matrix = np.diag(weights, 1)
    return matrix + matrix.T * undirected


RIGHT_ANSWERS = [
    ("bellman_ford", {"A": path(1, -1, 1), "s": 0}, "pi", [0, 0, 1, 2]),
    ("bellman_ford", {"A": [[0, 0], [0, -1]], "s": 0}, "pi", [0, 1]),  # The cycle is out of reach.
    ("dijkstra", {"A": path(2e9, 1, undirected=True), "s": 0}, "pi", [0, 0, 1]),
    ("mst_prim", {"A": path(2e9, 1, undirected=True), "s": 0}, "pi", [0, 0, 1]),
    ("mst_prim", {"A": NEGATIVE_EDGE, "s": 0}, "pi", [0, 0]),
    (
        "optimal_bst",
        {"p": [1e9, 2e9, 1e9], "q": [0] * 4},
        "root",
        [[0, 0, 1, 1], [0, 0, 1, 1], [0, 0, 0, 2], [0] * 4],
    ),
    ("dfs", {"A": [[-1, 0], [0, 0]]}, "adj", [[1, 0], [0, 1]]),
    ("find_maximum_subarray", {"key": [1e17, 1e17]}, "end", [0, 1]),
    ("find_maximum_subarray", {"key": [5]}, "end", [1]),
    ("quicksort", {"key": [5]}, "pred", [0]),
    ("insertion_sort", {"key": [1, 1, 1]}, "pred", [0, 0, 1]),
    ("bubble_sort", {"key": [1, 1, 1]}, "pred", [0, 0, 1]),
    ("binary_search", {"key": [1, 2, 2, 3], "target": 2}, "return", [0, 1, 0, 0]),
    ("task_scheduling", {"d": [1, 2], "w": [1, 0]}, "selected", [1, 1]),
    ("minimum", {"key": [1 + 1e-12, 1, 2]}, "min", [0, 1, 0]),
    ("kmp_matcher", {"text": "GATTACA", "pattern": "TAC"}, "match", np.eye(10)[3]),
    ("naive_string_matcher", {"text": [0, 3], "pattern": [0, 3]}, "match", [1, 0, 0, 0]),
    ("graham_scan", {"x": [0, 1], "y": [1, 0]}, "in_hull", [1, 1]),
    ("jarvis_march", {"x": [0], "y": [1]}, "in_hull", [1]),
]

ODDITIES = [
    ("task_scheduling", {"d": [2, 1], "w": [2, 1]}, "selected", [1, 0]),
    ("floyd_warshall", {"A": [[3, 1], [1, 0]]}, "Pi", [[1, 0], [1, 1]]),
    ("activity_selector", {"s": [1, 0], "f": [1, 1]}, "selected", [1, 0]),
    ("activity_selector", {"s": [0, 1], "f": [1, 1]}, "selected", [1, 1]),
    (
        "matrix_chain_order",
        {"p": [1, 0, 1, 1]},
        "s",
        [[0] * 4, [0, 0, 1, 0], [0, 0, 0, 2], [0] * 4],
    ),
    ("segments_intersect", {"x": [0.3, 0.7, 0.9, 0.6], "y": [0, 0.8, 0, 0.6]}, "intersect", 0),
    ("find_maximum_subarray", {"key": [0, 1, 0]}, "start", [0, 1, 0]),
    ("find_maximum_subarray_kadane", {"key": [0, 1, 0]}, "start", [1, 0, 0]),
    ("binary_search", {"key": [1, 2], "target": 5}, "return", [0, 1]),
    ("quickselect", {"key": [1, 2]}, "median", [0, 1]),
    ("heapsort", {"key": [1, 1]}, "pred", [1, 1]),
    ("quicksort", {"key": [1, 1, 0]}, "pred", [1, 2, 2]),
    ("dijkstra", {"A": [[0, 0, 0], [0, 0, 1], [0, 1, 0]], "s": 0}, "pi", [0, 1, 2]),
    (
        "bfs",
        {"A": [[0, 1, 1, 0], [1, 0, 0, 1], [1, 0, 0, 1], [0, 1, 1, 0]], "s": 0},
        "pi",
        [0, 0, 0, 1],
    ),
]

REFUSALS = [
    ("minimum", {"key": [1, np.nan]}, r"key\[1\] is nan"),
    ("dijkstra", {"A": [[0, np.inf], [1, 0]], "s": 0}, r"A\[0\]\[1\] is inf.*missing edge is 0"),
    ("minimum", {"key": [1e39]}, "fit float32"),
    ("minimum", {"key": [2**60 + 1, 2**60]}, "not exact"),
    ("matrix_chain_order", {"p": [1e20] * 4}, "overflows float32"),
    ("minimum", {"key": []}, "key is empty"),
    ("minimum", {"key": 3}, "must be a list of numbers"),
    ("minimum", {"key": [1, "2"]}, "1. is '2'. Use a float"),
    ("minimum", {"key": [1, 10**30]}, "integer below 2"),
    ("minimum", {"key": np.array([1, 2], object)}, "astype"),
    ("minimum", {"key": [1, None]}, "1. is None"),
    ("minimum", {"key": [[1, 2], [3]]}, "problem 1.*A batch has one size"),
    ("minimum", {"keys": [1]}, "Did you mean 'key'"),
    ("bfs", {"A": EDGE}, "'s' is missing"),
    ("bfs", {"A": [[0, 1, 0], [1, 0, 0]], "s": 0}, "must be square"),
    ("bfs", {"A": [[0, 1], [1]], "s": 0}, "rows of different lengths"),
    ("bfs", {"A": EDGE, "s": -1}, "s is -1, which is out of range"),
    ("bfs", {"A": EDGE, "s": 2}, "from 0 to 1"),
    ("bfs", {"A": EDGE, "s": 0.5}, "whole number"),
    ("bfs", {"A": [EDGE] * 2, "s": [0] * 3}, "batch sizes"),
    ("bfs", {"A": NEGATIVE_EDGE, "s": 0}, "Negative weights"),
    ("mst_kruskal", {"A": NEGATIVE_EDGE}, "Negative weights"),
    ("dijkstra", {"A": [[0, 1, 2], [0, 0, 0], [0, -2, 0]], "s": 0}, r"A\[2\]\[1\] is -2"),
    ("mst_kruskal", {"A": [[0, 0], [1, 0]]}, "must be symmetric"),
    ("mst_prim", {"A": path(1), "s": 0}, "must be symmetric"),
    ("bridges", {"A": path(1)}, "must be symmetric"),
    ("articulation_points", {"A": path(1)}, "must be symmetric"),
    ("bellman_ford", {"A": NEGATIVE_EDGE, "s": 0}, "negative cycle"),
    ("floyd_warshall", {"A": [[0, 0], [0, -1]]}, "negative cycle"),
    ("topological_sort", {"A": EDGE}, "cycle 0 -> 1 -> 0"),
    ("dag_shortest_paths", {"A": [[1]], "s": 0}, "cycle 0 -> 0"),
    ("bipartite_matching", {"A": path(1, 2, 1)}, "flow network"),
    ("bipartite_matching", {"A": path(1, 1, 1, 1)}, "flow network"),
    ("bipartite_matching", {"A": [[0]]}, "at least 2 nodes"),
    ("binary_search", {"key": [2, 1], "target": 1}, "must be sorted"),
    ("task_scheduling", {"d": [0], "w": [1]}, "whole numbers from 1"),
    ("task_scheduling", {"d": [2, 2], "w": [-1, 0]}, r"w\[0\] is negative"),
    ("task_scheduling", {"d": [2, 2], "w": [1]}, "numbers of nodes differ"),
    ("activity_selector", {"s": [2], "f": [1]}, "finishes before it starts"),
    ("optimal_bst", {"p": [1, 1], "q": [1, 1]}, "p needs 1"),
    ("graham_scan", {"x": [0, 1, 2, 3], "y": [0] * 4}, "collinear"),
    ("graham_scan", {"x": [0, 1, 2, 1], "y": [0, 0, 0, 1]}, "Points 0, 1 and 2 are collinear"),
    ("graham_scan", {"x": [0.1, 0.2, 0.3], "y": [0.3, 0.6, 0.9]}, "collinear"),
    ("jarvis_march", {"x": [0, 0, 0], "y": [2, 0, 1]}, "collinear"),
    ("jarvis_march", {"x": [0, 1, 0], "y": [2, 0, 2]}, "Points 0 and 2 are duplicates"),
    ("segments_intersect", {"x": [0, 1], "y": [0, 1]}, "4 ends"),
    ("naive_string_matcher", {"text": [0], "pattern": [1]}, "absent"),
    ("kmp_matcher", {"text": "ab", "pattern": "abb"}, "absent"),
    ("kmp_matcher", {"text": "ab", "pattern": ""}, "pattern is empty"),
    ("kmp_matcher", {"text": "abcde", "pattern": "a"}, "5 different letters"),
    ("kmp_matcher", {"text": "01", "pattern": [0]}, "Only text is text"),
    ("lcs_length", {"x": [0, 4], "y": [0]}, "out of range"),
]


def _small(*shape, least=0):
    return arrays.arrays(
        int, shape, elements=strategies.integers(least, 3), fill=strategies.nothing()
    )


class TraceTest(parameterized.TestCase):
    @parameterized.parameters(*RIGHT_ANSWERS, *ODDITIES)
    @pytest.mark.slow
    def test_answers(self, name, problem, probe, expected):
        np.testing.assert_array_equal(probes.arrays(cd.trace(name, **problem))[probe], [expected])

    @parameterized.parameters(REFUSALS)
    def test_refusals(self, name, problem, message):
        with self.assertRaisesRegex((TypeError, ValueError), message):
            cd.trace(name, **problem)

    @pytest.mark.slow
    @pytest.mark.optimized
    def test_a_long_sorted_array_needs_no_recursion(self):
        feedback = cd.trace("quicksort", key=np.arange(1100), hints=False)  # It would be 1100 deep.
        self.assertEqual(feedback.features.lengths.tolist(), [605_549])

    @parameterized.parameters(
        ("quicksort", ["key"]),
        ("optimal_bst", "pq"),
        ("bipartite_matching", "A"),
        ("task_scheduling", "dw"),
    )
    @pytest.mark.slow_except("quicksort")
    def test_a_samplers_inputs_give_its_batch_and_are_not_modified(self, name, arguments):
        batch = cd.build_sampler(name, 5, 6, seed=0)[0].next()
        given = {argument: probes.arrays(batch)[argument].astype(float) for argument in arguments}
        before = {name: values.copy() for name, values in given.items()}
        cd.compare_trees(cd.trace(name, **given), batch)
        cd.compare_trees(given, before)

    def test_a_single_argument_is_repeated_over_a_batch(self):
        graph = path(1, 1, undirected=True)
        feedback = cd.trace("dijkstra", A=graph, s=[0, 2])
        self.assertEqual(feedback.outputs[0].data.tolist(), [[0, 0, 1], [1, 2, 2]])

    def test_the_split_can_vary_within_a_batch(self):
        feedback = cd.trace("kmp_matcher", text=["abab", "abb"], pattern=["b", "bb"])
        self.assertEqual(
            probes.arrays(feedback)["string"].tolist(), [[0, 0, 0, 0, 1], [0, 0, 0, 1, 1]]
        )

    @hypothesis.given(_small(4, 4, least=-1), strategies.integers(0, 3))
    def test_bellman_ford_is_right_or_names_a_negative_cycle(self, weights, source):
        graph = nx.from_numpy_array(weights, create_using=nx.DiGraph)
        if nx.negative_edge_cycle(graph.subgraph(nx.descendants(graph, source) | {source}).copy()):
            with self.assertRaisesRegex(ValueError, "negative cycle"):
                cd.trace("bellman_ford", A=weights, s=source)
        else:
            solvers.check(
                "bellman_ford", *probes.samples(cd.trace("bellman_ford", A=weights, s=source))
            )

    @hypothesis.given(_small(2, 4), strategies.sampled_from(["graham_scan", "jarvis_march"]))
    def test_hulls_of_grid_points_are_right_or_refused(self, points, name):
        corners = np.vstack([points, np.ones(4)])
        if any(round(np.linalg.det(np.delete(corners, i, axis=1))) == 0 for i in range(4)):
            with self.assertRaisesRegex(ValueError, "collinear|duplicates"):
                cd.trace(name, x=points[0], y=points[1])
        else:
            solvers.check(name, *probes.samples(cd.trace(name, x=points[0], y=points[1])))


if __name__ == "__main__":
    absltest.main()
