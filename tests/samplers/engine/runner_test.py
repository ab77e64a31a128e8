"""Runs driven from the host: the same bits on any program, few compilations, limits and Ctrl-C."""

import copy
import itertools
import math
import signal
import sys
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from typing import ClassVar
from unittest import mock

import jax
import numpy as np
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.engine import _runner
from clrs_data.samplers.runtime import memory
from clrs_data.samplers.sources import traced
from tests import child, compilations, own_algorithms, probes


def own_program_after(work):
    """Gives a size its own program after so many bytes of work: 0 is at once, and inf never."""
    return mock.patch.object(_runner, "COMPILATION_BYTES", work)


def on_both_plans(job):
    """What a job gives on a shared program, and on a size's own."""
    with own_program_after(math.inf):
        shared = job()
    with own_program_after(0):
        return shared, job()


def unused_copy(test, name):
    """The name of a copy of a built-in algorithm, for which nothing is compiled or counted yet."""
    members = {"name": f"new_{name}", "spec": cd.SPECS[name]}
    return own_algorithms.register(test, type("New", (type(registry.lookup(name)),), members))


class Counter(cd.Algorithm):
    """Counts up to 1 / sqrt(key[0]), so a few of its trajectories are far longer than the rest."""

    name = "counter"
    problem = cd.distributions.Keys
    distribution = cd.distributions.RandomKeys
    spec: ClassVar = {
        "key": ("input", "node", "scalar"),
        "count_h": ("hint", "graph", "scalar"),
        "count": ("output", "graph", "scalar"),
    }

    def init(self, problem):
        return 0

    def step(self, problem, state):
        return state + 1

    def done(self, problem, state):
        return state >= problem.key[0] ** -0.5

    def hints(self, problem, state):
        return {"count_h": state}

    def outputs(self, problem, state):
        return {"count": state}

    def max_steps(self, n):
        return 1000


class PlanTest(parameterized.TestCase):
    @parameterized.parameters(cd.algorithm_names())
    @pytest.mark.slow_except("'quicksort'", "'lcs_length'")
    def test_both_plans_give_the_same_bits(self, name):
        shared, own = on_both_plans(lambda: cd.build_sampler(name, 40, 9, seed=0)[0].next())
        cd.compare_trees(own, shared, rtol=0, atol=0)

    @parameterized.parameters(None, 10, 999)
    def test_a_batch_of_many_blocks_joins_up(self, max_steps):
        # A shared program takes these in two groups of lanes, and in blocks of about 100 rows.
        keys = np.random.default_rng(0).uniform(size=(35, 40))
        keys[-1].sort()
        shared, own = on_both_plans(lambda: cd.trace("quicksort", key=keys, max_steps=max_steps))
        self.assertEqual(shared.features.lengths[-1], 819)
        cd.compare_trees(own, shared, rtol=0, atol=0)

    @parameterized.parameters(True, False)
    def test_trajectories_may_outgrow_all_earlier_ones(self, track_max_steps):
        def batches():
            # Each plan has a class of its own, so that it has not seen the later lengths.
            name = own_algorithms.register(self, type("New", (Counter,), {}))
            sampler, _ = cd.build_sampler(name, -1, 1, seed=0, track_max_steps=track_max_steps)
            return [jax.device_get(sampler.next(1000)) for _ in range(8)]

        shared, own = on_both_plans(batches)
        longest = [batch.features.lengths.max() for batch in shared]
        self.assertGreater(max(longest[1:]), 1.5 * longest[0])
        cd.compare_trees(own, shared, rtol=0, atol=0)
        for batch in own:
            counts = batch.probe("count_h").data
            np.testing.assert_array_equal(counts.max(axis=0), batch.features.lengths - 1)

    def test_it_outlives_the_deletion_of_all_live_arrays(self):
        name = unused_copy(self, "minimum")
        before = jax.live_arrays()
        cd.trace(name, key=[3, 1, 2])
        for array in jax.live_arrays():
            if not any(array is other for other in before):
                array.delete()
        self.assertEqual(cd.trace(name, key=[3, 1, 2]).outputs[0].data.tolist(), [[0, 1, 0]])


class StartedBatchTest(absltest.TestCase):
    """A sampler on its own program starts each batch before it is asked for."""

    def setUp(self):
        super().setUp()
        self.sampler, twin = (cd.build_sampler("minimum", -1, 4, seed=0)[0] for _ in range(2))
        with own_program_after(math.inf):
            self.keys = np.array(twin.next(32).probe("key").data)
        self.enterContext(own_program_after(0))

    def assert_next(self, sampler, start, end):
        np.testing.assert_array_equal(
            sampler.next(end - start).probe("key").data, self.keys[start:end]
        )

    def new_arrays(self, job):
        before = jax.live_arrays()
        job()
        return [x for x in jax.live_arrays() if not any(x is other for other in before)]

    def test_another_batch_size_drops_it(self):
        for start, end in itertools.pairwise([0, 2, 4, 7, 10, 12, 14, 16]):
            self.assert_next(self.sampler, start, end)

    def test_other_rows_drop_it(self):
        self.sampler.next(2)
        self.sampler.max_steps = 6
        self.assertLen(self.sampler.next(2).features.hints[0].data, 6)

    def test_it_may_be_deleted(self):
        started = self.new_arrays(lambda: self.sampler.next(2))
        self.assertNotEmpty(started)
        for array in started:
            array.delete()
        self.assert_next(self.sampler, 2, 4)

    def test_it_is_not_copied(self):
        self.sampler.next(2)
        copied = copy.copy(self.sampler)
        self.sampler.next(2, into=self.sampler.next(2))
        self.assert_next(copied, 2, 4)

    def test_it_counts_towards_the_memory_limit(self):
        batch_bytes = memory.size_of(self.sampler.next(2))
        self.sampler.next(2, into=self.sampler.next(2))
        self.addCleanup(cd.set_memory_limit, cd.set_memory_limit(2 * batch_bytes))
        self.assertEmpty(self.new_arrays(lambda: self.sampler.next(2)))


class CompilationTest(parameterized.TestCase):
    def test_sizes_and_lengths_share_a_program(self):
        name = unused_copy(self, "insertion_sort")
        with compilations.counted() as compiled:
            for n in range(2, 33):
                pred = np.asarray(cd.trace(name, key=np.arange(n)[::-1]).outputs[0].data)
                self.assertEqual(pred[0, :2].tolist(), [1, min(2, n - 1)])
        self.assertLessEqual(len(compiled), 2)

    def test_samplers_of_several_sizes_start_on_one_program(self):
        name = unused_copy(self, "minimum")
        with compilations.counted() as compiled:
            for n in (4, 9, 16):
                cd.build_sampler(name, -1, n, seed=0)[0].next(32)
        self.assertLen(compiled, 1)

    def test_a_size_in_long_use_compiles_once_more(self):
        name = unused_copy(self, "minimum")
        with own_program_after(2**23):
            sampler, _ = cd.build_sampler(name, 2, 4, seed=0)
            with compilations.counted() as compiled:
                sampler.next()
                self.assertEmpty(compiled)
                for _ in range(30):
                    sampler.next()
        self.assertLen(compiled, 1)

    def test_a_sampler_in_long_use_reuses_memory_again_at_once_when_its_rows_grow(self):
        name = own_algorithms.register(self, type("New", (Counter,), {}))
        with own_program_after(2**24):
            sampler, _ = cd.build_sampler(name, -1, 1, seed=0)
            rows = sampler.max_steps
            calls = 0
            while sampler.max_steps == rows:
                batch = sampler.next(2)
                calls += 1
            memory_of_hints = batch.probe("count_h").data.unsafe_buffer_pointer()
            batch = sampler.next(2, into=batch)
        self.assertGreater(calls, 32)  # Enough for two compilations.
        self.assertEqual(batch.probe("count_h").data.unsafe_buffer_pointer(), memory_of_hints)


class HostTest(parameterized.TestCase):
    @parameterized.parameters(0, math.inf)
    def test_a_long_run_returns_to_the_host_and_goes_on_from_there(self, work):
        starts = []
        counts = []

        class Watched(Counter):
            def init(self, problem):
                jax.debug.callback(lambda: starts.append(1))
                return 0

            def outputs(self, problem, state):
                jax.debug.callback(lambda count: counts.append(int(count)), state)
                return {"count": state}

            def max_steps(self, n):
                return 10**8

        name = own_algorithms.register(self, Watched)
        with own_program_after(work):
            feedback = cd.trace(name, key=[[2.0**-36]] * 32, hints=False)
        jax.effects_barrier()
        self.assertEqual(feedback.outputs[0].data.tolist(), [2**18] * 32)
        self.assertLess(min(counts), 2**18)
        self.assertLen(starts, 1)

    def test_an_interrupted_call_skips_no_problem(self):
        interrupts = []

        class Interrupted(Counter):
            def step(self, problem, state):
                if interrupts:
                    raise interrupts.pop()
                return state + 1

        name = own_algorithms.register(self, Interrupted)
        sampler, twin = (cd.build_sampler(name, -1, 1, seed=0)[0] for _ in range(2))
        interrupts.append(KeyboardInterrupt())
        # A batch of one needs a new program, so `step` is traced after the problem is drawn.
        self.assertRaises(KeyboardInterrupt, sampler.next, 1)
        cd.compare_trees(sampler.next(2), twin.next(2))

    def test_threads_get_each_problem_once(self):
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1e-5)
        shared, twin = (cd.build_sampler("minimum", -1, 4, seed=0)[0] for _ in range(2))
        with ThreadPoolExecutor(4) as pool:
            found = list(pool.map(lambda _: probes.digest(shared.next(2)), range(200)))
        self.assertCountEqual(found, [probes.digest(twin.next(2)) for _ in range(200)])


class MemoryTest(parameterized.TestCase):
    def test_a_batch_that_needs_no_cutting_is_not_copied(self):
        sampler, _ = cd.build_sampler("minimum", -1, 16, seed=0)
        with mock.patch.object(jax, "device_put", wraps=jax.device_put) as copied:
            sampler.next(32)
        copied.assert_not_called()

    def test_a_short_trajectory_keeps_no_block_alive(self):
        for hint in traced(registry.lookup("quicksort"), {"key": [2, 1]}).features.hints:
            owner = hint.data.base
            self.assertLess(owner.nbytes, 2 * hint.data.nbytes + 65)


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
        "_runner.COMPILATION_BYTES = 0; cd.trace('bubble_sort', key=np.arange(20000), hints=False)",
        "cd.trace('matrix_chain_order', p=np.ones(700))",
        "cd.build_sampler('graham_scan', 9, 6000)",
        "list(cd.clrs_text.clrs_generator({'bubble_sort': [20000]}, 1))",
    )
    def test_ctrl_c_stops_a_run_of_many_minutes(self, job):
        code = f"""
            import os, signal, numpy as np, clrs_data as cd
            from clrs_data.samplers.engine import _runner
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
