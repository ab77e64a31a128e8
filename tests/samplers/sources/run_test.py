"""What `Task.run` refuses outside jit, and which samples are void inside it."""

import jax
import numpy as np
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data.samplers.algorithms.sorting.insertion_sort import InsertionSort
from tests import own_algorithms

KEY = np.array([0, 1], np.uint32)
PATH = np.array([[0, 1.0, 0], [1, 0, 1], [0, 1, 0]])
ONE_WAY = np.triu(PATH)


def distinct_keys(problem):
    if len(set(problem.key)) < len(problem.key):
        raise ValueError("The keys must be distinct.")


class DistinctSort(InsertionSort):
    name = "distinct_sort"
    spec = InsertionSort().spec
    preconditions = (distinct_keys,)


class SlowSort(InsertionSort):
    """It passes its bound where the first key is above a half."""

    name = "slow_sort"
    spec = InsertionSort().spec

    def done(self, problem, state):
        return super().done(problem, state) & (problem.key[0] <= 0.5)


def batch_of_one(fields):
    return {name: np.asarray(values)[None] for name, values in fields.items()}


def as_edge_list(fields):
    senders, receivers = np.indices((3, 3)).reshape(2, -1)
    return fields | {"A": fields["A"].ravel(), "senders": senders, "receivers": receivers}


class RefusalTest(parameterized.TestCase):
    @parameterized.parameters(
        ("dijkstra", {"A": -PATH, "s": 0}, "Negative weights"),
        ("dijkstra", {"A": PATH, "s": 3}, "s is 3, which is out of range"),
        ("dijkstra", {"A": PATH, "s": -1}, "s is -1, which is out of range"),
        ("dijkstra", {"A": np.where(PATH, np.nan, 0), "s": 0}, r"A\[0\]\[1\] is nan"),
        ("dijkstra", {"A": PATH * 1e-50, "s": 0}, "no edge"),
        ("bellman_ford", {"A": -PATH, "s": 0}, "negative cycle"),
        ("mst_prim", {"A": ONE_WAY, "s": 0}, "symmetric"),
        ("topological_sort", {"A": PATH}, "acyclic"),
        ("edmonds_karp", {"A": PATH, "s": 1, "t": 1}, "both 1"),
        ("minimum", {"key": [0, np.inf, 1]}, "is inf"),
        ("binary_search", {"key": [2.0, 1, 3], "target": 0.0}, "sorted"),
        ("task_scheduling", {"d": [0, 1, 2], "w": [1.0, 1, 1]}, "whole numbers from 1"),
        ("graham_scan", {"x": [0.0, 1, 2], "y": [0.0, 1, 2]}, "collinear"),
    )
    def test_what_trace_refuses(self, name, fields, message):
        self.assertRaisesRegex(ValueError, message, cd.trace, name, **fields)
        forms = [(cd.make(name, 3), fields)]
        if "A" in fields:
            forms.append((cd.make(name, 3, sparse=True), as_edge_list(fields)))
        for task, given in forms:
            with self.assertRaisesRegex(ValueError, f"{name}, problem 0: .*{message}"):
                task.run(batch_of_one(given))

    @parameterized.parameters(
        ("kmp_matcher", {"symbols": [0, 0, 1], "split": 2}, "pattern is absent"),
        ("kmp_matcher", {"symbols": [4, 0, 4], "split": 2}, "out of range"),
        ("kmp_matcher", {"symbols": [0, 0, 0], "split": 3}, "no text or no pattern"),
        ("task_scheduling", {"d": [1, 1, 2**32 + 1], "w": [1.0, 1, 1]}, "does not fit int32"),
    )
    def test_fields_that_trace_takes_in_another_form(self, name, fields, message):
        self.assertRaisesRegex(ValueError, message, cd.make(name, 3).run, batch_of_one(fields))

    @parameterized.parameters(
        ("lcs_length", {"x": [4], "y": [0]}, "out of range"),
        ("parallel_search", {"key": [2.0, 1, 0], "target": 0.0}, "sorted"),
        ("knapsack", {"weight": [1, -1], "value": [1.0, 1], "capacity": 1}, "nothing negative"),
        ("knapsack", {"weight": [1, 1], "value": [1.0, 1], "capacity": 2}, "show at most 1"),
    )
    def test_what_trace_refuses_as_it_builds_a_problem(self, name, fields, message):
        self.assertRaisesRegex(ValueError, message, cd.make(name, 2).run, batch_of_one(fields))

    def test_a_padded_problem_is_checked_at_its_own_size(self):
        fields = {"A": PATH, "s": 2, "length": 2}
        with self.assertRaisesRegex(ValueError, "s is 2.*from 0 to 1"):
            cd.make("dijkstra", (2, 3)).run(batch_of_one(fields))

    def test_a_large_sparse_graph_is_not_made_dense(self):
        n = 200_000
        node = np.arange(2 * n) % n
        weights = (np.arange(2 * n) < n - 1).astype(float)
        fields = {"A": weights, "senders": node, "receivers": (node + 1) % n, "s": 0}
        task = cd.make("mst_prim", n, graph="path", sparse=True)
        with self.assertRaisesRegex(ValueError, "symmetric"):
            task.run(batch_of_one(fields), hints=False)

    def test_a_result_that_overflows(self):
        with self.assertRaisesRegex(ValueError, "overflows float32"):
            cd.make("find_maximum_subarray_kadane", 2).run({"key": [[3e38, 3e38]]})

    def test_ties_that_the_task_drew_are_taken(self):
        task = cd.make(own_algorithms.register(self, DistinctSort), 3, low=1.0, high=1 + 2e-7)
        problems = task.problems(KEY, 16)
        cd.compare_trees(task.run(problems).probe("key").data, problems["key"])
        self.assertRaisesRegex(ValueError, "distinct", task.run, {"key": [[1.0, 1.0, 2.0]]})
        copy = jax.device_get(problems)
        self.assertRaisesRegex(ValueError, "float32 draws can tie.*very arrays", task.run, copy)
        lengths = jax.jit(lambda key: task.run(task.problems(key, 16)).features.lengths)(KEY)
        np.testing.assert_array_equal(lengths, 3)

    def test_one_changed_field_is_checked(self):
        task = cd.make("dijkstra", 5)
        problems = task.problems(KEY, 8)
        with self.assertRaisesRegex(ValueError, "out of range"):
            task.run(problems | {"s": np.full(8, 5)})

    @parameterized.parameters(cd.algorithm_names())
    @pytest.mark.slow
    @pytest.mark.optimized
    def test_a_copy_of_what_was_drawn_is_taken(self, name):
        task = cd.training_tasks(name, lengths=(5, 9), mixed=True)[0]
        if "low" in task.options:
            task = task.replace(low=0.3, high=1.7)
        batch = task.run(jax.device_get(task.problems(KEY, 32)), hints=False)
        self.assertLessEqual(np.max(batch.features.lengths), task.max_steps)


class VoidTest(parameterized.TestCase):
    def check(self, batch, is_stopped):
        """`is_stopped` covers the leading axes of the outputs."""
        self.assertBetween(is_stopped.mean(), 0.01, 0.99)
        for probe in batch.outputs:
            values = np.asarray(probe.data)
            is_void = np.isnan(values) if values.dtype.kind == "f" else values == -1
            self.assertTrue(is_void[is_stopped].all(), probe.name)
            self.assertFalse(is_void[~is_stopped].any(), probe.name)

    def slow_sort(self):
        return cd.make(own_algorithms.register(self, SlowSort), 3, permutations=True)

    def test_a_negative_cycle_inside_jit(self):
        task = cd.make("bellman_ford", 3)
        problems = {"A": np.stack([PATH, -PATH]), "s": np.zeros(2, int)}
        batch = jax.jit(lambda: task.run(problems))()
        self.assertEqual(batch.features.lengths.tolist(), [3, task.max_steps + 1])
        self.check(batch, np.array([False, True]))

    def test_a_broken_precondition_inside_jit(self):
        task = cd.make("dijkstra", 3)
        problems = {"A": np.stack([PATH, -PATH, PATH]), "s": np.array([0, 0, 3])}
        batch = jax.jit(task.run)(problems)
        self.assertEqual(batch.features.lengths.tolist(), [4, 5, 5])
        self.check(batch, np.array([False, True, True]))

    def test_a_users_own_precondition_inside_jit(self):
        task = cd.make(own_algorithms.register(self, DistinctSort), 3)
        keys = np.array([[3.0, 1, 2], [1, 2, 1], [np.nan, 1, 2]])
        self.check(jax.jit(task.run)({"key": keys}), np.array([False, True, True]))

    @pytest.mark.slow
    def test_a_users_own_precondition_when_padded_sharded_mapped_and_differentiated(self):
        task = cd.make(own_algorithms.register(self, DistinctSort), (2, 3))
        sharding = jax.NamedSharding(jax.make_mesh((4,), ("data",)), jax.P("data"))
        keys = np.array([[1.0, 2, 1], [1, 2, 1], [1, 1, 2], [3, 2, 1]], np.float32)

        def run(keys, sharding=None):
            return task.run({"key": keys, "length": np.array([2, 3, 2, 3])}, sharding=sharding)

        is_void = np.array([False, True, True, False])
        self.check(jax.jit(lambda keys: run(keys, sharding))(keys), is_void)
        self.check(jax.vmap(run)(keys[None]), is_void[None])
        gradient = jax.grad(lambda keys: run(keys).probe("key").data.sum())(keys)
        self.assertEqual(gradient.sum(), 10)

    def test_a_stopped_sample_after_the_transforms_but_not_one_with_cut_hints(self):
        task = self.slow_sort()
        batch = task.sample(KEY, 8, max_steps=1)
        is_stopped = np.asarray(batch.probe("key").data)[:, 0] > 0.5
        np.testing.assert_array_equal(batch.features.lengths, np.where(is_stopped, 4, 3))
        self.check(batch, is_stopped)

    @pytest.mark.slow
    def test_in_a_stream(self):
        task = self.slow_sort()
        _, chunk = task.next_chunk(task.init_chunks(KEY, 4), 8)
        self.check(chunk, np.asarray(chunk.probe("key").data)[..., 0] > 0.5)


if __name__ == "__main__":
    absltest.main()
