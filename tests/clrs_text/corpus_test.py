"""`write_shards` and `clrs-data text --shards`. The mechanism of shards has tests of its own."""

import collections
import concurrent.futures
import json
import multiprocessing
import shutil
import sys
from unittest import mock

import jax
import jax.numpy as jnp
import pyarrow.parquet
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data.clrs_text import TextDataset, write_shards
from tests import child, disk, own_algorithms, temporary
from tests.cli.cli_test import run

LENGTHS = {"minimum": [4], "bfs": [4]}
COMMAND = ["text", "minimum", "bfs", "--lengths", 4, "--count", 10, "--shards", 3]
STORED = child.ROOT / "tests/stored/text_corpus_v1"


def records_in(folder):
    records = []
    for path in sorted(folder.glob("train-*")):
        if path.suffix == ".parquet":
            records += pyarrow.parquet.read_table(path).to_pylist()
        else:
            records += map(json.loads, path.read_text().splitlines())
    return records


def records_of(dataset):
    return [{"id": item.pop("metadata")["source_index"], **item} for item in dataset]


class CorpusTest(parameterized.TestCase):
    def setUp(self):
        self.root = temporary.folder(self)
        self.folder = self.root / "corpus"
        self.dataset = TextDataset(LENGTHS, 10)

    @parameterized.parameters("parquet", "jsonl")
    def test_the_shards_hold_the_items_and_the_manifest_counts_them(self, kind):
        self.assertEqual(write_shards(self.dataset, self.folder, 3, format=kind), (3, 0, 0))
        records = records_in(self.folder)
        self.assertEqual(records, records_of(self.dataset))
        self.assertEqual([record["id"] for record in records], list(range(10)))

        manifest = json.loads((self.folder / "manifest.json").read_text())
        characters = collections.Counter()
        for record in records:
            characters[record["algo_name"]] += len(record["text"])
        self.assertEqual(
            manifest["counts"],
            [
                {"algo_name": name, "length": 4, "records": 5, "characters": characters[name]}
                for name in ("bfs", "minimum")
            ],
        )
        self.assertEqual((manifest["records"], manifest["characters"]), (10, characters.total()))
        self.assertEqual([file["records"] for file in manifest["files"]], [3, 3, 4])
        tasks = [cd.Task.from_config(config) for config in manifest["arguments"]["tasks"]]
        self.assertEqual(list(TextDataset(tasks, 10)), list(self.dataset))

    def test_a_large_shard_has_several_row_groups(self):
        dataset = TextDataset({"minimum": [4]}, 9000)
        write_shards(dataset, self.folder, 1)
        (path,) = self.folder.glob("*.parquet")
        self.assertEqual(pyarrow.parquet.read_metadata(path).num_row_groups, 2)
        self.assertEqual([record["id"] for record in records_in(self.folder)], list(range(9000)))

    def test_shares_threads_and_the_command_write_the_same_bytes(self):
        write_shards(self.dataset, self.folder, 3)
        with concurrent.futures.ThreadPoolExecutor(3) as threads:
            write_shards(self.dataset, self.root / "threads", 3, executor=threads)
        said = [
            run(*COMMAND, "--out", self.root / "shares", "--share", f"{number}/4")[:2]
            for number in (4, 3, 1, 2, 2)
        ]
        self.assertEqual({status for status, _ in said}, {0})
        self.assertEqual(["nothing to do" in line for _, line in said], [1, 0, 0, 0, 1])
        for other in ("threads", "shares"):
            self.assertEqual(disk.tree(self.root / other), disk.tree(self.folder))

    @pytest.mark.slow
    def test_processes_write_the_same_bytes(self):
        write_shards(self.dataset, self.folder, 3)
        context = multiprocessing.get_context("spawn")
        with concurrent.futures.ProcessPoolExecutor(2, context) as pool:
            write_shards(self.dataset, self.root / "pool", 3, executor=pool)
        self.assertEqual(disk.tree(self.root / "pool"), disk.tree(self.folder))

    def test_an_incomplete_folder_lists_every_shard_and_has_no_manifest(self):
        self.assertEqual(write_shards(self.dataset, self.folder, 3, share=(2, 3)), (1, 0, 2))
        visible = sorted(path.name for path in self.folder.glob("[!.]*"))
        self.assertEqual(visible, ["README.md", "train-00001-of-00003.parquet"])
        self.assertEqual((self.folder / "README.md").read_text().count("-of-00003.parquet"), 3)

    @parameterized.parameters(
        "--seed 1",
        "--hints",
        "--decimals 2",
        "--count 11",
        "--lengths 5",
        "--shards 4",
        "--format jsonl",
        "--weights 1 2",
        "--keep-validation",
        "--exclude-trivial",
        f"--exclude {STORED / 'train-00000-of-00003.jsonl'}",
    )
    def test_other_arguments_are_refused(self, flags):
        write_shards(self.dataset, self.folder, 3, share=(1, 3))
        before = disk.tree(self.folder)
        status, _, said = run(*COMMAND, "--out", self.folder, *flags.split(maxsplit=2))
        self.assertEqual(status, 2)
        self.assertIn("was begun with other arguments", said)
        self.assertEqual(disk.tree(self.folder), before)

    @pytest.mark.slow
    def test_another_function_of_the_same_name_is_refused(self):
        def dataset(p):
            def graph(key, n):
                return jnp.triu(jax.random.bernoulli(key, p, (n, n)), 1)

            return TextDataset(cd.make("bfs", 5, graph=graph), 4)

        write_shards(dataset(0.3), self.folder, 2, share=(1, 2))
        with self.assertRaisesRegex(FileExistsError, "other arguments"):
            write_shards(dataset(0.8), self.folder, 2)
        self.assertEqual(write_shards(dataset(0.3), self.folder, 2), (1, 1, 0))

    @pytest.mark.slow
    def test_an_own_algorithm_whose_answers_changed_is_refused(self):
        class Mended(own_algorithms.Countdown):
            def outputs(self, problem, state):
                return {"mean": problem.key.max()}

        old, new = (
            TextDataset({own_algorithms.register(self, algorithm): [4]}, 4, high=0.5)
            for algorithm in (own_algorithms.Countdown, Mended)
        )
        for share in ((1, 2), (2, 2)):
            self.assertEqual(write_shards(old, self.folder, 2, share=share).written, 1)
            with self.assertRaisesRegex(FileExistsError, "your code's records"):
                write_shards(new, self.folder, 2)

    def test_the_command_takes_tasks_and_weights(self):
        tasks = ["minimum(length=4)", "bfs(length=4)"]
        flags = ["--weights", 3, 1, "--count", 12, "--keep-validation", "--shards", 2]
        self.assertEqual(run("text", *tasks, *flags, "--out", self.folder)[0], 0)
        dataset = TextDataset(LENGTHS, 12, weights=[3, 1], exclude_validation=False)
        self.assertEqual(records_in(self.folder), records_of(dataset))

    @parameterized.parameters(
        ("--shards 2 --each", "--each does not go with --shards"),
        ("--shards 2 --preset val", "--preset does not go with --shards"),
        ("--shards 2 --max-chars 0", "--max-chars does not go with --shards"),
        ("--shards 2 --overwrite", "Delete the folder"),
        ("--shards 2 --out -", "writes a folder"),
        ("--shards 2 --share 0/2", "I from 1 to N"),
        ("--shards 0", "shards must be between"),
        ("--shards 5 --count 4", "4 records cannot fill 5 shards"),
        ("--shards 2 --weights 1 2", "Give 1: one for each"),
        ("--share 1/2", "--share is for a corpus"),
        ("--exclude-trivial", "--exclude-trivial is for a corpus"),
    )
    def test_bad_options_are_refused_before_the_folder_is_made(self, flags, message):
        status, _, said = run("text", "minimum", "--out", self.folder, *flags.split())
        self.assertEqual(status, 2)
        self.assertIn(message, said)
        self.assertFalse(self.folder.exists())

    def test_one_file_is_not_named_as_parquet(self):
        status, _, said = run("text", "minimum", "--out", self.root / "train.parquet")
        self.assertEqual(status, 2)
        self.assertIn("For Parquet, give --shards", said)
        self.assertEmpty(disk.tree(self.root))

    def test_bad_arguments_are_refused_before_the_folder_is_made(self):
        with self.assertRaisesRegex(TypeError, "must be a TextDataset"):
            write_shards(list(self.dataset), self.folder, 1)
        with self.assertRaisesRegex(ValueError, "Did you mean 'jsonl'"):
            write_shards(self.dataset, self.folder, 1, format="json")
        with (
            mock.patch.dict(sys.modules, {"pyarrow.parquet": None}),
            self.assertRaisesRegex(ImportError, r"clrs-data\[parquet\]"),
        ):
            write_shards(self.dataset, self.folder, 1)
        self.assertFalse(self.folder.exists())

    def test_a_task_that_validation_takes_nearly_whole_is_refused_before_the_folder_is_made(self):
        arguments = ["minimum", "bfs(p=0.001)", "--lengths", 4, "--count", 10, "--shards", 2]
        status, _, said = run("text", *arguments, "--out", self.folder)
        self.assertEqual(status, 2)
        self.assertRegex(said, "98% of bfs's draws at length 4.*--keep-validation")
        self.assertFalse(self.folder.exists())
        self.assertEqual(run("text", *arguments, "--out", self.folder, "--keep-validation")[0], 0)

    def test_format_1_is_written_and_resumed(self):
        write_shards(self.dataset, self.folder, 3, format="jsonl")
        self.assertEqual(disk.files(self.folder), disk.files(STORED))
        copy = shutil.copytree(STORED, self.root / "copy")
        (copy / "train-00001-of-00003.jsonl").unlink()
        self.assertEqual(write_shards(self.dataset, copy, 3, format="jsonl"), (1, 2, 0))
        self.assertEqual(disk.files(copy), disk.files(STORED))

    @pytest.mark.slow
    def test_memory_does_not_grow_with_a_shard(self):
        printed = child.run(
            """
            import sys
            from benchmarks.memory import peak_bytes
            from clrs_data.clrs_text import TextDataset, write_shards
            for size in (30_000, 90_000):
                dataset = TextDataset({"insertion_sort": [16]}, size, use_hints=True)
                write_shards(dataset, f"{sys.argv[1]}/{size}", 1)
                print(peak_bytes())
            """,
            self.root,
        )
        smaller, larger = map(int, printed.split())
        self.assertLess(larger - smaller, 50e6)  # Its further records hold 200 MB of text.


if __name__ == "__main__":
    absltest.main()
