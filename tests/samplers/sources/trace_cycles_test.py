"""Cycles of weight zero, or nearly: shortest paths are right, or the refusal is true."""

import collections
import itertools
from fractions import Fraction

import numpy as np
from absl.testing import absltest, parameterized

import clrs_data as cd

NAMES = ("bellman_ford", "floyd_warshall")
N = 5  # Every graph has this size, so that few programs are compiled.


def graph(*edges):
    weights = np.zeros((N, N))
    for u, v, weight in edges:
        weights[u, v] = weight
    return weights


def pointers(name, weights):
    """Row `s` holds the predecessors on the paths from `s`. bellman_ford gives only row 0."""
    source = {"s": 0} if name == "bellman_ford" else {}
    return np.asarray(cd.trace(name, A=weights, **source).outputs[0].data).reshape(-1, N)


def exact_distances(weights):
    """Of Fractions. A node on a negative cycle has a negative distance to itself."""
    distance = np.where(weights != 0, weights, np.inf)
    for k in range(N):
        distance[k, k] = min(distance[k, k], 0)
    for k, i, j in itertools.product(range(N), repeat=3):
        distance[i, j] = min(distance[i, j], distance[i, k] + distance[k, j])
    return distance


def has_negative_cycle(weights, sources):
    distance = exact_distances(weights)
    return (distance.diagonal()[(distance[:sources] < np.inf).any(axis=0)] < 0).any()


def nearly_level_graph(rng):
    """Differences of heights in tenths, so that cycles weigh zero but for a few changed edges."""
    heights = rng.integers(-9, 10, N)
    changes = rng.choice([0, 1, -1], (N, N), p=[0.75, 0.2, 0.05])
    tenths = (heights[:, None] - heights[None, :] + changes) * (rng.random((N, N)) < 0.45)
    return tenths.astype(object) * Fraction(1, 10)


class CyclesTest(parameterized.TestCase):
    @parameterized.parameters(*NAMES)
    def test_against_exact_arithmetic(self, name):
        rng, outcomes = np.random.default_rng(0), collections.Counter()
        sources = 1 if name == "bellman_ford" else N
        for _ in range(200):
            meant = nearly_level_graph(rng)
            floats = meant.astype(float)
            negative = has_negative_cycle(meant, sources)
            try:
                rows = pointers(name, floats)
            except ValueError as error:
                outcome = "negative cycle" if negative else "within rounding of zero"
                self.assertIn(outcome, str(error))
                self.assertEqual("negative cycle" in str(error), negative)
                if negative:
                    self.assertTrue(has_negative_cycle(np.vectorize(Fraction)(floats), sources))
            else:
                outcome = "accepted"
                self.assertFalse(negative)
                self.assert_shortest(meant, rows)
            outcomes[outcome] += 1
        self.assertLen([count for count in outcomes.values() if count >= 20], 3, outcomes)

    def assert_shortest(self, weights, rows):
        distance = exact_distances(weights)
        for source, parent in enumerate(rows):
            if weights[source, source] == 0:  # A self loop is floyd_warshall's oddity.
                self.assertEqual(parent[source], source)
            for end in np.flatnonzero(distance[source] < np.inf):
                path = [end]
                while path[-1] != source:
                    self.assertNotIn(parent[path[-1]], path)
                    path.append(parent[path[-1]])
                edges = [weights[u, v] for v, u in itertools.pairwise(path)]
                self.assertNotIn(0, edges)
                self.assertEqual(sum(edges), distance[source, end])

    @parameterized.parameters(*NAMES)
    def test_a_zero_cycle_that_rounding_makes_a_shortcut(self, name):
        with self.assertRaisesRegex(ValueError, "cycle 1 -> 2 -> 1 of weight 0, which is within"):
            pointers(name, graph((0, 1, 0.5), (1, 2, 0.2), (2, 1, -0.2)))

    @parameterized.product(name=NAMES, weights=[(5, 2), (0.5, 0.25), (0.1, 0.2)])
    def test_a_zero_cycle_that_does_no_harm(self, name, weights):
        before, across = weights
        found = pointers(name, graph((0, 1, before), (1, 2, across), (2, 1, -across)))
        self.assertEqual(found[0, :3].tolist(), [0, 0, 1])

    @parameterized.parameters(*NAMES)
    def test_a_negative_cycle_that_rounding_hides(self, name):
        with self.assertRaisesRegex(ValueError, "negative cycle 1 -> 2 -> 1 of weight -1,"):
            pointers(name, graph((0, 1, -1e20), (1, 2, 1), (2, 1, -2)))


if __name__ == "__main__":
    absltest.main()
