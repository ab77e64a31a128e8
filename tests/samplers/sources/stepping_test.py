"""Stepping by hand gives the rows of `run`, and a problem can be changed on the way."""

import functools
import pickle

import jax
import numpy as np
import pytest
from absl.testing import absltest, parameterized
from jax import lax

import clrs_data as cd
from clrs_data.samplers.algorithms import registry
from tests import own_algorithms

KEY = np.array([0, 1], np.uint32)
TRIANGLE = np.array([[0, 1.0, 5], [1, 0, 1], [5, 1, 0]])
SHORTCUT = np.where(TRIANGLE == 5, 0.5, TRIANGLE)
SPARSE = [name for name in cd.algorithm_names() if registry.lookup(name).takes_edge_list]
same = functools.partial(cd.compare_trees, rtol=0, atol=0)


def from_node_0(*graphs):
    return {"A": np.stack(graphs), "s": np.zeros(len(graphs), int)}


def finished(task, state):
    while not task.done(state).all():
        state = task.step(state)
    return state


def is_blank(probe):
    """For each sample, whether an output is no answer."""
    values = np.asarray(probe).reshape(probe.shape[0], -1)
    return (np.isnan(values) if values.dtype.kind == "f" else values == -1).all(axis=1)


class RowsTest(parameterized.TestCase):
    def check(self, task):
        def stepped(problems):
            def one_row(state, _):
                return task.step(state), (task.observe(state), task.done(state))

            return lax.scan(one_row, task.start(problems), length=task.max_steps + 1)[1]

        problems = task.problems(KEY, 6)
        batch = jax.device_get(task.run(problems))
        lengths = batch.features.lengths
        has_ended = lengths <= task.max_steps
        seen, done = jax.device_get(jax.jit(stepped)(problems))
        for row in range(task.max_steps + 1):
            now = jax.tree.map(lambda x, row=row: x[row], seen)
            so_far = np.minimum(row + 1, lengths)
            np.testing.assert_array_equal(now.features.lengths, so_far)
            np.testing.assert_array_equal(done[row], so_far == lengths)
            same(now.features.inputs, batch.features.inputs)
            for hint, rows in zip(now.features.hints, batch.features.hints, strict=True):
                expected = rows.data[so_far[has_ended] - 1, has_ended][None]
                np.testing.assert_array_equal(hint.data[:, has_ended], expected, strict=True)
            for output, final in zip(now.outputs, batch.outputs, strict=True):
                np.testing.assert_array_equal(output.data[done[row]], final.data[done[row]])
                self.assertTrue(is_blank(output)[~done[row]].all())
        self.assertEqual(jax.tree.structure(now), jax.tree.structure(batch))

    @parameterized.parameters(cd.algorithm_names())
    @pytest.mark.slow_except("'minimum'")
    def test_mixed_sizes_with_the_recipes_transforms(self, name):
        (task,) = cd.training_tasks(name, lengths=(5, 7), mixed=True)
        self.check(task.replace(reverse_pointers=True))

    @parameterized.parameters(SPARSE)
    @pytest.mark.slow
    def test_sparse(self, name):
        self.check(cd.make(name, 5, sparse=True))

    @pytest.mark.slow
    def test_a_users_own_algorithm_that_takes_no_padding_and_may_never_end(self):
        name = own_algorithms.register(self)
        self.check(cd.make(name, (3, 4), permutations=True, pred_as_input=True))

    def test_a_run_that_never_ends_is_stopped_and_void(self):
        task = cd.make(own_algorithms.register(self), 2)
        last = task.observe(task.step(finished(task, task.start({"key": [[0.0, 1], [1, 0]]}))))
        self.assertEqual(last.features.lengths.tolist(), [2, task.max_steps + 1])
        np.testing.assert_array_equal(last.probe("mean"), [0.5, np.nan])

    @parameterized.parameters("dijkstra", "topological_sort", "floyd_warshall", "kmp_matcher")
    @pytest.mark.slow
    def test_a_while_loop_traces_under_shard_map_and_vmap_with_x64_and_strict_dtypes(self, name):
        task = cd.make(name, (5, 6))

        def solve(key):
            problems = jax.tree.map(jax.numpy.copy, task.problems(key, 2))  # A copy is checked.
            state = task.intervene(task.start(problems), problems)
            return task.observe(lax.while_loop(lambda x: ~task.done(x).all(), task.step, state))

        mesh = jax.make_mesh((4,), ("data",), (jax.sharding.AxisType.Auto,))
        split = jax.P("data")
        mapped = jax.shard_map(jax.vmap(solve), mesh=mesh, in_specs=split, out_specs=split)
        with jax.enable_x64(), jax.numpy_dtype_promotion("strict"):
            shapes = jax.eval_shape(mapped, np.zeros((4, 2), np.uint32))
        self.assertEqual(shapes.features.lengths.dtype, np.int32)

    @pytest.mark.slow
    def test_a_sharded_state_stays_sharded(self):
        task = cd.make("bellman_ford", 4)
        sharding = jax.NamedSharding(jax.make_mesh((4,), ("data",)), jax.P("data"))
        problems = task.problems(KEY, 8, sharding=sharding)
        state = task.intervene(task.start(problems, sharding=sharding), problems)
        last = task.observe(finished(task, state))
        self.assertEqual(last.probe("d").data.addressable_shards[0].data.shape, (1, 2, 4))
        same(last.outputs, task.sample(KEY, 8).outputs)


class StateTest(parameterized.TestCase):
    task = cd.make("bellman_ford", 3)

    def start(self):
        return self.task.start(from_node_0(TRIANGLE, TRIANGLE))

    def test_the_next_row_follows_from_the_new_problem_even_after_the_end(self):
        task = self.task
        state = task.intervene(task.step(self.start()), from_node_0(TRIANGLE, SHORTCUT))
        now = task.observe(state)
        np.testing.assert_array_equal(now.probe("A"), [TRIANGLE, SHORTCUT])
        np.testing.assert_array_equal(now.probe("d"), [[[0, 1, 5], [0, 1, 5]]])
        np.testing.assert_array_equal(
            task.observe(task.step(state)).probe("d"), [[[0, 1, 2], [0, 1, 0.5]]]
        )

        state = finished(task, task.start(from_node_0(SHORTCUT, SHORTCUT)))
        state = task.intervene(state, from_node_0(SHORTCUT, SHORTCUT / 2))
        self.assertEqual(task.done(state).tolist(), [True, False])

    @parameterized.parameters(name for name in cd.algorithm_names() if registry.lookup(name).rests)
    @pytest.mark.slow
    def test_an_ended_run_stays_on_its_row_under_another_problem(self, name):
        task = cd.make(name, 4)
        problems = jax.device_get(task.problems(KEY, 32))
        others = problems | {"A": problems["A"][::-1]}
        state = task.intervene(finished(task, task.start(problems)), others)
        self.assertTrue(task.done(state).all())
        same(task.observe(task.step(task.step(state))), task.observe(state))

    def test_another_source_is_refused_or_void_since_no_step_reads_it(self):
        task = self.task
        moved = from_node_0(TRIANGLE, TRIANGLE) | {"s": np.array([0, 1])}
        with self.assertRaisesRegex(ValueError, "Problem 1 has another 's'.*call start"):
            task.intervene(self.start(), moved)
        last = task.observe(finished(task, jax.jit(task.intervene)(self.start(), moved)))
        self.assertEqual(last.probe("pi").data.tolist(), [[0, 0, 1], [-1, -1, -1]])

    @parameterized.parameters(("floyd_warshall", (3, 4), {}), ("edmonds_karp", 4, {"sparse": True}))
    @pytest.mark.slow
    def test_weights_that_only_the_start_reads_must_stay(self, name, length, options):
        task = cd.make(name, length, p=(1.0,), **options)
        problems = task.problems(KEY, 2)
        state = task.start(problems)
        same(task.observe(task.intervene(state, problems)), task.observe(state))
        with self.assertRaisesRegex(ValueError, f"{name} reads 'A' only at its start"):
            task.intervene(state, problems | {"A": 2 * problems["A"]})

    def test_a_bad_problem_is_refused_or_is_void_for_good(self):
        task = self.task
        bad = from_node_0(TRIANGLE, -TRIANGLE)
        self.assertRaisesRegex(ValueError, "problem 1.*negative cycle", task.start, bad)
        self.assertRaisesRegex(ValueError, "negative cycle", task.intervene, self.start(), bad)
        state = jax.jit(task.intervene)(self.start(), bad)
        state = task.intervene(state, from_node_0(TRIANGLE, TRIANGLE))
        self.assertEqual(task.done(state).tolist(), [False, True])
        last = task.observe(finished(task, state))
        self.assertEqual(last.probe("pi").data.tolist(), [[0, 0, 1], [-1, -1, -1]])

    def test_other_tasks_and_other_batch_sizes_are_refused(self):
        with self.assertRaisesRegex(ValueError, "state is of .*bellman_ford"):
            cd.make("bfs", 3).step(self.start())
        self.assertRaisesRegex(TypeError, "task.start", self.task.observe, from_node_0(TRIANGLE))
        with self.assertRaisesRegex(ValueError, "1 problems for 2 runs"):
            self.task.intervene(self.start(), from_node_0(TRIANGLE))

    def test_a_state_pickles_and_its_lanes_can_be_picked(self):
        state = pickle.loads(pickle.dumps(self.task.start(from_node_0(TRIANGLE, SHORTCUT))))
        swapped = jax.tree.map(lambda x: np.asarray(x)[::-1], state)
        last = self.task.observe(finished(self.task, swapped))
        self.assertEqual(last.probe("pi").data.tolist(), [[0, 0, 0], [0, 0, 1]])

    @pytest.mark.slow
    def test_a_problem_keeps_its_length_and_its_edges(self):
        task = cd.make("dijkstra", (3, 4), sparse=True, p=(1.0,))
        problems = jax.device_get(task.problems(KEY, 2, length=4))
        state = task.start(problems)
        heavier = task.intervene(state, problems | {"A": 2 * problems["A"]})
        same(task.observe(heavier).probe("A").data, 2 * problems["A"])

        shorter = problems | {"length": np.array([4, 3])}
        reordered = {name: x[..., ::-1] if x.ndim == 2 else x for name, x in problems.items()}
        same(task.observe(task.intervene(state, reordered)), task.observe(state))
        fewer = reordered | {"A": reordered["A"] * np.array([[1], [0]], np.float32)}
        for other in (shorter, fewer):
            self.assertRaisesRegex(ValueError, "Problem 1 has", task.intervene, state, other)
            self.assertEqual(task.done(jax.jit(task.intervene)(state, other)).tolist(), [0, 1])
        longer = {k: np.pad(x, [(0, 0), (0, 1)]) if x.ndim == 2 else x for k, x in problems.items()}
        self.assertRaisesRegex(ValueError, "Keep the senders", task.intervene, state, longer)

    @parameterized.parameters("bfs", "lcs_length", "matrix_chain_order", "dijkstra", "quicksort")
    @pytest.mark.slow
    def test_the_same_problems_change_nothing(self, name):
        task = cd.make(name, 5)
        problems = task.problems(KEY, 4)
        state = task.start(problems)
        while not task.done(state).all():
            again = task.intervene(state, problems)
            state = task.step(state)
            same(task.observe(task.step(again)).features, task.observe(state).features)


if __name__ == "__main__":
    absltest.main()
