"""Whether an answer is right, by definition and by trying everything."""

import functools
import itertools

import networkx as nx
import numpy as np
from scipy import spatial


def linked(order):
    pointers = [0] * len(order)
    for before, node in zip((order[0], *order), order, strict=False):
        pointers[node] = before
    return tuple(pointers)


def orders(n):
    return itertools.permutations(range(n))


def subsets(n):
    return itertools.product((0, 1), repeat=n)


def best(candidates, value):
    candidates = list(candidates)
    top = max(map(value, candidates))
    return {each for each in candidates if value(each) == top}


def digraph(A):
    return nx.DiGraph(np.array(A))


# Each gives the set of right answers, as flat tuples of all the outputs.


def sort(key):
    return {linked(o) for o in orders(len(key)) if sorted(key) == [key[i] for i in o]}


def ranked(rank):
    return lambda key: {(i,) for i, x in enumerate(key) if x == sorted(key)[rank(len(key))]}


def binary_search(key, target):
    first = next((i for i, x in enumerate(key) if x >= target), len(key) - 1)
    return {(i,) for i, x in enumerate(key) if x == target or i == first}


def parallel_search(key, target):
    return {(sum(x <= target for x in key),)}


def subarray(key):
    spans = itertools.combinations_with_replacement(range(len(key)), 2)
    return best(spans, lambda span: sum(key[span[0] : span[1] + 1]))


def activity_selector(s, f):
    def fits(chosen):
        pairs = itertools.combinations(np.flatnonzero(chosen), 2)
        return all(f[i] <= s[j] or f[j] <= s[i] for i, j in pairs)

    return best(filter(fits, subsets(len(s))), sum)


def _feasible(d):
    def fits(chosen):
        runs = itertools.permutations(np.flatnonzero(chosen))
        return any(all(time < d[task] for time, task in enumerate(run)) for run in runs)

    return filter(fits, subsets(len(d)))


def task_scheduling(d, w):
    taken = []
    for task in np.argsort(-w, stable=True):
        taken += [task] * int(len(taken) < d[task])
    return {chosen for chosen in _feasible(d) if w @ chosen >= w[taken].sum()}


def optimal_task_scheduling(d, w):
    return best(_feasible(d), w.dot)


def knapsack(weight, value, capacity):
    return best((x for x in subsets(len(value)) if weight @ x <= capacity), value.dot)


def matcher(text, pattern):
    return {(i,) for i in range(len(text)) if list(text[i : i + len(pattern)]) == list(pattern)}


def lcs_length(x, y):
    def length(i, j):
        runs = (
            {c for k in range(m + 1) for c in itertools.combinations(s[:m], k)}
            for s, m in ((x, i), (y, j))
        )
        return max(map(len, set.intersection(*runs)))

    def arrows(i, j):
        right = (
            x[i - 1] == y[j - 1],
            length(i - 1, j) == length(i, j),
            length(i, j - 1) == length(i, j),
        )
        return np.flatnonzero(right)

    return set(
        itertools.product(*(arrows(i + 1, j + 1) for i in range(len(x)) for j in range(len(y))))
    )


def _splits(n, first, leaf, joining):
    @functools.cache
    def costs(i, j):
        """Of every tree, by its top split."""
        if i == j:
            return [(leaf(i), None)]
        return [
            (a + b + joining(i, k, j), k)
            for k in range(i, j)
            for a, _ in costs(i, k)
            for b, _ in costs(k + 1, j)
        ]

    ranges = itertools.combinations(range(first, n), 2)
    return set(
        itertools.product(*({k for _, k in best(costs(*r), lambda c: -c[0])} for r in ranges))
    )


def matrix_chain_order(p):
    return _splits(len(p), 1, lambda i: 0, lambda i, k, j: p[i - 1] * p[k] * p[j])


def optimal_bst(p, q):
    return _splits(len(q), 0, q.__getitem__, lambda i, k, j: sum(p[i:j]) + sum(q[i : j + 1]))


def hull(x, y):
    corners = spatial.ConvexHull(np.stack([x, y], 1)).vertices
    return {tuple(int(i in corners) for i in range(len(x)))}


def segments_intersect(x, y):
    a, b, c, d = np.stack([x, y], 1)
    shares = np.linalg.solve(np.stack([b - a, c - d], 1), c - a)
    return {(int(all((shares >= 0) & (shares <= 1))),)}


def _parents(graph, s, weight, unreached):
    paths = dict(nx.single_source_all_shortest_paths(graph, s, weight, "bellman-ford"))
    return [{[s, *path][-2] for path in paths[v]} if v in paths else {unreached(v)} for v in graph]


def shortest_paths(A, s, weight="weight"):
    return set(itertools.product(*_parents(digraph(A), s, weight, lambda v: v)))


def bfs(A, s):
    return shortest_paths(A != 0, s)


def floyd_warshall(A):
    graph = digraph(A)
    rows = (_parents(graph, s, "weight", lambda _, s=s: s) for s in graph)
    return set(itertools.product(*itertools.chain(*rows)))


def _spanning(A):
    graph = nx.Graph(A * ~np.eye(len(A), dtype=bool))
    count = len(graph) - nx.number_connected_components(graph)
    forests = (
        x for x in itertools.combinations(graph.edges, count) if not nx.cycle_basis(nx.Graph(x))
    )
    return best(forests, lambda edges: -sum(A[edge] for edge in edges))


def mst_prim(A, s):
    trees = (nx.bfs_edges(nx.Graph([*edges, (s, s)]), s) for edges in _spanning(A))
    found = ({child: parent for parent, child in tree} for tree in trees)
    return {tuple(parents.get(v, v) for v in range(len(A))) for parents in found}


def mst_kruskal(A):
    pairs = list(itertools.product(range(len(A)), repeat=2))
    return {tuple(int((u, v) in x or (v, u) in x) for u, v in pairs) for x in _spanning(A)}


def dfs(A):
    def forest(order):
        parent = {}

        def visit(u, came_from):
            if u not in parent:
                parent[u] = came_from
                for v in (v for v in order if A[u, v]):
                    visit(v, u)

        for root in order:
            visit(root, root)
        return tuple(parent[v] for v in range(len(A)))

    return set(map(forest, orders(len(A))))


def topological_sort(A):
    return {(*linked(order[::-1]), order[0]) for order in nx.all_topological_sorts(digraph(A))}


def components(A):
    groups = list(nx.strongly_connected_components(digraph(A)))
    group_of = [next(i for i, group in enumerate(groups) if v in group) for v in range(len(A))]
    return {tuple(names[i] for i in group_of) for names in itertools.product(*groups)}


def articulation_points(A):
    return {tuple(int(v in set(nx.articulation_points(nx.Graph(A)))) for v in range(len(A)))}


def bridges(A):
    found = set(map(frozenset, nx.bridges(nx.Graph(A))))
    return {tuple(int({u, v} in found) for u, v in np.argwhere(A + np.eye(len(A))))}


def bipartite_matching(A):
    n = len(A)
    across = [(u, v) for u, v in np.argwhere(A) if u > 0 and v < n - 1]
    sets = (
        x
        for k in range(3)
        for x in itertools.combinations(across, k)
        if len({*sum(x, ())}) == 2 * k
    )
    used = ({e for u, v in x for e in ((0, u), (u, v), (v, n - 1))} for x in best(sets, len))
    return {tuple(int((u, v) in edges) for u, v in np.argwhere(A)) for edges in used}


def edmonds_karp(A, s, t):
    n, upper = len(A), np.triu_indices(len(A), 1)

    def arriving(values):
        flow = np.zeros((n, n))
        flow[upper] = values
        return (flow - flow.T).sum(0)

    flows = itertools.product(*(range(-A[v, u], A[u, v] + 1) for u, v in zip(*upper, strict=True)))
    flows = best(
        (x for x in flows if not np.delete(arriving(x), [s, t]).any()), lambda x: arriving(x)[t]
    )
    cuts = best((x for x in subsets(n) if x[t] > x[s]), lambda x: -(1 - np.array(x)) @ A @ x)
    return {flow + cut for flow in flows for cut in cuts}


def fast_mis(A, randomness):
    cliques = nx.find_cliques(nx.complement(nx.Graph(A)))
    return {tuple(int(v in clique) for v in range(len(A))) for clique in cliques}


def eccentricity(A, s):
    return {(max(nx.shortest_path_length(nx.Graph(A), s).values()),)}
