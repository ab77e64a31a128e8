"""Batches that take the memory of earlier ones."""

import itertools
from unittest import mock

import jax
import numpy as np
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data.samplers.engine import _runner

TASK = cd.make("quickselect", (4, 7), random_pos=True)


def key(number=0):
    return jax.random.key(number)


def addresses(batch):
    return {leaf.unsafe_buffer_pointer() for leaf in jax.tree.leaves(batch.features.hints)}


def copied(batch):
    return jax.tree.map(np.array, batch)


class ReuseTest(parameterized.TestCase):
    def assert_dead(self, batch):
        for leaf in jax.tree.leaves(batch):
            self.assertRaisesRegex(RuntimeError, "deleted", np.asarray, leaf)

    def test_a_task_writes_into_the_old_batch(self):
        old = TASK.sample(key(), 4)
        memory = addresses(old)
        new = TASK.sample(key(1), 4, into=old)
        self.assertEqual(addresses(new), memory)
        cd.compare_trees(new, TASK.sample(key(1), 4), rtol=0, atol=0)
        self.assert_dead(old)
        self.assertRaisesRegex(ValueError, "already been recycled", TASK.sample, key(), 4, into=old)

    def test_a_numpy_view_never_changes(self):
        old = TASK.sample(key(), 4)
        views, before = jax.tree.map(np.asarray, old), copied(old)
        jax.block_until_ready(TASK.sample(key(1), 4, into=old))
        cd.compare_trees(views, before)
        self.assert_dead(old)

    def test_a_refusal_leaves_the_old_batch_alone(self):
        old = TASK.sample(key(), 4)
        self.assertRaisesRegex(ValueError, "other shapes", TASK.sample, key(), 5, into=old)
        self.assertRaisesRegex(TypeError, "earlier call", TASK.sample, key(), 4, into=copied(old))
        cd.compare_trees(old, TASK.sample(key(), 4))

    def test_inside_jit_it_does_nothing(self):
        old = TASK.sample(key(), 4)
        cd.compare_trees(jax.jit(lambda key: TASK.sample(key, 4, into=old))(key()), old)

    @parameterized.parameters((-1, True, True), (9, True, True), (-1, False, False))
    def test_a_sampler_gives_the_same_batches(self, num_samples, track, reuses):
        self.enterContext(mock.patch.object(_runner, "COMPILATION_BYTES", 1))
        sampler, twin = (
            cd.build_sampler("quickselect", num_samples, 5, seed=0, track_max_steps=track)[0]
            for _ in range(2)
        )
        batch = sampler.next(3)
        twin.next(3)
        for size in (3, 3, 3, 2, 3, 3, 3):
            old, memory = batch, addresses(batch)
            batch = sampler.next(size, into=old)
            cd.compare_trees(copied(batch), twin.next(size))
            self.assert_dead(old)
        if reuses:
            self.assertEqual(addresses(batch), memory)

    @parameterized.parameters({}, {"chunk_length": 5}, {"max_steps": "fit"})
    @pytest.mark.slow
    def test_a_loader_gives_the_same_batches_and_state(self, **options):
        recycling, plain = (cd.Loader(TASK, 4, recycle=each, **options) for each in (True, False))
        delivered = []
        for (_, batch), (_, expected) in itertools.islice(zip(recycling, plain, strict=True), 12):
            cd.compare_trees(copied(batch), expected)
            delivered.append(batch)
        self.assertEqual(recycling.get_state(), plain.get_state())
        self.assertGreater(sum(batch.outputs[0].data.is_deleted() for batch in delivered), 3)
        delivered[-1].outputs[0].data.delete()  # As a step that donates its batch does.
        cd.compare_trees(next(recycling)[1], next(plain)[1])

    @pytest.mark.slow
    def test_a_sharded_loader(self):
        sharding = jax.NamedSharding(jax.make_mesh((4,), ("data",)), jax.P("data"))
        loader = cd.Loader(TASK, 4, sharding=sharding, recycle=True)
        first, _, third = (batch for _, batch in itertools.islice(loader, 3))
        self.assert_dead(first)
        cd.compare_trees(third, list(itertools.islice(cd.Loader(TASK, 4), 3))[-1][1])


if __name__ == "__main__":
    absltest.main()
