"""A corpus of shards: written on a Dask cluster, and read by datasets and by Grain."""

import itertools
import shutil
from unittest import mock

import datasets
import grain
import pytest
import torch
from absl.testing import parameterized

from clrs_data.clrs_text import TextDataset, write_shards
from tests import disk, temporary
from tests.clrs_text.corpus_test import LENGTHS, STORED, records_of
from tests.integrations import clusters

datasets.config.HF_HUB_OFFLINE = True  # Not in the environment: other tests download a model.

pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning")  # It leaves JSON files open.


class CorpusTest(parameterized.TestCase):
    def setUp(self):
        self.root = temporary.folder(self)
        self.folder = self.root / "corpus"
        self.dataset = TextDataset(LENGTHS, 10)

    def load(self, folder, **options):
        return datasets.load_dataset(str(folder), cache_dir=str(self.root / "cache"), **options)

    @parameterized.parameters("parquet", "jsonl")
    def test_datasets_reads_the_records_and_nothing_else(self, kind):
        write_shards(self.dataset, self.folder, 3, format=kind)
        first = self.folder / f"train-00000-of-00003.{kind}"
        leftover = self.folder / ".shards/scratch/killed"
        leftover.mkdir()
        shutil.copy(first, leftover)
        expected = records_of(self.dataset)

        loaded = self.load(self.folder)
        self.assertEqual(list(loaded), ["train"])
        self.assertEqual(loaded["train"].to_list(), expected)
        self.assertEqual(list(self.load(self.folder, split="train", streaming=True)), expected)
        self.assertEqual(list(grain.MapDataset.source(loaded["train"])), expected)

    def test_datasets_reads_format_1(self):
        self.assertEqual(self.load(STORED, split="train").to_list(), records_of(self.dataset))

    @parameterized.product(kind=["parquet", "jsonl"], streaming=[False, True])
    def test_datasets_refuses_an_incomplete_folder(self, kind, streaming):
        write_shards(self.dataset, self.folder, 3, format=kind, share=(1, 2))
        with self.assertRaisesRegex(FileNotFoundError, "train-00001-of-00003"):
            self.load(self.folder, streaming=streaming)

    def test_grain_reads_the_parquet_files(self):
        write_shards(self.dataset, self.folder, 3)
        paths = sorted(map(str, self.folder.glob("*.parquet")))
        shards = [grain.experimental.ParquetIterDataset(path) for path in paths]
        self.assertEqual(list(itertools.chain(*shards)), records_of(self.dataset))

    def test_loaders_take_many_items_in_one_call(self):
        expected = list(self.dataset)
        with mock.patch.object(TextDataset, "__getitem__", side_effect=AssertionError):
            loader = torch.utils.data.DataLoader(self.dataset, batch_size=10, collate_fn=list)
            self.assertEqual(list(loader), [expected])
            self.assertEqual(grain.MapDataset.source(self.dataset)._getitems(range(10)), expected)

    def test_dask_writes_the_same_bytes_though_a_worker_is_killed(self):
        dataset = TextDataset(LENGTHS, 3000, weights=[2, 1])
        write_shards(dataset, self.root / "alone", 8)
        with clusters.two_workers() as client, clusters.one_killed(client, "train-*.parquet"):
            outcome = write_shards(dataset, self.folder, 8, executor=client.get_executor())
        self.assertEqual(outcome, (8, 0, 0))
        self.assertEqual(disk.tree(self.folder), disk.tree(self.root / "alone"))
