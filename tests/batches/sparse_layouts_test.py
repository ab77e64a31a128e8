"""Between a sparse batch and its dense and jraph forms, on a batch that is written out."""

from unittest import mock

import jax
import numpy as np
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data.samplers.algorithms import registry
from tests.scoring.by_hand_test import probe

# Two joined nodes, and then three of which two are joined.
INPUTS = (
    probe("senders", "edge", "pointer", [[0, 0, 1, 1, 0], [0, 1, 1, 2, 2]]),
    probe("receivers", "edge", "pointer", [[0, 1, 0, 1, 0], [0, 1, 2, 1, 2]]),
    probe("edge_mask", "edge", "mask", [[1, 1, 1, 1, 0], [1] * 5]),
    probe("node_mask", "node", "mask", [[1, 1, 0], [1] * 3]),
)
MARKS = [[0, 1, 1, 0, 0], [0, 0, 1, 1, 0]]
HINTS = (
    probe("is_bridge_h", "edge", "mask", [MARKS]),
    probe("pi_h", "node", "pointer", [[[1, 1, 0], [0, 2, 2]]]),
    probe("time", "graph", "scalar", [[3, 4]]),
)
OUTPUTS = (
    probe("cut", "edge", "mask", MARKS),
    probe("pi", "node", "pointer", [[0, 0, 0], [0, 1, 1]]),
)
BATCH = cd.Feedback(cd.Features(INPUTS, HINTS, np.ones(2, np.int32)), OUTPUTS)


class Cuts(type(registry.lookup("bridges"))):
    name, masked_off_edges = "cuts", ("cut",)
    spec = {"cut": ("output", "edge", "mask")}  # noqa: RUF012


class DenseTest(absltest.TestCase):
    def test_a_hint_is_masked_without_its_outputs(self):
        dense = cd.to_dense(BATCH._replace(outputs=()), "bridges").probe("is_bridge_h").data[0]
        expected = [[[0, 1, 0], [1, 0, 0], [0] * 3], [[0, -1, -1], [-1, 0, 1], [-1, 1, 0]]]
        self.assertEqual(dense.tolist(), expected)

    def test_a_batch_that_fits_no_algorithm_is_not_guessed_at(self):
        self.assertRaisesRegex(ValueError, "'is_bridge_h'.*bridges.*algorithm=", cd.to_dense, BATCH)
        hintless = BATCH._replace(features=BATCH.features._replace(hints=()))
        self.assertEqual(cd.to_dense(hintless).probe("cut").data.min(), 0)
        with mock.patch.dict(registry._algorithms, cuts=Cuts()):
            self.assertEqual(cd.to_dense(BATCH, "cuts").probe("cut").data.min(), -1)

    def test_ends_that_were_cast_to_half_precision_are_refused(self):
        half = jax.tree.map(lambda x: np.asarray(x, jax.numpy.bfloat16), cd.pad(BATCH, 300))
        for function in (
            cd.to_dense,
            cd.to_jraph,
            cd.to_edge_list,
            cd.supervision.features,
            lambda batch: cd.pad(batch, 301),
            lambda batch: cd.unpad(batch, 0),
            lambda batch: cd.concatenate([batch]),
            lambda batch: next(cd.chunkify([batch], 1)),
        ):
            with self.assertRaisesRegex(ValueError, "'senders' are bfloat16"):
                function(half)

    def test_unpad_counts_masks_of_half_precision(self):
        ones = np.ones((1, 300), jax.numpy.bfloat16)
        inputs = tuple(
            cd.DataPoint(p.name, p.location, p.type_, ones.astype(int) if i < 2 else ones)
            for i, p in enumerate(INPUTS)
        )
        outputs = (cd.DataPoint("x", "node", "mask", ones),)
        sample = cd.unpad(cd.Feedback(cd.Features(inputs, (), np.ones(1, int)), outputs), 0)
        self.assertEqual([sample.probe(x).data.size for x in ("x", "senders")], [300, 300])


class JraphTest(parameterized.TestCase):
    def test_values_must_be_a_dict(self):
        batch = cd.make("bfs", 4, sparse=True).signature(1).shape_dtype_structs()
        with self.assertRaisesRegex(TypeError, "dict by probe name, got list"):
            cd.from_jraph(batch, [np.zeros(5)])

    def test_a_stopped_runs_pointers_name_no_node_of_the_graph_before(self):
        batch = cd.trace("bfs", A=np.ones((2, 2, 2)), s=[0, 0], sparse=True)
        stopped = batch._replace(outputs=(probe("pi", "node", "pointer", [[0, 0], [-1, -1]]),))
        self.assertEqual(cd.to_jraph(stopped)["nodes"]["pi"][:4].tolist(), [0, 0, -1, -1])
        joined = cd.to_edge_list(stopped)
        self.assertEqual(joined.outputs["pi"].tolist(), [0, 0, -1, -1])
        self.assertEqual(joined.pyg_graphs(np.asarray)[1]["pi_index"].tolist(), [-1, -1])

    def test_it_has_an_inverse(self):
        fields = cd.to_jraph(BATCH)
        found = cd.from_jraph(BATCH, fields["nodes"] | fields["edges"] | fields["globals"])
        self.assertEqual(found.pop("lengths").tolist(), [1, 1])
        expected = {p.name: p.data for p in (*HINTS, *OUTPUTS)}
        cd.compare_trees(jax.device_get(found), expected, rtol=0, atol=0)

    @parameterized.parameters(
        (np.arange(1.0, 11), [[1, 2, 3, 4, 0], [5, 6, 7, 8, 9]]),
        (np.array([1, 2, 1, 4, 5, 0, 0]), [[1, -1, 0], [-1, 2, -1]]),
        (np.array([1, 2**32, 2, 4, 4 - 2**32, 0, 0]), [[1, -1, 0], [0, 2, -1]]),
    )
    def test_a_pointers_logits_and_predictions(self, joined, expected):
        self.assertEqual(cd.from_jraph(BATCH, {"pi": joined})["pi"].tolist(), expected)

    def test_an_edge_list_has_the_same_inverse(self):
        edges = cd.to_edge_list(BATCH)
        expected = {p.name: p.data for p in (*HINTS, *OUTPUTS)}
        found = cd.from_edge_list(BATCH, edges.hints | edges.outputs)
        cd.compare_trees(found, expected, rtol=0, atol=0)
        logits = cd.from_edge_list(BATCH, {"pi": np.arange(1.0, 10)}, layout="edge_list")
        self.assertEqual(logits["pi"].tolist(), [[1, 2, 3, 4, 0], [5, 6, 7, 8, 9]])

    def test_pointers_too_narrow_for_the_joined_graph_are_refused(self):
        with self.assertRaisesRegex(ValueError, "there are 6 nodes"):
            cd.from_jraph(BATCH, {"pi": np.zeros(7, bool)})

    @parameterized.parameters(("cut", (2, 5)), ("pi", (7,)), ("pi_h", (10,)))
    def test_another_shape_is_refused(self, name, shape):
        with self.assertRaisesRegex(ValueError, f"'{name}' has shape.*a row for each"):
            cd.from_jraph(BATCH, {name: np.zeros(shape)})


if __name__ == "__main__":
    absltest.main()
