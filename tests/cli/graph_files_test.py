import argparse
import ast
import contextlib
import gzip
import io as streams
import json
import pathlib
import tracemalloc

import networkx as nx
import numpy as np
import pytest
from absl.testing import absltest, parameterized
from scipy import io
from scipy.sparse import csgraph

from clrs_data._cli import _graph_file, main, trace
from clrs_data._graph_files import read_graph_text
from tests import shared_data, temporary
from tests.cli.cli_test import run

_LINES = (pathlib.Path(__file__).parents[1] / "stored" / "graph_files.jsonl").read_text("utf-8")
CASES = [(case["file"], case) for case in map(json.loads, _LINES.splitlines())]
TABS = "10\t2\t1.5\r\n2\t3\t1\r\n10\t3\t4\r\n"


def output(printed, name=None):
    lines = [line for line in printed.splitlines() if line.startswith(f"{name}: " * bool(name))]
    return ast.literal_eval(lines[-1].partition(": ")[2])


class FileTestCase(parameterized.TestCase):
    def file(self, text=TABS, name="graph.txt", encoding="utf-8"):
        path, data = temporary.folder(self) / name, text.encode(encoding)
        path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return path

    def problem(self, name, path, *flags):
        """What the command would trace, and what it says."""
        trace.add_arguments(parser := argparse.ArgumentParser())
        arguments = parser.parse_args([name, str(path), *flags])
        with contextlib.redirect_stderr(streams.StringIO()) as said:
            return _graph_file.problem_of(arguments, read_graph_text(str(path))), said.getvalue()


class CasesTest(FileTestCase):
    @parameterized.named_parameters(CASES)
    def test_solved_by_scipy(self, case):
        name, *flags = case["arguments"]
        try:
            problem, _ = self.problem(name, self.file(case["text"], case["file"]), *flags)
            if "bridges" in case:
                (is_bridge,) = problem.solve(hints=False).outputs
        except ValueError as error:
            self.assertIn(case.get("refusal_names") or case["or_refusal_names"], str(error))
            return
        self.assertNotIn("refusal_names", case)
        self.assertLen(problem.labels, case.get("nodes", len(problem.labels)))
        if "bridges" in case:
            self.assertEqual((is_bridge.data == 1).sum(), 2 * case["bridges"])
            return
        matrix, source = problem.fields["A"], problem.fields["s"]
        if "flow" in case:
            graph = nx.DiGraph(matrix)
            flow = nx.maximum_flow_value(graph, source, problem.fields["t"], capacity="weight")
            self.assertEqual(flow, case["flow"])
            return
        parents = csgraph.dijkstra(matrix.toarray(), indices=source, return_predecessors=True)[1]
        labels = list(map(str, problem.labels))
        found = {labels[v]: labels[v if u < 0 else u] for v, u in enumerate(parents)}
        self.assertContainsSubset(case["parents"].items(), found.items())

    @pytest.mark.slow
    def test_through_the_command(self):
        for file, case in CASES:
            name, *flags = case["arguments"]
            status, printed, said = run("trace", name, self.file(case["text"], file), *flags)
            with self.subTest(file):
                if status:
                    self.assertIn(case.get("refusal_names") or case["or_refusal_names"], said)
                elif "bridges" in case:
                    self.assertLen(output(printed), 2 * case["bridges"])
                elif "flow" in case:
                    leaving = (flow for (u, _), flow in output(printed, "f").items() if u == 1)
                    self.assertEqual(sum(leaving), case["flow"])
                else:
                    found = [(str(v), str(u)) for v, u in output(printed).items()]
                    self.assertContainsSubset(case["parents"].items(), found)


class CommandTest(FileTestCase):
    def test_the_output_has_the_labels(self):
        path = self.file(encoding="utf-16")
        _, printed, said = run("trace", "dijkstra", path, "--source", 10)
        self.assertEqual(output(printed), {2: 10, 3: 2, 10: 10})
        self.assertIn("an edge list: 3 nodes, 3 edges, directed; the weight is column 3.", said)
        saved = json.loads(run("trace", "dijkstra", path, "--source", 10, "--out", "-")[1])
        self.assertEqual((saved["labels"], saved["outputs"]["pi"]), ([2, 3, 10], [2, 0, 2]))

    @pytest.mark.slow
    def test_an_edge_mask_has_the_labels(self):
        for flags in [], ["--dense"]:
            path = self.file(encoding="utf-8-sig")
            printed = run("trace", "mst_kruskal", path, "--undirected", *flags)[1]
            self.assertEqual(output(printed), [(2, 3), (2, 10), (3, 2), (10, 2)])

    def test_show(self):
        path = self.file()
        out = path.with_suffix(".png")
        self.assertEqual(run("show", "bfs", path, "--source", 2, "--steps", 1, "--out", out)[0], 0)
        self.assertStartsWith(out.read_bytes(), b"\x89PNG")

    @parameterized.parameters("1 2\n2 1\n2 3", "2 3\n2 3\n1 2", "% sym positive\n1 2 2\n2 3 1")
    def test_a_doubled_edge_is_never_called_a_bridge(self, text):
        status, _, said = run("trace", "bridges", self.file(text), "--undirected", "--no-hints")
        self.assertEqual(status, 2)
        self.assertRegex(said, "on line 2 has a twin")

    @parameterized.parameters(("1 2\n2 1\n2 3\n3 2", 4), ("1 2\n1 2\n2 3\n1 3", 0))
    def test_repeats_that_change_no_bridge_are_read(self, text, marked):
        printed = run("trace", "bridges", self.file(text), "--undirected", "--no-hints")[1]
        self.assertLen(output(printed), marked)

    def test_a_label_that_the_pipe_cannot_encode_is_escaped(self):
        path = self.file("from,to\nŁódź,b\nb,c")
        with contextlib.redirect_stdout(streams.TextIOWrapper(streams.BytesIO(), "cp1252")) as pipe:
            self.assertEqual(main(["trace", "dijkstra", str(path), "--source", "Łódź"]), 0)
        self.assertEqual(output(pipe.buffer.getvalue().decode("cp1252"))["b"], "Łódź")

    @parameterized.parameters(
        ("ISO-8859-2", "iso-8859-2"), ("UTF-8", "utf-16"), ("utf-16", "utf-8")
    )
    def test_xml_is_read_in_its_encoding(self, declared, encoding):
        text = f'<?xml version="1.0" encoding="{declared}"?><graphml><graph><node id="Łódź"/>'
        path = self.file(text + "</graph></graphml>", encoding=encoding)
        self.assertEqual(self.problem("dfs", path)[0].labels, ["Łódź"])

    @parameterized.parameters("--seed", "--length", "--chunk-length", "--batch-size")
    def test_show_refuses_the_flags_of_random_problems(self, flag):
        path = self.file()
        errors = run("show", "dfs", path, flag, 4, "--out", path.with_suffix(".png"))[2]
        self.assertIn(f"{flag} is for random problems", errors)
        self.assertEqual(list(path.parent.iterdir()), [path])

    def test_flags_override_a_files_source_and_sink(self):
        path = self.file("p max 3 2\nn 1 s\nn 3 t\na 1 2 5\na 2 3 4")
        problem, said = self.problem("edmonds_karp", path, "--sink", "2")
        self.assertEqual((problem.fields["s"], problem.fields["t"]), (0, 1))
        self.assertIn("Its source is 1.", said)
        self.assertEqual(self.problem("dfs", path)[0].fields.keys(), {"A"})

    def test_every_flag_reaches_the_reader(self):
        path = self.file("a b c d\n2 1 5 7", "g.graph")
        flags = "--format", "CSV", "--header", "--columns", "b,a", "--weight", "D"
        problem, _ = self.problem("floyd_warshall", path, *flags)
        self.assertEqual(problem.fields["A"].toarray().tolist(), [[0, 7], [0, 0]])

    @parameterized.parameters(
        ("bfs", TABS, [], "needs --source"),
        ("bfs", TABS, ["--source", 0], "There is no '0'"),
        ("dfs", TABS, ["--source", 2], "has no source"),
        ("bridges", TABS, [], "Add --undirected"),
        ("fast_mis", TABS, [], "needs randomness beside the graph"),
        ("quicksort", TABS, ["--format", "csv"], "does not run on a graph"),
        ("dfs", "p sp 1 0", ["--columns", "2,1"], "has no columns"),
        ("dfs", "p sp 1 0", ["--header"], "has no header"),
        ("dfs", TABS, ["--weight", "3"], "has no weights"),
        ("dfs", '{"A": [[0]]}', ["--dense"], "--dense is for a graph file"),
        ("edmonds_karp", "p max 2 0\nn 1 s\nn 2 t", ["--source", ""], "There is no ''"),
        ("bfs", " \n", ["--source", 1], "is empty"),
        ("bfs", '{"nodes": [{"id": 1}', ["--source", 1], "not valid JSON"),
        ("bfs", '{"A": [[0', ["--source", 1], "not valid JSON"),
        ("bfs", '{"A": [[0]], "s": 0}', ["--no-header"], "--header is for a graph file"),
        ("bfs", "PK\x03\x04", ["--source", 1], "a zip file"),
    )
    def test_refusals(self, name, text, flags, message):
        status, _, errors = run("trace", name, self.file(text), *flags)
        self.assertEqual(status, 2)
        self.assertIn(message, errors)

    def test_a_cut_gzip_file_is_refused(self):
        path = self.file(name="g.gz")
        path.write_bytes(path.read_bytes()[:-6])
        self.assertIn("damaged gzip", run("trace", "dfs", path)[2])

    def test_gzip_is_measured_before_it_is_held(self):
        path = temporary.folder(self) / "g.gz"
        path.write_bytes(gzip.compress(b" " * 2**20) * 40)
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        errors = run("trace", "dfs", path, "--memory-limit", 1)[2]
        self.assertRegex(errors, "unpacks to 17,825,792 bytes or more.*--memory-limit")
        self.assertLess(tracemalloc.get_traced_memory()[1], 2**23)


@pytest.mark.slow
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
