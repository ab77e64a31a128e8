"""Beside forks, meshes, transfer guards, and the libraries that store JAX's things."""

import functools
import itertools
import os
import unittest
from unittest import mock

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data.samplers.runtime import _device
from tests import child, temporary

TASK = cd.make("minimum", 4)


def key():
    return jax.random.key(0)


def split():
    return jax.NamedSharding(jax.make_mesh((4,), ("data",)), jax.P("data"))


def seeded_batches():
    sampler, spec = cd.build_sampler("minimum", -1, 4, seed=0, track_max_steps=False)
    batches = cd.process_random_pos(map(sampler.next, [4] * 20), np.random.RandomState(0))
    return cd.process_pred_as_input(spec, batches)[1]


def resumed(sharding=None):
    loader = cd.Loader(TASK, 4, chunk_length=3, sharding=sharding)
    next(loader)
    loader.set_state(loader.get_state())
    return next(loader)[1]


HOST_JOBS = {
    "sampler": lambda: list(seeded_batches()),
    "pool": lambda: cd.build_sampler("graham_scan", 3, 4, seed=0)[0].next(2),
    "trace": lambda: cd.trace("minimum", key=[2, 1]),
    "chunkify": lambda: next(cd.chunkify(seeded_batches(), 3)),
    "text": lambda: list(cd.clrs_text.clrs_generator({"minimum": [4]}, 2)),
    "split": lambda: cd.benchmark_split(cd.training_tasks("minimum")[0], "val", hints=False),
    "source": lambda: cd.TaskSource(TASK, 3)[1],
    "loader": lambda: next(cd.Loader(TASK, 4, max_steps="fit"))[1],
    "chunked_loader": resumed,
    "sharded_loader": lambda: resumed(split()),
}


class ContextTest(parameterized.TestCase):
    @parameterized.parameters(*HOST_JOBS)
    @pytest.mark.slow_except("pool", "trace")
    def test_a_transfer_guard_and_a_mesh_change_nothing(self, name):
        expected = HOST_JOBS[name]()
        with jax.transfer_guard("disallow"), jax.set_mesh(split().mesh):
            found = HOST_JOBS[name]()
        cd.compare_trees(found, expected, rtol=0, atol=0)

    def test_a_mesh_does_not_move_the_seeded_path(self):
        with jax.set_mesh(jax.sharding.Mesh(jax.devices()[2:], ("data",))):
            for batch in seeded_batches():
                self.assertEqual(batch.outputs[0].data.devices(), {jax.devices()[0]})

    @parameterized.parameters(
        lambda: cd.build_sampler("minimum", 2, 4),
        lambda: cd.trace("minimum", key=[1]),
        lambda: cd.make("bfs", 5, graph="delaunay"),
    )
    def test_a_missing_cpu_back_end_is_named(self, job):
        jax.devices()
        self.addCleanup(jax.config.update, "jax_platforms", jax.config.jax_platforms)
        jax.config.update("jax_platforms", "cuda")
        with self.assertRaisesRegex(ValueError, "CPU back end.*Set it to 'cuda,cpu'"):
            job()

    def test_saving_keeps_the_data_on_the_host(self):
        self.enterContext(mock.patch.object(jax, "default_backend", return_value="gpu"))
        with mock.patch.object(_device, "to_device", wraps=_device.to_device) as moved:
            cd.save_dataset(temporary.folder(self), "minimum", "val", length=4, num_samples=4)
            moved.assert_not_called()
            cd.trace("minimum", key=[2, 1])
            moved.assert_called_once()

    def test_vmap_over_sharded_keys_under_a_mesh(self):
        keys, sample = (
            jax.random.split(key(), 4),
            jax.vmap(functools.partial(TASK.sample, batch_size=2)),
        )
        with jax.set_mesh(split().mesh):
            found = sample(jax.device_put(keys, split()))
        cd.compare_trees(found, sample(keys))

    @parameterized.parameters(np.array, jnp.uint32, lambda seed: jnp.array([seed, 1]))
    def test_a_seed_may_be_an_array(self, kind):
        seed = kind(3)
        expected = np.random.RandomState(np.asarray(seed).tolist()).uniform(size=(2, 4))
        found = cd.build_sampler("minimum", 2, 4, seed=seed)[0].next().probe("key").data
        np.testing.assert_array_equal(found, expected.astype(np.float32))


class StoringTest(parameterized.TestCase):
    @pytest.mark.slow
    def test_a_state_from_the_host_resumes_on_a_mesh(self):
        state, _ = TASK.next_chunk(TASK.init_chunks(key(), 4), 3)
        _, chunk = TASK.next_chunk(jax.device_get(state), 3, sharding=split())
        cd.compare_trees(chunk, TASK.next_chunk(state, 3)[1])

    def test_a_state_is_a_flat_dict_of_arrays(self):
        path = temporary.folder(self) / "state.npz"
        state, _ = TASK.next_chunk(TASK.init_chunks(key(), 4), 3)
        np.savez(path, **state)
        with np.load(path) as stored:
            cd.compare_trees(TASK.next_chunk(stored, 3), TASK.next_chunk(state, 3))

    def test_batches_and_chunks_pass_through_export(self):
        def both(state, key):
            return TASK.next_chunk(state, 3), TASK.sample(key, 4)

        arguments = TASK.init_chunks(key(), 4), jax.random.PRNGKey(0)
        stored = jax.export.export(jax.jit(both))(*arguments).serialize()
        found, expected = jax.export.deserialize(stored).call(*arguments), both(*arguments)
        self.assertEqual(jax.tree.structure(found), jax.tree.structure(expected))
        cd.compare_trees(found, expected)

    def test_a_repr_holds_no_address(self):
        class Ring:
            def __call__(self, key, n, step=1):
                return jnp.eye(n, k=step)

        for graph in (lambda key, n: jnp.eye(n), Ring(), functools.partial(Ring(), step=2)):
            self.assertNotIn("0x", repr(cd.TaskSource(cd.make("bfs", 4, graph=graph), 2)))
        self.assertIn("step=2", repr(cd.make("bfs", 4, graph=graph)))


class ForkTest(absltest.TestCase):
    @unittest.skipUnless(hasattr(os, "fork"), "There are no forks here.")
    @pytest.mark.slow
    def test_every_entry_point_refuses_a_fork_of_a_process_that_has_started_jax(self):
        code = """
            import os, pickle, sys, jax, clrs_data as cd

            def in_a_fork(*jobs):
                if os.fork():
                    return os.wait()
                for job in jobs:
                    try:
                        job()
                        print("ran", flush=True)
                    except RuntimeError as error:
                        named = "fork" in str(error) and "spawn" in str(error)
                        print("refused" if named else error, flush=True)
                os._exit(0)

            task = cd.make("minimum", 4)
            in_a_fork(lambda: cd.trace("minimum", key=[1]))
            key, (pool, _) = jax.random.key(0), cd.build_sampler("minimum", 2, 4)
            fresh, _ = cd.build_sampler("minimum", -1, 4)
            batch, text = pool.next(), cd.clrs_text.clrs_generator({"minimum": [4]})
            stored = "tests/stored/folder_v1", "bellman_ford", "val"
            in_a_fork(
                lambda: cd.FolderSource(*stored)[0],
                pool.next,
                lambda: fresh.next(2),
                lambda: next(text),
                lambda: pickle.loads(pickle.dumps(cd.TaskSource(task, 2)))[0],
                lambda: task.sample(key, 2),
                lambda: task.init_chunks(key, 2),
                lambda: task.transform(batch),
                lambda: next(cd.Loader(task, 2)),
                lambda: cd.build_sampler("minimum", 2, 4),
                lambda: cd.trace("minimum", key=[1]),
                lambda: next(cd.chunkify([batch], 2)),
                lambda: cd.predecessor_to_cyclic_predecessor_and_first(batch.probe("pred_h").data),
                lambda: cd.benchmark_split("minimum", "val"),
                lambda: cd.save_dataset(sys.argv[1], "minimum", "val"),
                lambda: next(iter(cd.create_dataset(*stored, 2)[0])),
                lambda: cd.testing.check_algorithm("minimum"),
                lambda: cd.pad(batch, 5),
            )
        """
        printed = child.run(code, temporary.folder(self)).split("\n")[:-1]
        self.assertEqual(printed, ["ran", "ran", *itertools.repeat("refused", 17)])


if __name__ == "__main__":
    absltest.main()
