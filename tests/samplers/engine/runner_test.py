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
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.algorithms.searching.minimum import Minimum
from clrs_data.samplers.engine import _plan, _runner
from clrs_data.samplers.runtime import memory
from clrs_data.samplers.sources import _sampler, traced
from tests import child, compilations, own_algorithms, probes


def planned(test, **constants):
    """Plans by other constants, for the length of one test."""
    for cached in (_plan._shared_plan, _plan._own_plan, _runner._usage):
        cached.cache_clear()
        test.addCleanup(cached.cache_clear)
    test.enterContext(mock.patch.multiple(_plan, **constants))


def calls():
    return mock.patch.object(_runner, "_resume", wraps=_runner._resume)


class SharingTest(parameterized.TestCase):
    def setUp(self):
        super().setUp()
        _runner._usage.cache_clear()

    def test_sizes_and_lengths_share_a_program(self):
        with compilations.counted() as compiled:
            for n in range(2, 33):
                feedback = cd.trace("insertion_sort", key=np.arange(n)[::-1])
                self.assertEqual(
                    np.asarray(feedback.outputs[0].data)[0, :2].tolist(), [1, min(2, n - 1)]
                )
        self.assertLessEqual(len(compiled), 2)

    @parameterized.parameters(cd.algorithm_names())
    @pytest.mark.slow_except("'quicksort'", "'lcs_length'")
    def test_a_size_earns_a_program_that_gives_the_same_bits(self, name):
        sampler, _ = cd.build_sampler(name, 40, 9, seed=0)
        shared = sampler.next()
        with mock.patch.object(_runner, "COMPILATION_BYTES", 1), calls() as made:
            cd.compare_trees(sampler.next(), shared, rtol=0, atol=0)
        self.assertEqual([call.kwargs["rows"] for call in made.mock_calls], [sampler.max_steps])

    def test_a_small_size_earns_its_program_after_some_hundred_batches(self):
        sampler, _ = cd.build_sampler("minimum", 2, 4, seed=0)
        with calls() as made:
            for _ in range(1100):
                sampler.next()
        capacities = [call.kwargs["machine"].num_nodes for call in made.mock_calls]
        self.assertBetween(capacities.index(4), 200, 1024)
        self.assertEqual(capacities, sorted(capacities, reverse=True))

    def test_a_sampler_compiles_one_program_to_start(self):
        name = own_algorithms.register(
            self, type("New", (Minimum,), {"name": "new", "spec": cd.SPECS["minimum"]})
        )
        with compilations.counted() as compiled:
            for n in (4, 9, 16):
                cd.build_sampler(name, -1, n, seed=0)[0].next(32)
        self.assertLen(compiled, 1)

    def test_a_batch_that_needs_no_cutting_is_the_programs_own_arrays(self):
        sampler, _ = cd.build_sampler("minimum", -1, 16, seed=0)
        with mock.patch.object(jax, "device_put", side_effect=AssertionError):
            sampler.next(32)

    def test_an_own_program_with_too_few_rows_goes_on(self):
        keys = np.arange(9)
        whole = cd.trace("quicksort", key=keys)
        _runner._usage.cache_clear()
        cd.trace("quicksort", key=[0, 2, 1, 4, 8, 5, 7, 6, 3])
        with mock.patch.object(_runner, "COMPILATION_BYTES", 1), calls() as made:
            cd.compare_trees(cd.trace("quicksort", key=keys), whole)
        self.assertGreater(made.call_count, 1)

    @parameterized.parameters(True, False)
    def test_own_programs_follow_trajectories_that_grow(self, track_max_steps):
        def batches():
            with mock.patch.object(_sampler, "_WARM_UP", 1):
                sampler, _ = cd.build_sampler(
                    "quicksort", -1, 7, seed=5, track_max_steps=track_max_steps
                )
            return [sampler.next(1) for _ in range(12)]

        shared = batches()
        lengths = [int(batch.features.lengths[0]) for batch in shared]
        self.assertGreater(max(lengths[3:]), max(lengths[:3]) + 4)
        _runner._usage.cache_clear()
        with mock.patch.object(_runner, "COMPILATION_BYTES", 1):
            cd.compare_trees(batches(), shared, rtol=0, atol=0)

    def test_an_own_program_of_a_long_run_still_lets_the_host_in(self):
        planned(self, _CALL_BYTES=0)
        with mock.patch.object(_runner, "COMPILATION_BYTES", 0), calls() as made:
            feedback = cd.trace("minimum", key=[3, 1, 2])
        self.assertEqual(made.call_count, feedback.features.lengths[0])

    def test_a_plan_outlives_the_deletion_of_its_arrays(self):
        planned(self, LANES=_plan.LANES)
        before = jax.live_arrays()
        cd.trace("minimum", key=[3, 1, 2])
        for array in jax.live_arrays():
            if not any(array is other for other in before):
                array.delete()
        self.assertEqual(cd.trace("minimum", key=[3, 1, 2]).outputs[0].data.tolist(), [[0, 1, 0]])

    def test_a_short_trajectory_keeps_no_block_alive(self):
        for hint in traced(registry.lookup("quicksort"), {"key": [2, 1]}).features.hints:
            owner = hint.data.base
            self.assertLess(owner.nbytes, 2 * hint.data.nbytes + 65)

    def test_only_the_first_block_computes_the_start(self):
        starts = []

        class Watched(own_algorithms.Countdown):
            def init(self, problem):
                jax.debug.callback(lambda: starts.append(1))
                return super().init(problem)

        name = own_algorithms.register(self, Watched)
        planned(self, _CALL_BYTES=0)
        feedback = cd.trace(name, key=[0.3] * 9)
        jax.effects_barrier()
        self.assertGreater(int(feedback.features.lengths[0]), 2)
        self.assertLen(starts, 1)

    @parameterized.parameters({"_BLOCK_BYTES": 0}, {"_CALL_BYTES": 0})
    def test_blocks_of_any_size_join_up(self, **constants):
        keys = np.random.default_rng(0).uniform(size=(35, 9))
        whole = [cd.trace("quicksort", key=keys, max_steps=rows) for rows in (None, 10, 99)]
        planned(self, **constants)
        with calls() as made:
            found = [cd.trace("quicksort", key=keys, max_steps=rows) for rows in (None, 10, 99)]
        cd.compare_trees(found, whole)
        self.assertGreater(made.call_count, 12)

    def test_threads_get_each_problem_once(self):
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1e-5)
        shared, twin = (cd.build_sampler("minimum", -1, 4, seed=0)[0] for _ in range(2))
        with ThreadPoolExecutor(4) as pool:
            found = list(pool.map(lambda _: probes.digest(shared.next(2)), range(200)))
        self.assertCountEqual(found, [probes.digest(twin.next(2)) for _ in range(200)])

    def test_an_interrupted_call_skips_no_problem(self):
        sampler, twin = (cd.build_sampler("minimum", -1, 4, seed=0)[0] for _ in range(2))
        with mock.patch.object(_runner, "_resume", side_effect=KeyboardInterrupt):
            self.assertRaises(KeyboardInterrupt, sampler.next, 2)
        cd.compare_trees(sampler.next(2), twin.next(2))


class LimitTest(parameterized.TestCase):
    def test_the_limit_itself_fits(self):
        self.addCleanup(cd.set_memory_limit, cd.set_memory_limit(1000))
        self.assertEqual((memory.fits(1000), memory.fits(1001)), (True, False))

    def test_a_run_stops_soon_after_its_rows_pass_the_limit(self):
        self.addCleanup(cd.set_memory_limit, cd.set_memory_limit(2**24))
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

    @pytest.mark.slow
    @pytest.mark.optimized
    def test_a_large_sparse_trace_holds_little_more_than_its_hints(self):
        code = """
            import numpy as np, scipy.sparse, clrs_data as cd
            cd.set_memory_limit(2**30)
            n, rng = 200_000, np.random.default_rng(0)
            ends = np.repeat(np.arange(n), 8), rng.integers(n, size=8 * n)
            A = scipy.sparse.csr_array((rng.uniform(0.1, 1, 8 * n), ends), (n, n))
            assert cd.trace("bellman_ford", A=A, s=0, sparse=True).features.lengths[0] > 12
        """
        self.assertLess(child.peak_bytes(code), 1.2e9)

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

    def test_a_task_brings_its_transforms_and_its_edge_lists(self):
        task = cd.make("quicksort", (4, 5), permutations=True)
        found = cd.trace(task, key=[3, 1, 2])
        self.assertEqual(found.probe("pred_mask").data.tolist(), [[0, 1, 0]])
        self.assertCountEqual(probes.arrays(found), task.spec)
        problem = {"A": [[0, 1], [1, 0]], "s": 0}
        cd.compare_trees(
            cd.trace(cd.make("bfs", 9, sparse=True), **problem),
            cd.trace("bfs", sparse=True, **problem),
        )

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
