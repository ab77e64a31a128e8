"""`restore` on one batch worked out by hand. New nodes 0, 1, 2 are old nodes 2, 0, 1."""

import numpy as np
from absl.testing import absltest

import clrs_data as cd
from clrs_data import augment

ORDER = np.array([[2, 0, 1, 3]])  # Node 3 is padding.


def probe(name, location, type_, values):
    dtype = np.int32 if type_ == "pointer" else np.float32
    return cd.DataPoint(name, cd.Location(location), cd.Type(type_), np.array(values, dtype))


def restored(inputs, hints=(), outputs=()):
    inputs = (*inputs, probe("node_mask", "node", "mask", [[1, 1, 1, 0]]))
    batch = cd.Feedback(cd.Features(inputs, tuple(hints), np.array([1], np.int32)), tuple(outputs))
    found = augment.restore(batch, ORDER)
    return lambda name: found.probe(name).data.tolist()


class RestoreTest(absltest.TestCase):
    def test_matrices_move_along_both_axes_and_pointers_take_the_old_numbers(self):
        weights = [[0, 5, 0, 0], [0, 0, 6, 0], [0, 0, 0, 0], [0, 0, 0, 0]]
        via = [[0, 0, 1, 0], [1, 1, 1, 0], [2, 2, 2, 0], [0, 0, 0, 0]]
        found = restored(
            [
                probe("A", "edge", "scalar", [weights]),
                probe("s", "node", "mask_one", [[1, 0, 0, 0]]),
            ],
            [probe("pi_h", "node", "pointer", [[[0, 0, 2, 0]], [[0, 0, 0, 0]]])],
            [probe("Pi", "edge", "pointer", [via]), probe("top", "graph", "pointer", [1])],
        )
        self.assertEqual(found("A"), [[[0, 6, 0, 0], [0, 0, 0, 0], [5, 0, 0, 0], [0, 0, 0, 0]]])
        self.assertEqual(found("s"), [[0, 0, 1, 0]])
        self.assertEqual(found("pi_h"), [[[2, 1, 2, 0]], [[0, 0, 0, 0]]])  # Zero past the end.
        self.assertEqual(found("Pi"), [[[0, 0, 0, 0], [1, 1, 1, 0], [2, 0, 2, 0], [0, 0, 0, 0]]])
        self.assertEqual(found("top"), [0])

    def test_a_void_pointer_is_not_taken_for_a_node(self):
        found = restored([], outputs=[probe("pi", "node", "pointer", [[-1, -1, -1, 0]])])
        self.assertEqual(found("pi"), [[-1, -1, -1, 0]])

    def test_an_edge_list_is_put_in_the_old_order(self):
        found = restored(
            [
                probe("A", "edge", "scalar", [[0, 5, 0, 6, 0, 0]]),
                probe("senders", "edge", "pointer", [[0, 0, 1, 1, 2, 0]]),
                probe("receivers", "edge", "pointer", [[0, 1, 1, 2, 2, 0]]),
                probe("edge_mask", "edge", "mask", [[1, 1, 1, 1, 1, 0]]),
            ],
            [probe("used_h", "edge", "mask", [[[0, 1, 0, 0, 0, 0]], [[0] * 6]])],
            [probe("used", "edge", "mask", [[1, 0, 0, 1, 0, 0]])],
        )
        self.assertEqual(found("senders"), [[0, 0, 1, 2, 2, 0]])
        self.assertEqual(found("receivers"), [[0, 1, 1, 0, 2, 0]])
        self.assertEqual(found("A"), [[0, 6, 0, 5, 0, 0]])
        self.assertEqual(found("edge_mask"), [[1, 1, 1, 1, 1, 0]])
        self.assertEqual(found("used_h"), [[[0, 0, 0, 1, 0, 0]], [[0] * 6]])
        self.assertEqual(found("used"), [[0, 1, 0, 0, 1, 0]])


if __name__ == "__main__":
    absltest.main()
