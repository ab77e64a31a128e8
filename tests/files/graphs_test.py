import json
import unicodedata

import hypothesis
import networkx as nx
from absl.testing import absltest, parameterized
from hypothesis import strategies as st

from clrs_data._graph_files import Choices, Needs, read_graph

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
    "gml": "\n".join(nx.generate_gml(GRAPH)),
    "commented header": "# Roads\n# dst src km\n2 10 1.5\n3 2 1\n3 10 4",
    "commented edge": "#from,to,km\n10,2,1.5 # new\n# 7,8,9\n2,3,1\n10,3,4",
    "titles": "sep=;\nRoads, 2024\n\nFrom Node;To Node;KM\n10;2;1.5\n2;3;1\n10;3;4",
    "title and no ends": "Roads,,\na,b,km\n10,2,1.5\n2,3,1\n10,3,4",
    "joined": "u|v|w\n10|2|1.5\nU|V|W\n2|3|1\n10|3|4",
    "indented": "\t10\t2\t1.5\r\t2\t3\t1\r\t10\t3\t4",
    "pandas twice": ",Unnamed: 0,u,v,key,km\n0,0,10,2,0,1.5\n1,1,2,3,0,1\n2,2,10,3,0,4",
    "pandas bare": ",0,1,2\n0,10,2,1.5\n1,2,3,1\n2,10,3,4",
    "duration": "src,dst,created_at,travel_time\n10,2,1,1.5\n2,3,2,1\n10,3,3,4",
    "route 66": "from,to,road,km\n10,2,A1,1.5\n2,3,66,1\n10,3,B2,4",
    "shared ending": "to_city,from_city,km,road\n2,10,1.5,A\n3,2,1,B\n3,10,4,C",
    "numbered": "#\tfrom\tto\tkm\n1\t10\t2\t1.5\n2\t2\t3\t1\n3\t10\t3\t4",
    "tight comments": "#a b\n%c d\n//e f\n#g h\n10,2,1.5\n2,3,1\n10,3,4",
    "weight first": "weight,a,b\n1.5,10,2\n1,2,3\n4,10,3",
    "weight third": "a,b,weight,note\n10,2,1.5,x\n2,3,1,y\n10,3,4,z",
    "time first": "timestamp,a,b,w\n5,10,2,1.5\n6,2,3,1\n7,10,3,4",
    "numpy scalars": "10 2 {'w': np.float64(1.5), 'x': np.True_}\n2 3 {'w': 1}\n10 3 {'w': 4}",
    "cytoscape": json.dumps(nx.cytoscape_data(GRAPH)),
    "times": "src,dst,EdgeID,date,km\n10,2,7,20240105,1.5\n2,3,8,5,1\n10,3,9,6,4",
    "interval": "start_time,end_time,a,b,km\n1,2,10,2,1.5\n3,4,2,3,1\n5,6,10,3,4",
    "late ending": "startDate,endDate,end_stop,start_stop,w\n1,2,2,10,1.5\n3,4,3,2,1\n5,6,3,10,4",
    "described": "source_type,target_type,source,target,w\na,b,10,2,1.5\nb,a,2,3,1\na,a,10,3,4",
    "all directed": "a,b,directed,km\n10,2,1,1.5\n2,3,1,1\n10,3,1,4",
    "compass": "from,to,direction,km\n10,2,north,1.5\n2,3,east,1\n10,3,north,4",
    "provenance": "from,to,source,km\n10,2,map,1.5\n2,3,map,1\n10,3,gps,4",
    "counted konect": "% asym posweighted\n% 3 3 3\n10 2 1.5\n2 3 1\n10 3 4",
    "graphology": json.dumps(
        {
            "nodes": [{"key": node, "attributes": {"id": "x"}} for node in GRAPH],
            "edges": [
                {"source": u, "target": v, "attributes": x} for u, v, x in GRAPH.edges.data()
            ],
        }
    ),
    "graph-tool": "\n".join(nx.generate_gml(GRAPH)).replace("label", '_pos "1, 2" label'),
    "write.table": '"from" "to" "km"\n"1" 10 2 1.5\n"2" 2 3 1\n"3" 10 3 4',
    "markdown": "| u | v | km |\n|:---|---|--:|\n| 10 | 2 | 1.5 |\n| 2 | 3 | 1 |\n| 10 | 3 | 4 |",
    "mail": "recipient,sender,weight\n2,10,1.5\n3,2,1\n3,10,4",
    "konect with commas": "% asym posweighted\n10,2,1.5\n2,3,1\n10,3,4",
    "bare creator": "\n".join(nx.generate_gml(GRAPH)).replace("[", "[ Creator Gephi", 1),
    "other wrappers": json.dumps(
        {
            "graph": {
                "directed": True,
                "nodes": list(GRAPH),
                "edges": [{"u": u, "v": v, "metadata": x} for u, v, x in GRAPH.edges.data()],
            }
        }
    ),
    "wide title": "Roads in Norway\nfrom to km\n10 2 1.5\n2 3 1\n10 3 4",
    "konect": "% asym posweighted\n10 2\t1.5 1\n2 3\t1 2\n10 3\t4 3",
}
MTX = "%%MatrixMarket matrix coordinate real general\n"
EXACT = {"exact_labels": True}
GRAPHML = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{}</graphml>'
TYPED = GRAPHML.format(
    '<key id="k" for="edge" attr.name="{}" attr.type="{}"/><graph edgedefault="directed">'
    '<node id="1"/><node id="2"/><edge source="1" target="2"><data key="k">{}</data></edge></graph>'
)


def read(text, file="g", capacities=False, weights=True, **choices):
    return read_graph(file, text, Choices(**choices), Needs(weights, capacities))


def arcs(*arguments, **options):
    labels, matrix, *_ = read(*arguments, **options)
    return {(labels[u], labels[v]): weight for (u, v), weight in matrix.todok().items()}


class ReadingTest(parameterized.TestCase):
    @parameterized.named_parameters(LISTS.items())
    def test_one_graph_in_every_form(self, text):
        self.assertEqual(read(text).labels, [2, 3, 10])
        self.assertEqual(arcs(text), {(10, 2): 1.5, (2, 3): 1, (10, 3): 4})

    @hypothesis.settings(max_examples=20, derandomize=True, deadline=None, database=None)
    @hypothesis.given(
        st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3), st.floats(1e-9, 1e9)), min_size=1),
        st.sampled_from([nx.MultiGraph, nx.MultiDiGraph]),
        st.booleans(),
    )
    def test_what_networkx_writes(self, edges, kind, capacities):
        graph, groups = kind(), {}
        graph.add_weighted_edges_from(edges, "Weight")
        for u, v, weight in edges:
            for ends in {(u, v)} if graph.is_directed() else {(u, v), (v, u)}:
                groups.setdefault(ends, []).append(weight)
        for lines in (
            nx.generate_gml(graph),
            nx.generate_graphml(graph),
            [json.dumps(nx.node_link_data(graph, edges="links"))],
        ):
            found = arcs("\n".join(lines), capacities=capacities)
            self.assertEqual(found.keys(), groups.keys())
            for ends, group in groups.items():
                self.assertAlmostEqual(found[ends] / (sum if capacities else min)(group), 1)

    @parameterized.parameters(
        "c three nodes\np sp 3 2\na 2 1 5\na 1 2 5",
        "p edge 3 2\nn 1 7\ne 2 1 5",
        "%MatrixMarket matrix coordinate real symmetric\n3 3 1\n2 1 0.5D1",
        "%%MatrixMarket matrix array real general\n3 3\n0\n5\n0\n5\n0\n0\n0\n0\n0",
        "graph [node [id 1] node [id 2] node [id 3] edge [source 1 target 2 weight 50e-1]]",
        '{"nodes": [1, 2, 3], "edges": [{"from": 1, "to": 2, "data": {"km": 5}}]}',
        GRAPHML.format(
            '<key id="k" for="all" attr.name="km"><default>5</default></key><graph><node id="3">'
            '<graph><node id="1"/><node id="2"/><edge source="1" target="2"/>'
            "</graph></node></graph>"
        ),
    )
    def test_declared_nodes_need_no_edge(self, text):
        self.assertEqual((read(text).labels, arcs(text)), ([1, 2, 3], {(1, 2): 5, (2, 1): 5}))

    @parameterized.parameters(
        ("New York,Rome\nRome,Oslo", ["New York", "Oslo", "Rome"]),
        ("from to\nb a", ["a", "b"]),
        ("s u\nu v\nv w", ["s", "u", "v", "w"]),
        ("u v 1\nv w 2", ["u", "v", "w"]),
        ("from,to\nfrom,a", ["a", "from"]),
        ("1 2\n1.0 3", [1, 2, 3]),
        ("% sym unweighted\n% 1 3 3\n1 2", [1, 2, 3]),
        ('{"nodes": [{"name": "b"}, {"name": "a"}], "links": [{"u": "a", "v": "b"}]}', ["a", "b"]),
        ("src,dst\n1.1.1,1.1.2\n1.1.3,1.1.4", ["1.1.1", "1.1.2", "1.1.3", "1.1.4"]),
        ("a b\nb 1", ["1", "a", "b"]),
        ("1 01\n1 +1", ["+1", "01", "1"]),
        ('"a # b" c#\nc# d', ["a # b", "c#", "d"]),
        ('from,to\n"a\n# b",c', ["a\n# b", "c"]),
        ("a Caf\u00e9\nCafe\u0301 a", ["Caf\u00e9", "a"]),
        ('{"nodes": [{"id": [0, 1]}], "links": []}', ["(0, 1)"]),
    )
    def test_names(self, text, labels):
        self.assertEqual(read(text).labels, labels)

    @parameterized.parameters(
        ("a Caf\u00e9", unicodedata.normalize("NFD", "Caf\u00e9"), "Caf\u00e9"),
        ("007 010", "10", "010"),
        ("1 01", "01", "01"),
        ('{"nodes": [{"name": "b"}, {"name": "a"}], "links": []}', "1", 1),
        ('{"nodes": [{"name": "b"}, {"name": "a"}], "links": []}', "b", "b"),
        ('graph [node [id 0 label "1"] node [id 1 label "0"]]', "0", 0),
        ('graph [node [id 0 label "b"] node [id 1 label "a"]]', "1", 1),
    )
    def test_the_source(self, text, source, label):
        graph = read(text, source=source)
        self.assertEqual(graph.labels[graph.terminals["s"]], label)

    @parameterized.parameters(
        ("from,to,Weight,CAPACITY\n1,2,3,4", {}, 3),
        ("from,to,Weight,CAPACITY\n1,2,3,4", {"capacities": True}, 4),
        ("from,to,weight,cost\n1,2,3,4", {"capacities": True}, 3),
        ("from,to,weight,unit_cost\n1,2,3,4", {"weight": "Unit Cost"}, 4),
        ("from,to,weight\n1,2,x", {"weight": "none"}, 1),
        ("from,to,km,toll\n1,2,3,4", {"weights": False}, 1),
        ("1 2 3 4", {"weight": "4", "columns": ("1", "2")}, 4),
        ("5 2 1", {"columns": ("3", "2"), "weight": "1"}, 5),
        ("km,child,parent\n5,2,1", {"columns": ("Parent", "child")}, 5),
        ("1 2 1082040961", {}, 1082040961),
        ("from,to,bytes\n1,2,600000001", {"weight": "bytes"}, 600000001),
        ("% asym positive\n1 2 7", {}, 1),
        ("% asym positive\n1 2 7", {"capacities": True}, 7),
        ("% asym positive\n% 7 2 2\n1 2 7", {"weight": "count"}, 7),
        (MTX + "2 2 1\n1 2 +5.0", {}, 5),
        (MTX.replace("real", "unsigned-integer") + "2 2 1\n1 2 5", {}, 5),
        (TYPED.format("lanes", "string", 3), {}, 1),
        (TYPED.format("toll", "boolean", 0), {}, 1),
        (TYPED.format("length", "string", 3), {}, 3),
        (TYPED.format("source", "string", "map").replace("<edge", '<edge weight="4"'), {}, 4),
        ("1 2 1000000000", {}, 1e9),
        ("% asym unweighted\n1 2 7 5", {}, 1),
        ("2 1\n1 2 5", {"header": True}, 5),
        ("parent,child\n1,2", {}, 1),
        ("1 2 3\n1 2 4\n2 1 0", {"capacities": True}, 7),
        ("from,to,distance\n1,2,1082040961", {}, 1082040961),
        ("from,to,_weight,weight\n1,2,3,4", {}, 4),
        ("# id u v\n7 1 2", {}, 1),
        ("# weight u v\n7 1 2", {}, 7),
        ("p sp 2 1\na 01 002 05", {}, 5),
        ("#write.py\n# GMT Mon\n# \n1 2\n2", {}, 1),
        ("1: 2\n2:", {"format": "adjlist"}, 1),
    )
    def test_the_weight(self, text, options, weight):
        self.assertEqual(arcs(text, **options), {(1, 2): weight})

    def test_gephis_type_is_of_each_edge(self):
        text = "Source,Target,Type\n1,2,Directed\n2,3,Undirected\n3,4,Mixed"
        self.assertEqual(arcs(text).keys(), {(1, 2), (2, 3), (3, 2), (3, 4)})

    @parameterized.parameters(
        ("directed", "True", "False"),
        ("is_directed", "1", "0"),
        ("Undirected", "no", "yes"),
        ("oneway", "T", "F"),
        ("bidirectional", "0", "1"),
        ("edge_type", "directed", "undirected"),
        ("direction", "forward", "both"),
    )
    def test_a_column_of_directions(self, name, one_way, two_way):
        text = f"from,to,{name}\n1,2,{one_way}\n2,3,{two_way}"
        self.assertEqual(arcs(text), {(1, 2): 1, (2, 3): 1, (3, 2): 1})

    def test_two_way_streets_that_are_listed_both_ways_are_not_doubled(self):
        text = "u,v,oneway,capacity\n1,2,False,5\n2,1,False,5\n2,3,True,4"
        self.assertEqual(arcs(text, capacities=True), {(1, 2): 5, (2, 1): 5, (2, 3): 4})

    @parameterized.parameters(
        ("1 2\n2 3\n-1 -1", 3),
        ("1 2 5\n2 3 1\n-1 -1 -1", 3),
        ("1 2\n-1 -1\n1 3", 2),
        ("child,parent\n0,-1\n1,0", 2),
        ("1 2 5\n2 3 1\n0 0 0", 3),
        ("1 2\n2 3\n2 edges", 3),
        ("0 1\n1 2\n2 3\n4 3", 4),
        ("1 2\n2 3\nNodes: 3\nEdges: 2", 3),
        ("from,to\na,b\nb,c\nExported,today", 4),
        ("a b 1\nb c 2\nEND END 0", 3),
        ("% asym unweighted\n1 2\n2 3\n-1 -1", 4),
        ("1 2 {}\n2 3 {}\nthe end", 3),
    )
    def test_a_footer_is_no_edge(self, text, line):
        header = True if text.startswith("child") else None
        with self.assertRaisesRegex(ValueError, f"line {line}, .* --exact-labels"):
            read(text, header=header)
        edges = len([row for row in text.split("\n") if not row.startswith(("%", "from", "child"))])
        self.assertEqual(read(text, header=header, **EXACT).matrix.nnz, edges)

    @parameterized.parameters(
        ("1 2 9 3 1\n2 3 4\n3", "line 1, '2 9'.* weight"),
        ("1 2 9 3 4\n3 2 5", "line 1, '2 9'.* weight"),
        ("1 2 1\n2 3 1", "line 1, '2 1'.* weight"),
        ("0 1 2\n1 2 1\n2", "line 1, '1 2'.* weight"),
        ("1 2 2 3\n2 1 3\n3 0", "line 1, 2 reads as the number"),
        ("1 1 2 9\n2 0", "line 1, 1 reads as the number"),
        ("1 2 3 -1\n2 3 -1", "line 1, -1"),
        ("1 2\n2 1\nEND", "line 3.* footer"),
    )
    def test_an_adjacency_list_with_more_than_nodes(self, text, message):
        options = {"format": "adjlist", "header": False}
        self.assertRaisesRegex(ValueError, f"{message}.* --exact-labels", read, text, **options)
        self.assertLen(read(text, **options, **EXACT).labels, len(set(text.split())))

    def test_weights_below_an_adjacency_lists_header(self):
        with self.assertRaisesRegex(ValueError, "line 2, '2 9'"):
            read("3 2\n1 2 9\n2 3 1\n3", format="adjlist", header=True)

    @parameterized.parameters(("#a\n# GMT \n0 1 2\n1 3 4\n2\n3\n4", 4), ("0 1 2\n1 0 2\n2 0 1", 6))
    def test_an_adjacency_list_of_even_degrees_that_cannot_be_weighted(self, text, edges):
        self.assertEqual(read(text, format="adjlist").matrix.nnz, edges)

    def test_a_symmetric_matrix_keeps_its_diagonal_and_counts_each_edge_once(self):
        text = MTX.replace("general", "symmetric") + "2 2 2\n1 1 7\n2 1 5"
        self.assertEqual(arcs(text, capacities=True), {(1, 1): 7, (1, 2): 5, (2, 1): 5})

    def test_undirected_does_not_double_edges_that_are_listed_both_ways(self):
        found = arcs("1 2 5\n2 1 5", capacities=True, undirected=True)
        self.assertEqual(found, {(1, 2): 5, (2, 1): 5})

    @parameterized.parameters(None, "none", "mins", "SEG")
    def test_weight_does_not_choose_the_ends(self, weight):
        for text in ("SEG,P,Q,mins\n0,1,2,9\n1,2,3,1", "SEG,P,Q\n0,1,2\n1,2,3", "7 2 1 9\n8 2 3 1"):
            self.assertRaisesRegex(ValueError, "--columns", read, text, weight=weight)

    @parameterized.parameters(
        ("parent,child\na,b", "line 1.* --header", {"header": True}, "a b"),
        ("parent,child\na,b", "line 1.* --no-header", {"header": False}, "a b child parent"),
        ("p,q,2019\na,b,5", "line 1.* --header", {"header": True, "weights": False}, "a b"),
        ("u v\nv w", "line 1.* --no-header", {"header": False}, "u v w"),
        ("4 3\n0 1\n1 2\n2 3", "line 1.* number of nodes.* --header", {"header": True}, "0 1 2 3"),
        ("3 4\n0 1\n1 2\n0 2", "line 1.* number of nodes", {"header": True}, "0 1 2"),
        ("3 2\n0 1 5\n1 2 5", "line 1.* number of nodes.* --header", {"header": True}, "0 1 2"),
        ("3\n2\n0 1 5\n1 2 5", "line 1.* number of nodes.* --header", {"header": True}, "0 1 2"),
        ("#a\n# GMT \n2\n0 1\n1", "line 3.* number of nodes.* --header", {"header": True}, "0 1"),
        ("0,1,2\n5,6,7", "line 1.* pandas.* --header", {"header": True}, "5 6"),
        ("0,1\na,b", "line 1.* --header", {"header": True}, "a b"),
        ("Roads, Norway\nfrom,to\na,b", "line 1.* title.* --header", {"header": True}, "a b"),
        ("#a\n# GMT \nnode next\n0 1\n1", "line 3.* --header", {"header": True}, "0 1"),
        ("# edges from to\n1 2 5", "line 1.* --no-header", {"header": False}, "1 2"),
        ("# SEG from to\n7 1 2", "line 1.* --columns", {"columns": "23", "weight": "none"}, "1 2"),
        ("from,to,u,v\na,b,c,d", "two ways.* --columns", {"columns": "uv"}, "c d"),
        ("from,to\n#a,#b\n# c,d", "line 2.* comment.* --exact-labels", EXACT, "#a #b"),
        ("from,to\na,NA", "line 2.* missing value.* --exact-labels", EXACT, "NA a"),
        ("Oslo a\na OSLO", "line 1.* 'OSLO'.* --exact-labels", EXACT, "OSLO Oslo a"),
        ("#a\n# GMT \n1 2,9", "line 3, '2,9'.* --exact-labels", EXACT, "1 2 9"),
        ("from,to\n(1, 2)\n(2, 3)", "'2\\)'.* --exact-labels", EXACT, "(1 (2 2) 3)"),
        ("1A,2B\n3C,4D", "line 1.* --no-header", {"header": False}, "1A 2B 3C 4D"),
        ("1: 2\n2: 3", "line 2, '2:'.* --exact-labels", EXACT, "1: 2 2: 3"),
        ("head,relation,tail\na,likes,b", "--columns", {"columns": ("head", "tail")}, "a b"),
        ("#a\n# GMT \na b 9\nb", "line 3, 'b 9'.* --exact-labels", EXACT, "9 a b"),
        ("#a\n# GMT \n1 2 0.5", "line 3, '2 0.5'.* --exact-labels", EXACT, "0.5 1 2"),
        ("n,u,v\n0,a,b\n1,b,c", "'n'.* --weight", {"weight": "none"}, "a b c"),
        ("u,v,t\na,b,1700000000", "'t'.* --weight", {"weight": "t"}, "a b"),
    )
    def test_a_doubt_is_refused_until_a_flag_settles_it(self, text, message, flags, labels):
        self.assertRaisesRegex(ValueError, message, read, text)
        self.assertEqual(" ".join(map(str, read(text, **flags).labels)), labels)

    @parameterized.parameters(
        "2,9 3,1", "2:9 3:1", "(2, 9) (3, 1)", "2(9)", "2 9, 3 1", "2;0.5", "2, 9; 3, 1"
    )
    def test_an_adjacency_list_has_no_weights(self, neighbours):
        with self.assertRaisesRegex(ValueError, "line 2.* with a weight"):
            read(f"0 1\n1 {neighbours}", format="adjlist")

    @parameterized.parameters("1 2 3 4", "1: 2, 3, 4", "1,2,3,4", "1\t2,3,4", "1;2;3;4 # 5,6")
    def test_an_adjacency_lists_separators(self, text):
        self.assertEqual(arcs(text, format="adjlist").keys(), {(1, 2), (1, 3), (1, 4)})

    def test_snaps_comment_and_graphologys_type_give_directions(self):
        self.assertEqual(arcs("# Undirected graph: g.txt\n1\t2").keys(), {(1, 2), (2, 1)})
        edges = [{"source": 1, "target": 2}, {"source": 2, "target": 3, "undirected": True}]
        text = json.dumps({"options": {"type": "mixed"}, "nodes": [1, 2, 3], "edges": edges})
        self.assertEqual(arcs(text).keys(), {(1, 2), (2, 3), (3, 2)})

    def test_a_format_settles_that_a_square_is_no_matrix(self):
        text = "0 1 5\n2 0 1\n1 2 0"
        self.assertRaisesRegex(ValueError, "adjacency matrix", read, text, "g.adj")
        self.assertEqual(arcs(text, format="edgelist"), {(0, 1): 5, (2, 0): 1, (1, 2): 1e-30})

    def test_repeats_and_zeros_follow_a_rule_that_is_told(self):
        graph = read("1 2 5\n2 1 3\n1 2 4\n2 2 0", undirected=True)
        self.assertEqual(graph.matrix.toarray().tolist(), [[0, 3], [3, 1e-30]])
        self.assertRegex(" ".join(graph.notes), "1 edges of weight 0.* 2 edges repeat.*lightest")

    @parameterized.parameters(
        (
            "to,from,km\n1,2,3",
            "2 nodes, 1 edges, directed; from 'from' to 'to'; the weight is 'km'",
        ),
        ("% sym unweighted\n1 2", "KONECT: 2 nodes, 1 edges, undirected; every weight is 1."),
        ("from,to,date\n1,2,3", "['date'] passed over"),
        ("1 2 {'weight': 2}\n2 3 {}", "or 1 for the 1 without it"),
    )
    def test_notes(self, text, note):
        self.assertIn(note, " ".join(read(text).notes))

    @parameterized.parameters(
        ("a,b\nb,c", None, 2),
        ("1 2\n2 3\n1 3", None, 3),
        ("2 1\n3 2", None, 2),
        ("3 1\n1 2\n2 3", None, 3),
        ("0 1 2\n1 2 5", None, 2),
        ("1 2\n3 4", None, 2),
        ("1 2\n2 3\n7 8", None, 3),
        ("-2 -1\n-1 0", None, 2),
        ("0 1\n1 2\n0 0", None, 3),
        ("from,to\ns,1\n1,2\n2,t", None, 3),
        ("from,to\na,b\nc,d\nd,e\nf,g", None, 4),
        ("a b {}\nb c {}\nx y {}", None, 3),
        ("parent,child\na,b", True, 1),
        ("parent,child\na,b", False, 2),
        ("from,to\na,b", False, 2),
        ("3 2\n1 2\n2 3", True, 2),
    )
    def test_no_doubt(self, text, header, edges):
        graph = read(text, header=header)
        self.assertEqual((graph.matrix.nnz, graph.notes[1:]), (edges, []))

    @parameterized.parameters(
        ("1 2 3\n1 2", "fields on line 2"),
        ("from,to,km\nint,int,km\n1,2,4", "line 2.* units"),
        ("from,to,km\n(city),(town),1000 m\na,b,4", "line 2.* units"),
        ("from,to\nstr,str\na,b", "line 2.* units"),
        ('"a" "b" "w"\n1 10 2 1.5', "fields on line 1"),
        ('{"nodes": [1, 2], "links": [[1, 2]]}', r"A link is \[1, 2\]"),
        ("u v w\n1 a b 5", "fields on line 2"),
        ("% sym unweighted\n% 3 3 3\n1 2\n2 3", "count on line 2"),
        ("% sym unweighted\n% 2 2 2\n1 2\n2 3", "line 4.* 2 nodes"),
        ("<NUMBER OF ZONES> 3", "is TNTP"),
        (MTX + "2 1 5\n1 2 5", "size line missing"),
        (MTX + "2 2 5\n1 2 5", "size line missing"),
        (TYPED.format("lanes", "int", 3), "'lanes'.* --weight"),
        (TYPED.format("weight", "int", 3).replace("<edge", '<edge weight="4"'), "Keep one"),
        ("1 2 3 4", "--columns"),
        ("id,a,b\n0,1,2", "--columns"),
        ("1;2;0,5", "line 1 has '0,5'"),
        ("1,2\n2 3,4", "'2 3'.* several numbers"),
        ("a b 0,5\nb c 1,5", "line 1 has '0,5'"),
        ("from,to,km\n1,2,9,5", "fields on line 2"),
        ("from,to,km\n1,2,9 km", "line 2 has '9 km'"),
        ("from,to,km\n1,2,x\n1,3,y\n2,3,4", "line 2 has 'x'"),
        ("from,to,weight\n1,2,", "line 2 has no value"),
        ("from,to,km,toll\n1,2,3,4", r"\['km', 'toll'\].* --weight NAME"),
        ("from,to,Weight,weight\n1,2,3,4", "2 columns are called 'weight'"),
        ("from,to,type\n1,2,Directed\n2,3,Either", "Directed or Undirected"),
        ("from,to,directed\n1,2,true\n2,3,", "line 3 has '' for 'directed'"),
        ("from,to,direction\n1,2,forward\n2,3,backward", "line 3 has 'backward'"),
        ("from,to,directed,type\n1,2,true,Undirected", "differ.*line 2"),
        ("start,end,caller,callee\n1,2,a,b", "two ways.* --columns"),
        ("src_port,dst_port,client,server\n1,2,a,b", "two ways.* --columns"),
        ("start_time,end_time,km\n1,2,3", "--columns"),
        ("a,b\nsource,target\nc,d", "line 1 reads as a title"),
        ("from,to\n1,2\n,3", "line 3 has a node that is blank"),
        ("id,from,to\n0,1,2\nTotal,1,2", "line 3 reads as a row of totals"),
        ("a,b,km\n,x,1\n,y,2", "blank"),
        ("trips,a,b\n1,x,y", "add --columns"),
        ("from,to,km\n1,2,far", "line 2 has 'far'"),
        ("from,to,trip\n1,2,9 minutes", "'trip'.* --weight"),
        *((f"a,b,{gap}\nc,d,4", "line 1.* --header") for gap in ("NA", "null", "?", "inf")),
        ("1,2,\n2,3,4\n3,4,5", "short row on line 1"),
        ("n,a,b,weight\n7,1,2,3", "--columns"),
        ("0,9,1\n0,0,0\n0,2,0", "adjacency matrix"),
        ("1 1 0\n0 0 1\n0 1 0", "adjacency matrix"),
        ("0.0e+00 9 1\n0 0.0 0\n0 2 0", "adjacency matrix"),
        (",a,b,c\na,0,9,1\nb,0,0,0\nc,0,2,0", "adjacency matrix"),
        ("from,to,km\n1,2,9,5\n2,3,1,5", "fields on line 2"),
        ("from to\n1 2 9\n2 3 1", "fields on line 2"),
        ("/* By igraph */\ndigraph {\n0 -> 1\n}", "is Graphviz DOT"),
        ("1 2 nan", "line 1 has 'nan'"),
        ("1 2 1e999", "finite"),
        ('1,"2', "line 1, a quote"),
        ("# nothing", "no edges"),
        ("1 2 {'km': 1}\n2 3 {}", "line 2 has no value for 'km'"),
        ("1 2 {'km': 1}\n2 3 {'km': f()}", "line 2"),
        ("% sym dynamic\n1 2 -1", "dynamic"),
        ("p sp 2 2\na 1 2 1", "cut short"),
        ("p sp 2 1\na 1 3 1", "line 2"),
        ("p min 2 1\na 1 2 0 4 1", "line 1"),
        ("p sp 99999999999 0", "memory limit"),
        (MTX + "2 3 0", "square matrix"),
        (MTX + "2 2 9999999999", "cut short"),
        (MTX + "2 2 1\n1 5 1", "Line 3"),
        (MTX + f"2 2 1\n1 {10**15} 1", "Line 3.*too large"),
        (MTX + f"{10**15} {10**15} 1\n1 2 1", "memory limit"),
        (MTX + "2 2 1\n1 2 9,5", "line 3"),
        (MTX.replace("real", "integer") + "2 2 1\n1 2 9.5", "line 3"),
        ("<graphml", "not valid XML"),
        ('<!DOCTYPE g [<!ENTITY a "b">]><graphml/>', "entities"),
        (GRAPHML.format("<graph/><graph/>"), "one graph"),
        (GRAPHML.format('<graph><node id="1"/><node id="1"/></graph>'), "Several nodes"),
        ("graph [ node [", "not valid GML"),
        ('{"nodes": [], "links": [{}]}', "--columns"),
        ('{"nodes": [1, 2], "links": [{"source": 0, "target": 1}]}', "read as places"),
        ('{"nodes": ["a"], "links": [{"source": "a", "target": "b"}]}', "not among the 1 nodes"),
        ('{"nodes": [], "links": [], "directed": "false"}', "true or false"),
        ('<?xml version="1.0"?>\n<gexf>', "is GEXF"),
        ("% A net\n*vertices 3", "is Pajek"),
        ("digraph G {\na -> b\n}", "is Graphviz DOT"),
    )
    def test_refusals(self, text, message):
        self.assertRaisesRegex(ValueError, message, read, text)

    def test_a_negative_capacity_is_not_hidden_in_a_sum(self):
        self.assertRaisesRegex(ValueError, "line 2", read, "1 2 5\n1 2 -1", capacities=True)

    def test_a_header_counts_for_more_than_a_name(self):
        self.assertEqual(arcs("p sp 2 1\na 1 2 5", "g.graph"), {(1, 2): 5})
        self.assertEqual(arcs("1 2 3", "G.ADJLIST.gz").keys(), {(1, 2), (1, 3)})


if __name__ == "__main__":
    absltest.main()
