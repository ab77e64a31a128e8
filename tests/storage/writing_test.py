import concurrent.futures
import errno
import json
import subprocess
import sys
from unittest import mock

import numpy as np
import pytest
from absl.testing import parameterized

from clrs_data import SPECS, build_sampler, compare_trees, records, register
from clrs_data._storage import _order, _publishing, _splits, metadata, save_dataset, writing
from clrs_data.dataset import create_dataset
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.algorithms.searching.minimum import Minimum
from tests import disk, temporary
from tests.storage import small
from tests.storage.small import COUNT, NAME, contents, save

# Stops without any clearing up, holding the lock and a half-written folder.
KILLED = """
import os, pathlib, sys
from clrs_data._storage import _publishing
folder = pathlib.Path(sys.argv[1])
with _publishing.exclusive(folder), _publishing.staged(folder, False) as scratch:
    (scratch / "dataset_info.json").write_text("{}")
    os._exit(9)
"""


def beside(folder):
    return {path.name for path in folder.parent.iterdir()} - {".lock"}


def full_disk():
    error = OSError(errno.ENOSPC, "No space left on device")
    return mock.patch.object(records.TFRecordWriter, "write", side_effect=[None, error])


class WritingTest(parameterized.TestCase):
    def setUp(self):
        self.root = temporary.folder(self)
        self.folder = metadata.split_folder(self.root, NAME, "val")

    def test_format_version_1(self):
        stored = metadata.split_folder(small.STORED, NAME, "val")
        self.assertEqual(json.loads((stored / "clrs_data.json").read_text())["format_version"], 1)
        self.assertEqual(contents(save(self.root, length=3, num_samples=4)), contents(stored))
        expected = small.picked(
            build_sampler(NAME, 4, 3, seed=2)[0].next(), _order.stored_order("val", 4)
        )
        compare_trees(next(iter(create_dataset(small.STORED, NAME, "val", 4)[0])), expected)

    def test_the_text_false_does_not_overwrite(self):
        self.assertRaisesRegex(TypeError, "overwrite must be", save, self.root, overwrite="false")

    def test_blocks_do_not_change_the_files(self):
        whole = contents(save(self.root))
        with (
            mock.patch.object(writing, "BLOCK_BYTES", 4000),
            mock.patch.object(_splits, "pool_samples", wraps=_splits.pool_samples) as batches,
        ):
            self.assertEqual(contents(save(self.root, overwrite=True)), whole)
        self.assertLess(len(batches.call_args.args[1]), COUNT // 2)

    def test_a_registered_algorithm(self):
        self.enterContext(mock.patch.dict(registry._algorithms))

        @register
        class Least(Minimum):
            name = "least_key"
            spec = SPECS["minimum"]

        options = {"length": 3, "seed": 5, "high": np.float64(9), "truncate_decimals": 1}
        save_dataset(self.root, "least_key", "test", num_samples=2, **options)
        dataset, _, spec = create_dataset(self.root, "least_key", "test", 2)
        pool = build_sampler("least_key", 2, **options)[0].next()
        compare_trees(next(iter(dataset)), small.picked(pool, _order.stored_order("test", 2)))
        self.assertEqual(spec, Least.spec)

    def test_the_same_settings_write_nothing(self):
        save(self.root)
        with full_disk() as write:
            self.assertEqual(save(self.root, seed=2, p=[0.5]), self.folder)
        write.assert_not_called()

    @parameterized.parameters(
        ({"seed": 7}, "seed was 2 and is 7"),
        ({"length": 5, "num_samples": 3}, "length was 4 and is 5; num_samples was 40 and is 3"),
        ({"p": (0.1,)}, r"p was \[0.5\] and is \[0.1\]"),
    )
    def test_other_settings_are_refused(self, changes, message):
        before = contents(save(self.root))
        with self.assertRaisesRegex(FileExistsError, message):
            save(self.root, **changes)
        self.assertEqual(contents(self.folder), before)

    def test_another_programs_folder_is_kept(self):
        (save(self.root) / "clrs_data.json").unlink()
        with self.assertRaisesRegex(FileExistsError, "another program"):
            save(self.root)

    def test_overwrite(self):
        (save(self.root) / "dataset_info.json").write_text("damaged")
        save(self.root, length=3, num_samples=4, overwrite=True)
        self.assertEqual(metadata.read(self.folder).num_samples, 4)
        self.assertEqual(beside(self.folder), {"1.0.0"})

    def test_overwrite_replaces_a_link_and_not_its_target(self):
        target = save(self.root).rename(self.root / "elsewhere")
        before = contents(target)
        disk.link(self.folder, target)
        save(self.root, length=3, num_samples=4, overwrite=True)
        self.assertEqual(contents(target), before)
        self.assertEqual(metadata.read(self.folder).num_samples, 4)

    def test_a_full_disk_leaves_nothing(self):
        with full_disk(), self.assertRaisesRegex(OSError, "No space"):
            save(self.root)
        self.assertEmpty(beside(self.folder))

    def test_a_failed_overwrite_keeps_the_old_split(self):
        before = contents(save(self.root))
        with full_disk(), self.assertRaisesRegex(OSError, "No space"):
            save(self.root, length=3, num_samples=4, overwrite=True)
        self.assertEqual(contents(self.folder), before)
        self.assertEqual(beside(self.folder), {"1.0.0"})

    @pytest.mark.slow
    def test_a_killed_build_is_cleared_up(self):
        self.assertEqual(subprocess.run([sys.executable, "-c", KILLED, self.folder]).returncode, 9)
        self.assertFalse(self.folder.exists())
        self.assertLen(beside(self.folder), 1)
        save(self.root)
        self.assertEqual(beside(self.folder), {"1.0.0"})

    def test_a_kill_in_the_middle_of_the_swap_brings_the_old_split_back(self):
        save(self.root).rename(self.folder.with_name(".replaced"))
        self.assertEqual(create_dataset(self.root, NAME, "val", 1)[1], COUNT)
        self.assertEqual(beside(self.folder), {"1.0.0"})

    def test_a_kill_after_the_swap_leaves_no_old_copy_for_good(self):
        old = save(self.root / "old", length=3, num_samples=4)
        old.rename(save(self.root).with_name(".replaced"))
        save(self.root)
        self.assertEqual(beside(self.folder), {"1.0.0"})
        self.assertEqual(metadata.read(self.folder).num_samples, COUNT)

    def test_concurrent_builders_write_once(self):
        written, split = [], _splits.SeededSplit.of(NAME, "val", length=4, num_samples=COUNT)

        def build(_):
            writing.build(self.folder, split, False, progress=lambda: written.append(1))

        with concurrent.futures.ThreadPoolExecutor(3) as pool:
            list(pool.map(build, range(3)))
        self.assertLen(written, COUNT)
        self.assertEqual(contents(self.folder), contents(save(self.root / "alone")))

    def test_a_builder_that_no_lock_held_back_fails_cleanly(self):
        self.folder.parent.mkdir(parents=True)
        with self.assertRaises(OSError), _publishing.staged(self.folder, True) as scratch:
            (scratch / "half").touch()
            before = contents(save(self.root))
        self.assertEqual(contents(self.folder), before)
        self.assertEqual(beside(self.folder), {"1.0.0"})

    @parameterized.parameters(
        ({"num_samples": -1}, ValueError, "num_samples must be at least 1"),
        ({"seed": 2**32}, ValueError, "seed must be between"),
        ({"length": 0}, ValueError, "length must be"),
        ({"lo": 1}, TypeError, "Did you mean 'low'"),
        ({"num_samples": 10**12}, ValueError, "over the memory limit"),
    )
    def test_bad_settings(self, changes, error, message):
        with self.assertRaisesRegex(error, message):
            save(self.root, **changes)
        self.assertFalse(self.folder.exists())
