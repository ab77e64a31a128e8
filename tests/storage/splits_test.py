import pickle
import warnings

import jax
import numpy as np
from absl.testing import parameterized

from clrs_data import build_sampler, compare_trees, distributions, make, training_tasks
from clrs_data._storage._splits import SeededSplit, benchmark_batches, benchmark_split


class SplitsTest(parameterized.TestCase):
    @parameterized.parameters(
        ("bfs", "train", 1000, 16, 1),
        ("bfs", "val", 32, 16, 2),
        ("bfs", "test", 32, 64, 3),
        ("minimum", "train", 1000, 16, 1),
        ("minimum", "test", 2048, 64, 3),
        ("find_maximum_subarray_kadane", "val", 1024, 16, 2),
        ("kmp_matcher", "train", 1000, 20, 1),
        ("naive_string_matcher", "test", 2048, 80, 3),
        ("bipartite_matching", "test", 32, 64, 3),
    )
    def test_settings(self, name, split, num_samples, length, seed):
        chosen = SeededSplit.of(name, split)
        self.assertEqual(
            (chosen.num_samples, chosen.options["length"], chosen.seed), (num_samples, length, seed)
        )

    def test_split_is_the_seeded_pool(self):
        compare_trees(benchmark_split("bfs", "val"), build_sampler("bfs", 32, 16, seed=2)[0].next())

    @parameterized.parameters((12, [12, 12, 8]), (32, [32]), (10**9, [32]))
    def test_batches_hold_each_sample_once(self, batch_size, sizes):
        dataset = benchmark_batches("bfs", "val", batch_size)
        batches = list(dataset)
        self.assertLen(dataset, len(sizes))
        self.assertEqual([len(batch.features.lengths) for batch in batches], sizes)
        self.assertTrue(all(isinstance(leaf, jax.Array) for leaf in jax.tree.leaves(batches)))

        def join(path, *parts):
            return np.concatenate(parts, axis=int("hints" in jax.tree_util.keystr(path)))

        compare_trees(jax.tree.map_with_path(join, *batches), benchmark_split("bfs", "val"))
        compare_trees(list(dataset), batches)

    @parameterized.parameters(
        ("bfs", {"graph": "tree"}, "graph"),
        ("bfs", {"p": 0.1, "sparse": True}, "p"),
        ("dijkstra", {"weight_scale": 2}, "weight_scale"),
        ("minimum", {"high": 9}, "high"),
        ("minimum", {"distribution": distributions.RandomKeys}, "distribution"),
    )
    def test_what_is_ignored_is_named(self, name, options, ignored):
        with self.assertWarnsRegex(UserWarning, f"task's {ignored} is ignored"):
            SeededSplit.of_benchmark(make(name, 128, **options), "test")

    @parameterized.parameters("bfs", "bridges", "kmp_matcher", "insertion_sort")
    def test_sizes_transforms_and_the_recipe_raise_no_warning(self, name):
        with warnings.catch_warnings(action="error"):
            for task in (make(name, 9, random_pos=True), *training_tasks(name, mixed=True)):
                SeededSplit.of_benchmark(task, "test")

    @parameterized.parameters(2, 9)
    def test_max_steps_cuts_or_pads_the_hints_alone(self, rows):
        whole = jax.device_get(benchmark_split("bfs", "val"))
        hints = jax.tree.map(
            lambda x: np.pad(x, [(0, 9), (0, 0), (0, 0)])[:rows], whole.features.hints
        )
        (batch,) = benchmark_batches("bfs", "val", max_steps=rows)
        compare_trees(batch, whole._replace(features=whole.features._replace(hints=hints)))

    def test_batches_pickle(self):
        dataset = benchmark_batches("bfs", "val")
        compare_trees(list(pickle.loads(pickle.dumps(dataset))), list(dataset))

    @parameterized.parameters(
        (("bsf", "val"), "Did you mean 'bfs'"),
        (("bfs", "valid"), "Did you mean 'val'"),
        (("bfs", "val", 0), "batch_size must be at least 1"),
    )
    def test_bad_arguments(self, arguments, message):
        with self.assertRaisesRegex(ValueError, message):
            benchmark_batches(*arguments)
