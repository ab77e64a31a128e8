"""What `is_valid` makes of garbage. The contract suite compares it with brute force."""

import networkx as nx
import numpy as np
from absl.testing import absltest, parameterized

import clrs_data as cd
from tests import own_algorithms


class Lenient(own_algorithms.Countdown):
    spec = {"pos": ("input", "node", "scalar"), "to": ("output", "node", "pointer")}  # noqa: RUF012

    def accepts(self, inputs, answer, truth):
        return True


class EdgeCaseTest(parameterized.TestCase):
    square = nx.cycle_graph(4)

    @parameterized.parameters(
        ([0, 0, 3, 0], True),
        ([0, 0, 9, 0], False),
        ([0, 0, -1, 0], False),
        ([0, 0, 2.9, 0], False),
        ([0, 0, np.nan, 0], False),
    )
    def test_pointers(self, pi, valid):
        batch = cd.trace("bfs", A=self.square, s=0)
        self.assertEqual(cd.is_valid("bfs", batch, {"pi": np.array([pi], float)}).tolist(), [valid])

    @parameterized.parameters(
        ([0.1, 0.7, 0.2], True), ([0, 0, 0], False), ([1, 1, 0], False), ([np.nan, 0, 0], False)
    )
    def test_one_hots(self, scores, valid):
        batch = cd.trace("minimum", key=[1, 1, 2])
        self.assertEqual(
            cd.is_valid("minimum", batch, {"min": np.array([scores], float)}).tolist(), [valid]
        )

    @parameterized.parameters((1e-6, True), (1e-4, False))
    def test_the_tolerance(self, excess, valid):
        batch = cd.trace("dijkstra", A=[[0, 1, 2], [0, 0, 1 + excess], [0, 0, 0]], s=0)
        self.assertEqual(
            cd.is_valid("dijkstra", batch, {"pi": np.array([[0, 0, 1]])}).tolist(), [valid]
        )

    def test_accepts_is_not_asked_about_pointers_that_leave_the_real_nodes(self):
        pos = cd.DataPoint("pos", "node", "scalar", np.zeros((4, 2), np.float32))
        to = cd.DataPoint("to", "node", "pointer", np.zeros((4, 2), np.int32))
        batch = cd.pad(cd.Feedback(cd.Features((pos,), (), np.ones(4, np.int32)), (to,)), 3)
        predicted = {"to": np.array([[1, 1, 9], [2, 1, 0], [1, 3, 0], [1, -1, 0]], np.int32)}
        valid = cd.is_valid(own_algorithms.register(self, Lenient), batch, predicted)
        self.assertEqual(valid.tolist(), [True, False, False, False])

    def test_a_flow_must_be_antisymmetric(self):
        batch = cd.trace("edmonds_karp", A=[[0, 1, 0], [0, 0, 1], [0, 0, 0]], s=0, t=2)
        predictions = {
            "f": np.array([[[0, 1, 0], [-1, 0, 1], [0, -1, 0]]], float),
            "c": batch.probe("c"),
        }
        self.assertTrue(cd.is_valid("edmonds_karp", batch, predictions).all())
        predictions["f"][0, 1:, 0] = 0, -1
        self.assertFalse(cd.is_valid("edmonds_karp", batch, predictions).any())

    def test_a_sort_as_a_cycle_in_a_chunk(self):
        task = cd.make("heapsort", 3, permutations=True)
        chunk = next(cd.chunkify([task.transform(cd.trace("heapsort", key=[1, 1, 2]))], 2))
        stable = task.transform(cd.trace("insertion_sort", key=[1, 1, 2], hints=False))
        predictions = {
            p.name: np.stack([p.data[0], np.roll(p.data[0], 1, -1)])[:, None]
            for p in stable.outputs
        }
        self.assertEqual(cd.is_valid(task, chunk, predictions).tolist(), [[True], [False]])

    @parameterized.parameters(
        ("bfs", {}, "no prediction for 'pi'"),
        ("bfs", {"pi": np.zeros(4)}, r"must have \(1, 4\)"),
        ("minimum", {"pi": np.zeros((1, 4))}, "another algorithm's"),
    )
    def test_refusals(self, name, predictions, message):
        with self.assertRaisesRegex(ValueError, message):
            cd.is_valid(name, cd.trace("bfs", A=self.square, s=0), predictions)


if __name__ == "__main__":
    absltest.main()
