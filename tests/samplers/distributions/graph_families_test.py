import functools
import itertools
import json
import math
import pickle

import jax
import jax.numpy as jnp
import networkx as nx
import numpy as np
import pytest
from absl.testing import parameterized
from jax.sharding import NamedSharding, PartitionSpec
from scipy import spatial, stats

import clrs_data as cd
from clrs_data.samplers.distributions import families
from clrs_data.samplers.random._keyed import draw_keyed
from clrs_data.samplers.sources import setup_of

N, COUNT = 30, 300


def quickly(function):
    return jax.jit(function, compiler_options={"xla_backend_optimization_level": 0})


def keys(count):
    return np.random.default_rng(0).integers(2**32, size=(count, 2), dtype=np.uint32)


def drawer(name, length, graph, **options):
    distribution = setup_of(cd.make(name, length, graph=graph, **options)).distribution
    return functools.partial(draw_keyed, distribution)


@functools.cache
def matrices(name, length, graph, count=COUNT, **options):
    return np.asarray(quickly(drawer(name, length, graph, **options))(keys(count)).A)


def ours(graph, **options):
    return [nx.from_numpy_array(each) for each in matrices("bfs", N, graph, **options)]


def connected_gnp(random, p=None):
    p = p or random.uniform(1, 2) * math.log(N) / N
    return next(filter(nx.is_connected, (nx.gnp_random_graph(N, p, random) for _ in range(9999))))


def triangulation(random):
    triangles = spatial.Delaunay(random.random((N, 2))).simplices
    return nx.Graph(edge for each in triangles for edge in itertools.combinations(each, 2))


def statistics(graphs):
    """Per graph: edges, the largest, least and variance of degrees, clustering, a mean distance."""
    rows = []
    for graph in graphs:
        matrix = nx.to_numpy_array(graph, weight=None)
        degrees, triangles = matrix.sum(0), np.diagonal(matrix @ matrix @ matrix)
        clustering = np.mean(triangles / np.maximum(degrees * (degrees - 1), 1))
        distance = nx.floyd_warshall_numpy(graph, weight=None).mean()
        rows.append(
            [degrees.sum() / 2, degrees.max(), degrees.min(), degrees.var(), clustering, distance]
        )
    return np.array(rows)


def gap(first, second):
    """The largest difference of means, in standard errors."""
    error = np.sqrt(first.var(0) / len(first) + second.var(0) / len(second))
    return np.max(abs(first.mean(0) - second.mean(0)) / (error + 1e-9))


# A family, its options, the same from networkx, and a near miss that the test must reject.
RANDOM_FAMILIES = [
    ("sparse_erdos_renyi", {}, connected_gnp, lambda r: connected_gnp(r, 1.3 * math.log(N) / N)),
    (
        "sparse_erdos_renyi",
        {"p": 0.09},
        lambda r: connected_gnp(r, 0.09),
        lambda r: connected_gnp(r, 0.105),
    ),
    (
        "watts_strogatz",
        {},
        lambda r: nx.connected_watts_strogatz_graph(N, 4, 0.1, seed=r),
        lambda r: nx.connected_watts_strogatz_graph(N, 4, 0.13, seed=r),
    ),
    (
        "watts_strogatz",
        {"k": 2, "p": 0.8},
        lambda r: nx.connected_watts_strogatz_graph(N, 2, 0.8, seed=r),
        lambda r: nx.connected_watts_strogatz_graph(N, 2, 0.5, seed=r),
    ),
    (
        "barabasi_albert",
        {},
        lambda r: nx.barabasi_albert_graph(N, 2, r),
        lambda r: nx.powerlaw_cluster_graph(N, 2, 0.2, r),
    ),
    ("delaunay", {}, triangulation, lambda r: nx.connected_watts_strogatz_graph(N, 6, 0.1, seed=r)),
    (
        "tree",
        {},
        lambda r: nx.random_labeled_tree(N, seed=r),
        lambda r: nx.Graph((i, r.integers(i)) for i in range(1, N)),
    ),
]


class TopologyTest(parameterized.TestCase):
    @parameterized.parameters(RANDOM_FAMILIES)
    @pytest.mark.slow
    def test_statistics_match_networkx_and_not_a_near_miss(self, graph, options, same, near):
        graphs, random = ours(graph, **options), np.random.default_rng(0)
        self.assertTrue(all(map(nx.is_connected, graphs)))
        measured = statistics(graphs)
        self.assertLess(gap(measured, statistics(same(random) for _ in range(COUNT))), 4)
        self.assertGreater(gap(measured, statistics(near(random) for _ in range(COUNT))), 4)

    @parameterized.parameters(list(families.FAMILIES))
    @pytest.mark.slow
    def test_graphs_are_simple_and_labels_say_nothing(self, graph):
        edges = matrices("bfs", N, graph)
        np.testing.assert_array_equal(edges, edges.mT)
        self.assertFalse(edges.diagonal(axis1=1, axis2=2).any())
        per_pair = edges.sum(0)[np.triu_indices(N, 1)]
        self.assertGreater(stats.chisquare(per_pair).pvalue, 1e-3)

    @pytest.mark.slow
    def test_trees_are_uniform(self):
        _, counts = np.unique(matrices("bfs", 5, "tree", 10_000), axis=0, return_counts=True)
        self.assertLen(counts, 5**3)
        self.assertGreater(stats.chisquare(counts).pvalue, 1e-3)

    @pytest.mark.slow
    def test_delaunay_graphs_are_planar(self):
        self.assertTrue(all(map(nx.is_planar, ours("delaunay")[:30])))

    def test_an_edge_with_nowhere_to_go_is_not_rewired(self):
        edges = matrices("bfs", 5, "watts_strogatz", 2, k=4, p=1.0)
        np.testing.assert_array_equal(edges, [1 - np.eye(5)] * 2)

    def test_grids_and_paths(self):
        short_row = nx.grid_2d_graph(8, 4)
        short_row.remove_nodes_from([(7, 2), (7, 3)])
        self.assertTrue(nx.is_isomorphic(ours("grid")[0], nx.grid_2d_graph(5, 6)))
        self.assertTrue(nx.is_isomorphic(ours("grid", columns=4)[0], short_row))
        self.assertTrue(nx.is_isomorphic(ours("path")[0], nx.path_graph(N)))

    @parameterized.parameters(
        ("sparse_erdos_renyi", 1, 0),
        ("sparse_erdos_renyi", 2, 1),
        ("watts_strogatz", 4, 6),
        ("barabasi_albert", 3, 2),
        ("delaunay", 3, 3),
        ("tree", 1, 0),
        ("grid", 1, 0),
    )
    @pytest.mark.slow
    def test_smallest_sizes(self, graph, length, edges):
        np.testing.assert_array_equal(matrices("bfs", length, graph, 50).sum((1, 2)), 2 * edges)

    @parameterized.parameters(list(families.FAMILIES))
    @pytest.mark.slow
    def test_shard_map_and_x64_draw_the_same_graphs(self, graph):
        mesh = jax.sharding.Mesh(jax.devices(), ("batch",))
        split = PartitionSpec("batch")
        draw = jax.shard_map(drawer("bfs", N, graph), mesh=mesh, in_specs=split, out_specs=split)
        with jax.enable_x64(True):
            sharded = quickly(draw)(keys(8)).A
        np.testing.assert_array_equal(sharded, matrices("bfs", N, graph)[:8])

    @parameterized.product(graph=list(families.FAMILIES), length=(N, (9, N)))
    @pytest.mark.slow
    def test_sparse_graphs_trace_under_shard_map(self, graph, length):
        task = cd.make("bfs", length, graph=graph, sparse=True)
        mesh, split = jax.sharding.Mesh(jax.devices(), ("batch",)), PartitionSpec("batch")

        @functools.partial(jax.shard_map, mesh=mesh, in_specs=split, out_specs=split)
        def draw(keys):
            return task.sample(keys[0], 1, hints=False).probe("A").data

        self.assertEqual(jax.eval_shape(draw, keys(mesh.size)).shape, (mesh.size, task.num_edges))


def ring(key, n):
    """One direction only, with weights and self loops."""
    return jnp.roll(jnp.eye(n), 1, axis=1) * -jax.random.uniform(key, minval=0.5) + jnp.eye(n)


def coin_flips(key, n):
    return jax.random.bernoulli(key, 0.2, (n, n))


RING = nx.to_numpy_array(nx.cycle_graph(6)) != 0


class DressingTest(parameterized.TestCase):
    def test_weights_are_symmetric_and_in_range(self):
        weights = matrices("mst_kruskal", 6, ring, low=2.0, high=3.0)
        np.testing.assert_array_equal(weights, weights.mT)
        np.testing.assert_array_equal(weights != 0, np.broadcast_to(RING, weights.shape))
        self.assertBetween(weights[:, RING].min(), 2, 2.1)
        self.assertBetween(weights.max(), 2.9, 3.001)

    @parameterized.parameters("topological_sort", "dag_shortest_paths")
    @pytest.mark.slow
    def test_dags_orient_each_edge_along_a_random_order(self, name):
        edges = matrices(name, 6, ring) != 0
        np.testing.assert_array_equal(edges ^ edges.mT, np.broadcast_to(RING, edges.shape))
        self.assertFalse(np.linalg.matrix_power(edges, 6).any())
        np.testing.assert_allclose(edges.mean(0)[RING], 0.5, atol=0.1)

    @parameterized.parameters(("dfs", "tree"), ("strongly_connected_components", "delaunay"))
    @pytest.mark.slow
    def test_digraphs_keep_every_edge_and_have_components_of_several_sizes(self, name, graph):
        edges = matrices(name, N, graph)
        np.testing.assert_array_equal(edges | edges.mT, matrices("bfs", N, graph).astype(bool))
        counts = [nx.number_strongly_connected_components(nx.DiGraph(each)) for each in edges]
        self.assertBetween(np.mean(counts), 4, 0.7 * N)

    def test_a_function_gets_a_fresh_key(self):
        self.assertLen(np.unique(matrices("bfs", 12, coin_flips), axis=0), COUNT)

    @parameterized.parameters(list(cd.SPECS))
    def test_every_general_graph_algorithm_takes_a_family(self, name):
        if "adj" in cd.SPECS[name] and name != "bipartite_matching":
            self.assertEqual(cd.make(name, 8, graph="tree").spec, cd.SPECS[name])
        else:
            with self.assertRaisesRegex(ValueError, f"{name} takes no graph family"):
                cd.make(name, 8, graph="tree")


class TaskTest(parameterized.TestCase):
    def test_sharded_shortest_paths_match_networkx(self):
        sharding = NamedSharding(jax.make_mesh((4,), ("batch",)), PartitionSpec("batch"))
        task = cd.make("dijkstra", 12, graph="delaunay")
        features, (pi,) = jax.device_get(task.sample(jax.random.key(0), 4, sharding=sharding))
        inputs = {probe.name: probe.data for probe in features.inputs}
        for matrix, source, parents in zip(inputs["A"], inputs["s"], pi.data, strict=True):
            paths = nx.single_source_dijkstra_path(nx.from_numpy_array(matrix), source.argmax())
            self.assertEqual(parents.tolist(), [paths[node][-2:][0] for node in range(12)])

    @pytest.mark.slow
    def test_chunks_resume_and_refuse_another_family(self):
        def loader(**options):
            return cd.Loader(cd.make("bfs", 6, graph="grid", **options), 2, chunk_length=3)

        first, second = loader(), loader()
        next(first)
        state = json.loads(json.dumps(first.get_state()))
        second.set_state(state)
        cd.compare_trees(next(first)[1], next(second)[1])
        with self.assertRaisesRegex(ValueError, "columns was 3 and is 2"):
            loader(columns=2).set_state(state)

    @parameterized.parameters(*families.FAMILIES, (ring,))
    def test_tasks_hash_and_pickle(self, graph):
        task = cd.make("dijkstra", 8, graph=graph)
        self.assertLen({task, pickle.loads(pickle.dumps(task)), cd.make("dijkstra", 8)}, 2)

    def test_repr_names_the_family_unless_it_is_the_default(self):
        self.assertStartsWith(
            repr(cd.make("dijkstra", 8, graph="watts_strogatz", k=6, high=2.0)),
            "Task(name='dijkstra', length=8, graph='watts_strogatz', k=6, p=(0.1,), low=0.0, "
            "high=2.0, random_pos=False",
        )
        self.assertEqual(cd.make("bfs", 8, graph="erdos_renyi"), cd.make("bfs", 8))
        self.assertNotIn("graph", repr(cd.make("bfs", 8)))

    @parameterized.parameters(
        ("tre", {}, ValueError, "Did you mean 'tree'"),
        (np.eye(8), {}, TypeError, "use trace"),
        ("tree", {"p": 0.5}, TypeError, "Unknown bfs option 'p'"),
        ("erdos_renyi", {"m": 2}, TypeError, "Unknown bfs option 'm'"),
        ("sparse_erdos_renyi", {"p": (0.5, 0.05)}, ValueError, "hardly ever connects"),
        ("watts_strogatz", {"k": 1}, ValueError, "k must be between 2 and"),
        ("watts_strogatz", {"k": 9}, ValueError, "too small for k=9"),
        ("watts_strogatz", {"p": 1.5}, ValueError, "between 0 and 1"),
        ("barabasi_albert", {"m": 0}, ValueError, "m must be between 1 and"),
        ("barabasi_albert", {"m": 8}, ValueError, "too small for m=8"),
        ("grid", {"columns": 2.5}, TypeError, "columns must be"),
        (lambda key, n: jnp.ones((n, 2)), {}, ValueError, r"shape \(8, 8\), but gave \(8, 2\)"),
        (lambda key, n: nx.path_graph(n), {}, ValueError, "but gave Graph"),
    )
    def test_refusals(self, graph, options, error, message):
        with self.assertRaisesRegex(error, message):
            cd.make("bfs", 8, graph=graph, **options)

    @parameterized.parameters(list(families.FAMILIES))
    def test_a_huge_graph_is_refused_before_it_is_made(self, graph):
        with self.assertRaisesRegex(ValueError, "memory limit"):
            cd.make("bfs", 10**6, graph=graph).sample(jax.random.key(0), 1)
