import dataclasses
import functools

import jax
import numpy as np
from absl.testing import parameterized

import clrs_data as cd
from clrs_data import to_edge_list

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

    def test_parents_are_neighbours_in_the_joined_graph(self):
        edges = to_edge_list(batch("bfs"))
        tree = zip(edges.outputs["pi"], range(B * 6), strict=True)
        self.assertContainsSubset(tree, zip(edges.senders, edges.receivers, strict=True))

    def test_a_scalar_of_minus_one_is_a_value(self):
        extra = cd.DataPoint("cost", "edge", "scalar", -np.ones((B, 6, 6), np.float32))
        self.assertLen(to_edge_list(batch("bfs")._replace(outputs=(extra,))).senders, B * 36)

    def test_a_batch_without_hints(self):
        feedback = batch("bfs")
        edges = to_edge_list(feedback._replace(features=feedback.features._replace(hints=())))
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
