"""On small problems with ties, `is_valid` accepts exactly the answers that brute force finds."""

import itertools

import jax
import networkx as nx
import numpy as np
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data import Location, Type
from clrs_data.samplers.algorithms import registry
from tests.scoring import brute_force as brute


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
BLOCK = 2048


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


def every_answer(name, batch, problem):
    """Each as a flat tuple, and all as predictions."""
    n = batch.probe("pos").data.shape[1]
    parts = [(probe, *varied(name, probe, problem, n)) for probe in batch.outputs]
    flat = list(
        itertools.product(*(values for _, free, values in parts for _ in range(free.sum())))
    )
    columns, predictions = np.array(flat), {}
    for probe, free, values in parts:
        chosen, columns = np.split(columns, [free.sum()], axis=1)
        data = np.asarray(probe.data).repeat(len(flat), 0)
        data[:, free] = (
            np.eye(len(values))[chosen]
            if probe.type_ in (Type.MASK_ONE, Type.CATEGORICAL)
            else chosen
        )
        if probe.type_ == Type.SCALAR and probe.location == Location.EDGE:
            data = np.triu(data, 1) - np.triu(data, 1).mT
        predictions[probe.name] = data
    return flat, predictions


def judged(name, batch, predictions):
    """Against one problem, in blocks of one shape."""
    count = len(next(iter(predictions.values())))
    repeated = jax.tree.map(lambda x: np.asarray(x).repeat(BLOCK, 0), batch)
    blocks = (np.arange(start, start + BLOCK) % count for start in range(0, count, BLOCK))
    found = [
        cd.is_valid(name, repeated, {k: x[at] for k, x in predictions.items()}) for at in blocks
    ]
    return np.concatenate(found)[:count]


def padded(batch, predictions):
    """With garbage on the padding."""
    wide = cd.pad(jax.device_get(batch), batch.probe("pos").data.shape[1] + 1)
    widths = {
        p.name: np.subtract(p.data.shape, batch.probe(p.name).data.shape) for p in wide.outputs
    }
    return wide, {
        k: np.pad(x, [(0, w) for w in widths[k]], constant_values=7) for k, x in predictions.items()
    }


@pytest.mark.sweep
class BruteForceTest(parameterized.TestCase):
    def test_every_algorithm_has_a_case(self):
        self.assertCountEqual(
            CASES, [x.name for each in registry.built_in().values() for x in each]
        )

    @parameterized.parameters(*CASES)
    def test_it_accepts_the_right_answers_and_no_other(self, name):
        (solve, fields), rng = CASES[name], np.random.default_rng(0)
        for _ in range(3 if name == "mst_kruskal" else 10):
            problem = {field: draw(rng) for field, draw in fields.items()}
            batch = cd.trace(name, hints=False, **problem)
            flat, predictions = every_answer(name, batch, problem)
            is_own = np.all(
                [
                    (x == np.asarray(batch.probe(k).data)).reshape(len(x), -1).all(1)
                    for k, x in predictions.items()
                ],
                0,
            )
            right = solve(**problem) | set(itertools.compress(flat, is_own))
            valid = judged(name, *padded(batch, predictions))
            self.assertEqual(set(itertools.compress(flat, valid)), right, problem)
            if registry.lookup(name).takes_edge_list:
                self.check_sparse(name, problem, predictions, valid)

    def check_sparse(self, name, problem, predictions, expected):
        batch = jax.device_get(cd.trace(name, hints=False, sparse=True, **problem))
        n = batch.probe("pos").data.shape[1]
        batch = jax.device_get(cd.pad(batch, n, n * n))
        tails, heads = (batch.probe(end).data[0] for end in ("senders", "receivers"))
        off_list = np.ones((n, n), bool)
        off_list[tails, heads] = False
        listed, fits = dict(predictions), np.ones(len(expected), bool)
        for probe in (probe for probe in batch.outputs if probe.location == Location.EDGE):
            fits &= ~np.isin(
                listed[probe.name][:, off_list], (1, -1 if probe.type_ == Type.SCALAR else 1)
            ).any(1)
            listed[probe.name] = listed[probe.name][:, tails, heads]
        np.testing.assert_array_equal(
            judged(name, batch, {k: x[fits] for k, x in listed.items()}), expected[fits]
        )


class EdgeCaseTest(parameterized.TestCase):
    square = nx.cycle_graph(4)

    @parameterized.parameters(
        ([0, 0, 3, 0], True),
        ([0, 0, 9, 0], False),
        ([0, 0, -1, 0], False),
        ([0, 0, 2.9, 0], False),
        ([0, 0, np.nan, 0], False),
    )
    def test_pointers(self, pi, valid):
        batch = cd.trace("bfs", A=self.square, s=0)
        self.assertEqual(cd.is_valid("bfs", batch, {"pi": np.array([pi], float)}).tolist(), [valid])

    @parameterized.parameters(
        ([0.1, 0.7, 0.2], True), ([0, 0, 0], False), ([1, 1, 0], False), ([np.nan, 0, 0], False)
    )
    def test_one_hots(self, scores, valid):
        batch = cd.trace("minimum", key=[1, 1, 2])
        self.assertEqual(
            cd.is_valid("minimum", batch, {"min": np.array([scores], float)}).tolist(), [valid]
        )

    @parameterized.parameters((1e-6, True), (1e-4, False))
    def test_the_tolerance(self, excess, valid):
        batch = cd.trace("dijkstra", A=[[0, 1, 2], [0, 0, 1 + excess], [0, 0, 0]], s=0)
        self.assertEqual(
            cd.is_valid("dijkstra", batch, {"pi": np.array([[0, 0, 1]])}).tolist(), [valid]
        )

    def test_a_flow_must_be_antisymmetric(self):
        batch = cd.trace("edmonds_karp", A=[[0, 1, 0], [0, 0, 1], [0, 0, 0]], s=0, t=2)
        predictions = {
            "f": np.array([[[0, 1, 0], [-1, 0, 1], [0, -1, 0]]], float),
            "c": batch.probe("c"),
        }
        self.assertTrue(cd.is_valid("edmonds_karp", batch, predictions).all())
        predictions["f"][0, 1:, 0] = 0, -1
        self.assertFalse(cd.is_valid("edmonds_karp", batch, predictions).any())

    def test_a_sort_as_a_cycle_in_a_chunk(self):
        task = cd.make("heapsort", 3, permutations=True)
        chunk = next(cd.chunkify([task.transform(cd.trace("heapsort", key=[1, 1, 2]))], 2))
        stable = task.transform(cd.trace("insertion_sort", key=[1, 1, 2], hints=False))
        predictions = {
            p.name: np.stack([p.data[0], np.roll(p.data[0], 1, -1)])[:, None]
            for p in stable.outputs
        }
        self.assertEqual(cd.is_valid(task, chunk, predictions).tolist(), [[True], [False]])

    @parameterized.parameters(
        ("bfs", {}, "no prediction for 'pi'"),
        ("bfs", {"pi": np.zeros(4)}, r"must have \(1, 4\)"),
        ("minimum", {"pi": np.zeros((1, 4))}, "another algorithm's"),
    )
    def test_refusals(self, name, predictions, message):
        with self.assertRaisesRegex(ValueError, message):
            cd.is_valid(name, cd.trace("bfs", A=self.square, s=0), predictions)


if __name__ == "__main__":
    absltest.main()
