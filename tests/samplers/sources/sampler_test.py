import copy
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import hypothesis
import jax
import numpy as np
import pytest
from absl.testing import absltest, parameterized
from hypothesis import strategies

import clrs_data as cd
from clrs_data.samplers.random._seeded import SeededRandom
from clrs_data.samplers.sources import _sampler
from tests import compilations, probes


def keys(feedback):
    return probes.arrays(feedback)["key"]


class SeededRandomTest(absltest.TestCase):
    @hypothesis.given(
        seed=strategies.integers(0, 2**32 - 1),
        high=strategies.integers(1, 40) | strategies.integers(1, 2**33),
        p=strategies.floats(0, 1),
    )
    def test_it_consumes_the_stream_as_random_state_does(self, seed, high, p):
        ours, numpy = SeededRandom(seed), np.random.RandomState(seed)
        for _ in range(3):
            self.assertEqual(ours.integers(high), numpy.randint(high))
            np.testing.assert_array_equal(
                ours.integers(high, (2, 3)), numpy.randint(0, high, (2, 3))
            )
            np.testing.assert_array_equal(ours.bernoulli(p, (9,)), numpy.binomial(1, p, 9))
            self.assertEqual(ours.choice((0.1, 0.2, 0.3)), numpy.choice((0.1, 0.2, 0.3)))
            self.assertEqual(ours.choice((0.1,)), numpy.choice((0.1,)))
            np.testing.assert_array_equal(ours.permutation(5), numpy.permutation(5))
            self.assertEqual(ours.uniform(), numpy.uniform())


class SamplerTest(parameterized.TestCase):
    def test_a_pool_is_drawn_in_order_and_sampled_with_replacement(self):
        sampler, spec = cd.build_sampler("minimum", 6, 4, seed=3)
        numpy = np.random.RandomState(3)
        pool = numpy.uniform(size=(6, 4)).astype(np.float32)
        self.assertEqual(spec, cd.SPECS["minimum"])
        for everything in (None, 0):
            np.testing.assert_array_equal(keys(sampler.next(everything)), pool)
        np.testing.assert_array_equal(keys(sampler.next(6)), pool[numpy.choice(6, 6)])

    @parameterized.parameters((True, 1000), (False, 0))
    def test_on_the_fly_the_stream_does_not_depend_on_the_batch_sizes(self, track, skipped):
        sampler, _ = cd.build_sampler("minimum", -1, 4, seed=3, track_max_steps=track)
        # Only a size in steady use draws ahead, which leaves problems over for the next sizes.
        sizes = [2, *[6] * 20, 2, 2, 1500, 6]
        batches = [keys(sampler.next(size)) for size in sizes]
        self.assertEqual(list(map(len, batches)), sizes)
        drawn = np.concatenate(batches)
        expected = np.random.RandomState(3).uniform(size=(skipped + len(drawn), 4))[skipped:]
        np.testing.assert_array_equal(drawn, expected.astype(np.float32))

    def test_tracked_padding_is_the_longest_so_far(self):
        self.enterContext(mock.patch.object(_sampler, "_WARM_UP", 1))
        sampler, _ = cd.build_sampler("binary_search", -1, 5, seed=0)
        seen = [sampler.max_steps]
        for _ in range(12):
            _, hints, lengths = sampler.next(1).features
            seen.append(int(lengths[0]))
            self.assertEqual((len(hints[0].data), sampler.max_steps), (max(seen), max(seen)))
        self.assertTrue((np.diff(seen) < 0).any() and seen[0] < max(seen), seen)

    @pytest.mark.slow
    def test_tracked_padding_only_grows_and_seldom_recompiles(self):
        sampler, _ = cd.build_sampler("quicksort", -1, 12, seed=5)
        paddings = [sampler.max_steps]
        with compilations.counted() as compiled:
            for _ in range(12):
                features = sampler.next(2000).features
                paddings.append(max(paddings[-1], np.asarray(features.lengths).max()))
                self.assertEqual({len(hint.data) for hint in features.hints}, {paddings[-1]})
        self.assertGreater(len(set(paddings)), 4)
        self.assertLessEqual(len(compiled), 2)

    def test_a_batch_one_row_longer_than_the_warm_up_keeps_that_row(self):
        sampler, _ = cd.build_sampler("bfs", -1, 8, seed=3)
        rows = sampler.max_steps + 1
        features = sampler.next(1000).features
        self.assertEqual(features.lengths.max(), rows)
        pool = cd.build_sampler("bfs", 2000, 8, seed=3)[0].next().features
        cd.compare_trees(features.hints, jax.tree.map(lambda hint: hint[:, 1000:], pool.hints))

    def test_untracked_padding_is_each_batchs_own_and_does_not_recompile(self):
        sampler, _ = cd.build_sampler("quicksort", -1, 12, seed=0, track_max_steps=False)
        paddings = set()
        with compilations.counted() as compiled:
            for _ in range(60):
                features = sampler.next(2).features
                paddings.add(len(features.hints[0].data))
                self.assertLen(features.hints[0].data, np.asarray(features.lengths).max())
        self.assertGreater(len(paddings), 15)
        self.assertLessEqual(len(compiled), 4)

    def test_another_algorithms_option_is_dropped_with_a_warning(self):
        with self.assertLogs("absl", "WARNING") as logs:
            sampler, _ = cd.build_sampler("minimum", 6, 4, seed=3, p=(0.1,), use_padding=False)
        self.assertIn("'p'", logs.output[0])
        cd.compare_trees(sampler.next(), cd.build_sampler("minimum", 6, 4, seed=3)[0].next())

    @parameterized.parameters(
        ("truncate_decimal", "Did you mean 'truncate_decimals'"),
        ("hihg", "Did you mean 'high'"),
        ("sead", "Did you mean 'seed'"),
        ("random_pos", "Use make"),
    )
    def test_an_option_that_no_algorithm_has_is_refused(self, option, message):
        with self.assertRaisesRegex(TypeError, message):
            cd.build_sampler("minimum", 6, 4, p=(0.1,), **{option: 3})

    @parameterized.parameters(6, -1)
    def test_samplers_and_batches_pickle(self, num_samples):
        sampler, _ = cd.build_sampler("minimum", num_samples, 4, seed=3)
        sampler.next(6)
        loaded = pickle.loads(pickle.dumps(sampler))
        cd.compare_trees(pickle.loads(pickle.dumps(loaded.next(6))), sampler.next(6))

    def test_a_pickle_waits_for_another_threads_draw(self):
        sampler, twin = (cd.build_sampler("minimum", -1, 4, seed=3)[0] for _ in range(2))
        drawn, pickled = threading.Event(), threading.Event()

        def paused(*arguments, draw=_sampler.draw_seeded):
            problems = draw(*arguments)  # The generator has moved on, and nothing holds these yet.
            drawn.set()
            pickled.wait(0.05)
            return problems

        with mock.patch.object(_sampler, "draw_seeded", paused), ThreadPoolExecutor(1) as pool:
            pool.submit(sampler.next, 6)
            drawn.wait()
            stored = pickle.dumps(sampler)
            pickled.set()
        twin.next(6)
        cd.compare_trees(pickle.loads(stored).next(6), twin.next(6))

    def test_a_pickle_shares_nothing_that_a_draw_changes(self):
        sampler, twin = (cd.build_sampler("minimum", -1, 4, seed=3)[0] for _ in range(2))
        copied = copy.copy(sampler)  # As pickle holds it while it writes.
        sampler.next(6)
        cd.compare_trees(copied.next(6), twin.next(6))

    def test_x64_changes_nothing_and_is_left_alone(self):
        plain = cd.build_sampler("minimum", 6, 4, seed=3)[0].next()
        self.assertFalse(jax.config.jax_enable_x64)
        with jax.enable_x64(True):
            cd.compare_trees(
                cd.build_sampler("minimum", 6, 4, seed=3)[0].next(), plain, rtol=0, atol=0
            )

    @parameterized.parameters(
        "quicksort", "find_maximum_subarray", "mst_kruskal", "graham_scan", "dfs"
    )
    def test_one_node_keeps_its_axes(self, name):
        feedback = cd.build_sampler(name, 3, 1, seed=0)[0].next()
        self.assertEqual(feedback.outputs[0].data.shape[:2], (3, 1))
        self.assertEqual(feedback.features.inputs[0].data.shape, (3, 1))

    @parameterized.parameters(
        (6, 7, "more than the pool"),
        (6, -1, "at least 0"),
        (-1, None, "needs a batch_size"),
        (-1, 10**12, "memory limit"),
    )
    def test_a_bad_batch_size_is_refused_and_loses_nothing(self, num_samples, batch_size, message):
        sampler, twin = (cd.build_sampler("minimum", num_samples, 4, seed=3)[0] for _ in range(2))
        with self.assertRaisesRegex(ValueError, message):
            sampler.next(batch_size)
        cd.compare_trees(sampler.next(6), twin.next(6))

    @parameterized.parameters(
        ({"num_samples": 0}, "cannot be 0"),
        ({"num_samples": 10**12}, "memory limit"),
        ({"seed": -1}, "seed must be between"),
        ({"seed": 2**32}, "seed must be between"),
        ({"truncate_decimals": 400}, "truncate_decimals must be between"),
        ({"truncate_decimals": 1.5}, "truncate_decimals must be"),
        ({"name": "graham_scan", "length": 32, "truncate_decimals": 1}, "Keep more decimals"),
        (
            {
                "name": "graham_scan",
                "length": 32,
                "truncate_decimals": 1,
                "num_samples": -1,
                "track_max_steps": False,
            },
            "Keep more decimals",
        ),
    )
    def test_bad_arguments(self, changes, message):
        with self.assertRaisesRegex((TypeError, ValueError), message):
            cd.build_sampler(
                **{"name": "minimum", "num_samples": 2, "length": 4, "seed": 0} | changes
            )

    def test_one_batch_cannot_be_baked_into_a_jitted_step(self):
        sampler, _ = cd.build_sampler("minimum", 6, 4, seed=3)
        with self.assertRaisesRegex(TypeError, "Use a Task"):
            jax.jit(lambda: sampler.next(6))()

    def test_a_misspelt_name_raises_what_dm_clrs_does(self):
        with self.assertRaisesRegex(NotImplementedError, "Did you mean 'dijkstra'"):
            cd.build_sampler("djikstra", 2, 4)


if __name__ == "__main__":
    absltest.main()
