"""What replacing a split does to its permissions, to the disk, and to those who read it."""

import itertools
import pickle
import shutil
from unittest import mock

from absl.testing import absltest, parameterized

from clrs_data import FolderSource, compare_trees, create_dataset, records
from clrs_data._storage import _order, metadata, reading
from tests import disk, temporary
from tests.storage.small import COUNT, NAME, save

REPLACED = "was replaced.*Open it again"


class SplitTestCase(parameterized.TestCase):
    def setUp(self):
        self.root = temporary.folder(self)
        self.folder = self.save([20, 20])

    def save(self, shards, **changes):
        with mock.patch.object(_order, "shard_lengths", return_value=shards):
            return save(self.root, overwrite=True, **changes)


class ReadersTest(SplitTestCase):
    def dataset(self):
        return create_dataset(self.root, NAME, "val", 4)[0]

    # Scaled weights give records of the same sizes, at the same offsets.
    @parameterized.parameters(([20, 20], {"high": 1.001}), ([COUNT], {}))
    def test_an_open_source_or_dataset_refuses_other_data(self, shards, changes):
        source, dataset = FolderSource(self.root, NAME, "val"), self.dataset()
        pickled = pickle.dumps((source, dataset))
        self.save(shards, **changes)
        for stale_source, stale_dataset in ((source, dataset), pickle.loads(pickled)):
            self.assertRaisesRegex(ValueError, REPLACED, stale_source.__getitem__, 0)
            self.assertRaisesRegex(ValueError, REPLACED, list, stale_dataset.take(1))
        self.assertLen(list(FolderSource(self.root, NAME, "val")), COUNT)

    def test_a_streaming_iterator_finishes_its_open_shards_and_then_refuses(self):
        self.enterContext(mock.patch.object(reading, "CACHE_BYTES", 0))
        expected, batches = list(self.dataset().take(10)), iter(self.dataset())
        found = list(itertools.islice(batches, 5))  # It has come to the second shard.
        self.save([20, 20], high=1.001)
        compare_trees(found + list(itertools.islice(batches, 5)), expected, rtol=0, atol=0)
        self.assertRaisesRegex(ValueError, REPLACED, next, batches)

    def test_an_iterator_that_holds_the_split_goes_on(self):
        expected, batches = list(self.dataset().take(12)), iter(self.dataset())
        found = [next(batches)]
        self.save([20, 20], high=1.001)
        compare_trees(found + list(itertools.islice(batches, 11)), expected, rtol=0, atol=0)

    def test_the_same_data_is_no_change(self):
        source = FolderSource(self.root, NAME, "val")
        expected = list(source)
        self.save([20, 20])
        compare_trees(list(source), expected)

    def test_a_folder_without_settings_is_known_by_its_records(self):
        (self.folder / "clrs_data.json").unlink()
        source = FolderSource(self.root, NAME, "val")
        shard = min(self.folder.glob("*tfrecord*"))
        backwards = list(records.TFRecordDataset(shard))[::-1]
        with records.TFRecordWriter(shard) as writer:
            for record in backwards:
                writer.write(record)
        self.assertRaisesRegex(ValueError, REPLACED, source.__getitem__, 0)

    def test_a_swap_while_the_metadata_is_read(self):
        successor = shutil.copytree(self.folder, self.root / "successor")

        def swap(folder):
            folder.rename(self.root / "old")
            successor.rename(folder)
            return None, None

        with mock.patch.object(metadata, "_read_settings", swap):
            self.assertRaisesRegex(ValueError, REPLACED, metadata.read, self.folder)


@disk.posix_only
class DiskTest(SplitTestCase):
    @parameterized.parameters((0o700, 0o600), (0o775, 0o664), (0o555, 0o444))
    def test_modes_are_kept(self, folder_mode, file_mode):
        for path in self.folder.iterdir():
            path.chmod(file_mode)
        self.folder.chmod(folder_mode)
        self.save([COUNT])
        self.assertEqual(disk.mode(self.folder), folder_mode)
        self.assertEqual(set(map(disk.mode, self.folder.iterdir())), {file_mode})
        self.assertEmpty(list(self.folder.parent.glob(".scratch*")))

    def test_all_is_synced_before_the_swap_and_the_swap_before_the_old_split_goes(self):
        replaced = self.folder.with_name(".replaced")
        old = self.folder.stat().st_ino
        with disk.syncs(lambda: (self.folder.stat().st_ino == old, replaced.exists())) as synced:
            self.save([20, 20])
        before = [disk.state(path, (True, False)) for path in (*self.folder.iterdir(), self.folder)]
        self.assertContainsSubset(before, synced)
        self.assertEqual(synced[-1], disk.state(self.folder.parent, (False, True)))

    def test_new_parents_are_synced(self):
        with disk.syncs(lambda: None) as synced:
            folder = save(self.root / "new")
        self.assertContainsSubset([disk.state(path, None) for path in folder.parents[:4]], synced)


if __name__ == "__main__":
    absltest.main()
