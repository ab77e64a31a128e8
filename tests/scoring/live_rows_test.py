"""Skipping dead rows, and running lanes in groups, saves steps and changes no result."""

from unittest import mock

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data import supervision
from tests import models
from tests.batches import every_kind_test
from tests.scoring.unroll_test import KEY, close, count, counted, counters, with_hints

LENGTHS = [3, 6, 1, 2, 6]


def loss(by, batch, **options):
    return sum(supervision.losses(batch, counted(batch, by=by, **options)[0]).values())


def lanes_stepped(batch, **options):
    """The batch size of each step that is really taken."""
    sizes = []

    def step(hidden, view):
        jax.debug.callback(lambda x: sizes.append(len(x)), hidden)
        return count(hidden, view)

    supervision.unroll(step, np.zeros(len(batch.features.lengths), np.float32), batch, **options)
    jax.effects_barrier()
    return sizes


class LiveRowsTest(parameterized.TestCase):
    def on(self, backend):
        self.enterContext(mock.patch.object(jax, "default_backend", return_value=backend))

    @parameterized.parameters(("cpu", 5), ("gpu", 8))
    def test_steps_end_with_the_longest_trajectory_or_its_block(self, backend, steps):
        self.on(backend)
        self.assertLen(lanes_stepped(counters(LENGTHS, 50)), steps)

    def test_each_group_ends_with_its_own_longest(self):
        # The groups have the lengths (1, 1), (2, 3) and (6, 6).
        self.assertEqual(lanes_stepped(counters(LENGTHS, 50), group_size=2), [2] * (1 + 2 + 5))

    @parameterized.parameters(("cpu", 50), ("gpu", 49))  # Each number of rows is a new program.
    def test_dead_rows_change_no_loss_and_no_gradient(self, backend, rows):
        expected = jax.jit(jax.value_and_grad(loss))(2.0, counters(LENGTHS, 6))
        self.on(backend)
        close(jax.jit(jax.value_and_grad(loss))(2.0, counters(LENGTHS, rows)), expected)

    @parameterized.parameters(1, 2, 99)
    @pytest.mark.slow_except("2")
    def test_groups_give_the_same_logits_carry_and_gradient(self, group_size):
        batch = counters(LENGTHS, 7)

        def results(**options):
            options |= {"teacher_forcing": 0.5, "key": KEY}
            return counted(batch, **options), jax.grad(loss)(2.0, batch, **options)

        close(jax.jit(lambda: results(group_size=group_size))(), jax.jit(results)())

    def test_each_group_has_a_key_of_its_own(self):
        def step(_, view):
            return None, dict.fromkeys("hy", jax.random.uniform(view.key, (2,)))

        logits, _ = supervision.unroll(step, None, counters([2] * 6, 2), key=KEY, group_size=2)
        self.assertLen(np.unique(logits["y"]), 6)

    def test_groups_refuse_chunks_and_lanes_that_are_split_over_devices(self):
        batch = counters([2, 3], 3)
        with self.assertRaisesRegex(TypeError, "group_size takes whole trajectories"):
            counted(next(cd.chunkify([batch], 2)), group_size=1)
        (split,) = every_kind_test.split(batch, (), jax.make_mesh((2,), ("data",)))
        with self.assertRaisesRegex(ValueError, "split over devices"):
            counted(split, group_size=1)

    @parameterized.product(check_vma=[True, False], group_size=[None, 1])
    @pytest.mark.slow
    def test_devices_with_different_lengths_meet_in_every_collective(self, check_vma, group_size):
        batch = counters([2, 3, 9, 7], 40)
        lanes = jax.P("data")
        specs = cd.Feedback(cd.Features(lanes, jax.P(None, "data"), lanes), lanes)

        def total(by, batch, mean):
            def step(hidden, view):
                return count(hidden, view, mean(by))

            hidden = 0 * batch.outputs[0].data
            logits, _ = supervision.unroll(step, hidden, batch, group_size=group_size)
            return logits["y"] + 0 * supervision.losses(batch, logits)["h"]

        def on_devices(by):
            return jax.shard_map(
                lambda by, batch: total(by, batch, lambda x: jax.lax.pmean(x, "data")),
                mesh=jax.sharding.Mesh(jax.devices()[:2], ("data",)),
                in_specs=(jax.P(), specs),
                out_specs=lanes,
                check_vma=check_vma,
            )(by, batch).sum()

        value, slope = jax.jit(jax.value_and_grad(on_devices))(1.0)
        self.assertEqual([value, slope], [1 + 2 + 8 + 6] * 2)

    @parameterized.parameters("cpu", "gpu")
    @pytest.mark.slow
    def test_many_rows_on_an_explicit_mesh(self, backend):
        batch = counters([2, 3, 9, 7], 41 + (backend == "gpu"))
        expected = jax.jit(jax.value_and_grad(loss))(2.0, batch)
        mesh = jax.make_mesh((2,), ("data",))
        (split,) = every_kind_test.split(batch, (), mesh)
        self.on(backend)
        with jax.set_mesh(mesh):
            close(jax.jit(jax.value_and_grad(loss))(2.0, split), expected)

    @parameterized.product(name=["mst_kruskal", "bridges"], sparse=[False, True])
    @pytest.mark.slow
    def test_a_real_task_on_its_default_rows(self, name, sparse):
        batch = jax.device_get(cd.make(name, (4, 6), p=0.3, sparse=sparse).sample(KEY, 3))
        longest = batch.features.lengths.max()
        self.assertLess(longest, len(batch.features.hints[0].data))

        def result(batch, **options):
            def loss(scale):
                logits, _ = models.unrolled(batch, None, scale, **options)
                return sum(supervision.losses(batch, logits).values())

            return jax.jit(jax.value_and_grad(loss))(1.0)

        expected = result(with_hints(batch, lambda x: x[:longest]))
        close(result(batch), expected)
        close(result(batch, group_size=2), expected)

    @pytest.mark.slow
    def test_higher_derivatives(self):
        def last_hint(by):
            return jnp.square(counted(counters([4], 9), by=by)[0]["h"][3, 0])

        self.assertEqual(jax.grad(jax.grad(last_hint))(1.0), 18)
        self.assertEqual(jax.jacfwd(last_hint)(1.0), 2 * 13 * 3)


if __name__ == "__main__":
    absltest.main()
