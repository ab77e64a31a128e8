"""Edge lists: made dense, a sparse batch is the dense batch of the same graphs."""

import functools
import json
import pickle

import jax
import jax.extend
import jax.numpy as jnp
import networkx as nx
import numpy as np
import pytest
from absl.testing import absltest, parameterized
from scipy import sparse
from scipy.sparse import csgraph

import clrs_data as cd
from clrs_data import Location, Stage, Type
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.distributions import families
from clrs_data.testing import check_algorithm
from tests import temporary

SPARSE = [name for name in cd.SPECS if registry.lookup(name).takes_edge_list]
KEY = np.array([0, 7], np.uint32)
same = functools.partial(cd.compare_trees, rtol=0, atol=0)


def assert_dense_agrees(task, batch):
    dense, matrices = task.replace(sparse=False), cd.to_dense(batch)
    rows = len(batch.features.hints[0].data)
    same(matrices, dense.run(dense.problems_of(matrices), max_steps=rows))


def matrix_of(problems, lane=0):
    weights, *ends = (np.asarray(problems[name][lane]) for name in ("A", "senders", "receivers"))
    n, real = ends[0].max() + 1, weights != 0
    return sparse.csr_array((weights[real].astype(float), tuple(x[real] for x in ends)), (n, n))


class RuleTest(parameterized.TestCase):
    def test_all_but_two_graph_algorithms_are_sparse(self):
        graphs = {name for name, spec in cd.SPECS.items() if "adj" in spec}
        self.assertEqual(graphs - set(SPARSE), {"floyd_warshall", "bipartite_matching"})

    @parameterized.parameters(SPARSE)
    @pytest.mark.slow
    def test_mixed_sizes_of_the_benchmarks_graphs(self, name):
        task = cd.make(name, (4, 7, 20), p=(0.3, 0.95), sparse=True)  # Degrees pass a block of 16.
        batch = task.sample(KEY, 12, max_steps=min(task.max_steps, 200))
        self.assertEqual(batch.probe("A").data.shape, (12, task.num_edges))
        self.assertEqual(
            [p.name for p in batch.features.inputs[-4:]],
            ["senders", "receivers", "edge_mask", "node_mask"],
        )
        assert_dense_agrees(task, batch)
        spare = np.asarray(batch.probe("edge_mask").data) == 0
        for probe in (*batch.features.inputs, *batch.features.hints, *batch.outputs):
            if probe.location == Location.EDGE:
                self.assertFalse(np.asarray(probe.data)[..., spare].any(), probe.name)
        cd.compare_trees(cd.to_edge_list(batch)[:-1], cd.to_edge_list(cd.to_dense(batch))[:-1])

    @parameterized.parameters("erdos_renyi", *families.FAMILIES)
    @pytest.mark.slow_except("watts")
    def test_no_array_is_quadratic(self, graph):
        n, options = 3001, {"erdos_renyi": {"p": 0.04}, "block_model": {"p": 0.002, "q": 0.001}}
        task = cd.make("bellman_ford", n, graph=graph, sparse=True, **options.get(graph, {}))
        self.assertLess(largest_array(task), n * n // 16)

    @parameterized.parameters(SPARSE)
    @pytest.mark.slow_except("'dijkstra'")
    def test_no_algorithm_makes_one_either(self, name):
        self.assertLess(largest_array(cd.make(name, 3001, graph="path", sparse=True)), 3001 * 32)


def largest_array(task):
    def sizes(jaxpr):
        for equation in jaxpr.eqns:
            yield from (variable.aval.size for variable in equation.outvars)
            for inner in jax.extend.core.jaxprs_in_params(equation.params):
                yield from sizes(inner)

    return max(sizes(jax.make_jaxpr(lambda key: task.sample(key, 1, max_steps=2))(KEY).jaxpr))


class RunTest(parameterized.TestCase):
    task = cd.make("dijkstra", 6, graph="tree", sparse=True)

    def test_problems_come_back_and_run(self):
        problems, batch = self.task.problems(KEY, 3), self.task.sample(KEY, 3)
        self.assertEqual(list(problems), ["A", "senders", "receivers", "s"])
        same(self.task.run(problems), batch)
        same(self.task.problems_of(batch), problems)
        order = np.random.default_rng(0).permutation(self.task.num_edges)
        shuffled = {name: x[:, order] if x.ndim == 2 else x for name, x in problems.items()}
        same(self.task.run(shuffled), batch)

    def test_own_edges_get_loops_and_faults_are_reported(self):
        def padded(*rows):
            return np.array([[*row, *[0] * (9 - len(row))] for row in rows])

        problems = {  # Sound; an edge twice; no such node; no room for the loops.
            "senders": padded([5, 0], [0, 0], [0, 6], [0, 0, 0, 0]),
            "receivers": padded([2, 5], [1, 1], [1, 0], [1, 2, 3, 4]),
            "A": padded([1.0, 2], [1, 2], [1, 1], [1, 1, 1, 1]),
            "s": np.zeros(4, np.int32),
        }
        faults = ("0 to 1 is given more than once", "6 to 0 is no pair", "need 10 entries")
        for number, message in enumerate(faults, 1):
            with self.assertRaisesRegex(ValueError, f"problem 1: .*{message}"):
                self.task.run({name: x[[0, number]] for name, x in problems.items()})
        batch = jax.jit(self.task.run)(problems)
        self.assertEqual(batch.features.lengths.tolist(), [4, *[self.task.max_steps + 1] * 3])
        self.assertEqual(batch.probe("pi").data[1:].tolist(), [[-1] * 6] * 3)
        self.assertEqual(batch.probe("pi").data[0].tolist(), [0, 1, 5, 3, 4, 0])
        self.assertEqual(batch.probe("senders").data[0].tolist(), [0, 0, 1, 2, 3, 4, 5, 5, 0])

    def test_a_longer_list_counts_against_the_memory_limit(self):
        self.addCleanup(cd.set_memory_limit, cd.set_memory_limit(100_000))
        problems = jax.device_get(self.task.problems(KEY, 3))
        longer = {
            k: np.pad(x, [(0, 0), (0, 10**4)]) if x.ndim == 2 else x for k, x in problems.items()
        }
        with self.assertRaisesRegex(ValueError, "Running these edges.*memory limit"):
            self.task.run(longer)

    def test_garbage_ends(self):
        rng = np.random.default_rng(0)
        ends = {name: rng.integers(-9, 9, (4, 9)) for name in ("senders", "receivers")}
        problems = ends | {"A": np.full((4, 9), np.nan), "s": np.full(4, 99)}
        self.assertEqual(jax.jit(self.task.run)(problems).features.lengths.tolist(), [8] * 4)


class TogetherTest(parameterized.TestCase):
    task = cd.make("bridges", (4, 6), graph="grid", random_pos=True, sparse=True)

    @pytest.mark.slow
    def test_chunks_resume_on_other_devices(self):
        sharding = jax.NamedSharding(jax.make_mesh((2,), ("data",)), jax.P("data"))
        first, second = (cd.Loader(self.task, 2, 0, 16, each) for each in (None, sharding))
        chunks = [next(first)[1] for _ in range(2)]
        second.set_state(json.loads(json.dumps(first.get_state())))
        same(next(second)[1], next(first)[1])
        key = jax.random.fold_in(jax.random.key(0), 0)
        batches = (cd.to_dense(self.task.sample(jax.random.fold_in(key, k), 2)) for k in range(9))
        for chunk, expected in zip(chunks, cd.chunkify(batches, 16), strict=False):
            same(cd.to_dense(chunk), expected)

    def test_padding_comes_off_and_goes_on(self):
        batch = self.task.sample(KEY, 2, length=np.array([4, 6]))
        samples = [cd.unpad(batch, i) for i in range(2)]
        self.assertEqual([each.probe("A").data.shape for each in samples], [(1, 12), (1, 20)])
        joined = cd.concatenate(cd.pad(each, 6, self.task.num_edges) for each in samples)
        same((joined.features.inputs, joined.outputs), (batch.features.inputs, batch.outputs))

    def test_spare_edges_are_not_scored(self):
        batch = self.task.sample(KEY, 2)
        predicted = batch.outputs[0].data + 1 - batch.probe("edge_mask").data
        self.assertEqual(cd.evaluate(batch, {"is_bridge": predicted})["score"], 1)
        self.assertEqual(cd.evaluate(batch.outputs, {"is_bridge": predicted})["score"], 0)

    @pytest.mark.slow
    def test_folders_and_sources(self):
        folder = temporary.folder(self)
        cd.save_dataset(folder, self.task, "train", num_samples=2, seed=5)
        stored = next(iter(cd.create_dataset(folder, "bridges", "train", 2)[0]))
        rows = len(stored.features.hints[0].data)
        same(self.task.transform(stored), self.task.sample(jax.random.key(5), 2, max_steps=rows))

    @parameterized.parameters("bridges", "strongly_connected_components")
    @pytest.mark.slow_except("bridges")
    def test_a_dense_batch_takes_the_tasks_form(self, name):
        dense = cd.make(name, 5).sample(KEY, 2)
        task = cd.make(name, 5, sparse=True)
        listed = task.transform(dense)
        same(cd.to_dense(listed), dense)
        same(task.run(task.problems_of(dense)), listed)

    def test_text_and_pictures_take_it(self):
        batch = cd.trace("bfs", A=nx.path_graph(3), s=0, sparse=True)
        texts = [
            cd.clrs_text.format_clrs_example("bfs", x, True) for x in (batch, cd.to_dense(batch))
        ]
        self.assertEqual(*texts)
        figure = cd.plot("bfs", batch, labels=["a", "$b$", "c"])
        self.assertIn("$b$", [text.get_text() for text in figure.axes[0].texts])

    @pytest.mark.slow
    def test_jraph_fields(self):
        batch = self.task.sample(KEY, 2, length=np.array([4, 6]))
        fields, edges = jax.device_get(jax.jit(cd.to_jraph)(batch)), cd.to_edge_list(batch)
        self.assertEqual(fields["n_node"].tolist(), [4, 6, 3])
        self.assertEqual(fields["n_edge"].tolist(), [12, 20, 2 * self.task.num_edges - 32])
        for name in ("senders", "receivers"):
            np.testing.assert_array_equal(fields[name][:32], getattr(edges, name))
            np.testing.assert_array_equal(fields[name][32:], 10)
        np.testing.assert_array_equal(fields["nodes"]["pi_h"][:10], edges.hints["pi_h"].T)
        np.testing.assert_array_equal(fields["edges"]["is_bridge"][:32], edges.outputs["is_bridge"])
        np.testing.assert_array_equal(fields["globals"]["time"][:2], edges.hints["time"].T)
        self.assertFalse(fields["nodes"]["pos"][10:].any() or fields["globals"]["lengths"][2])

    def test_options_rebuild_the_task(self):
        self.assertEqual(cd.make("bridges", **self.task.options), self.task)
        self.assertEqual(pickle.loads(pickle.dumps(self.task)), self.task)
        self.assertIsNone(self.task.replace(sparse=False).num_edges)
        self.assertEqual(cd.make("minimum", 4, sparse=False), cd.make("minimum", 4))

    @parameterized.parameters(
        (lambda: cd.make("floyd_warshall", 4, sparse=True), "floyd_warshall cannot be sparse"),
        (lambda: cd.make("bipartite_matching", 4, sparse=True), "cannot be sparse"),
        (lambda: cd.trace("minimum", key=[1], sparse=True), "minimum cannot be sparse"),
        (lambda: cd.make("bfs", 10**5, sparse=True).num_edges, "possible edges.*memory limit"),
        (lambda: cd.make("bfs", 10**5, graph="path").sample(KEY, 1), "sparse=True"),
        (
            lambda: cd.to_dense(cd.trace("bfs", A=nx.star_graph(10**5), s=0, sparse=True)),
            "Keep it sparse",
        ),
        (lambda: cd.to_jraph(cd.trace("bfs", A=[[0]], s=0)), "sparse=True"),
        (lambda: cd.to_dense(cd.trace("bfs", A=[[0]], s=0), "bridges"), "none of bridges's"),
        (
            lambda: cd.make("bfs", 1).transform(cd.trace("bfs", A=[[0]], s=0, sparse=True)),
            "to_dense",
        ),
    )
    def test_refusals(self, call, message):
        with self.assertRaisesRegex(ValueError, message):
            call()


class Degrees(cd.Algorithm):
    name, problem, distribution = (
        "sparse_degrees",
        cd.distributions.Graph,
        cd.distributions.RandomGraphs,
    )
    takes_edge_list = True
    spec = {  # noqa: RUF012
        "A": (Stage.INPUT, Location.EDGE, Type.MASK),
        "pos": (Stage.INPUT, Location.NODE, Type.SCALAR),
        "degree_h": (Stage.HINT, Location.NODE, Type.SCALAR),
        "degree": (Stage.OUTPUT, Location.NODE, Type.SCALAR),
    }

    def init(self, problem):
        graph = cd.ops.as_graph(problem.A)
        return graph.total(self.counted(graph).astype(jnp.float32))

    def counted(self, graph):
        return graph.weights != 0

    def step(self, problem, state):
        return state

    def done(self, problem, state):
        return True

    def hints(self, problem, state):
        return {"degree_h": state}

    def outputs(self, problem, state):
        return {"degree": state}

    def max_steps(self, n):
        return 1


class OwnAlgorithmTest(parameterized.TestCase):
    @pytest.mark.slow
    def test_it_gets_the_same_operations(self):
        check_algorithm(cd.register(Degrees).name, lengths=(5,))
        traced = cd.trace("sparse_degrees", A=nx.star_graph(3), sparse=True)
        self.assertEqual(traced.outputs[0].data.tolist(), [[3, 1, 1, 1]])

    @pytest.mark.slow
    def test_the_check_finds_one_that_counts_absent_edges(self):
        @cd.register
        class Strangers(Degrees):
            name = "sparse_strangers"
            takes_edge_list = True

            def counted(self, graph):
                return graph.weights == 0

        with self.assertRaisesRegex(AssertionError, "an edge list does not give what a matrix"):
            check_algorithm("sparse_strangers", lengths=(5,))


@pytest.mark.slow
@pytest.mark.optimized
class LargeTest(parameterized.TestCase):
    @parameterized.parameters(("bfs", 10**6), ("bellman_ford", 10**6), ("dijkstra", 2**14))
    def test_paths_are_as_short_as_scipys(self, name, n):
        task = cd.make(name, n, graph="watts_strogatz", k=8, sparse=True)
        problems = task.problems(KEY, 1)
        parent = np.asarray(task.run(problems, hints=False).outputs[0].data[0])
        matrix, source = matrix_of(problems), int(problems["s"][0])
        self.assertEqual(matrix.nnz, 8 * n)
        distance = csgraph.dijkstra(matrix, indices=source)
        np.testing.assert_allclose(distance[parent] + matrix[parent, np.arange(n)], distance, 1e-6)
        self.assertEqual(np.flatnonzero(parent == np.arange(n)).tolist(), [source])

    def test_prims_tree_is_as_light_as_scipys(self):
        task = cd.make("mst_prim", 2**14, graph="delaunay", sparse=True)
        problems = task.problems(KEY, 1)
        parent = np.asarray(task.run(problems, hints=False).outputs[0].data[0])
        matrix = matrix_of(problems)
        ours = matrix[parent, np.arange(2**14)].sum()
        self.assertAlmostEqual(ours, csgraph.minimum_spanning_tree(matrix).sum(), 6)

    def test_dfs_finds_networkxs_forest(self):
        task = cd.make("dfs", 2**14, graph="barabasi_albert", sparse=True)
        problems = task.problems(KEY, 1)
        parent = task.run(problems, hints=False).outputs[0].data[0].tolist()
        graph = nx.from_scipy_sparse_array(matrix_of(problems), create_using=nx.DiGraph)
        theirs = nx.dfs_predecessors(graph, sort_neighbors=sorted)
        self.assertEqual(parent, [theirs.get(node, node) for node in range(2**14)])


if __name__ == "__main__":
    absltest.main()
