"""A large number in one part of a problem excuses no mistake in another."""

import numpy as np
from absl.testing import absltest, parameterized

import clrs_data as cd
from tests.scoring.by_hand_test import probe

BIG = 1e6


def matrix(edges):
    A = np.zeros((4, 4))
    for (u, v), weight in edges.items():
        A[u, v] = weight
    return A


def is_valid(name, inputs, truth, answer):
    """The truth is given by hand, so nothing runs but the check."""
    spec = cd.make(name, 4).spec
    inputs = {"pos": np.arange(4) / 4} | inputs
    inputs |= {"adj": (inputs["A"] != 0) | np.eye(4, dtype=bool)} if "A" in inputs else {}
    given, outputs, guesses = (
        tuple(probe(k, *spec[k][1:], [x]) for k, x in each.items())
        for each in (inputs, truth, answer)
    )
    batch = cd.Feedback(cd.Features(given, (), np.ones(1, np.int32)), outputs)
    return cd.is_valid(name, batch, {guess.name: guess for guess in guesses}).item()


def flow(edges, far):
    return {"f": matrix(edges) - matrix(edges).T, "c": np.eye(2)[far]}


NODE = np.eye(4)
CHAIN, TWO_WAYS = {(0, 1): 5, (1, 3): 5}, {(0, 3): BIG, (0, 1): 5, (1, 3): 5}


class ToleranceTest(parameterized.TestCase):
    @parameterized.parameters(
        ({(0, 1): BIG, (1, 3): 5}, flow({}, [0, 0, 1, 1]), False),
        ({(0, 1): BIG, (1, 3): 5}, flow({(0, 1): 9, (1, 3): 9}, [0, 0, 1, 1]), False),
        ({(0, 1): BIG, (1, 3): 5}, flow({(0, 1): 9, (1, 3): 5}, [0, 0, 1, 1]), False),
        ({(0, 1): BIG, (1, 3): 5}, flow({(0, 1): 5.00001, (1, 3): 5}, [0, 0, 0, 1]), True),
        ({(0, 1): 6, (1, 3): 5, (2, 0): BIG}, flow(CHAIN, [0, 1, 1, 1]), False),
        (
            {(0, 1): 9, (1, 3): 5, (1, 2): 2, (2, 1): 2},
            flow(CHAIN | {(1, 2): 1e-6}, [0, 0, 0, 1]),
            True,
        ),
    )
    def test_a_flow_of_5(self, capacities, answer, valid):
        inputs = {"A": matrix(capacities), "s": NODE[0], "t": NODE[3]}
        self.assertEqual(is_valid("edmonds_karp", inputs, flow(CHAIN, [0, 0, 1, 1]), answer), valid)

    @parameterized.parameters(
        (flow({(0, 3): BIG}, [0, 0, 1, 1]), False),
        (flow(TWO_WAYS, [0, 1, 1, 1]), False),
        (flow(TWO_WAYS | {(0, 3): BIG - 1}, [0, 0, 0, 1]), True),
    )
    def test_a_small_flow_beside_a_large_one(self, answer, valid):
        inputs = {"A": matrix(TWO_WAYS | {(0, 1): 6}), "s": NODE[0], "t": NODE[3]}
        truth = flow(TWO_WAYS, [0, 0, 1, 1])
        self.assertEqual(is_valid("edmonds_karp", inputs, truth, answer), valid)

    @parameterized.parameters(
        ({(0, 1): BIG, (1, 2): 1, (2, 3): 3, (1, 3): 1}, False),
        ({(0, 1): BIG, (1, 2): 0.1, (2, 3): 0.2, (1, 3): 0.3}, True),
        ({(0, 1): BIG, (1, 2): -BIG, (2, 3): 5, (1, 3): -BIG}, False),
        ({(0, 1): 1, (1, 2): 1, (2, 3): 1.000005, (1, 3): 2}, True),
        ({(0, 1): 1, (1, 2): 1, (2, 3): 1.0001, (1, 3): 2}, False),
    )
    def test_a_detour(self, edges, valid):
        inputs, trees = {"A": matrix(edges), "s": NODE[0]}, ([0, 0, 1, 1], [0, 0, 1, 2])
        self.assertEqual(is_valid("bellman_ford", inputs, *({"pi": x} for x in trees)), valid)

    @parameterized.product(
        [
            {"name": "knapsack", "given": {"weight": [1] * 4, "capacity": 2}, "values": "value"},
            {"name": "task_scheduling", "given": {"d": [2] * 4}, "values": "w"},
        ],
        other=(4, 5 - 1e-5),
    )
    def test_a_selection(self, name, given, values, other):
        both = ({"selected": x} for x in ([1, 1, 0, 0], [1, 0, 1, 0]))
        self.assertEqual(is_valid(name, given | {values: [BIG, 5, other, 0]}, *both), other > 4)

    @parameterized.parameters(([BIG, 1, 1, -1], False), ([BIG, 0.1, -0.1, -1], True))
    def test_a_subarray(self, key, valid):
        both = ({"start": NODE[0], "end": NODE[end]} for end in (2, 0))
        self.assertEqual(is_valid("find_maximum_subarray", {"key": key}, *both), valid)


if __name__ == "__main__":
    absltest.main()
