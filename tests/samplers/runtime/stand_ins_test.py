"""Compiling quickly first and well later: when each happens, and that no bit changes."""

import collections
import itertools
from unittest import mock

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from absl.testing import absltest, parameterized
from jax import lax

import clrs_data as cd
from clrs_data.samplers.distributions.families import FAMILIES
from clrs_data.samplers.runtime import program, programs
from tests import compilations

VALUES = np.linspace(0.1, 1, 5, dtype=np.float32)
# A call of this much work loses an eighth of a compilation on a stand-in.
WORK = programs.COMPILATION_BYTES // 16

ONE_RESULT = {
    "integers": lambda x: (x.astype(int) * 3 + 1).sum(),
    "sums": lambda x: (x + x[::-1]) - 0.1,
    "a_last_product": lambda x: (x + 1) * x[::-1] / 3,
    "doubling": lambda x: 2 * x + x[::-1],
    "extremes": lambda x: jnp.maximum(x, x[::-1]) + jnp.minimum(-x, 0.0) + x.max() - x.min(),
    "order": lambda x: (jnp.sort(x), x.argmax(), lax.cummin(x), x.at[x.argmin()].max(0.0)),
    "conversions": lambda x: (x.astype(int), jnp.floor(x), abs(x), x.astype(int).astype(float)),
    "a_product_beside_a_sum": lambda x: (jnp.where(x > 0, x * x, 1), x + 1),
    "sums_in_a_loop": lambda x: lax.fori_loop(0, 3, lambda _, y: y + x, x),
}
SEVERAL_RESULTS = {
    "multiply_add": lambda x: x * x + 1,
    "subtract": lambda x: 1 - 0.3 * x,
    "quotient": lambda x: x / 2.5 + x,
    "doubled_product": lambda x: 2 * (x * x) + x,
    "moved_product": lambda x: jnp.where(x > 0, -(x * x)[::-1], 0) + x,
    "into_a_jit": lambda x: jax.jit(lambda y: y + 1)(x * x),
    "out_of_a_branch": lambda x: lax.cond(x[0] > 0, lambda: x * x, lambda: x) + 1,
    "round_a_loop": lambda x: lax.fori_loop(0, 3, lambda _, y: (y + 1) * x, x),
    "behind_an_integer": lambda x: (x * x + 1).argmax(),
    "in_a_condition": lambda x: lax.while_loop(lambda i: jnp.exp(i) < 9, lambda i: i + 1, 0) + x,
    "long_sum": jnp.sum,
    "running_sum": jnp.cumsum,
    "dot": lambda x: x @ x,
    "function": jnp.tanh,
    "narrow": lambda x: x.astype(jnp.bfloat16) + 1,
}


def as_program(function, work=WORK):
    return program(lambda *_: work)(function)


def compilations_by_call(call, count):
    """How many programs each of so many calls compiles."""
    counts = []
    for _ in range(count):
        with compilations.counted() as compiled:
            call()
        counts.append(len(compiled))
    return counts


def assert_same_bits(found, expected):
    for one, other in zip(jax.tree.leaves(found), jax.tree.leaves(expected), strict=True):
        one, other = np.atleast_1d(one), np.atleast_1d(other)
        np.testing.assert_array_equal(one.view(np.uint8), other.view(np.uint8))


class StandInCase(parameterized.TestCase):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.object(programs, "_kept", collections.OrderedDict()))
        self.enterContext(compilations.uncached())


class RuleTest(StandInCase):
    def test_work_earns_a_second_compilation_and_no_second_trace(self):
        traces = []

        def negated(x):
            traces.append(x)
            return -x

        call = as_program(negated)
        self.assertEqual(compilations_by_call(lambda: call(VALUES), 10), [1, *[0] * 6, 1, 0, 0])
        self.assertLen(traces, 1)

    @parameterized.parameters("large", "foreseen", "cached")
    def test_a_program_that_is_sure_to_earn_it_is_compiled_well_at_once(self, reason):
        call = as_program(lambda x: -x, 8 * WORK if reason == "large" else WORK)
        jax.config.update("jax_enable_compilation_cache", reason == "cached")
        with programs.foreseeing(8 * WORK if reason == "foreseen" else 0):
            call(VALUES)
        self.assertEqual(compilations_by_call(lambda: call(VALUES), 9), [0] * 9)

    @parameterized.named_parameters((ONE_RESULT | SEVERAL_RESULTS).items())
    def test_only_a_program_with_one_result_is_compiled_quickly(self, function):
        call = as_program(function, 4 * WORK)
        is_quick = function in ONE_RESULT.values()
        self.assertEqual(compilations_by_call(lambda: call(VALUES), 2), [1, is_quick])

    def test_the_verdict_follows_the_dtype(self):
        call = as_program(lambda x: x * x + 1)
        call(VALUES.astype(np.int32))
        self.assertEqual(compilations_by_call(lambda: call(VALUES), 9), [1] + [0] * 8)

    def test_it_works_under_any_transformation(self):
        call = as_program(lambda x: -x)
        results = [
            call(VALUES),
            jax.jit(call)(VALUES),
            jax.jit(lambda: call(VALUES))(),
            jax.vmap(call)(VALUES[None])[0],
            jax.vmap(lambda _: call(VALUES))(VALUES)[0],
            jax.jvp(call, (VALUES,), (VALUES,))[1],
            lax.cond(True, lambda: call(VALUES), lambda: VALUES),
        ]
        with jax.disable_jit():
            results.append(call(VALUES))
        np.testing.assert_array_equal(results, [-VALUES] * 8)

    @parameterized.parameters(
        ("minimum", ["sample"]), ("bellman_ford", ["problems", "_solve_drawn"])
    )
    @pytest.mark.slow_except("bellman_ford")
    def test_a_task_in_long_use_compiles_its_whole_program_once_more(self, name, stand_ins):
        task, key = cd.make(name, 3), jax.random.key(0)
        with compilations.counted() as compiled:
            first = task.sample(key, 2)
            for _ in range(520):
                last = task.sample(key, 2)
        self.assertEqual(compiled, [f"jit({each})" for each in [*stand_ins, "sample"]])
        assert_same_bits(first, last)

    @pytest.mark.slow
    def test_a_users_draws_are_not_solved_apart(self):
        task = cd.make("bellman_ford", 3, graph=lambda key, n: jnp.ones((n, n), bool))
        key = jax.random.key(0)
        with compilations.counted() as compiled:
            task.sample(key, 2)
        self.assertEqual(compiled, ["jit(sample)"])

    @pytest.mark.slow
    def test_many_sizes_together_earn_their_shared_program(self):
        with compilations.counted() as compiled:
            for n, _ in itertools.product(range(2, 15), range(40)):
                cd.trace("minimum", key=np.arange(n), max_steps=3)
        self.assertLen(compiled, 2)

    @pytest.mark.slow
    def test_a_survey_that_would_outlast_a_stand_in_uses_none(self):
        with compilations.counted() as compiled:
            cd.build_sampler("dijkstra", -1, 64, seed=0)
        self.assertLen(compiled, 1)

    @pytest.mark.slow
    def test_a_loader_uses_no_stand_in(self):
        batches = cd.Loader(cd.make("minimum", 3), 2, max_steps="fit")
        next(batches)
        self.assertEqual(compilations_by_call(lambda: next(batches), 520), [0] * 520)


@pytest.mark.optimized
@pytest.mark.slow
class SameBitsTest(StandInCase):
    def assert_samples_alike(self, task, batch_size=32):
        key = jax.random.key(1)
        rows = min(task.max_steps, 64)
        first = task.sample(key, batch_size, max_steps=rows)
        inside_jit = jax.jit(lambda key: task.sample(key, batch_size, max_steps=rows))(key)
        assert_same_bits(first, inside_jit)

    @parameterized.named_parameters(ONE_RESULT.items())
    def test_operations(self, function):
        edges = np.array([0.0, -0.0, 1e-40, -1e-40, 1, -1, 3e9, -1e30], np.float32)
        pairs = np.array(list(itertools.product(edges, edges)))
        drawn = np.random.default_rng(0).normal(size=(999, 2)).astype(np.float32)
        values = np.concatenate([pairs, drawn])
        quick = as_program(jax.vmap(function))(values)
        assert_same_bits(quick, jax.jit(jax.vmap(function))(values))

    def test_a_multiply_add_is_rounded_as_jit_rounds_it(self):
        values = np.random.default_rng(0).normal(size=999).astype(np.float32)
        function = SEVERAL_RESULTS["multiply_add"]
        assert_same_bits(as_program(function)(values), jax.jit(function)(values))

    @parameterized.parameters(cd.algorithm_names())
    def test_keyed(self, name):
        self.assert_samples_alike(cd.make(name, 9))

    @parameterized.parameters(cd.algorithm_names())
    def test_seeded(self, name):
        def pool():
            return cd.build_sampler(name, 32, 9, seed=0)[0].next()

        first = pool()
        with programs.foreseeing(np.inf):
            assert_same_bits(first, pool())

    @parameterized.product(graph=list(FAMILIES), sparse=[False, True])
    def test_families(self, graph, sparse):
        self.assert_samples_alike(cd.make("dijkstra", 16, graph=graph, sparse=sparse))

    @parameterized.product(
        name=["bellman_ford", "dag_shortest_paths", "dijkstra", "floyd_warshall", "mst_prim"],
        options=[{"high": 0.7}, {"low": 0.3, "high": 1.9, "weight_scale": 0.7}],
        batch_size=[1, 320],
    )
    def test_weights_that_end_in_a_product(self, name, options, batch_size):
        self.assert_samples_alike(cd.make(name, 6, **options), batch_size)

    @parameterized.parameters("bellman_ford", "heapsort", "kmp_matcher", "optimal_bst")
    def test_transforms_and_mixed_sizes(self, name):
        (task,) = cd.training_tasks(name, mixed=True)
        self.assert_samples_alike(task.replace(reverse_pointers=True))


if __name__ == "__main__":
    absltest.main()
