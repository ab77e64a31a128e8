"""Independent checks of each algorithm's outputs. Each takes one sample; see `probes.samples`."""

import functools
import itertools

import networkx as nx
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from scipy import optimize, spatial

from tests.probes import order_of

close = functools.partial(assert_allclose, rtol=1e-5, atol=1e-5)


def digraph(sample):
    return nx.from_numpy_array(sample.A, create_using=nx.DiGraph)


def marked(mask):
    return set(np.flatnonzero(mask == 1).tolist())


def sort(x):
    assert_array_equal(x.key[order_of(x.pred)], np.sort(x.key))


def quickselect(x):
    assert_equal(x.key[x.median.argmax()], np.sort(x.key)[len(x.key) // 2])


def minimum(x):
    assert_equal(x.min.argmax(), x.key.argmin())


def binary_search(x):
    found = getattr(x, "return").argmax()
    assert_equal(found, min(np.searchsorted(x.key, x.target), len(x.key) - 1))


def maximum_subarray(x):
    ranges = itertools.combinations(range(len(x.key) + 1), 2)
    close(
        x.key[x.start.argmax() : x.end.argmax() + 1].sum(), max(x.key[i:j].sum() for i, j in ranges)
    )


def matrix_chain_order(x):
    if (x.p == 0).any():  # The benchmark may stop early.
        return

    @functools.cache
    def cost(i, j, follow):
        splits = [x.s[i, j]] if follow else range(i, j)
        return i < j and min(
            cost(i, k, follow) + cost(k + 1, j, follow) + x.p[i - 1] * x.p[k] * x.p[j]
            for k in splits
        )

    close(cost(1, len(x.p) - 1, True), cost(1, len(x.p) - 1, False))


def optimal_bst(x):
    @functools.cache
    def cost(i, j, follow):
        weight = x.p[i:j].sum() + x.q[i : j + 1].sum()
        roots = [x.root[i, j]] if follow else range(i, j)
        return weight + (i < j and min(cost(i, r, follow) + cost(r + 1, j, follow) for r in roots))

    close(cost(0, len(x.q) - 1, True), cost(0, len(x.q) - 1, False))


def strings(x):
    text = "".join(map(str, x.key.argmax(-1)))
    split = int((x.string == 0).sum())
    return text[:split], text[split:]


def lcs_length(x):
    first, second = strings(x)
    i, j, common = len(first) - 1, len(second) - 1, 0
    while min(i, j) >= 0:
        arrow = x.b[i, len(first) + j].argmax()
        assert arrow or first[i] == second[j]
        i, j, common = i - (arrow != 2), j - (arrow != 1), common + (arrow == 0)

    def subsequences(string):
        return {
            each for size in range(len(string) + 1) for each in itertools.combinations(string, size)
        }

    assert_equal(common, max(map(len, subsequences(first) & subsequences(second))))


def matcher(x):
    text, pattern = strings(x)
    assert_equal(x.match.argmax(), text.index(pattern))


def activity_selector(x):
    compatible = nx.from_numpy_array((x.f[:, None] <= x.s) | (x.f <= x.s[:, None]))
    assert all(compatible.has_edge(*pair) for pair in itertools.combinations(marked(x.selected), 2))
    if (x.s < x.f).all():  # In the benchmark an empty activity can block another.
        assert_equal(x.selected.sum(), max(map(len, nx.find_cliques(compatible))))


def task_scheduling(x):
    """Feasible, heaviest first, and no task is left out that would fit after the heavier ones."""
    order = np.argsort(-x.w, kind="stable")
    slot = np.cumsum(x.selected[order]) - x.selected[order] + 1
    assert_array_equal(x.selected[order], slot <= x.d[order])


def dfs(x):
    parents = nx.dfs_predecessors(digraph(x))
    assert_array_equal(x.pi, [parents.get(node, node) for node in range(len(x.A))])


def topological_sort(x):
    order = order_of(x.topo)[::-1]
    assert_equal((len(order), order[0]), (len(x.A), x.topo_head.argmax()))
    assert not np.tril(x.A[np.ix_(order, order)]).any()


def strongly_connected_components(x):
    found = {frozenset(marked(x.scc_id == label)) for label in x.scc_id}
    assert_array_equal(x.scc_id[x.scc_id], x.scc_id)  # A component is named for a member.
    assert found == set(map(frozenset, nx.strongly_connected_components(digraph(x))))


def articulation_points(x):
    assert marked(x.is_cut) == set(nx.articulation_points(nx.from_numpy_array(x.A)))


def bridges(x):
    expected = x.adj - 1
    for u, v in nx.bridges(nx.from_numpy_array(x.A)):
        expected[u, v] = expected[v, u] = 1
    assert_array_equal(x.is_bridge, expected)


def forest_weight(graph):
    return nx.minimum_spanning_tree(graph).size("weight")


def mst_kruskal(x):
    graph, forest = nx.from_numpy_array(x.A), nx.from_numpy_array(x.A * x.in_mst)
    assert_equal(nx.number_connected_components(forest), nx.number_connected_components(graph))
    close(forest.size("weight"), forest_weight(graph))


def mst_prim(x):
    graph, source = nx.from_numpy_array(x.A), x.s.argmax()
    component = nx.node_connected_component(graph, source)
    assert marked(x.pi != np.arange(len(x.A))) == component - {source}
    close(
        sum(x.A[x.pi[v], v] for v in component - {source}), forest_weight(graph.subgraph(component))
    )


def check_paths(weights, source, parents):
    graph = nx.from_numpy_array(weights, create_using=nx.DiGraph)
    distances = nx.single_source_bellman_ford_path_length(graph, source)
    for node in distances.keys() - {source}:
        assert weights[parents[node], node] != 0
        close(distances[parents[node]] + weights[parents[node], node], distances[node])
    return distances


def shortest_paths(x):
    reached = check_paths(x.A, x.s.argmax(), x.pi)
    assert marked(x.pi != np.arange(len(x.A))) == reached.keys() - {x.s.argmax()}


def floyd_warshall(x):
    for source, parents in enumerate(x.Pi):
        check_paths(x.A, source, parents)


def bipartite_matching(x):
    edges, used = x.A[1:-1, 1:-1], (x.A * x.in_matching)[1:-1, 1:-1]
    assert used.sum(0).max() <= 1 and used.sum(1).max() <= 1
    assert_equal(used.sum(), edges[optimize.linear_sum_assignment(edges, maximize=True)].sum())


def segments_intersect(x):
    a, b, c, d = np.stack([x.x, x.y], axis=1)
    directions = np.stack([b - a, c - d], axis=1)
    if abs(np.linalg.det(directions)) > 1e-6:
        along = np.linalg.solve(directions, c - a)
        margin = np.minimum(along, 1 - along).min()
        assert abs(margin) < 1e-5 or x.intersect == (margin > 0)  # Touching is up to rounding.


def hull(x):
    assert marked(x.in_hull) == set(spatial.ConvexHull(np.stack([x.x, x.y], axis=1)).vertices)


def subsets(n):
    return np.array(list(itertools.product((0, 1), repeat=n)))


def fast_mis(x):
    graph, chosen = nx.from_numpy_array(x.adj - np.eye(len(x.adj))), marked(x.inmis)
    assert nx.is_dominating_set(graph, chosen) and nx.is_empty(graph.subgraph(chosen))


def eccentricity(x):
    distances = nx.shortest_path_length(nx.from_numpy_array(x.A), x.s.argmax())
    assert_equal(x.eccentricity, max(distances.values()))


def parallel_search(x):
    assert_equal(getattr(x, "return"), np.searchsorted(x.key[:-1], x.target, "right"))


def edmonds_karp(x):
    s, t, near = x.s.argmax(), x.t.argmax(), x.c[:, 0] > 0
    value = nx.maximum_flow_value(digraph(x), s, t, capacity="weight")
    assert_array_equal(x.f, -x.f.T)
    close(x.f.sum(0), value * (x.t - x.s))
    assert (x.f <= x.A).all() and near[s] and not near[t]
    close(x.A[near][:, ~near].sum(), value)


def knapsack(x):
    sets = subsets(len(x.value))
    assert x.selected @ x.weight <= x.capacity
    close(x.selected @ x.value, (sets @ x.value)[sets @ x.weight <= x.capacity].max())


def optimal_task_scheduling(x):
    time = np.arange(1, len(x.d) + 1)
    sets = np.vstack([x.selected, subsets(len(time))])
    feasible = (sets @ (x.d[:, None] <= time) <= time).all(1)
    assert feasible[0]
    close(x.selected @ x.w, (sets @ x.w)[feasible].max())


_SHARED = {
    sort: ["insertion_sort", "bubble_sort", "heapsort", "quicksort", "odd_even_transp_sort"],
    maximum_subarray: ["find_maximum_subarray", "find_maximum_subarray_kadane"],
    matcher: ["naive_string_matcher", "kmp_matcher"],
    shortest_paths: ["bfs", "bellman_ford", "dag_shortest_paths", "dijkstra"],
    strongly_connected_components: ["parallel_scc", "tarjan_scc"],
    hull: ["graham_scan", "jarvis_march"],
}


def solver_of(name):
    """None for an algorithm that has none here."""
    return next((each for each, names in _SHARED.items() if name in names), globals().get(name))


def check(name, sample):
    solver_of(name)(sample)
