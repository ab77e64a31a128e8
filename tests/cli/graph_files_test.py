import ast
import json

import networkx as nx
import numpy as np
from absl.testing import absltest, parameterized
from scipy import io
from scipy.sparse import csgraph

from clrs_data._files import read_graph
from tests import shared_data, temporary
from tests.cli.cli_test import run

GRAPH = nx.DiGraph([(10, 2, {"weight": 1.5}), (2, 3, {"weight": 1}), (10, 3, {"weight": 4})])
LISTS = {
    "spaces": "10 2 1.5\n2   3\t1\n10 3 4",
    "comments": "# A graph\n% of three\n\n10 2 1.5 # first\n2 3 1\n10 3 4\n",
    "tabs": "10\t2\t1.5\r\n2\t3\t1\r\n10\t3\t4\r\n",
    "header": 'a, b, km\n"10", 2, 1.5\n2,3,1,\n,,\n10,3,4\n',
    "columns": "Weight;id;Target;Source\n1.5;0;2;10\n1;1;3;2\n4;2;3;10\n",
    "other columns": "id,from,to,road,km\n0,10,2,A,1.5\n1,2,3,B,1\n2,10,3,C,4",
    "numpy": "1.0e+01 2.0e+00 1.5e+00\n2.0e+00 3.0e+00 1.0e+00\n1.0e+01 3.0e+00 4.0e+00\n",
    "networkx": "\n".join(nx.generate_edgelist(GRAPH)),
    "graphml": "\n".join(nx.generate_graphml(GRAPH)),
    "links": json.dumps(nx.node_link_data(GRAPH, edges="links")),
    "edges": json.dumps(nx.node_link_data(GRAPH, edges="edges")),
}


def read(text, undirected=False):
    labels, matrix, notes = read_graph("g", text, undirected=undirected, weighted=True)
    return labels, matrix.toarray().tolist(), notes


def output(printed):
    return ast.literal_eval(printed.splitlines()[-1].partition(": ")[2])


class ReadingTest(parameterized.TestCase):
    @parameterized.named_parameters(LISTS.items())
    def test_one_graph_in_every_form(self, text):
        self.assertEqual(read(text), ([2, 3, 10], [[0, 1, 0], [0, 0, 0], [1.5, 4, 0]], []))

    @parameterized.parameters(
        "c three nodes\np sp 3 2\na 2 1 5\na 1 2 5",
        "%%MatrixMarket matrix coordinate real symmetric\n3 3 1\n2 1 5",
        "%%MatrixMarket matrix array real general\n3 3\n0\n5\n0\n5\n0\n0\n0\n0\n0",
    )
    def test_a_header_counts_the_nodes(self, text):
        self.assertEqual(read(text), ([1, 2, 3], [[0, 5, 0], [5, 0, 0], [0, 0, 0]], []))

    @parameterized.parameters(
        ("New York,Rome\nRome,Oslo", ["New York", "Oslo", "Rome"]),
        ("from to\nb a", ["a", "b"]),
        ("u v\nv w", ["u", "v", "w"]),
    )
    def test_names(self, text, labels):
        self.assertEqual(read(text)[0], labels)

    def test_repeats_and_zeros_follow_a_rule_that_is_told(self):
        _, matrix, notes = read("1 2 5\n2 1 3\n1 2 4\n2 2 0", undirected=True)
        self.assertEqual(matrix, [[0, 3], [3, 1e-30]])
        self.assertRegex(" ".join(notes), "1 edges of weight 0.* 2 edges repeat.*lightest")

    @parameterized.parameters(
        ("1 2 3\n1 2", "Line 2 has 2 fields"),
        ("1 2 3 4", "Line 1 has 4 fields"),
        ("1;2;0,5", "Line 1 has the weight '0,5'"),
        ("1 2 0,5", "Line 1 has the node '1 2 0'"),
        ("from,to,km,toll\n1,2,3,4", "could be weights"),
        ("1 2 nan", "Line 1 has the weight"),
        ("1 2 1e999", "not finite"),
        ('1,"2', "Line 1 has unclosed"),
        ("# nothing", "no nodes"),
        ("p sp 2 2\na 1 2 1", "cut short"),
        ("p sp 2 1\na 1 3 1", "Line 2 is"),
        ("p sp 99999999999 0", "memory limit"),
        ("%%MatrixMarket matrix coordinate real general\n2 3 0", "2 by 3"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 9999999999", "cut short"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 1\n1 5 1", "Line 3"),
        ("<graphml", "not valid GraphML"),
        ('{"nodes": [], "links": [{}]}', "not valid"),
    )
    def test_refusals(self, text, message):
        with self.assertRaisesRegex(ValueError, message):
            read(text)


class CommandTest(parameterized.TestCase):
    def file(self, text=LISTS["tabs"], encoding="utf-8"):
        path = temporary.folder(self) / "graph.txt"
        path.write_bytes(text.encode(encoding))
        return path

    @parameterized.parameters(("utf-8-sig", []), ("utf-16", ["--dense"]))
    def test_the_output_has_the_labels(self, encoding, flags):
        path = self.file(encoding=encoding)
        printed = run("trace", "dijkstra", path, "--source", 10, *flags)[1]
        self.assertEqual(output(printed), {2: 10, 3: 2, 10: 10})
        printed = run("trace", "mst_kruskal", path, "--undirected", *flags)[1]
        self.assertEqual(output(printed), [(2, 3), (2, 10), (3, 2), (10, 2)])
        saved = json.loads(run("trace", "dijkstra", path, "--source", 10, "--out", "-", *flags)[1])
        self.assertEqual((saved["labels"], saved["outputs"]["pi"]), ([2, 3, 10], [2, 0, 2]))

    def test_show(self):
        path = self.file()
        out = path.with_suffix(".png")
        self.assertEqual(run("show", "bfs", path, "--source", 2, "--out", out)[0], 0)
        self.assertStartsWith(out.read_bytes(), b"\x89PNG")

    @parameterized.parameters(
        ("bfs", [], "needs --source"),
        ("bfs", ["--source", 0], "There is no '0'"),
        ("dfs", ["--source", 2], "has no source"),
        ("bridges", [], "Add --undirected"),
    )
    def test_refusals(self, name, flags, message):
        status, _, errors = run("trace", name, self.file(), *flags)
        self.assertEqual(status, 2)
        self.assertIn(message, errors)


class RealFilesTest(parameterized.TestCase):
    def traced(self, name, file, *flags):
        status, printed, errors = run(
            "trace", name, shared_data.path("graphs", file), "--no-hints", *flags
        )
        self.assertEqual(status, 0, errors)
        return output(printed)

    def test_lanl_routes(self):
        file = "lanl_routes.edgelist"
        graph = nx.read_weighted_edgelist(shared_data.path("graphs", file), nodetype=int)
        bridges = self.traced("bridges", file, "--undirected")
        self.assertEqual(set(map(frozenset, bridges)), set(map(frozenset, nx.bridges(graph))))
        forest = graph.edge_subgraph(self.traced("mst_kruskal", file, "--undirected"))
        self.assertTrue(nx.is_forest(forest))
        theirs = nx.minimum_spanning_tree(graph)
        self.assertEqual(forest.size(), theirs.size())
        self.assertAlmostEqual(forest.size("weight"), theirs.size("weight"))

    @parameterized.parameters("lanl_routes.edgelist", "hartford_drug.edgelist")
    def test_strong_components(self, file):
        graph = nx.read_edgelist(
            shared_data.path("graphs", file), nodetype=int, create_using=nx.DiGraph, data=False
        )
        ours = nx.utils.groups(self.traced("strongly_connected_components", file)).values()
        self.assertCountEqual(ours, nx.strongly_connected_components(graph))

    @parameterized.parameters(
        "karate.mtx", "test_BF.mtx", "ldbc-directed-example.mtx", "gapbs_4.gr"
    )
    def test_shortest_paths(self, file):
        if file.endswith(".mtx"):
            matrix = io.mmread(shared_data.path("graphs", file), spmatrix=False).toarray()
        else:
            matrix = np.full((14, 14), np.inf)
            u, v, weights = np.loadtxt(
                shared_data.path("graphs", file), int, ["c", "p"], usecols=(1, 2, 3)
            ).T
            np.minimum.at(matrix, (u - 1, v - 1), weights)
        distance = csgraph.dijkstra(matrix, indices=0)
        for node, parent in self.traced("bellman_ford", file, "--source", 1).items():
            if node == parent:
                self.assertIn(distance[node - 1], (0, np.inf))
            else:
                through = distance[parent - 1] + matrix[parent - 1, node - 1]
                self.assertAlmostEqual(through, distance[node - 1])


if __name__ == "__main__":
    absltest.main()
