import dataclasses
import functools

import jax
import numpy as np
import pytest
from absl.testing import parameterized

import clrs_data as cd
from clrs_data import from_edge_list, to_edge_list

B = 3


@functools.cache
def batch(name):
    return jax.device_get(cd.build_sampler(name, B, length=6, seed=1)[0].next())


def probes(feedback):
    return (*feedback.features.inputs, *feedback.features.hints, *feedback.outputs)


def dense(feedback, name):
    return next(probe.data for probe in probes(feedback) if probe.name == name)


def listed(edges, n):
    pairs = np.zeros((B, n, n), bool)
    pairs[edges.node_graph[edges.senders], edges.senders % n, edges.receivers % n] = True
    return pairs


def as_a_suite_gives(feedback):
    """The batch with one row of hints, and zeros for outputs."""
    first_row = jax.tree.map(lambda x: x[:1], feedback.features.hints)
    blank = jax.tree.map(np.zeros_like, feedback.outputs)
    return cd.Feedback(feedback.features._replace(hints=first_row), blank)


def without_hints(feedback):
    return feedback._replace(features=feedback.features._replace(hints=()))


def with_outputs(feedback, *outputs):
    return feedback._replace(outputs=(*feedback.outputs, *outputs))


class EdgeListTest(parameterized.TestCase):
    @parameterized.parameters(
        ("bfs", "own"),
        ("bridges", "own"),
        ("strongly_connected_components", "both ways"),
        ("bipartite_matching", "both ways"),
        ("floyd_warshall", "all"),
        ("lcs_length", "all"),
    )
    def test_every_value_is_kept_on_the_fewest_edges(self, name, extent):
        feedback = batch(name)
        edges, n = to_edge_list(feedback), dense(feedback, "pos").shape[1]
        pairs = listed(edges, n)
        if extent == "all":
            self.assertTrue(pairs.all())
        else:
            own = dense(feedback, "adj") == 1
            np.testing.assert_array_equal(pairs, own if extent == "own" else own | own.mT)
        self.assertLen(edges.senders, pairs.sum())
        np.testing.assert_array_equal(*edges.node_graph[[edges.senders, edges.receivers]])
        self.assertEqual(edges.spec, cd.SPECS[name])

        graphs = {"node": edges.node_graph, "edge": np.nonzero(pairs)[0], "graph": np.arange(B)}
        for probe in probes(feedback):
            joined = (edges.inputs | edges.hints | edges.outputs)[probe.name]
            self.assertTrue(joined.flags.writeable and not np.shares_memory(joined, probe.data))
            self.assertEqual(joined.dtype, np.int64 if probe.type_ == "pointer" else np.float32)
            joined, rows = (
                (joined, probe.data)
                if probe.name in edges.hints
                else (joined[None], probe.data[None])
            )
            if probe.type_ == "pointer":
                self.assertTrue((edges.node_graph[joined] == graphs[probe.location]).all())
                joined = joined % n
            if probe.location == "edge":
                self.assertContainsSubset(np.unique(rows[:, ~pairs]), {0, -1})
                rows = rows[:, pairs]
            np.testing.assert_array_equal(joined.ravel(), rows.ravel())
            self.assertEqual(joined.shape[:2], (len(rows), len(graphs[probe.location])))

    @parameterized.parameters("bipartite_matching", "strongly_connected_components", "bridges")
    def test_the_list_is_the_same_without_the_answers(self, name):
        expected = to_edge_list(batch(name))[:2]
        for feedback in (batch(name), without_hints(batch(name))):
            np.testing.assert_array_equal(to_edge_list(feedback)[:2], expected)
            np.testing.assert_array_equal(to_edge_list(as_a_suite_gives(feedback))[:2], expected)

    @parameterized.parameters(*cd.algorithm_names())
    @pytest.mark.slow
    def test_no_algorithms_list_depends_on_its_hints(self, name):
        lengths = 4 if name == "segments_intersect" else (5, 7)
        feedback = cd.make(name, lengths).sample(jax.random.key(0), 4)
        np.testing.assert_array_equal(
            to_edge_list(without_hints(feedback))[:2], to_edge_list(feedback)[:2]
        )

    def test_reversed_parents_add_nothing_to_a_digraph(self):
        one_way = np.triu(np.ones((B, 6, 6)), 1)
        feedback = cd.trace("bfs", A=one_way, s=[0] * B)
        reversed_too = cd.make("bfs", 6, reverse_pointers=True).transform(feedback)
        np.testing.assert_array_equal(listed(to_edge_list(reversed_too), 6), one_way + np.eye(6))

    def test_a_withheld_output_of_an_unknown_algorithm_may_be_on_any_pair(self):
        closure = cd.DataPoint("reaches", "edge", "mask", np.zeros((B, 6, 6), np.float32))
        self.assertLen(to_edge_list(with_outputs(batch("bfs"), closure)).senders, B * 36)

    @parameterized.parameters(("bfs", False), ("strongly_connected_components", True))
    def test_reversed_pointers_need_all_pairs_unless_they_follow_edges(self, name, needs_all):
        feedback = cd.make(name, 6, reverse_pointers=True).transform(batch(name))
        edges = to_edge_list(as_a_suite_gives(jax.device_get(feedback)))
        self.assertEqual(listed(edges, 6).all(), needs_all)

    def test_parents_are_neighbours_in_the_joined_graph(self):
        edges = to_edge_list(batch("bfs"))
        tree = zip(edges.outputs["pi"], range(B * 6), strict=True)
        self.assertContainsSubset(tree, zip(edges.senders, edges.receivers, strict=True))

    def test_a_scalar_of_minus_one_is_a_value(self):
        extra = cd.DataPoint("cost", "edge", "scalar", -np.ones((B, 6, 6), np.float32))
        self.assertLen(to_edge_list(batch("bfs")._replace(outputs=(extra,))).senders, B * 36)

    def test_a_batch_without_hints(self):
        feedback = batch("bfs")
        edges = to_edge_list(without_hints(feedback))
        self.assertEqual(edges.hints, {})
        np.testing.assert_array_equal(edges.outputs["pi"], to_edge_list(feedback).outputs["pi"])

    def test_pieces_hold_each_graph_with_its_own_numbering(self):
        feedback = batch("bfs")
        for graph, piece in enumerate(to_edge_list(feedback).pyg_graphs(np.asarray)):
            expected = {
                "num_nodes": 6,
                "edge_index": np.nonzero(dense(feedback, "adj")[graph]),
                "pi_index": dense(feedback, "pi")[graph],
                "pi_h_index": dense(feedback, "pi_h")[:, graph],
                "reach_h": dense(feedback, "reach_h")[:, graph].T,
            }
            for name, value in expected.items():
                np.testing.assert_array_equal(piece[name], value, name)

    @parameterized.parameters("index_of_max", "batch_mean")
    def test_pieces_refuse_a_name_that_pyg_would_shift(self, name):
        renamed = dataclasses.replace(batch("bfs").features.inputs[0], name=name)
        edges = to_edge_list(batch("bfs")._replace(outputs=(renamed,)))
        with self.assertRaisesRegex(ValueError, name):
            edges.pyg_graphs(np.asarray)

    def test_chunks_are_refused(self):
        with self.assertRaisesRegex(TypeError, "whole trajectories"):
            to_edge_list(cd.Feedback(cd.FeaturesChunked((), (), *np.ones((2, 3, 1))), ()))


class InverseTest(parameterized.TestCase):
    def check_inverse(self, feedback):
        """A perfect model sees a suite's batch, and gives every answer on the joined graph."""
        edges = to_edge_list(feedback)
        answers = edges.hints | edges.outputs
        found = from_edge_list(as_a_suite_gives(feedback), answers, layout="edge_list")
        for probe in (*feedback.features.hints, *feedback.outputs):
            counts = (probe.data != -1) | (probe.type_ == "scalar")
            np.testing.assert_array_equal(found[probe.name][counts], probe.data[counts], probe.name)
        return found

    @parameterized.parameters(
        "bfs", "bridges", "bipartite_matching", "floyd_warshall", "lcs_length"
    )
    def test_dense_and_padded(self, name):
        found = self.check_inverse(batch(name))
        self.assertEqual(cd.evaluate(batch(name), found)["score"], 1)
        if name == "floyd_warshall":
            self.check_inverse(jax.device_get(cd.pad(batch(name), 8)))

    @parameterized.parameters(*cd.algorithm_names())
    @pytest.mark.slow
    def test_every_algorithm_on_mixed_sizes(self, name):
        lengths = 4 if name == "segments_intersect" else (5, 7)
        task = cd.make(name, lengths, reverse_pointers=True, permutations=True)
        self.check_inverse(jax.device_get(task.sample(jax.random.key(0), 4)))

    @parameterized.parameters(
        ("bridges", {}), ("edmonds_karp", {"sparse": True}), ("quicksort", {"permutations": True})
    )
    @pytest.mark.slow
    def test_a_perfect_model_scores_one_in_a_suite(self, name, options):
        suite = cd.suites.sweep(cd.make(name, (5, 7), **options), num_samples=8)
        (split,) = suite.values()
        answers = (to_edge_list(each).outputs for each in split.batches(4))
        report = cd.suites.run(lambda _, x: from_edge_list(x, next(answers)), suite, 4, jit=False)
        self.assertEqual([report.rows[0][x] for x in ("score", "exact", "valid")], [1, 1, 1])

    def test_logits_on_edges_choose_among_the_senders(self):
        feedback = jax.device_get(cd.pad(batch("bfs"), 7))
        edges = to_edge_list(feedback)
        # Every logit is negative, so a pair that is not listed must not count as 0.
        logits = {
            name: (pointers[..., edges.receivers] == edges.senders) - 2.0
            for name, pointers in (("pi", edges.outputs["pi"]), ("pi_h", edges.hints["pi_h"]))
        }
        found = from_edge_list(feedback, logits, layout="edge_list")
        np.testing.assert_array_equal(found["pi"].argmax(-1), dense(feedback, "pi"))
        np.testing.assert_array_equal(found["pi_h"][1].argmax(-1), dense(feedback, "pi_h")[1])
        np.testing.assert_array_equal(found["pi"][:, 6], 0)

    @parameterized.parameters(np.float32, bool)
    def test_salsas_masks_name_the_parents(self, dtype):
        feedback = batch("bfs")
        (piece, *_) = to_edge_list(feedback).pyg_graphs(np.asarray, layout="salsa")
        first = jax.device_get(cd.unpad(feedback, 0))
        masks = {name: piece[name].astype(dtype) for name in ("pi", "pi_h")}
        for name, logits in from_edge_list(first, masks, layout="salsa").items():
            np.testing.assert_array_equal(logits.argmax(-1), dense(first, name))

    @parameterized.parameters("pi", "pi_h")
    def test_logits_on_edges_need_their_layout(self, name):
        """A trained model's logits are no mask, so nothing in them shows which end points."""
        edges = to_edge_list(batch("bfs"))
        pointers = (edges.hints | edges.outputs)[name]
        is_parent = pointers[..., edges.senders] == edges.receivers  # As SALSA-CLRS has it.
        logits = is_parent + np.random.default_rng(0).uniform(-0.4, 0.4, is_parent.shape)
        found = from_edge_list(batch("bfs"), {name: logits.T}, layout="salsa")
        np.testing.assert_array_equal(found[name].argmax(-1)[1], dense(batch("bfs"), name)[1])
        with self.assertRaisesRegex(ValueError, 'either end.*layout="salsa"'):
            from_edge_list(batch("bfs"), {name: logits})

    def test_salsas_layout_needs_every_reverse(self):
        feedback = cd.trace("bfs", A=np.triu(np.ones((B, 6, 6)), 1), s=[0] * B)
        with self.assertRaisesRegex(ValueError, "undirected"):
            from_edge_list(feedback, {"pi": np.zeros(B * 21)}, layout="salsa")

    def test_a_hint_with_as_many_rows_as_nodes_needs_its_layout(self):
        by_row = np.tri(B * 6)
        expected = by_row.reshape(B * 6, B, 6)
        for layout, given in (("edge_list", by_row), ("index", by_row.T), ("salsa", by_row.T)):
            found = from_edge_list(batch("bfs"), {"reach_h": given}, layout=layout)
            np.testing.assert_array_equal(found["reach_h"], expected)
        with self.assertRaisesRegex(ValueError, "either axis could be T"):
            from_edge_list(batch("bfs"), {"reach_h": by_row})
        with self.assertRaisesRegex(ValueError, "layout 'pyg'"):
            from_edge_list(batch("bfs"), {}, layout="pyg")

    def test_logits_among_a_graphs_own_nodes(self):
        logits = np.eye(6)[dense(batch("bfs"), "pi")]
        found = from_edge_list(batch("bfs"), {"pi": logits.reshape(-1, 6)})
        np.testing.assert_array_equal(found["pi"], logits)

    @parameterized.parameters(np.int64, np.uint64, np.uint8)
    def test_a_pointer_into_another_graph_names_no_node(self, dtype):
        ends = np.tile(np.array([0, 5, 6, 11, 12, 17], dtype), B)  # Each graph's first and last.
        found = from_edge_list(batch("bfs"), {"pi": ends})
        self.assertEqual(
            found["pi"].tolist(),
            [[0, 5, -1, -1, -1, -1], [-1, -1, 0, 5, -1, -1], [-1, -1, -1, -1, 0, 5]],
        )

    def test_a_graph_without_edges(self):
        nothing = cd.DataPoint("A", "edge", "scalar", np.zeros((B, 6, 6), np.float32))
        feedback = cd.Feedback(cd.Features((nothing,), (), np.ones(B, int)), ())
        np.testing.assert_array_equal(from_edge_list(feedback, {"A": []})["A"], nothing.data)

    @parameterized.parameters(
        ("pi", np.zeros((B, 6), int), r"each node.*\[18, "),
        ("pi", np.zeros(B * 6), "each edge.*Only integers"),
        ("reach_h", np.zeros((B * 6, 4)), r"\[T, 18, "),
        ("reach_h", np.zeros(B * 6), r"\[T, 18, "),
    )
    def test_another_shape_is_refused(self, name, values, message):
        with self.assertRaisesRegex(ValueError, f"'{name}' has shape.*{message}"):
            from_edge_list(batch("bfs"), {name: values})
