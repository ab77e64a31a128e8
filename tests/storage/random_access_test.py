import pickle
from unittest import mock

import jax
import numpy as np
from absl.testing import parameterized

from clrs_data import FolderSource, TaskSource, compare_trees, make
from clrs_data._storage import _order
from clrs_data.dataset import create_dataset
from tests import temporary
from tests.samplers.sources.arguments_test import band
from tests.storage import small

TASK = make("insertion_sort", 4, random_pos=True)


class RandomAccessTest(parameterized.TestCase):
    def source(self, kind):
        if kind == "task":
            return TaskSource(TASK, 4)
        return FolderSource(small.STORED, small.NAME, "val")

    @parameterized.parameters({"max_steps": 2}, {"hints": False})
    def test_task_items_are_its_samples(self, **options):
        source = TaskSource(TASK, 9, seed=2**32 - 1, **options)
        expected = TASK.sample(jax.random.key(2**32 - 1), 9, **options)
        compare_trees(source.to_feedback(source.batch(range(9))), expected)

    def test_folder_items_are_those_of_create_dataset(self):
        root = temporary.folder(self)
        with mock.patch.object(_order, "shard_lengths", return_value=[20, 20]):
            small.save(root)
        source = FolderSource(root, small.NAME, "val")
        dataset, count, _ = create_dataset(root, small.NAME, "val", small.COUNT)
        self.assertLen(source, count)
        compare_trees(source.to_feedback(source.batch(range(count))), next(iter(dataset)))

    @parameterized.parameters("task", "folder")
    def test_every_way_to_index_agrees(self, kind):
        source = self.source(kind)
        items = list(source)
        self.assertLen(items, 4)
        indices = np.array([3, 0, -1, 2])
        expected = [items[index] for index in indices]
        compare_trees(source.__getitems__(indices), expected)
        compare_trees(source.batch(indices), jax.tree.map(lambda *x: np.stack(x), *expected))
        self.assertEqual(source.__getitems__([]), [])

    @parameterized.parameters(("task", "output_pred"), ("folder", "hint_pi_h"))
    def test_items_are_writable_copies(self, kind, pointer):
        source = self.source(kind)
        first, second = source.__getitems__([1, 1, 1, 1])[:2]
        self.assertEqual((first[pointer].dtype, first["lengths"].dtype), (np.int64, np.int64))
        self.assertEqual(first["input_pos"].dtype, np.float32)
        for data in first.values():
            data[...] = -5
        compare_trees(second, source[1])

    def test_feedback_does_not_follow_later_writes(self):
        source = self.source("folder")
        batches = [source.batch([0]) for _ in range(20)]  # JAX would share only an aligned array.
        feedback = list(map(source.to_feedback, batches))
        for batch in batches:
            for data in batch.values():
                data[...] = -5
        compare_trees(feedback, [source.to_feedback(source.batch([0]))] * 20)

    @parameterized.parameters("task", "folder")
    def test_pickle_and_repr(self, kind):
        source = self.source(kind)
        copy = pickle.loads(pickle.dumps(source))
        compare_trees(copy[2], source[2])
        self.assertEqual(repr(copy), repr(self.source(kind)))

    def test_repr_tells_data_apart(self):
        sources = [
            TaskSource(TASK, 4),
            TaskSource(TASK, 5),
            TaskSource(TASK, 4, 1),
            TaskSource(TASK, 4, max_steps=2),
            TaskSource(TASK, 4, hints=False),
            TaskSource(make("insertion_sort", 4), 4),
        ]
        self.assertLen(set(map(repr, sources)), len(sources))

    def test_repr_tells_two_closures_of_one_name_apart(self):
        one, again, other = (repr(TaskSource(make("bfs", 5, graph=band(x)), 4)) for x in (1, 1, 2))
        self.assertEqual(one, again)
        self.assertNotEqual(one, other)

    @parameterized.parameters("task", "folder")
    def test_bad_indices(self, kind):
        source = self.source(kind)
        for index, error in ((4, IndexError), (-5, IndexError), (1.0, TypeError)):
            self.assertRaises(error, source.__getitem__, index)
        self.assertRaisesRegex(ValueError, "at least one", source.batch, [])
        self.assertRaisesRegex(ValueError, "takes a batch", source.to_feedback, source[0])

    def test_task_items_do_not_depend_on_the_default_generator(self):
        expected = self.source("task")[1]
        with jax.default_prng_impl("rbg"):
            compare_trees(self.source("task")[1], expected)

    def test_bad_arguments(self):
        self.assertRaisesRegex(TypeError, "must be a Task", TaskSource, "bfs", 4)
        self.assertRaisesRegex(ValueError, "size must be", TaskSource, TASK, 2**31)
        self.assertRaisesRegex(ValueError, "seed must be", TaskSource, TASK, 4, -1)
        self.assertRaisesRegex(ValueError, "memory limit", TaskSource, TASK, 4, max_steps=10**12)
        self.assertRaisesRegex(FileNotFoundError, "save", FolderSource, small.STORED, "bfs", "val")

    def test_a_miscounted_folder(self):
        root, folder = small.copy_of_stored(self)
        (folder / "clrs_data.json").unlink()
        with small.edited(folder / "dataset_info.json") as info:
            info["splits"][0]["shardLengths"] = [3]
        self.assertRaisesRegex(ValueError, "does not hold", FolderSource, root, small.NAME, "val")
