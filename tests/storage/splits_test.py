import pickle

import jax
import numpy as np
from absl.testing import parameterized

from clrs_data import (
    build_sampler,
    compare_trees,
    create_dataset,
    distributions,
    make,
    save_dataset,
    suites,
    to_dense,
    training_tasks,
)
from clrs_data._storage import _order
from clrs_data._storage._splits import SeededSplit, benchmark_batches, benchmark_split
from tests import temporary
from tests.storage import small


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
        ("bfs", {"p": (0.1, 0.2)}, "p"),
        ("dijkstra", {"weight_scale": 2}, "weight_scale"),
        ("minimum", {"high": 9}, "high"),
        ("minimum", {"distribution": distributions.RandomKeys}, "distribution"),
    )
    def test_a_task_with_other_problems_is_refused(self, name, options, conflict):
        task = make(name, 128, **options)
        for function in (benchmark_batches, benchmark_split, suites.clrs30):
            with self.assertRaisesRegex(ValueError, f"task's {conflict}. .*suites.sweep"):
                function(task, "test")

    @parameterized.parameters(
        ("bfs", {"p": (0.3, 0.5, 0.7)}), ("bridges", {}), ("kmp_matcher", {}), ("heapsort", {})
    )
    def test_tasks_that_train_for_the_benchmark_get_its_problems(self, name, options):
        usual = SeededSplit.of(name, "test")
        for task in (make(name, 9, random_pos=True, **options), *training_tasks(name, mixed=True)):
            self.assertEqual(SeededSplit.of_benchmark(task, "test").options, usual.options)

    def test_a_sparse_split_has_the_shapes_of_its_task(self):
        split = suites.clrs30(make("bfs", 4, sparse=True), "val")["bfs"]
        (batch,) = split.batches(32)
        self.assertEqual(batch.probe("senders").data.shape, (32, split.task.num_edges))
        compare_trees(to_dense(batch, "bfs").probe("A"), benchmark_split("bfs", "val").probe("A"))

    def test_a_split_is_stored_with_its_transforms(self):
        root = temporary.folder(self)
        split = suites.clrs30(make("bfs", (4, 5), reverse_pointers=True), "val")["bfs"]
        save_dataset(root, split)
        dataset, _, spec = create_dataset(root, "bfs", "val", 32)
        self.assertEqual(spec, split.task.spec)
        (whole,) = split.batches(32)
        compare_trees(next(iter(dataset)), small.picked(whole, _order.stored_order("val", 32)))
        with self.assertRaisesRegex(FileExistsError, "reverse_pointers was True"):
            save_dataset(root, "bfs", "val")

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
