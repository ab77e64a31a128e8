"""Both sources of random numbers draw the same distributions."""

import functools
from unittest import mock

import jax
import numpy as np
import pytest
from absl.testing import absltest, parameterized
from scipy import stats

import clrs_data as cd
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.distributions import Points, geometry
from clrs_data.samplers.random import SeededRandom, draw_keyed, draw_seeded
from clrs_data.samplers.runtime._device import exact_arithmetic
from clrs_data.samplers.sources import setup_of

COUNT = 3000
SIGNIFICANCE = 1e-5  # Each test makes dozens of comparisons.


def keyed(distribution):
    keys = jax.random.bits(jax.random.key(0), (COUNT, 2))
    return jax.jit(draw_keyed, static_argnums=0)(distribution, keys)


def seeded(distribution):
    with exact_arithmetic():
        return draw_seeded(distribution, SeededRandom(0), COUNT)


def statistics(problems):
    """Numbers per problem: single entries, summaries, and dependence between entries."""
    leaves = [np.asarray(leaf, float) for leaf in jax.tree.leaves(problems)]
    flat = np.hstack([leaf.reshape(COUNT, -1) for leaf in leaves])
    yield from np.random.default_rng(0).normal(size=(4, flat.shape[1])) @ flat.T
    for leaf in leaves:
        values = leaf.reshape(COUNT, -1)
        yield from (
            values[:, 0],
            values[:, -2:].sum(1),
            values.mean(1),
            values.std(1),
            values.max(1),
        )
        if leaf.ndim == 3:
            yield from ((leaf * leaf.mT).sum((1, 2)), np.einsum("bij,bjk,bki->b", leaf, leaf, leaf))
            yield from (np.triu(leaf).sum((1, 2)), leaf.sum(1).max(1))


def smallest_p_value(a, b):
    pairs = zip(statistics(a), statistics(b), strict=True)
    return min(stats.ks_2samp(x.round(5), y.round(5), method="asymp").pvalue for x, y in pairs)


def distribution(name, **options):
    return setup_of(cd.make(name, 9, **options)).distribution


def _one_name_per_distribution():
    return {type(distribution(name)): (name, {}) for name in cd.SPECS}.values()


class DistributionsTest(parameterized.TestCase):
    @parameterized.parameters(
        *_one_name_per_distribution(),
        ("quicksort", {"low": -3, "high": 5}),
        ("dijkstra", {"p": (0.1, 0.5, 0.9), "low": 1, "high": 4}),
        ("strongly_connected_components", {"k": 2, "eps": 0.3, "p": (0.2, 0.7)}),
        ("kmp_matcher", {"length_needle": -4, "chars": 3}),
        ("task_scheduling", {"max_deadline": 3}),
        ("graham_scan", {"origin_x": 3, "radius": 1, "collineararity_eps": 0.01}),
    )
    @pytest.mark.slow_except("'dijkstra', {'p'", "task_scheduling")
    def test_the_sources_agree(self, name, options):
        drawn_from = distribution(name, **options)
        self.assertGreater(smallest_p_value(keyed(drawn_from), seeded(drawn_from)), SIGNIFICANCE)

    @parameterized.parameters(keyed, seeded)
    def test_bounds_and_probabilities_can_be_arrays(self, source):
        class Ramps(cd.Distribution):
            def draw(self, random):
                steps = random.xp.arange(1, 4)
                return random.integers(steps, (2, 3)), random.bernoulli(steps / 4, (2, 3))

        integers, booleans = map(np.asarray, source(Ramps(3)))
        np.testing.assert_array_equal(integers.max(axis=0), [[0, 1, 2]] * 2)
        np.testing.assert_allclose(booleans.mean(axis=0), [[0.25, 0.5, 0.75]] * 2, atol=0.03)

    def test_the_comparison_tells_p_from_p_squared(self):
        squared, plain = distribution("bfs", p=(0.8,)), distribution("bfs", p=(0.8**0.5,))
        self.assertLess(smallest_p_value(keyed(squared), seeded(plain)), SIGNIFICANCE**4)

    @parameterized.parameters(keyed, seeded)
    def test_undirected_edges_come_at_p_squared_and_self_loops_at_p(self, source):
        edges, diagonal = np.asarray(source(distribution("bfs", p=(0.6,))).A), np.eye(9, dtype=bool)
        self.assertAlmostEqual(edges[:, ~diagonal].mean(), 0.36, delta=0.01)
        self.assertAlmostEqual(edges[:, diagonal].mean(), 0.6, delta=0.01)

    def test_half_of_the_keyed_segments_cross(self):
        feedback = cd.make("segments_intersect", 4).sample(jax.random.key(0), COUNT, hints=False)
        self.assertAlmostEqual(np.mean(feedback.outputs[0].data), 0.5, delta=0.03)

    @pytest.mark.slow
    def test_keyed_points_honour_the_collinearity_tolerance(self):
        x, y = map(np.asarray, keyed(distribution("graham_scan", collineararity_eps=0.02)))
        corners = np.stack([x[:, -3:], y[:, -3:], np.ones((COUNT, 3))], axis=1)
        self.assertBetween(np.abs(np.linalg.det(corners)).min(), 0.0199, 0.03)

    @parameterized.parameters(
        (50, 0, 25, 49), (50, 20, 21, 22), (50, 47, 48, 49), (3, 0, 1, 2), (32, 29, 30, 31)
    )
    def test_a_collinear_triple_is_found_in_any_group_of_points(self, n, first, middle, last):
        # Fifty points are tested in three calls, each of two groups and a remainder.
        self.enterContext(mock.patch.object(geometry, "_TRIPLES_PER_CALL", 23 * 56**2))
        hull = geometry.PointsInDisk(n, collineararity_eps=1e-5)
        angles = np.linspace(0, 2 * np.pi, n, endpoint=False)
        points = np.stack([np.cos(angles), np.sin(angles)])
        self.assertTrue(hull._in_general_position(Points(*points)))
        points[:, middle] = (points[:, first] + points[:, last]) / 2
        self.assertFalse(hull._in_general_position(Points(*points)))


class BatchedDrawsTest(parameterized.TestCase):
    """A batch holds the problems that single draws give, and leaves the stream where they do."""

    def assert_batch_is_singles(self, drawn_from, count, seed=0, decimals=None):
        together = SeededRandom(seed, decimals)
        singly = SeededRandom(seed, decimals)
        with exact_arithmetic():
            batch = draw_seeded(drawn_from, together, count)
            singles = [draw_seeded(drawn_from, singly, 1) for _ in range(count)]
        expected = jax.tree.map(lambda *parts: np.concatenate(parts), *singles)
        jax.tree.map(functools.partial(np.testing.assert_array_equal, strict=True), batch, expected)
        self.assertEqual(together.uniform(), singly.uniform())

    @parameterized.parameters(*registry.algorithm_names())
    def test_every_algorithms_distribution(self, name):
        kind = registry.lookup(name).distribution
        # With as many samples as nodes, a broadcast along the wrong axis raises no error.
        for seed, (length, count) in enumerate([(4, 4), (9, 9), (16, 2), (7, 70)]):
            self.assert_batch_is_singles(kind(length), count, seed)

    @parameterized.parameters(
        ("dag_shortest_paths", {"p": (0.0, 0.2, 0.5, 0.9, 1.0), "low": 1, "high": 4}, 2),
        ("strongly_connected_components", {"k": 2, "eps": 0.7, "p": (0.2, 0.7)}, None),
        ("bipartite_matching", {"length_2": 3, "p": (0.2, 0.7)}, None),
        ("lcs_length", {"chars": 3}, None),
        ("lcs_length", {"chars": 1}, None),
        ("task_scheduling", {"max_deadline": 1}, 1),
        ("graham_scan", {"collineararity_eps": 0.02}, None),
        ("graham_scan", {}, 1),
    )
    def test_options(self, name, options, decimals):
        drawn_from = registry.lookup(name).distribution(9, **options)
        for count in (9, 40):
            self.assert_batch_is_singles(drawn_from, count, count, decimals)

    def test_only_refusals_in_a_row_exhaust_the_attempts(self):
        hull = geometry.PointsInDisk(7, collinearity_resampling_attempts=2)

        def is_exhausted(seed, counts):
            random = SeededRandom(seed, truncate_decimals=1)
            try:
                for count in counts:
                    draw_seeded(hull, random, count)
            except ValueError:
                return True
            return False

        singly = [is_exhausted(seed, [1] * 40) for seed in range(16)]
        self.assertEqual([is_exhausted(seed, [40]) for seed in range(16)], singly)
        self.assertEqual(set(singly), {False, True})

    def test_a_users_draw_sees_one_sample_at_a_time(self):
        class Centred(cd.distributions.RandomKeys):
            def draw(self, random):
                keys = super().draw(random)
                return keys - keys.mean()

        self.assert_batch_is_singles(Centred(4), 4)


if __name__ == "__main__":
    absltest.main()
