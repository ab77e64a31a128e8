"""Arrays and numbers that NumPy or XLA would change without a word."""

import numpy as np
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data.samplers.algorithms import _preconditions
from clrs_data.samplers.distributions import MatrixChain, Points
from tests import probes

masked = np.ma.masked
GRAPH = [[0, 0, 1], [0, 0, 20], [1, 20, 0]]
MASKED_GRAPH = np.ma.masked_equal([[0, 9, 1], [9, 0, 20], [1, 20, 0]], 9)
TINY_SQUARE = {"x": [0, 1e-170, 1e-170, 0], "y": [0, 0, 1e-170, 1e-170]}
MASKED_KEYS = np.ma.masked_equal([3, 9, 2], 9)


def matrix(rows):
    return np.array(rows).view(np.matrix)  # The constructor warns.


def weighing(weight):
    return {"A": [[0, weight, 0], [0, 0, 1], [0, 0, 0]], "s": 0}


class ArraysTest(parameterized.TestCase):
    @parameterized.named_parameters(
        ("whole", MASKED_GRAPH),
        ("rows", list(MASKED_GRAPH)),
        ("entries", [[0, masked, 1], (masked, 0, 20), [1, 20, 0]]),
        ("over_infinity", np.ma.masked_invalid(MASKED_GRAPH.astype(float).filled(np.inf))),
        ("over_a_matrix", np.ma.masked_equal(matrix(MASKED_GRAPH.data), 9)),
        ("batch", MASKED_GRAPH[None]),
        ("list_as_batch", [MASKED_GRAPH]),
        ("rows_in_a_batch", [list(MASKED_GRAPH)]),
    )
    def test_a_masked_edge_is_no_edge(self, graph):
        feedback = cd.trace("dijkstra", A=graph, s=0)
        self.assertEqual(feedback.outputs[0].data.tolist(), [[0, 2, 0]])
        cd.compare_trees(feedback, cd.trace("dijkstra", A=GRAPH, s=0))
        self.assertEqual(MASKED_GRAPH.data[0, 1], 9)

    @parameterized.parameters(
        ("minimum", {"key": MASKED_KEYS}, r"key\[1\]"),
        ("minimum", {"key": [3, 1, masked]}, r"key\[2\]"),
        ("minimum", {"key": MASKED_KEYS[None]}, r"key\[1\]"),
        ("minimum", {"key": [MASKED_KEYS]}, r"key\[1\]"),
        ("dijkstra", {"A": GRAPH, "s": masked}, "s"),
        ("dijkstra", {"A": GRAPH, "s": np.ma.masked_equal([1, 0], 1)}, "problem 0: s"),
        ("lcs_length", {"x": [0], "y": np.ma.masked_equal([0, 1], 1)}, r"y\[1\]"),
    )
    def test_nothing_else_can_be_masked(self, name, problem, entry):
        with self.assertRaisesRegex(ValueError, f"{entry} is masked"):
            cd.trace(name, **problem)

    @parameterized.named_parameters(
        ("nothing_masked", np.ma.masked_equal([3, 1, 2], 9)),
        ("matrix_as_batch", matrix([[3, 1, 2]])),
        ("masked_matrix_as_batch", np.ma.masked_equal(matrix([[3, 1, 2]]), 9)),
    )
    def test_subclasses_are_their_values(self, keys):
        cd.compare_trees(cd.trace("minimum", key=keys), cd.trace("minimum", key=[3, 1, 2]))


class NumbersTest(parameterized.TestCase):
    @parameterized.parameters(
        ("dijkstra", weighing(1e-310), r"A\[0\]\[1\] is 1e-310.*no edge"),
        ("dijkstra", weighing(1e-40), r"A\[0\]\[1\] is 1e-40.*no edge"),
        ("bellman_ford", weighing(-1e-50), "no edge"),
        ("minimum", {"key": [2e-310, 1e-310, 1]}, r"key\[0\] is 2e-310, a subnormal"),
        ("minimum", {"key": [0, -1e-310, 1]}, r"key\[1\] is -1e-310, a subnormal"),
        ("binary_search", {"key": [0, 1], "target": 1e-310}, "target is 1e-310, a subnormal"),
        ("graham_scan", TINY_SQUARE, "underflow"),
        ("jarvis_march", TINY_SQUARE, "underflow"),
        ("segments_intersect", TINY_SQUARE, "underflow"),
        ("matrix_chain_order", {"p": [1e-110] * 4}, "underflow"),
        ("minimum", {"key": [2**53 + 1, 2**53, 1e20]}, r"key\[0\] is not exact"),
        ("minimum", {"key": [0.5, np.int64(-(2**53) - 1), 1]}, r"key\[1\] is not exact"),
        ("minimum", {"key": [2**63 + 1, 2**63, -1]}, r"key\[0\] is not exact"),
        ("dfs", {"A": [[0, 0.5], np.array([2**53 + 1, 0])]}, r"A\[1\]\[0\] is not exact"),
    )
    def test_a_number_that_would_be_lost_is_refused(self, name, problem, message):
        with self.assertRaisesRegex(ValueError, message):
            cd.trace(name, **problem)

    @parameterized.parameters(
        ([1, 1e-310, 2],),
        ([2e-300, 1e-300, 1],),
        ([10**18, 0.5, 1e20],),
        (np.longdouble([3, 1, 2]) / 7,),
    )
    def test_extreme_numbers_that_do_no_harm(self, keys):
        self.assertEqual(probes.arrays(cd.trace("minimum", key=keys))["min"].tolist(), [[0, 1, 0]])

    def test_the_least_weight_keeps_its_edge(self):
        weight = np.finfo(np.float32).smallest_normal
        found = probes.arrays(cd.trace("dijkstra", **weighing(weight)))
        self.assertEqual((found["A"][0, 0, 1], found["pi"].tolist()), (weight, [[0, 0, 1]]))

    @absltest.skipIf(np.finfo(np.longdouble).nmant <= 52, "There is no float wider than float64.")
    def test_wider_floats_must_stay_apart(self):
        with self.assertRaisesRegex(ValueError, "equal in float64"):
            cd.trace("minimum", key=1 + np.longdouble([2**-60, 0, 1]))

    def test_only_products_that_matter_must_not_underflow(self):
        _preconditions.turns_do_not_underflow(Points(*np.array([[0, 1e-200, 1], [0, 1, 1e-200]])))
        _preconditions.costs_do_not_underflow(MatrixChain(np.array([0, 1e-200, 1e-100, 1])))
        with self.assertRaisesRegex(ValueError, "underflows float64. Scale p up"):
            _preconditions.costs_do_not_underflow(MatrixChain(np.array([1e-110] * 3 + [1])))


if __name__ == "__main__":
    absltest.main()
