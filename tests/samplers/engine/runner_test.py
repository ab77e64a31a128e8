"""Runs driven from the host: shared programs, blocks, limits and Ctrl-C."""

import signal
import sys
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import jax
import numpy as np
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data.samplers.engine import _blocks, _runner
from tests import child, compilations, own_algorithms, probes


class SharingTest(parameterized.TestCase):
    def setUp(self):
        super().setUp()
        _runner._usage.cache_clear()

    def test_sizes_and_lengths_share_a_program(self):
        with compilations.counted() as compiled:
            for n in range(2, 41):
                feedback = cd.trace("insertion_sort", key=np.arange(n)[::-1])
                self.assertEqual(
                    np.asarray(feedback.outputs[0].data)[0, :2].tolist(), [1, min(2, n - 1)]
                )
        self.assertLessEqual(len(compiled), 2)

    @parameterized.parameters("quicksort", "lcs_length", "optimal_bst", "kmp_matcher", "bridges")
    def test_a_size_earns_a_program_that_gives_the_same_bits(self, name):
        sampler, _ = cd.build_sampler(name, 40, 9, seed=0)
        shared = sampler.next()
        with (
            mock.patch.object(_runner, "SHARED_BATCHES", 1),
            mock.patch.object(_blocks, "record", None),
        ):
            cd.compare_trees(sampler.next(), shared, rtol=0, atol=0)

    @parameterized.parameters(([9, 2], True), ([2, 9, 2], True), ([9, 9], False), ([2, 9], False))
    def test_the_latest_batchs_time_decides_whether_to_stay_in_blocks(self, seconds, leaves):
        sampler, _ = cd.build_sampler("minimum", 2, 4, seed=0)
        self.enterContext(mock.patch.object(_runner, "SHARED_SECONDS", sum(seconds)))
        clock = self.enterContext(mock.patch.object(_runner, "programs"))
        clock.running_time.side_effect = [tick for each in [*seconds, 0] for tick in (0, each)]
        for _ in seconds:
            sampler.next()
        with mock.patch.object(_blocks, "record", wraps=_blocks.record) as in_blocks:
            sampler.next()
        self.assertEqual(in_blocks.called, not leaves)

    def test_only_the_first_block_computes_the_start(self):
        starts = []

        class Watched(own_algorithms.Countdown):
            def init(self, problem):
                jax.debug.callback(lambda: starts.append(1))
                return super().init(problem)

        name = own_algorithms.register(self, Watched)
        with mock.patch.object(_blocks, "_block_rows", return_value=1):
            feedback = cd.trace(name, key=[0.3] * 9)
        jax.effects_barrier()
        self.assertGreater(int(feedback.features.lengths[0]), 2)
        self.assertLen(starts, 1)

    def test_blocks_of_any_size_join_up(self):
        keys = np.random.default_rng(0).uniform(size=(35, 9))
        whole = cd.trace("quicksort", key=keys)
        with mock.patch.object(_blocks, "_block_rows", return_value=7):
            cd.compare_trees(cd.trace("quicksort", key=keys), whole)
            with mock.patch.object(_blocks, "_SLICE_WORK", 0):
                cd.compare_trees(cd.trace("quicksort", key=keys), whole)

    def test_threads_get_each_problem_once(self):
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1e-5)
        shared, twin = (cd.build_sampler("minimum", -1, 4, seed=0)[0] for _ in range(2))
        with ThreadPoolExecutor(4) as pool:
            found = list(pool.map(lambda _: probes.digest(shared.next(2)), range(200)))
        self.assertCountEqual(found, [probes.digest(twin.next(2)) for _ in range(200)])

    def test_an_interrupted_call_skips_no_problem(self):
        sampler, twin = (cd.build_sampler("minimum", -1, 4, seed=0)[0] for _ in range(2))
        with mock.patch.object(_blocks, "record", side_effect=KeyboardInterrupt):
            self.assertRaises(KeyboardInterrupt, sampler.next, 2)
        cd.compare_trees(sampler.next(2), twin.next(2))


class LimitTest(parameterized.TestCase):
    def test_a_run_stops_soon_after_its_rows_pass_the_limit(self):
        self.addCleanup(cd.set_memory_limit, cd.set_memory_limit(2**24))
        self.enterContext(mock.patch.object(_blocks, "_SLICE_WORK", 0))
        with self.assertRaisesRegex(
            ValueError, r"only its first (\d+) rows.*leave out the hints"
        ) as caught:
            cd.trace("quicksort", key=np.arange(300))
        rows = int(str(caught.exception).split("first ")[1].split()[0])
        self.assertBetween(rows, 2**24 // (5 * 4 * 300), 12_000)  # Of 45,149.

    @parameterized.parameters(
        (
            lambda: cd.make("strongly_connected_components", 10**9, k=10**9).sample(None, 1),
            "length",
        ),
        (
            lambda: cd.build_sampler("bubble_sort", -1, 10**5),
            "100000 of its up to 4999950001 rows.*smaller batch or length,",
        ),
        (
            lambda: cd.make("bfs", 10**4).sample(None, 64, hints=False),
            "before any hint.*batch or length,",
        ),
        (lambda: cd.make("bubble_sort", 999).sample(None, 9), "498502 rows.*hints=False"),
        (lambda: next(cd.clrs_text.clrs_generator({"minimum": [10**5]}, 1, True)), "no hints,"),
    )
    def test_a_refusal_has_its_own_calls_figures_and_remedies(self, job, message):
        with self.assertRaisesRegex(ValueError, message):
            job()

    def test_an_endless_algorithm_is_named(self):
        name = own_algorithms.register(self)
        for job in (
            lambda: cd.trace(name, key=[0.9, 0]),
            lambda: cd.trace(name, key=[0.9, 0], hints=False),
            lambda: cd.build_sampler(name, 9, 2, seed=0),
        ):
            self.assertRaisesRegex(ValueError, "ran past its bound of 2 steps", job)


@pytest.mark.slow
@pytest.mark.optimized
class InterruptTest(parameterized.TestCase):
    @unittest.skipIf(sys.platform == "win32", "It has no SIGINT to send.")
    @parameterized.parameters(
        "cd.trace('bubble_sort', key=np.arange(20000), hints=False)",
        "cd.trace('matrix_chain_order', p=np.ones(700))",
        "cd.build_sampler('graham_scan', 9, 6000)",
        "list(cd.clrs_text.clrs_generator({'bubble_sort': [20000]}, 1))",
    )
    def test_ctrl_c_stops_a_run_of_many_minutes(self, job):
        code = f"""
            import os, signal, numpy as np, clrs_data as cd
            signal.signal(signal.SIGINT, signal.default_int_handler)
            print(flush=True)
            try:
                {job}
            except KeyboardInterrupt:
                print("interrupted")
        """
        process = child.start(code)
        process.stdout.readline()
        time.sleep(5)  # Past the compilation.
        process.send_signal(signal.SIGINT)
        self.assertEqual(child.finish(process, timeout=60), "interrupted\n")


class TraceOptionsTest(parameterized.TestCase):
    @parameterized.parameters(1, 5, 40)
    def test_max_steps_cuts_or_pads_and_keeps_the_rest(self, rows):
        keys = [[3, 1, 2, 5, 4], [1, 2, 3, 4, 5]]
        whole, found = (cd.trace("quicksort", key=keys, max_steps=each) for each in (None, rows))
        padded = jax.tree.map(
            lambda x: np.pad(x, [(0, 40), (0, 0), (0, 0)])[:rows], whole.features.hints
        )
        cd.compare_trees(found, whole._replace(features=whole.features._replace(hints=padded)))

    def test_no_hints(self):
        whole = cd.trace("quicksort", key=[3, 1, 2])
        bare = whole._replace(features=whole.features._replace(hints=()))
        cd.compare_trees(cd.trace("quicksort", key=[3, 1, 2], hints=False), bare)

    def test_without_hints_a_trajectory_may_be_too_long_to_hold(self):
        self.addCleanup(cd.set_memory_limit, cd.set_memory_limit(2**20))
        feedback = cd.trace("quicksort", key=np.arange(300), hints=False)
        self.assertEqual(feedback.features.lengths.tolist(), [45_149])


if __name__ == "__main__":
    absltest.main()
