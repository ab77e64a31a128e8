"""Small problems with ties, and the answers to them that `is_valid` must judge."""

import numpy as np

from clrs_data import Location, Type
from tests.scoring import brute_force as brute

ONE_HOTS = (Type.MASK_ONE, Type.CATEGORICAL)


def ties(n=4, low=0, high=3):
    return lambda r: r.integers(low, high, n)


def graph(n=4, kind="directed", p=0.6, heaviest=2, loops=True):
    def draw(r):
        A = (r.random((n, n)) < p) * r.integers(1, heaviest + 1, (n, n))
        A = A if loops and kind != "dag" else A * ~np.eye(n, dtype=bool)
        order = r.permutation(n)
        shaped = {"directed": A, "dag": np.triu(A), "undirected": np.triu(A) + np.triu(A, 1).T}[
            kind
        ]
        return shaped[order][:, order]

    return draw


def network(r):
    A = np.zeros((7, 7), int)
    A[0, 1:4], A[4:6, 6], A[1:4, 4:6] = 1, 1, r.random((3, 2)) < 0.6
    return A


def node(r):
    return r.integers(4)


def reals(n):
    return lambda r: r.random(n)


KEYS, UNDIRECTED = {"key": ties()}, graph(kind="undirected", p=0.7)
DEADLINES = {"d": ties(5, 1, 4), "w": ties(5)}
CASES = {
    **dict.fromkeys(
        ("insertion_sort", "bubble_sort", "heapsort", "quicksort", "odd_even_transp_sort"),
        (brute.sort, KEYS),
    ),
    "minimum": (brute.ranked(lambda n: 0), KEYS),
    "quickselect": (brute.ranked(lambda n: n // 2), KEYS),
    "binary_search": (
        brute.binary_search,
        {"key": lambda r: np.sort(ties(5)(r)) * 2, "target": lambda r: r.integers(6)},
    ),
    "parallel_search": (
        brute.parallel_search,
        {"key": lambda r: np.sort(ties()(r)), "target": node},
    ),
    **dict.fromkeys(
        ("find_maximum_subarray", "find_maximum_subarray_kadane"),
        (brute.subarray, {"key": ties(5, -2, 2)}),
    ),
    "activity_selector": (
        brute.activity_selector,
        {
            "s": lambda r: np.array([0, 2, 1, 2, 0]),
            "f": lambda r: np.add(ties(5)(r), [0, 2, 1, 2, 0]),
        },
    ),
    "task_scheduling": (brute.task_scheduling, DEADLINES),
    "optimal_task_scheduling": (brute.optimal_task_scheduling, DEADLINES),
    "knapsack": (brute.knapsack, {"weight": ties(5, 1, 4), "value": ties(5), "capacity": node}),
    **dict.fromkeys(
        ("naive_string_matcher", "kmp_matcher"),
        (
            brute.matcher,
            {
                "text": lambda r: np.append(ties(5, 0, 2)(r), [1, 0]),
                "pattern": lambda r: np.array([1, 0]),
            },
        ),
    ),
    "lcs_length": (brute.lcs_length, {"x": ties(3, 0, 2), "y": ties(2, 0, 2)}),
    "matrix_chain_order": (brute.matrix_chain_order, {"p": ties(4, 1, 3)}),
    "optimal_bst": (brute.optimal_bst, {"p": ties(3, 1, 3), "q": ties(4, 0, 2)}),
    **dict.fromkeys(("graham_scan", "jarvis_march"), (brute.hull, {"x": reals(6), "y": reals(6)})),
    "segments_intersect": (brute.segments_intersect, {"x": reals(4), "y": reals(4)}),
    "bfs": (brute.bfs, {"A": graph(5, p=0.4), "s": node}),
    **dict.fromkeys(
        ("dijkstra", "bellman_ford"), (brute.shortest_paths, {"A": graph(), "s": node})
    ),
    "dag_shortest_paths": (brute.shortest_paths, {"A": graph(5, "dag", 0.9), "s": node}),
    "floyd_warshall": (brute.floyd_warshall, {"A": graph(3, p=0.8, loops=False)}),
    "mst_prim": (brute.mst_prim, {"A": UNDIRECTED, "s": node}),
    "mst_kruskal": (brute.mst_kruskal, {"A": UNDIRECTED}),
    "dfs": (brute.dfs, {"A": graph(5, p=0.35)}),
    "topological_sort": (brute.topological_sort, {"A": graph(kind="dag", p=0.4)}),
    **dict.fromkeys(
        ("strongly_connected_components", "parallel_scc", "tarjan_scc"),
        (brute.components, {"A": graph(p=0.4)}),
    ),
    "articulation_points": (brute.articulation_points, {"A": graph(5, "undirected", 0.4)}),
    "bridges": (brute.bridges, {"A": graph(4, "undirected", 0.4)}),
    "bipartite_matching": (brute.bipartite_matching, {"A": network}),
    "edmonds_karp": (
        brute.edmonds_karp,
        {"A": graph(heaviest=1), "s": lambda r: 0, "t": lambda r: 3},
    ),
    "fast_mis": (
        brute.fast_mis,
        {"A": graph(5, "undirected", 0.4), "randomness": lambda r: r.random((5, 1)).repeat(2, 1)},
    ),
    "eccentricity": (brute.eccentricity, {"A": graph(5, "undirected", 0.4), "s": node}),
}


def varied(name, probe, problem, n):
    """Which of an output's entries are enumerated, and over which values."""
    truth = np.asarray(probe.data[0])
    if probe.type_ == Type.MASK_ONE:
        return np.True_, range(n)
    if probe.type_ == Type.CATEGORICAL:
        return truth.min(-1) >= 0, range(truth.shape[-1])
    upper = np.triu(np.ones((n, n), bool), 1)
    special = {
        "matrix_chain_order": lambda: (upper & (np.arange(n) > 0)[:, None], range(n)),
        "optimal_bst": lambda: (upper, range(n)),
        "bipartite_matching": lambda: (problem["A"] > 0, range(2)),
        "edmonds_karp": lambda: (upper, range(-1, 2)),
    }
    return (
        special[name]()
        if name in special
        else (truth >= 0, range(2 if probe.type_ == Type.MASK else n))
    )


def answers(name, single, problem, most):
    """Predictions for a batch of one, and which of them brute force finds right.

    They are all the right ones, and of the others the `most` that are nearest to the algorithm's.
    """
    n = single.probe("pos").data.shape[1]
    parts = [(probe, *varied(name, probe, problem, n)) for probe in single.outputs]
    ranges = [values for _, free, values in parts for _ in range(free.sum())]
    flat = np.stack([x.ravel() for x in np.meshgrid(*ranges)], axis=1)
    own = np.concatenate([_entries(probe)[free].ravel() for probe, free, _ in parts])
    right = CASES[name][0](**problem) | {tuple(own)}
    is_right = np.array([tuple(each) in right for each in flat.tolist()])
    assert is_right.sum() == len(right), "Some right answers are not enumerated."
    order = np.argsort((flat != own).sum(axis=1) * ~is_right, stable=True)[: len(right) + most]
    columns, predictions = flat[order], {}
    for probe, free, values in parts:
        chosen, columns = np.split(columns, [free.sum()], axis=1)
        data = probe.data.repeat(len(order), 0)
        data[:, free] = np.eye(len(values))[chosen] if probe.type_ in ONE_HOTS else chosen
        if probe.type_ == Type.SCALAR and probe.location == Location.EDGE:
            data = np.triu(data, 1) - np.triu(data, 1).mT
        predictions[probe.name] = data
    return predictions, is_right[order]


def _entries(probe):
    return np.asarray(probe.data[0].argmax(-1) if probe.type_ in ONE_HOTS else probe.data[0])
