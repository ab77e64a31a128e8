"""Storing a task's split in shards."""

import concurrent.futures
import json
import shutil
import signal

import jax
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from tests import child, disk, own_algorithms, temporary
from tests.samplers.sources.arguments_test import band
from tests.storage.task_split_test import MIXED, TREES

COUNT = 40
STORED = child.ROOT / "tests/stored/sharded_split_v1"

# Builds a split, and gets SIGKILL just before a certain file would appear.
KILLED = """
import os, signal, sys
import clrs_data as cd

def die(event, arguments):
    if event == "os.rename" and str(arguments[1]).endswith("1.0.0/" + sys.argv[2]):
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(die)
cd.save_dataset(sys.argv[1], cd.make("bfs", 6, graph="tree"), "val", num_samples=40, shards=4)
"""


def save(root, task=TREES, split="val", **options):
    return cd.save_dataset(root, task, split, **{"num_samples": COUNT} | options)


def records(folder):
    return b"".join(path.read_bytes() for path in sorted(folder.glob("*tfrecord*")))


def documents(folder):
    """The JSON files, with the number of samples in place of those in each shard."""
    found = {path.name: json.loads(path.read_text()) for path in folder.glob("*.json")}
    (split,) = found["dataset_info.json"]["splits"]
    split["shardLengths"] = sum(map(int, split["shardLengths"]))
    return found


def beside(folder):
    return {path.name for path in folder.parent.iterdir()} - {".lock"}


class ShardingTestCase(parameterized.TestCase):
    def setUp(self):
        self.root = temporary.folder(self)
        self.other = temporary.folder(self)

    def assert_same_split(self, folder, expected):
        self.assertEqual(records(folder), records(expected))
        self.assertEqual(documents(folder), documents(expected))


class StoredTest(ShardingTestCase):
    """A held-out split in two shards, with the records of their build."""

    def test_it_is_written_as_it_was_stored(self):
        save(self.root, num_samples=20, shards=2)
        self.assertEqual(disk.files(self.root), disk.files(STORED))

    def test_it_opens(self):
        save(self.other, num_samples=20, shards=2)
        cd.compare_trees(*(list(cd.FolderSource(x, "bfs", "val")) for x in (STORED, self.other)))

    def test_its_build_resumes(self):
        shutil.copytree(STORED, self.root, dirs_exist_ok=True)
        folder = self.root / "clrs_dataset/bfs_val/1.0.0"
        (folder / "dataset_info.json").unlink()
        (folder / "clrs_dataset-val.tfrecord-00001-of-00002").unlink()
        with self.assertRaisesRegex(ValueError, "1 of its 2 shards are missing"):
            cd.FolderSource(self.root, "bfs", "val")
        save(self.root, num_samples=20, shards=2, share=(2, 2))
        self.assertEqual(disk.files(self.root), disk.files(STORED))


class EqualityTest(ShardingTestCase):
    @parameterized.parameters(
        (TREES, "val", 4),
        (MIXED, "train", 4),
        (MIXED, "test", 7),
        (cd.make("dijkstra", (5, 9), sparse=True), "test", 3),
        (cd.make("quickselect", 7), "train", 20),
    )
    @pytest.mark.slow_except("'bfs'")
    def test_it_equals_the_split_built_alone(self, task, split, shards):
        folder = save(self.root, task, split, shards=shards)
        self.assertLen(list(folder.glob("*tfrecord*")), shards)
        self.assert_same_split(folder, save(self.other, task, split))
        roots = (self.root, self.other)
        batches = [next(iter(cd.create_dataset(x, task.name, split, COUNT)[0])) for x in roots]
        cd.compare_trees(*batches, rtol=0, atol=0)
        cd.compare_trees(*(list(cd.FolderSource(x, task.name, split)) for x in roots))

    def test_more_shards_than_samples_and_hints_longer_than_a_shards_own(self):
        folder = save(self.root, num_samples=10, shards=99)
        self.assertLen(list(folder.glob("*tfrecord*")), 10)
        self.assert_same_split(folder, save(self.other, num_samples=10))
        lengths = {int(item["lengths"]) for item in cd.FolderSource(self.root, "bfs", "val")}
        self.assertGreater(len(lengths), 1)

    def test_the_bytes_are_the_same_for_any_workers_and_shares(self):
        save(self.other, shards=4)
        with concurrent.futures.ThreadPoolExecutor(2) as pool:
            for number in (5, 3, 1, 4, 2):
                save(self.root, shards=4, share=(number, 5), executor=pool)
        self.assertEqual(disk.tree(self.root), disk.tree(self.other))

    def test_shares_that_run_at_once(self):
        save(self.other, shards=4)
        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda i: save(self.root, shards=4, share=(i, 2)), [1, 2, 1, 2]))
        self.assertEqual(disk.tree(self.root), disk.tree(self.other))

    @pytest.mark.slow
    def test_a_suites_split(self):
        (split,) = cd.suites.sweep(TREES, length=[6], num_samples=COUNT).values()
        folder = cd.save_dataset(self.root, split, shards=4)
        self.assert_same_split(folder, cd.save_dataset(self.other, split))

    @pytest.mark.slow
    def test_workers_keep_the_callers_floats(self):
        task = cd.make("minimum", 4)
        with jax.enable_x64(True), concurrent.futures.ThreadPoolExecutor(2) as pool:
            folder = save(self.root, task, shards=4, executor=pool)
            self.assert_same_split(folder, save(self.other, task))

    @parameterized.parameters("dijkstra", "graham_scan", "optimal_bst")
    @pytest.mark.slow
    @pytest.mark.optimized
    def test_the_size_of_a_block_changes_no_bit(self, name):
        task = cd.make(name, 8)
        self.assert_same_split(save(self.root, task, shards=14), save(self.other, task))


class RerunTest(ShardingTestCase):
    @parameterized.parameters(((2, 4), 3), ((5, 5), 4))
    def test_nothing_opens_an_unfinished_split(self, share, missing):
        save(self.root, shards=4, share=share)
        message = f"unfinished: {missing} of its 4 shards are missing"
        self.assertRaisesRegex(ValueError, message, cd.create_dataset, self.root, "bfs", "val", 1)
        self.assertRaisesRegex(ValueError, message, cd.FolderSource, self.root, "bfs", "val")
        self.assertRaisesRegex(ValueError, message, save, self.root)

    @parameterized.product(first=[None, 4], second=[None, 2, 4])
    def test_a_finished_split_is_left_for_any_number_of_shards(self, first, second):
        folder = save(self.root, shards=first)
        before = {path: path.stat().st_mtime_ns for path in self.root.rglob("*")}
        self.assertEqual(save(self.root, shards=second), folder)
        with self.assertRaisesRegex(FileExistsError, "seed was 2 and is 9"):
            save(self.root, shards=second, seed=9)
        self.assertEqual({path: path.stat().st_mtime_ns for path in self.root.rglob("*")}, before)

    def test_a_lost_shard_is_made_again(self):
        folder = save(self.root, shards=4)
        before = disk.tree(folder)
        min(folder.glob("*tfrecord*")).unlink()
        self.assertEqual(disk.tree(save(self.root, shards=4)), before)

    def test_an_unfinished_split_refuses_other_settings(self):
        save(self.root, shards=4, share=(1, 2))
        with self.assertRaisesRegex(FileExistsError, "graph was 'tree' and is 'path'"):
            save(self.root, graph="path", shards=4, share=(2, 2))

    @pytest.mark.slow
    def test_another_closure_of_the_same_name_is_refused(self):
        narrow, wide = (cd.make("bfs", 5, graph=band(width)) for width in (1, 2))
        for share, message in (((1, 2), "fingerprint of your code"), ((2, 2), "same name")):
            folder = save(self.root, narrow, num_samples=2, shards=2, share=share)
            with self.assertRaisesRegex(FileExistsError, message):
                save(self.root, wide, num_samples=2, shards=2)
        self.assertEqual(save(self.root, narrow, num_samples=2, shards=2), folder)

    @pytest.mark.slow
    def test_shards_from_before_and_after_a_change_to_a_hint_are_never_mixed(self):
        class Mended(own_algorithms.Countdown):
            def hints(self, problem, state):
                return super().hints(problem, state) | {"at": len(problem.key) - 1 - state}

        old, new = (
            cd.make(own_algorithms.register(self, algorithm), 4, high=0.5)
            for algorithm in (own_algorithms.Countdown, Mended)
        )
        save(self.root, old, shards=2, share=(1, 2))
        folder = save(self.root, new, shards=2, overwrite=True)
        self.assert_same_split(folder, save(self.other, new))

        save(self.root, old, "train", shards=2, share=(1, 2))
        with self.assertRaisesRegex(FileExistsError, "your code's hints"):
            save(self.root, new, "train", shards=2)

    def test_hints_are_never_cut_to_another_machines_survey(self):
        folder = save(self.root, shards=4, share=(1, 2))
        for finding in folder.glob(".shards/survey-*"):
            finding.write_text("1")
        self.assertRaisesRegex(ValueError, "more than the 1 steps", save, self.root, shards=4)

    @parameterized.parameters("clrs_dataset-val.tfrecord-00002-of-00004", "dataset_info.json")
    @pytest.mark.slow
    @disk.posix_only
    def test_a_killed_run(self, last_file):
        process = child.start(KILLED, self.root, last_file)
        self.assertRaises(AssertionError, child.finish, process)
        self.assertEqual(process.returncode, -signal.SIGKILL)
        self.assertNotEmpty(list(self.root.glob("*/*/*/.shards/scratch/*/*")))
        self.assertRaisesRegex(ValueError, "unfinished", cd.FolderSource, self.root, "bfs", "val")
        save(self.root, shards=4)
        save(self.other, shards=4)
        self.assertEqual(disk.tree(self.root), disk.tree(self.other))

    @pytest.mark.slow
    def test_memory_does_not_grow_with_a_shard(self):
        def peak(count):
            return child.peak_bytes(f"""
                import clrs_data as cd
                root = "{self.root / str(count)}"
                cd.save_dataset(root, cd.make("bfs", 64), "val", num_samples={count}, shards=1)
            """)

        self.assertLess(peak(12_000) - peak(3000), 100e6)  # The added records take 300 MB.

    @parameterized.parameters(
        ({"task": "bfs", "shards": 2}, ValueError, r"cannot be cut.*make\('bfs', 16\)"),
        ({"share": (1, 2)}, TypeError, "Give their number as shards"),
        ({"shards": 0}, ValueError, "shards must be"),
        ({"shards": 2, "share": (3, 2)}, ValueError, "i of share"),
        ({"shards": 2, "executor": "dask"}, TypeError, "get_executor"),
        ({"shards": 2, "num_samples": 2**31}, ValueError, "num_samples must be"),
    )
    def test_bad_arguments_write_nothing(self, options, error, message):
        self.assertRaisesRegex(error, message, save, self.root, **options)
        self.assertEmpty(list(self.root.iterdir()))


class OverwritingTest(ShardingTestCase):
    def overwrite(self, share=None, seed=9):
        return save(self.root, seed=seed, shards=4, share=share, overwrite=True)

    def assert_overwritten(self, folder):
        self.assertEqual(disk.tree(folder), disk.tree(save(self.other, seed=9, shards=4)))
        self.assertEqual(beside(folder), {"1.0.0"})

    @parameterized.parameters(None, 4)
    def test_the_old_split_stays_until_the_last_share(self, shards):
        old = disk.tree(save(self.root, shards=shards))
        self.assertEqual(disk.tree(self.overwrite((1, 2))), old)
        self.assertEqual(disk.tree(self.overwrite((1, 2))), old)
        self.assert_overwritten(self.overwrite((2, 2)))

    def test_shares_do_not_overwrite_each_other(self):
        for number in range(1, 6):
            folder = self.overwrite((number, 5))
        self.assert_overwritten(folder)

    def test_shares_that_end_at_once(self):
        save(self.root)
        with concurrent.futures.ThreadPoolExecutor(2) as pool:
            folder, _ = pool.map(self.overwrite, [(1, 2), (2, 2)])
        self.assert_overwritten(folder)

    def test_a_damaged_split_is_made_anew(self):
        shard = min(self.overwrite().glob("*tfrecord*"))
        shard.write_bytes(shard.read_bytes()[::-1])
        self.assert_overwritten(self.overwrite())

    def test_unfinished_work_with_other_settings_goes(self):
        save(self.root, shards=4, share=(1, 2))
        self.overwrite((1, 2), seed=5)
        self.assert_overwritten(self.overwrite())
        self.overwrite((1, 2), seed=5)
        self.assertEqual(beside(save(self.root, overwrite=True)), {"1.0.0"})

    def test_a_kill_in_the_middle_of_the_swap(self):
        folder = save(self.root)
        shutil.copytree(save(self.other, seed=9, shards=4), folder.with_name(".successor"))
        folder.rename(folder.with_name(".replaced"))
        self.assert_overwritten(self.overwrite((1, 2)))

    @disk.posix_only
    def test_a_private_split_stays_private(self):
        folder = save(self.root)
        folder.chmod(0o750)
        self.overwrite((1, 2))
        self.assertEqual(disk.mode(folder.with_name(".successor")), 0o700)
        self.assertEqual(disk.mode(self.overwrite((2, 2))), 0o750)


if __name__ == "__main__":
    absltest.main()
