"""Families that are drawn edge by edge, and the options that shift a distribution."""

import itertools
import math

import jax
import jax.numpy as jnp
import networkx as nx
import numpy as np
import pytest
from absl.testing import absltest, parameterized
from scipy import stats

import clrs_data as cd
from clrs_data.distributions import Uniform
from clrs_data.samplers.distributions.families import _pairs
from tests.samplers.distributions.graph_families_test import (
    COUNT,
    RANDOM_FAMILIES,
    N,
    gap,
    statistics,
)

KEY = np.array([0, 3], np.uint32)


def matrices(name, length, count=COUNT, at=None, **options):
    problems = jax.device_get(cd.make(name, length, **options).problems(KEY, count, length=at))
    if "senders" not in problems:
        return problems["A"]
    A = np.zeros((count, *[np.max(length)] * 2), problems["A"].dtype)
    np.add.at(
        A, (np.arange(count)[:, None], problems["senders"], problems["receivers"]), problems["A"]
    )
    return A


def local_statistics(graphs):
    """As `statistics`, with no distance, since these need not be connected."""
    return statistics(graphs)[:, :-1]


def blocks(p, q):
    return lambda r: nx.planted_partition_graph(3, N // 3, p, q, int(r.integers(2**31)))


NEW_FAMILIES = [
    (
        "regular",
        {"degree": 3},
        lambda r: nx.random_regular_graph(3, N, r),
        lambda r: nx.circulant_graph(N, [1, N // 2]),
    ),
    (
        "regular",
        {"degree": 8},
        lambda r: nx.random_regular_graph(8, N, r),
        lambda r: nx.circulant_graph(N, [1, 2, 3, 4]),
    ),
    ("block_model", {"blocks": 3}, blocks(0.5, 0.05), blocks(0.46, 0.068)),
    (
        "geometric",
        {"radius": 0.2},
        lambda r: nx.random_geometric_graph(N, 0.2, seed=r),
        lambda r: nx.random_geometric_graph(N, 0.21, seed=r),
    ),
]


class FamilyTest(parameterized.TestCase):
    @parameterized.parameters(*RANDOM_FAMILIES[:5], *NEW_FAMILIES)
    @pytest.mark.slow
    def test_statistics_match_networkx_and_not_a_near_miss(self, graph, options, same, near):
        edges = matrices("bfs", (N, N + 4), at=N, graph=graph, sparse=True, **options)
        self.assertEqual(edges.sum(), (edges := edges[:, :N, :N]).sum())
        self.assertGreater(stats.chisquare(edges.sum(0)[np.triu_indices(N, 1)]).pvalue, 1e-3)
        random = np.random.default_rng(0)
        with np.errstate(invalid="ignore"):
            measure = local_statistics if graph in ("block_model", "geometric") else statistics
            ours = measure(map(nx.from_numpy_array, edges))
            self.assertLess(gap(ours, measure(same(random) for _ in range(COUNT))), 4)
            self.assertGreater(gap(ours, measure(near(random) for _ in range(COUNT))), 4)

    @parameterized.parameters(
        "dijkstra", "dfs", "dag_shortest_paths", "strongly_connected_components"
    )
    @pytest.mark.slow
    def test_the_benchmarks_graphs_keep_their_distribution(self, name):
        def measured(A):
            edges = A != 0
            reach = np.linalg.matrix_power(edges | np.eye(9, dtype=bool), 9)
            parts = edges, edges & edges.mT, edges * np.eye(9), np.triu(edges), reach, A, A * A.mT
            return np.stack([part.sum((1, 2)) for part in parts], axis=1)

        dense, sparse = (
            measured(matrices(name, 9, 2000, p=(0.3, 0.6), sparse=s)) for s in (False, True)
        )
        self.assertLess(gap(dense, sparse), 4)

    def test_geometric_weights_are_distances_in_the_plane(self):
        (A,) = matrices("dijkstra", 6, 1, graph="geometric", radius=2.0).astype(float)
        centred = (np.eye(6) - 1 / 6) @ A**2 @ (np.eye(6) - 1 / 6)
        self.assertEqual(np.linalg.matrix_rank(centred, tol=1e-5), 2)

    @parameterized.parameters(
        ("regular", 2, {"degree": 1}, 1),
        ("regular", 6, {"degree": 5}, 15),
        ("watts_strogatz", 4, {}, 6),
        ("barabasi_albert", 3, {}, 2),
        ("sparse_erdos_renyi", 1, {}, 0),
        ("block_model", 5, {"p": 1.0, "q": 0.0}, 4),
        ("geometric", 1, {}, 0),
        ("tree", 1, {}, 0),
    )
    @pytest.mark.slow
    def test_extremes(self, graph, length, options, edges):
        A = matrices("bfs", length, 8, graph=graph, sparse=True, **options)
        np.testing.assert_array_equal(A.sum((1, 2)), 2 * edges)

    @pytest.mark.slow
    def test_a_draw_that_passes_its_capacity_is_redrawn(self):
        self.enterContext(absltest.mock.patch.object(_pairs, "ample", math.ceil))
        options = {"graph": "block_model", "blocks": 1, "p": 0.9, "q": 0.0, "sparse": True}
        A = matrices("bfs", 7, 2000, **options)
        self.assertEqual(A.sum((1, 2)).max(), 2 * 19)
        # Cutting would leave 19 edges in 65% of the graphs.
        expected = stats.binom.pmf(19, 21, 0.9) / stats.binom.cdf(19, 21, 0.9)
        self.assertAlmostEqual(np.mean(A.sum((1, 2)) == 2 * 19), expected, delta=0.04)

    def test_a_function_may_give_the_ends_of_its_edges(self):
        def star(key, n):
            return jnp.array([0, 1, 2, 2, n]), jnp.array([1, 0, 0, 2, 0])

        for sparse in (False, True):
            A = matrices("bfs", 3, 1, graph=star, sparse=sparse)
            self.assertEqual(A.astype(int).tolist(), [[[0, 1, 1], [1, 0, 0], [1, 0, 0]]])


class ShiftTest(parameterized.TestCase):
    def test_choices_and_ranges(self):
        A = matrices(
            "bfs", 20, graph="watts_strogatz", k=(4, 6, 8), p=Uniform(0.0, 0.5), ring_order=True
        )
        self.assertEqual(set(A.sum((1, 2))), {80, 120, 160})
        moved = 1 - A[:, np.arange(20), (np.arange(20) + 1) % 20].mean(1)
        self.assertAlmostEqual(moved.mean(), 0.25, delta=0.03)
        self.assertGreater(moved.std(), 0.14)  # A fixed p of 0.25 gives 0.1.

    def test_a_mixture_takes_its_families_by_their_shares(self):
        graph = ["path", {"graph": "regular", "degree": 2, "share": 2}, "barabasi_albert"]
        task = cd.make("dijkstra", (6, 8), graph=graph, m=3)
        counts = (task.problems(KEY, 800, length=8)["A"] != 0).sum((1, 2)) // 2
        np.testing.assert_allclose(
            [np.mean(counts == each) for each in (7, 8, 15)], [0.25, 0.5, 0.25], atol=0.06
        )
        self.assertEqual(cd.make("dijkstra", **task.options), task)

    @parameterized.parameters(itertools.product(("erdos_renyi", "grid"), (False, True)))
    @pytest.mark.slow_except("'grid', False")
    def test_directions(self, graph, sparse):
        A = matrices("dijkstra", 9, 20, graph=graph, directed=True, sparse=sparse) != 0
        self.assertTrue((A.mT != A).any((1, 2)).all())
        A = matrices("dfs", 9, 20, graph=graph, directed=False, sparse=sparse)
        self.assertTrue(A.any() and (A.mT == A).all())

    def test_the_usual_direction_changes_nothing(self):
        self.assertEqual(cd.make("bfs", 4, directed=False), cd.make("bfs", 4))

    def test_levels_give_ties(self):
        A = matrices("mst_prim", 8, weight_levels=range(1, 4))
        np.testing.assert_array_equal(A, A.mT)
        levels, counts = np.unique(A[A != 0], return_counts=True)
        self.assertEqual(levels.tolist(), [1, 2, 3])
        np.testing.assert_allclose(counts / counts.sum(), 1 / 3, atol=0.03)

    @parameterized.parameters({}, {"graph": "tree", "sparse": True})
    @pytest.mark.slow_except("{}", "()")
    def test_a_scale_keeps_the_graphs(self, **options):
        task = cd.make("dijkstra", 8, weight_scale=8, **options)
        np.testing.assert_array_equal(
            matrices("dijkstra", count=4, **task.options), 8 * matrices("dijkstra", 8, 4, **options)
        )

    @parameterized.parameters(
        ("mst_prim", {"directed": True}, ValueError, "mst_prim.*needs an undirected graph"),
        ("bridges", {"directed": True}, ValueError, "needs an undirected graph"),
        ("topological_sort", {"directed": False}, ValueError, "needs a DAG"),
        ("bfs", {"directed": "no"}, TypeError, "True or False"),
        ("bfs", {"weight_scale": 2}, TypeError, "Unknown bfs option"),
        ("dijkstra", {"weight_scale": 0}, ValueError, "weight_scale"),
        ("dijkstra", {"weight_levels": 3}, ValueError, "lists the weights"),
        ("dijkstra", {"weight_levels": (0, 1)}, ValueError, "weight_levels"),
        ("dijkstra", {"graph": "geometric", "high": 2}, TypeError, "Unknown dijkstra option"),
        ("bfs", {"graph": "regular", "degree": 3}, ValueError, "odd degree"),
        ("bfs", {"graph": "regular", "degree": Uniform(2, 4)}, TypeError, "whole numbers"),
        ("bfs", {"graph": "watts_strogatz", "k": (4, 10)}, ValueError, "too small"),
        ("bfs", {"graph": [{"graph": "tree", "m": 2}]}, TypeError, "Unknown tree option"),
        ("bfs", {"graph": []}, TypeError, "graph must be"),
    )
    def test_refusals(self, name, options, error, message):
        with self.assertRaisesRegex(error, message):
            cd.make(name, 9, **options)


if __name__ == "__main__":
    absltest.main()
