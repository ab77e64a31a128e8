from decimal import Decimal
from fractions import Fraction

import jax
import networkx as nx
import numpy as np
from absl.testing import absltest, parameterized
from scipy import sparse

import clrs_data as cd

WEIGHTS = np.array([[0, 4, 1, 0], [4, 0, 2, 0], [1, 2, 0, 0], [0, 0, 0, 0]])


def matrix_of(name, edges, **options):
    graph = nx.MultiDiGraph([(0, 1, attributes) for attributes in edges])
    ends = {"s": 0, "t": 1} if name == "edmonds_karp" else {"s": 0}
    return cd.trace(name, A=graph, **ends, **options).probe("A").data[0].tolist()


class GraphObjectTest(parameterized.TestCase):
    @parameterized.product(
        form=[np.array, sparse.csr_array, sparse.coo_matrix, sparse.lil_array, nx.from_numpy_array],
        is_sparse=[False, True],
    )
    def test_every_form_gives_the_same(self, form, is_sparse):
        traced = cd.trace("dijkstra", A=form(WEIGHTS), s=[0, 3], sparse=is_sparse)
        self.assertEqual(traced.probe("A").data.shape, (2, 10) if is_sparse else (2, 4, 4))
        expected = cd.trace("dijkstra", A=WEIGHTS, s=[0, 3])
        cd.compare_trees(cd.to_dense(traced), expected, rtol=0, atol=0)

    @parameterized.parameters("strongly_connected_components", "bridges", "mst_kruskal")
    def test_a_batch_of_graphs_with_different_edges(self, name):
        directed = name.startswith("strongly")
        graphs = [nx.gnp_random_graph(7, p, 0, directed) for p in (0.0, 0.3, 0.6)]
        expected = cd.trace(name, A=[nx.to_numpy_array(each) for each in graphs])
        cd.compare_trees(
            cd.to_dense(cd.trace(name, A=graphs, sparse=True)), expected, rtol=0, atol=0
        )

    def test_nodes_are_numbered_in_ascending_order(self):
        traced = cd.trace("bfs", A=nx.DiGraph([("c", "a"), ("b", "c")]), s=1)
        self.assertEqual(traced.outputs[0].data.tolist(), [[2, 1, 1]])

    def test_a_tuple_that_is_a_node_is_no_batch(self):
        grid = nx.grid_2d_graph(2, 2)
        for graph, s, nodes in [
            (grid, (1, 0), [2]),
            (grid, [(1, 1), (0, 1)], [3, 1]),
            (grid, [1, 0], [1, 0]),
            ([grid, grid], (1, 0), [2, 2]),
            (nx.path_graph(4), (1, 0), [1, 0]),
        ]:
            sources = cd.trace("dijkstra", A=graph, s=s).probe("s").data
            self.assertEqual(np.argmax(np.asarray(sources), -1).tolist(), nodes)

    @parameterized.parameters(
        ("dijkstra", [{"Weight": 2, "length": 9}], 2),
        ("dijkstra", [{"id": 7, "road": "A"}], 1),
        ("bfs", [{"length": 9}], 1),
        ("edmonds_karp", [{"weight": 2, "capacity": 5}], 5),
        ("edmonds_karp", [{"weight": 2}, {}], 3),
        ("edmonds_karp", [{"capacity": 3}, {"capacity": 4}, {"capacity": 0}], 7),
    )
    def test_the_attribute_that_is_read(self, name, edges, weight):
        self.assertEqual(matrix_of(name, edges), [[0, weight], [0, 0]])

    @parameterized.parameters(
        ("dijkstra", "length", 9),
        ("edmonds_karp", "length", 9),
        ("dijkstra", "toll", 1_234_567_890),  # It could be a Unix time.
        ("dijkstra", "cost", Decimal("2.5")),
        ("dijkstra", "cost", Fraction(5, 2)),
        ("dijkstra", "cost", np.array(2.5)),
    )
    def test_another_numeric_attribute_is_refused(self, name, attribute, value):
        with self.assertRaisesRegex(ValueError, f"have no.*weight_attribute={attribute!r}"):
            matrix_of(name, [{attribute: value}])
        named = matrix_of(name, [{attribute: value}], weight_attribute=attribute)
        self.assertEqual(named[0][1], np.float32(value))

    def test_a_number_that_only_unweighted_edges_have_is_refused(self):
        graph = nx.DiGraph([(0, 1, {"weight": 5}), (1, 0, {"wieght": 50})])
        self.assertRaisesRegex(ValueError, "wieght", cd.trace, "dijkstra", A=graph, s=0)
        named = cd.trace("dijkstra", A=graph, s=0, weight_attribute="weight")
        self.assertEqual(named.probe("A").data.tolist(), [[[0, 5], [1, 0]]])
        graph[0][1]["wieght"] = 7
        cd.compare_trees(cd.trace("dijkstra", A=graph, s=0), named)

    @parameterized.product(s=[1, np.int32(1), [0, 1], np.arange(2)])
    def test_a_label_that_is_another_nodes_index_is_refused(self, s):
        with self.assertRaisesRegex(ValueError, "s=1 is the label.*first is s=0"):
            cd.trace("dijkstra", A=nx.path_graph([1, 2]), s=s)

    def test_an_index_that_is_no_other_nodes_label_is_taken(self):
        for labels in ([0, 1], [-5, 1], [10, 20]):
            traced = cd.trace("dijkstra", A=nx.path_graph(labels), s=1)
            self.assertEqual(traced.probe("s").data.tolist(), [[0, 1]])

    @parameterized.parameters(
        ("dijkstra", "length", 9),
        ("dijkstra", "LENGTH", 9),
        ("dijkstra", None, 1),
        ("edmonds_karp", "weight", 2),
    )
    def test_the_attribute_that_is_asked_for(self, name, attribute, weight):
        edges = [{"length": 9, "weight": 2, "capacity": 5}]
        self.assertEqual(matrix_of(name, edges, weight_attribute=attribute), [[0, weight], [0, 0]])

    @parameterized.parameters(
        (nx.Graph([(0, 1, {"length": 9})]), "lenght", "Did you mean 'length'"),
        (nx.Graph([(0, 1, {"length": 9}), (1, 2, {})]), "length", "no value for 'length'"),
        (nx.Graph([(0, 1)]), "length", "no attributes"),
        (nx.Graph([(0, 1)]), False, "a name or None"),
        (WEIGHTS, None, "is for a NetworkX graph"),
    )
    def test_an_attribute_that_cannot_be_read(self, graph, attribute, message):
        with self.assertRaisesRegex((TypeError, ValueError), message):
            cd.trace("dijkstra", A=graph, s=0, weight_attribute=attribute)

    def test_a_missing_capacity_is_refused(self):
        with self.assertRaisesRegex(ValueError, "no value for 'capacity'"):
            matrix_of("edmonds_karp", [{"capacity": 3}, {}])

    def test_the_matrix_is_left_alone(self):
        matrix = sparse.csr_array(([1.0, 2.0], [1, 1], [0, 2, 2]), (2, 2))
        traced = jax.device_get(cd.trace("dijkstra", A=matrix, s=0, sparse=True))
        self.assertEqual((traced.probe("A").data.tolist(), matrix.nnz), ([[0, 3, 0]], 2))

    @parameterized.parameters(
        ("dijkstra", sparse.csr_array(([0.0], ([1], [0])), (2, 2)), r"A\[1\]\[0\] is a stored 0"),
        ("dijkstra", sparse.csr_array([[0, 1], [np.nan, 0]]), r"A\[1\]\[0\] is nan"),
        ("dijkstra", sparse.csr_array([[0, 1], [-1, 0]]), r"Negative.*A\[1\]\[0\]"),
        ("dijkstra", sparse.csr_array([[0, 1j], [0, 0]]), "complex"),
        ("dijkstra", sparse.csr_array((2, 3)), "square"),
        ("dijkstra", nx.Graph([("a", "b", {"weight": 0})]), "from 'a' to 'b' weighs 0"),
        ("dijkstra", nx.Graph([(0, 1, {"weight": "2"})]), "weighs '2'"),
        ("dijkstra", nx.MultiGraph([(0, 1), (1, 0)]), "several edges"),
        ("dijkstra", nx.Graph([(0, "b")]), "cannot be sorted"),
        ("dijkstra", nx.Graph(), "no nodes"),
        ("mst_prim", nx.DiGraph([(0, 1)]), "symmetric"),
        ("dag_shortest_paths", nx.DiGraph([(0, 1), (1, 0)]), "acyclic"),
        ("bellman_ford", sparse.csr_array([[0, 1], [-2, 0]]), "0 -> 1 -> 0 of weight -1"),
        ("bellman_ford", sparse.csr_array([[0, 0.5, 0], [0, 0, 0.2], [0, -0.2, 0]]), "rounding"),
    )
    def test_refusals(self, name, graph, message):
        with self.assertRaisesRegex(ValueError, message):
            cd.trace(name, A=graph, s=0, sparse=True)

    def test_a_large_graph_is_not_made_dense(self):
        with self.assertRaisesRegex(ValueError, "sparse=True"):
            cd.trace("bfs", A=sparse.eye_array(10**5), s=0)


if __name__ == "__main__":
    absltest.main()
