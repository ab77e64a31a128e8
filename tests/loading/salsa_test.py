import math

import jax
import numpy as np
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data._loading import SALSA_ALGORITHMS, SALSA_SPLITS

KEY = np.array([0, 1], np.uint32)


def graphs(name, split, count):
    problems = jax.device_get(cd.salsa_task(name, split).problems(KEY, count))
    return problems, (problems["A"] != 0).sum(1) // 2


class SplitTest(parameterized.TestCase):
    def test_there_are_17_for_each_of_six(self):
        tasks = {cd.salsa_task(name, split) for name in SALSA_ALGORITHMS for split in SALSA_SPLITS}
        self.assertLen(tasks, 6 * 16)  # The validation split has er_16's distribution.
        self.assertEqual(cd.salsa_task("bfs", "train").length, (4, 7, 11, 13, 16))
        self.assertAlmostEqual(cd.salsa_task("bfs", "train").options["p"].high, 0.5199, 4)
        rings = "graph=watts_strogatz, k=[4, 6, 8], p=Uniform(0.05, 0.2), ring_order=true"
        expected = cd.Task.from_config(f"dfs(80, {rings}, directed=false, sparse=true)")
        self.assertEqual(cd.salsa_task("dfs", "ws_80"), expected)

    @pytest.mark.slow
    def test_erdos_renyi(self):
        _, edges = graphs("dfs", "er_80", 300)
        threshold = math.log(80) / 80 * math.comb(80, 2)
        np.testing.assert_allclose(
            np.quantile(edges / threshold, [0.1, 0.5, 0.9]), [1.2, 2, 2.8], atol=0.15
        )

    @pytest.mark.slow
    def test_watts_strogatz(self):
        problems, edges = graphs("dijkstra", "ws_80", 300)
        self.assertEqual(set(edges), {160, 240, 320})
        on_ring = ((problems["senders"] + 1) % 80 == problems["receivers"]).sum(1) / 80
        self.assertAlmostEqual(on_ring.mean(), 1 - 0.125, delta=0.015)
        self.assertAlmostEqual(np.mean(problems["A"][problems["A"] > 0] ** 2), 0.251, delta=0.005)

    def test_the_samples_are_fixed(self):
        whole = cd.concatenate(cd.salsa_batches("bfs", "delaunay_16", 500))
        self.assertEqual((whole.features.lengths.shape, whole.features.hints), ((1000,), ()))
        expected = cd.salsa_task("bfs", "delaunay_16").sample(jax.random.key(13), 1000, hints=False)
        cd.compare_trees(whole, expected, rtol=0, atol=0)

    @parameterized.parameters(("bridges", "val"), ("bfs", "er_17"))
    def test_other_names_are_refused(self, name, split):
        with self.assertRaisesRegex(ValueError, "SALSA-CLRS"):
            cd.salsa_task(name, split)


class LayoutTest(parameterized.TestCase):
    def data(self, name, **problem):
        (graph,) = cd.to_edge_list(cd.trace(name, **problem, sparse=True)).pyg_graphs(
            np.array, layout="salsa"
        )
        return {key: np.asarray(value).tolist() for key, value in graph.items()}

    def test_weights_and_pointers(self):
        data = self.data("dijkstra", A=[[0, 0.5], [0.5, 0]], s=1)
        self.assertEqual(data["edge_index"], [[0, 0, 1, 1], [0, 1, 0, 1]])
        self.assertEqual(
            (data["weights"], data["pi"], data["length"]), ([1, 0.5, 0.5, 1], [0, 1, 0, 1], 3)
        )
        self.assertEqual(data["pi_h"], [[1, 0, 0], [0, 1, 1], [0, 0, 0], [1, 1, 1]])
        self.assertEqual((data["inputs"], data["outputs"]), (["pos", "s"], ["pi"]))
        self.assertNoCommonElements(data, ["A", "adj", "senders"])

    def test_graph_probes_and_draws(self):
        data = self.data("eccentricity", A=[[0, 1], [1, 0]], s=0)
        self.assertEqual((data["eccentricity"], data["eccentricity_h"]), (1, [[0, 0, 1, 1]]))
        self.assertNotIn("weights", data)
        data = self.data("fast_mis", A=[[0]], randomness=[[1, 1, 2, 2]])
        self.assertEqual(data["randomness"], [[1, 1]])

    def test_a_pointer_off_the_edges_is_refused(self):
        with self.assertRaisesRegex(ValueError, "where there is no edge"):
            self.data("topological_sort", A=np.zeros((2, 2)))


if __name__ == "__main__":
    absltest.main()
