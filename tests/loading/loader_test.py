import functools
import itertools
import json
import operator
import os
import pickle
import socket
import sys
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import hypothesis
import jax
import numpy as np
import pytest
from absl.testing import absltest, parameterized
from hypothesis import strategies as st
from jax.sharding import AxisType, Mesh, NamedSharding, PartitionSpec

import clrs_data as cd
from clrs_data._loading._turns import Turns
from tests import child, compilations, probes

MODES = [("whole", None), ("chunked", 5)]


def tasks():
    return cd.make("bfs", 5, p=(0.3, 0.8), random_pos=True), cd.make("quickselect", 4)


def loader(chunk_length, sharding=None, **changes):
    arguments = {"tasks": tasks(), "batch_size": 8, "seed": 3, "chunk_length": chunk_length}
    return cd.Loader(**arguments | changes, sharding=sharding)


def take(loader, count):
    return [feedback for _, feedback in itertools.islice(loader, count)]


def over(*shape, spec=("a",), axis_type=AxisType.Auto):
    devices = np.reshape(jax.devices()[: np.prod(shape)], shape)
    mesh = Mesh(devices, ("a", "b")[: len(shape)], axis_types=(axis_type,) * len(shape))
    return NamedSharding(mesh, PartitionSpec(*spec))


def shard_checksums(feedback):
    """A checksum of each shard that this process holds, by leaf and place."""
    return {
        f"{number} {shard.index}": zlib.crc32(np.asarray(shard.data).tobytes())
        for number, leaf in enumerate(jax.tree.leaves(feedback))
        for shard in leaf.addressable_shards
    }


class LoaderTest(parameterized.TestCase):
    def test_whole_batches_follow_the_documented_keys(self):
        for step, (task, feedback) in enumerate(itertools.islice(loader(None), 5)):
            key = jax.random.fold_in(jax.random.fold_in(jax.random.key(3), step % 2), step // 2)
            self.assertEqual(task, tasks()[step % 2])
            cd.compare_trees(feedback, task.sample(key, 8))

    def test_each_task_continues_its_own_chunks(self):
        chunks = take(loader(5), 8)
        for turn, task in enumerate(tasks()):
            state = task.init_chunks(jax.random.fold_in(jax.random.key(3), turn), 8)
            for chunk in chunks[turn::2]:
                state, expected = task.next_chunk(state, 5)
                cd.compare_trees(chunk, expected)

    @parameterized.named_parameters(MODES)
    def test_each_task_is_compiled_once(self, chunk_length):
        with compilations.counted() as compiled:
            take(loader(chunk_length, over(2), batch_size=10), 30)
        self.assertLen(compiled, 4 if chunk_length else 2)  # Chunks also need a first state.

    @parameterized.named_parameters(MODES)
    @pytest.mark.slow_except("None")
    def test_tasks_are_compiled_side_by_side_and_in_the_callers_precision(self, chunk_length):
        self.enterContext(mock.patch.object(os, "cpu_count", return_value=2))
        three = [cd.make("minimum", length) for length in (2, 3, 4)]
        both_compile = threading.Barrier(2, timeout=60)
        arrivals = []
        caller = threading.current_thread()

        def meet(event, duration, **_):
            if event.endswith("compile_duration") and threading.current_thread() is not caller:
                arrivals.append(both_compile.wait())

        jax.monitoring.register_event_duration_secs_listener(meet)
        self.addCleanup(jax.monitoring.unregister_event_duration_listener, meet)
        with jax.enable_x64(True), compilations.counted() as compiled:
            take(loader(chunk_length, tasks=three, weights=[1, 0, 1]), 4)
        self.assertCountEqual(arrivals, [0, 1])
        self.assertLen(compiled, 4 if chunk_length else 2)

    @parameterized.product(chunk_length=[None, 5], devices=[None, 2])
    @pytest.mark.slow_except("devices=None")
    def test_a_resume_needs_only_the_programs_of_a_start(self, chunk_length, devices):
        build = functools.partial(loader, chunk_length, devices and over(devices))
        first = build()
        take(first, 5)
        with compilations.counted() as compiled:
            resumed = build()
            resumed.set_state(json.loads(json.dumps(first.get_state())))
            batches = take(resumed, 4)
        self.assertEmpty(compiled)
        cd.compare_trees(batches, take(first, 4), rtol=0, atol=0)

    @parameterized.parameters(1, 3, 50)
    @pytest.mark.slow_except("(3)")
    def test_a_resume_finds_rows_that_are_many_chunks_into_a_trajectory(self, chunk_length):
        first, second = (cd.Loader(cd.make("quicksort", 7), 3, 0, chunk_length) for _ in range(2))
        for _ in range(40):
            second.set_state(first.get_state())
            cd.compare_trees(next(second)[1], next(first)[1], rtol=0, atol=0)

    def test_the_next_batch_is_dispatched_before_it_is_asked_for(self):
        batches = loader(None, batch_size=3)
        next(batches)
        with compilations.counted() as compiled:
            next(batches)
        self.assertEmpty(compiled)

    @parameterized.product(chunk_length=[None, 5], stop=[0, 1, 37])
    def test_it_resumes_bit_for_bit(self, chunk_length, stop):
        first, second = loader(chunk_length), loader(chunk_length)
        take(first, stop), take(second, 3)
        stored = json.dumps(first.get_state())
        second.set_state(json.loads(stored))
        self.assertLess(len(stored), 1500)
        self.assertEqual(second.get_state(), first.get_state())
        cd.compare_trees(take(second, 20), take(first, 20), rtol=0, atol=0)

    @parameterized.parameters(
        ({"seed": 4}, "seed was 3 and is 4"),
        ({"batch_size": 4}, "batch_size was 8 and is 4"),
        ({"chunk_length": None}, "chunk_length was 5 and is None"),
        ({"tasks": tasks()[:1]}, "tasks was 2 and is 1"),
        (
            {"tasks": (cd.make("bfs", 5, random_pos=True), tasks()[1])},
            r"tasks\[0\].p was \[0.3, 0.8\]",
        ),
    )
    def test_other_settings_are_named(self, changes, message):
        with self.assertRaisesRegex(ValueError, message):
            loader(**{"chunk_length": 5} | changes).set_state(loader(5).get_state())

    @parameterized.parameters(
        ({"version": 2}, "Upgrade"),
        ({"step": -1}, "damaged"),
        ({"settings": None}, "damaged"),
        ({"lanes": []}, "damaged"),
        ({"lanes": [None, None]}, "damaged"),
        ({"lanes": [{"problem": [0], "row": [0]}] * 2}, "damaged"),
        ({"lanes": [{"problem": [0] * 8, "row": [10**9] * 8}] * 2}, "damaged"),
    )
    def test_a_damaged_state_is_refused_and_changes_nothing(self, damage, message):
        batches, twin = loader(5), loader(5)
        take(batches, 3), take(twin, 3)
        with self.assertRaisesRegex(ValueError, message):
            batches.set_state(batches.get_state() | damage)
        cd.compare_trees(take(batches, 2), take(twin, 2))

    @parameterized.named_parameters(
        ("large_seed", lambda: loader(None, seed=2**32 + 1), "seed must be between"),
        ("negative_seed", lambda: loader(None, seed=-1), "seed must be between"),
        ("no_tasks", lambda: loader(None, tasks=[]), "one or more Tasks"),
        ("name", lambda: loader(None, tasks="bfs"), "one or more Tasks"),
        ("nested", lambda: cd.Loader([[cd.make("bfs", 4)]]), "one flat list"),
        ("weighted_lengths", lambda: cd.training_tasks("bfs", lengths={4: 3, 8: 1}), "weights="),
        ("indivisible", lambda: loader(None, over(4), batch_size=6), "multiple of 4"),
        ("second_axis", lambda: loader(None, over(4, spec=(None, "a"))), "Only the batch"),
        ("cut_chunks", lambda: loader(5, max_steps=3), "Chunks hold every hint"),
    )
    def test_bad_arguments(self, build, message):
        with self.assertRaisesRegex((TypeError, ValueError), message):
            build()

    @parameterized.named_parameters(MODES)
    def test_threads_get_each_batch_once(self, chunk_length):
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1e-5)
        shared = loader(chunk_length)
        with ThreadPoolExecutor(4) as pool:
            found = list(pool.map(lambda _: probes.digest(next(shared)[1]), range(200)))
        self.assertCountEqual(found, map(probes.digest, take(loader(chunk_length), 200)))

    def test_it_pickles(self):
        batches = loader(5)
        take(batches, 3)
        cd.compare_trees(take(pickle.loads(pickle.dumps(batches)), 3), take(batches, 3))

    def test_seeds_and_sizes_may_be_arrays(self):
        twin = loader(None, seed=jax.numpy.uint32(3), batch_size=np.array(8))
        self.assertEqual(twin.get_state(), loader(None).get_state())


class WeightsTest(parameterized.TestCase):
    @hypothesis.given(
        weights=st.lists(st.sampled_from([0, 0.1, 1, 2, 3.7, 1000]), min_size=1, max_size=5).filter(
            any
        ),
        step=st.integers(0, 300),
    )
    def test_turns_keep_the_proportions_and_can_be_found_from_the_step(self, weights, step):
        turns = Turns.at(weights, 0)
        for _ in range(step):
            turns = turns.after()
        self.assertEqual(Turns.at(weights, step), turns)
        np.testing.assert_allclose(turns.taken, step * np.array(weights) / sum(weights), atol=2.5)

    def test_a_late_step_is_found_at_once(self):
        self.assertEqual(Turns.at([1, 1, 1], 3 * 10**9 + 1).taken, (10**9 + 1, 10**9, 10**9))

    @parameterized.named_parameters(MODES)
    def test_each_task_keeps_its_own_batches_and_resumes(self, chunk_length):
        weighted = loader(chunk_length, weights=[3, 1])
        pairs, plain = list(itertools.islice(weighted, 8)), take(loader(chunk_length), 12)
        for turn, count in enumerate((6, 2)):
            own = [feedback for task, feedback in pairs if task == tasks()[turn]]
            cd.compare_trees(own, plain[turn::2][:count])
        resumed = loader(chunk_length, weights=np.array([3, 1]))
        resumed.set_state(json.loads(json.dumps(weighted.get_state())))
        cd.compare_trees(take(resumed, 9), take(weighted, 9))
        with self.assertRaisesRegex(ValueError, r"weights was \[3.0, 1.0\]"):
            loader(chunk_length).set_state(weighted.get_state())

    def test_a_task_that_has_had_no_turn_resumes(self):
        first, second = (loader(5, weights=[0, 1]) for _ in range(2))
        take(first, 3)
        second.set_state(first.get_state())
        self.assertEqual(next(second)[0], tasks()[1])

    @parameterized.parameters(
        ({"weights": [1]}, "each of the 2 tasks"),
        ({"weights": {0: 1, 1: 1}}, "each of the 2 tasks"),
        ({"weights": [0, 0]}, "Every task has weight 0"),
        ({"weights": [1, -1]}, "Each weight must be between"),
        ({"weights": [1, float("nan")]}, "Each weight must be between"),
        ({"max_steps": [3, 3, 3]}, "each of the 2 tasks"),
        ({"max_steps": "fits"}, "a number, None or 'fit'"),
        ({"max_steps": "fit", "chunk_length": 5}, "Chunks hold every hint"),
    )
    def test_bad_arguments(self, changes, message):
        with self.assertRaisesRegex(ValueError, message):
            loader(**{"chunk_length": None} | changes)


class FitTest(parameterized.TestCase):
    def test_each_batch_gets_the_smallest_size_that_holds_it(self):
        task, sizes = cd.make("quickselect", 7), set()
        fitted, whole = (cd.Loader(task, 2, max_steps=steps) for steps in ("fit", None))
        for batch, full in zip(take(fitted, 60), take(whole, 60), strict=True):
            rows, longest = len(batch.features.hints[0].data), np.max(batch.features.lengths)
            self.assertEqual(rows, min(size for size in (8, 16, 28) if size >= longest))
            cd.compare_trees(
                batch.features.hints,
                jax.tree.map(operator.itemgetter(slice(rows)), jax.device_get(full.features.hints)),
            )
            sizes.add(rows)
        self.assertContainsSubset({16, 28}, sizes)

    @pytest.mark.slow
    def test_each_task_can_have_its_own(self):
        batches = loader(None, max_steps=[3, "fit"])
        self.assertEqual(len(take(batches, 2)[0].features.hints[0].data), 3)
        resumed = loader(None, max_steps=(3, "fit"))
        resumed.set_state(json.loads(json.dumps(batches.get_state())))
        cd.compare_trees(take(resumed, 2), take(batches, 2))


class ShardingTest(parameterized.TestCase):
    @parameterized.product(
        [
            {"shape": (4,), "spec": ("a",), "axis_type": AxisType.Explicit, "lanes": 2},
            {"shape": (2, 2), "spec": (("a", "b"),), "axis_type": AxisType.Auto, "lanes": 2},
            {"shape": (2, 2), "spec": ("b",), "axis_type": AxisType.Auto, "lanes": 4},
        ],
        chunk_length=[None, 5],
    )
    @pytest.mark.slow_except("'Explicit'")
    def test_the_global_batch_is_the_same_and_resumes_on_other_devices(
        self, shape, spec, axis_type, lanes, chunk_length
    ):
        single, sharded = (
            loader(chunk_length),
            loader(chunk_length, over(*shape, spec=spec, axis_type=axis_type)),
        )
        take(single, 7)
        sharded.set_state(single.get_state())
        batches = take(sharded, 9)
        cd.compare_trees(batches, take(single, 9), rtol=0, atol=0)
        self.assertEqual(sharded.get_state(), single.get_state())
        features = batches[0].features
        self.assertEqual(features.hints[0].data.addressable_shards[0].data.shape[1], lanes)
        input_shard = features.inputs[0].data.addressable_shards[0].data
        self.assertEqual(input_shard.shape[1 if chunk_length else 0], lanes)

    @pytest.mark.slow
    def test_devices_do_not_communicate(self):
        task, sharding = tasks()[0], over(4)

        def generate(key):
            state = task.init_chunks(key, 8, sharding=sharding)
            return task.sample(key, 8, sharding=sharding), task.next_chunk(
                state, 5, sharding=sharding
            )

        program = jax.jit(generate).lower(jax.random.key(0)).compile().as_text()
        self.assertIn("f32[2,5,5]", program)
        self.assertNotRegex(program, r"f32\[8,5,5\]|all-reduce|all-gather|all-to-all|collective-")

    @pytest.mark.slow
    def test_two_processes_resume_a_single_ones_run(self):
        states, expected = {}, {}
        for mode, chunk_length in MODES:
            batches = loader(chunk_length, over(4))
            take(batches, 5)
            states[mode] = batches.get_state()
            expected[mode] = shard_checksums(take(batches, 4)), batches.get_state()
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        workers = [child.start(_WORKER, port, rank, json.dumps(states)) for rank in range(2)]
        for worker in workers:
            self.addCleanup(worker.kill)
        first, second = (json.loads(child.finish(each).splitlines()[-1]) for each in workers)
        for mode, (shards, state) in expected.items():
            self.assertNoCommonElements(first[mode][0], second[mode][0])
            self.assertEqual(first[mode][0] | second[mode][0], shards)
            self.assertEqual([first[mode][1], second[mode][1]], [state, state])


_WORKER = """
import functools, json, sys
import jax
from jaxlib import _jax

port, rank, states = sys.argv[1], int(sys.argv[2]), json.loads(sys.argv[3])
import clrs_data  # Importing must not start a backend.

# Gloo would listen on the host's own address.
on_loopback = functools.partial(_jax.make_gloo_tcp_collectives, hostname="127.0.0.1")
_jax.make_gloo_tcp_collectives = on_loopback
jax.config.update("jax_num_cpu_devices", 2)
address = f"127.0.0.1:{port}"
jax.distributed.initialize(
    address, 2, rank, coordinator_bind_address=address, cluster_detection_method="deactivate"
)
from tests.loading.loader_test import MODES, loader, over, shard_checksums, take

results = {}
for mode, chunk_length in MODES:
    batches = loader(chunk_length, over(4))
    batches.set_state(states[mode])
    results[mode] = shard_checksums(take(batches, 4)), batches.get_state()
print(json.dumps(results))
"""

if __name__ == "__main__":
    absltest.main()
