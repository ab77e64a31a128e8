"""Storing a task's samples."""

import itertools
import json
import shutil
from unittest import mock

import jax
import numpy as np
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data._loading import Split
from clrs_data._storage import _order, writing
from tests import temporary
from tests.samplers.sources.arguments_test import band
from tests.storage import small

MIXED = cd.make("insertion_sort", (2, 4), random_pos=True, permutations=True)
TREES = cd.make("bfs", 6, graph="tree")
STORED = small.STORED.with_name("folder_v2")


def first_batch(root, task, split, count):
    dataset, stored, spec = cd.create_dataset(root, task.name, split, count)
    return task.transform(next(iter(dataset))), stored, spec


def expected(task, count):
    """The training stream of seed 2."""
    whole = task.sample(jax.random.key(2), count)
    hints = jax.tree.map(
        lambda x: np.asarray(x)[: np.max(whole.features.lengths)], whole.features.hints
    )
    return whole._replace(features=whole.features._replace(hints=hints)), count, task.spec


class TaskSplitTest(parameterized.TestCase):
    def test_a_whole_suite_is_refused_with_the_remedy(self):
        with self.assertRaisesRegex(TypeError, "Call it for each of the suite's values"):
            cd.save_dataset(temporary.folder(self), cd.suites.sweep("bfs(4)"))

    def test_a_missing_split_is_built_only_beside_the_benchmarks(self):
        root = temporary.folder(self)
        cd.save_dataset(root, TREES, "train", num_samples=40)
        with self.assertRaisesRegex(ValueError, "'train' is not the benchmark's.*save_dataset"):
            cd.create_dataset(root, "bfs", "val", 1)
        self.assertLen(list((root / "clrs_dataset").iterdir()), 1)

    @pytest.mark.slow
    def test_the_benchmarks_splits_are_built_one_after_another(self):
        root = temporary.folder(self)
        counts = [cd.create_dataset(root, "bfs", split, 1)[1] for split in ("val", "train")]
        self.assertEqual(counts, [32, 1000])

    @parameterized.parameters(*itertools.permutations(["train", "val", "test"], 2))
    def test_a_split_keeps_its_purpose(self, own, other):
        for split in (cd.suites.clrs30("bfs", own)["bfs"], Split(TREES, own, 4, 0)):
            with self.assertRaisesRegex(ValueError, "would leak"):
                cd.save_dataset(temporary.folder(self), split, other)

    @parameterized.parameters((MIXED, 2), (TREES, 1))
    def test_the_samples_come_back_in_order(self, task, version):
        root = temporary.folder(self)
        with mock.patch.object(_order, "shard_lengths", return_value=[20, 20]):
            folder = cd.save_dataset(root, task, "train", num_samples=40, seed=2)
        cd.compare_trees(first_batch(root, task, "train", 40), expected(task, 40))
        self.assertEqual(
            json.loads((folder / "clrs_data.json").read_text())["format_version"], version
        )
        self.assertEqual(cd.FolderSource(root, task.name, "train").spec, task.spec)

    @pytest.mark.slow
    def test_blocks_do_not_change_the_files(self):
        root = temporary.folder(self)
        whole = small.contents(cd.save_dataset(root, MIXED, "val", num_samples=40))
        with mock.patch.object(writing, "BLOCK_BYTES", 3000):
            again = cd.save_dataset(root, MIXED, "val", num_samples=40, overwrite=True)
        self.assertEqual(small.contents(again), whole)

    def test_other_settings_conflict(self):
        root = temporary.folder(self)
        cd.save_dataset(root, TREES, "val", num_samples=40)
        cd.save_dataset(root, TREES.replace(length=9), "val", length=6, num_samples=40)
        for other, message in (
            (TREES.replace(graph="path"), "graph was 'tree'"),
            ("bfs", "source was 'task'"),
        ):
            with self.assertRaisesRegex(FileExistsError, message):
                cd.save_dataset(root, other, "val", length=6, num_samples=40)

    @pytest.mark.slow
    def test_another_closure_of_the_same_name_conflicts(self):
        def save(width):
            return cd.save_dataset(root, cd.make("bfs", 5, graph=band(width)), "val", num_samples=2)

        root = temporary.folder(self)
        self.assertEqual(save(1), save(1))
        self.assertRaisesRegex(FileExistsError, "same name but gives other data", save, 2)

    def test_format_version_2(self):
        batch, *rest = first_batch(STORED, MIXED, "val", 4)
        cd.compare_trees((batch, *rest), expected(MIXED, 4))

    def test_a_val_from_the_training_stream_is_not_taken_for_the_held_out_one(self):
        root = shutil.copytree(STORED, temporary.folder(self) / "root")
        folder = root / "clrs_dataset/insertion_sort_val/1.0.0"
        before = small.contents(folder)
        with self.assertRaisesRegex(FileExistsError, "sort_val.* training draws.*overwrite"):
            cd.save_dataset(root, MIXED, "val", num_samples=4)
        self.assertEqual(small.contents(folder), before)
        cd.save_dataset(root, MIXED, "val", num_samples=4, overwrite=True)
        self.assertEqual(cd.save_dataset(root, MIXED, "val", num_samples=4), folder)
        old, new = (cd.FolderSource(x, MIXED.name, "val")[0]["input_key"] for x in (STORED, root))
        self.assertNoCommonElements(old[:2], new[:2])

    def test_a_damaged_spec_is_named(self):
        root = temporary.folder(self)
        shutil.copytree(STORED, root, dirs_exist_ok=True)
        folder = root / "clrs_dataset/insertion_sort_val/1.0.0"
        with small.edited(folder / "clrs_data.json") as settings:
            settings["spec"][0][2] = "vertex"
        with self.assertRaisesRegex(ValueError, "Cannot read.*vertex"):
            cd.create_dataset(root, MIXED.name, "val", 1)


if __name__ == "__main__":
    absltest.main()
