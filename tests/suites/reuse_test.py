"""`run` reuses its programs, and never scores a model that has since changed."""

import functools
import gc
import weakref

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from absl.testing import absltest, parameterized
from jax.sharding import AxisType, NamedSharding, PartitionSpec
from jax.tree_util import Partial

import clrs_data as cd
from clrs_data import suites, supervision
from tests import compilations

SUITE = suites.sweep("bfs(5)", num_samples=10, seed=3)
FIRST = np.array([5, 4, 3, 2, 1], np.float32)  # Weights that choose the first neighbour.
LAST = FIRST[::-1].copy()
GLOBALS = {}


def weighted(weights, task, batch):
    """Each node points to its neighbour of the largest weight."""
    return {"pi": jnp.argmax(batch.probe("adj").data * weights[None, None], -1)}


def rows_of(predict, suite=SUITE, **options):
    return suites.run(predict, suite, 4, progress=False, **options).rows


@functools.cache
def expected(last):
    return rows_of(functools.partial(weighted, LAST if last else FIRST), jit=False)


class Model:
    def predict(self, weights, task, batch):
        return weighted(weights, task, batch)


def in_a_global(weights):
    GLOBALS["weights"] = jnp.asarray(weights)
    return read_the_global


def read_the_global(task, batch):
    return weighted(GLOBALS["weights"], task, batch)


def written_in_place(weights):
    buffer = GLOBALS.setdefault("buffer", np.zeros(5, np.float32))
    buffer[:] = weights
    return read_the_buffer


def read_the_buffer(task, batch):
    return weighted(GLOBALS["buffer"], task, batch)


def unrolled(weights):
    """A model with a loop, checkpoints and functions that have derivative rules of their own."""

    def predict(task, batch):
        identity = jax.custom_vjp(lambda x: x)
        identity.defvjp(lambda x: (x, None), lambda _, slope: (slope,))
        policy = jax.checkpoint_policies.save_only_these_names("nothing")

        def step(hidden, view):
            rectified = jax.checkpoint(jax.nn.relu, policy=policy)(identity(weights))
            pointers = view.edges[..., 1] * rectified[None, None]  # The input "adj".
            return hidden, {"pi": pointers, "pi_h": pointers, "reach_h": pointers[..., 0]}

        logits, _ = supervision.unroll(step, batch.probe("pos").data, batch)
        return supervision.predictions(batch, logits)

    return predict


def in_a_callback(weights):
    shape = jax.ShapeDtypeStruct((5,), np.float32)
    return lambda task, batch: weighted(jax.pure_callback(lambda: weights, shape), task, batch)


def in_a_jit_in_a_loop(weights):
    body = jax.jit(lambda number, _: jnp.atleast_2d(weights).mean(0))
    return lambda task, batch: weighted(jax.lax.fori_loop(0, 2, body, jnp.zeros(5)), task, batch)


def in_a_loop_as_numbers(weights):
    def predict(task, batch):
        def body(number, _):
            return jnp.stack([jnp.float32(weight) for weight in weights.tolist()])

        return weighted(jax.lax.fori_loop(0, 2, body, jnp.zeros(5)), task, batch)

    return predict


def as_the_order_of_operands(weights):
    def predict(task, batch):
        ramp = jnp.arange(5.0)
        middle = jnp.full(5, 2.0)
        difference = ramp - middle if weights is LAST else middle - ramp
        return weighted(difference + 3, task, batch)

    return predict


def as_a_parameter_of_an_operation(weights):
    def predict(task, batch):
        return weighted(jax.lax.cumsum(jnp.ones(5), reverse=weights is FIRST), task, batch)

    return predict


class ReuseTest(parameterized.TestCase):
    def compiled_for_the_second(self, build, **options):
        """Checks the scores of two models in turn, and returns what the second one compiled."""
        self.assertNotEqual(expected(last=False), expected(last=True))
        self.assertEqual(rows_of(build(FIRST), **options), expected(last=False))
        second = build(LAST)
        with compilations.counted() as compiled:
            rows = rows_of(second, **options)
        self.assertEqual(rows, expected(last=True))
        return compiled

    @parameterized.parameters(in_a_global, unrolled)
    def test_new_parameters_give_new_scores_and_compile_nothing(self, build):
        self.assertEmpty(self.compiled_for_the_second(build))

    @parameterized.named_parameters(
        ("closure", lambda weights: lambda task, batch: weighted(weights, task, batch)),
        ("partial", lambda weights: functools.partial(weighted, jnp.asarray(weights))),
        ("bound_method", lambda weights: Partial(Model().predict, jnp.asarray(weights))),
        ("argument_of_a_jit", lambda weights: functools.partial(jax.jit(weighted), weights)),
        ("closure_of_a_jit", lambda weights: jax.jit(functools.partial(weighted, weights))),
        ("in_place", written_in_place),
        ("unrolled_in_a_jit", lambda weights: jax.jit(unrolled(jnp.asarray(weights)))),
    )
    @pytest.mark.slow
    def test_every_way_to_pass_parameters_compiles_once(self, build):
        self.assertEmpty(self.compiled_for_the_second(build))

    @parameterized.named_parameters(
        ("numpy_in_a_jit_in_a_loop", in_a_jit_in_a_loop),
        ("jax_in_a_jit_in_a_loop", lambda weights: in_a_jit_in_a_loop(jnp.asarray(weights))),
        ("callback", in_a_callback),
        ("numbers", in_a_loop_as_numbers),
        ("operands", as_the_order_of_operands),
        ("parameter", as_a_parameter_of_an_operation),
    )
    def test_a_change_inside_the_program_gives_new_scores(self, build):
        self.assertLen(self.compiled_for_the_second(build), 1)

    @parameterized.parameters(np.float64, np.int64)
    def test_wide_arrays_that_are_written_in_place_give_new_scores_from_an_inner_jit(self, dtype):
        weights = np.array(FIRST, dtype)

        def predict(task, batch):
            return in_a_jit_in_a_loop(weights)(task, batch)

        self.assertEqual(rows_of(predict), expected(last=False))
        weights[:] = LAST
        self.assertEqual(rows_of(predict), expected(last=True))

    @parameterized.product(kind=[AxisType.Explicit, AxisType.Auto], where=["device", "mesh"])
    @pytest.mark.slow
    def test_sharded_batches_with_parameters_anywhere(self, kind, where):
        mesh = jax.make_mesh((4,), ("batch",), (kind,))
        place = jax.devices()[1] if where == "device" else NamedSharding(mesh, PartitionSpec())
        compiled = self.compiled_for_the_second(
            lambda weights: unrolled(jax.device_put(weights, place)),
            sharding=NamedSharding(mesh, PartitionSpec("batch")),
        )
        self.assertEmpty(compiled)

    @pytest.mark.slow
    def test_every_kind_of_split_compiles_once(self):
        def predict(task, batch):
            return {probe.name: probe.data for probe in batch.outputs}

        suite = suites.clrs30(cd.training_tasks("bfs", mixed=True), "val")
        suite |= suites.sweep("bfs([4, 7], sparse=true, graph=tree)", 9, random_pos=[True])
        rows = rows_of(predict, suite)
        with compilations.counted() as compiled:
            self.assertEqual(rows_of(predict, suite), rows)
        self.assertEmpty(compiled)

    @parameterized.parameters(
        lambda table: lambda task, batch: weighted(table.mean(0), task, batch),
        in_a_jit_in_a_loop,
    )
    @pytest.mark.slow
    def test_large_parameters_are_not_kept_alive(self, build):
        if build is in_a_jit_in_a_loop and jax.__version_info__ >= (0, 11):
            self.skipTest("One of JAX's own caches holds an inner jit's constants.")

        def run_once():
            table = jnp.ones((2**16, 5))
            rows_of(build(table))
            return weakref.ref(table)

        table = run_once()
        gc.collect()
        self.assertIsNone(table())


if __name__ == "__main__":
    absltest.main()
