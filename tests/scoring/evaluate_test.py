import numpy as np
from absl.testing import absltest, parameterized

import clrs_data as cd


def probe(type_, data, name="x"):
    return cd.DataPoint(name, "node", type_, np.array(data))


class EvaluateTest(parameterized.TestCase):
    @parameterized.parameters(
        ("pointer", [[0, 1, 2, 3]], [[0, 1, 2, 0]], 0.75),
        ("scalar", [[1, 2]], [[1, 4]], 2),
        ("mask_one", [[0, 1], [1, 0]], [[0.2, 0.8], [0.2, 0.8]], 0.5),
        ("categorical", [[[1, 0], [0, -1]]], [[[0.9, 0.1], [0, 1]]], 1),
        ("mask", [[1, 1, 0, 0, -1]], [[0.9, 0.1, 0.9, 0.9, 0.9]], 0.4),
        ("mask", [[0, 0]], [[0, 0]], 1),
        ("mask", [[1, 0]], [[0, 0]], 0),
    )
    def test_scores(self, type_, truth, predicted, expected):
        scores = cd.evaluate([probe(type_, truth)], {"x": probe(type_, predicted)})
        self.assertEqual(scores, {"x": expected, "score": expected})

    def test_a_permutation_and_its_mask_score_as_one_pointer(self):
        def both(pointers):
            cycle, first = cd.predecessor_to_cyclic_predecessor_and_first(np.array([pointers]))
            return [probe("permutation_pointer", cycle), probe("mask_one", first, "x_mask")]

        scores = cd.evaluate(both([0, 0, 1, 2]), {p.name: p for p in both([0, 0, 3, 1])})
        self.assertEqual(scores, {"x": 0.5, "score": 0.5})

    def test_hints_are_weighted_by_the_trajectories_still_running(self):
        truth = probe("pointer", [[[9], [9]], [[1], [1]], [[2], [0]], [[0], [0]]])
        steps = [{"x": probe("pointer", each)} for each in ([[1], [0]], [[2], [5]], [[7], [7]])]
        scores = cd.evaluate_hints([truth], np.array([3, 2]), steps)
        self.assertAlmostEqual(scores["x"], 2 / 3)
        np.testing.assert_array_equal(scores["x_along_time"], [0.5, 1, 0])

    @parameterized.parameters(
        (probe("pointer", [[0, 1]]), probe("pointer", [[0, 1]], "y"), "no prediction of 'x'"),
        (probe("pointer", [[0, 1]]), probe("pointer", [0, 1]), r"must be node pointer \(1, 2\)"),
        (probe("should_be_permutation", [[0]]), probe("pointer", [[0]]), "process_permutations"),
    )
    def test_refusals(self, truth, predicted, message):
        with self.assertRaisesRegex(ValueError, message):
            cd.evaluate([truth], {predicted.name: predicted})


if __name__ == "__main__":
    absltest.main()
