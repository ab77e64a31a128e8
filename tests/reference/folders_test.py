"""Stored splits, both ways, with live dm-clrs and TFDS."""

import itertools
from unittest import mock

import clrs
import hypothesis
import tensorflow as tf
from absl.testing import parameterized
from hypothesis import strategies as st
from tensorflow_datasets.core.utils import shard_utils

from clrs_data import CLRS_30_ALGS, compare_trees, dataset, make
from clrs_data._cli import main
from clrs_data._storage import _order, metadata, save_dataset
from clrs_data._storage._splits import SeededSplit, benchmark_split
from tests import disk, temporary


def take(iterator, count=3):
    return list(itertools.islice(iterator, count))


class FoldersTest(parameterized.TestCase):
    def setUp(self):
        self.root = temporary.folder(self)

    def assert_read_alike(self, our_root, their_root, name, split, batch_size):
        ours, *our_rest = dataset.create_dataset(our_root, name, split, batch_size)
        theirs, *their_rest = clrs.create_dataset(str(their_root), name, split, batch_size)
        self.assertEqual(our_rest, their_rest)
        compare_trees(take(ours), take(theirs.as_numpy_iterator()), check_dtypes=False)

    @parameterized.parameters(CLRS_30_ALGS)
    def test_dm_clrs_opens_ours(self, name):
        save_dataset(self.root, name, "test", length=5, num_samples=3)
        self.assert_read_alike(self.root, self.root, name, "test", 2)

    @parameterized.parameters(
        ("dijkstra", 2**26, 1),
        ("matrix_chain_order", 2**26, 1),
        ("segments_intersect", 2**18, 4),
        ("segments_intersect", 2**15, 32),
    )
    def test_both_build_the_same(self, name, shard_bytes, shards):
        self.enterContext(mock.patch.object(shard_utils.ShardConfig, "min_shard_size", shard_bytes))
        self.enterContext(mock.patch.object(_order, "SHARD_BYTES", shard_bytes))
        ours, theirs = self.root / "ours", self.root / "theirs"
        count = SeededSplit.of(name, "val").num_samples
        self.assert_read_alike(ours, theirs, name, "val", count - 1)
        self.assert_read_alike(theirs, ours, name, "val", count - 1)
        for root in (ours, theirs):
            self.assertLen(metadata.read(metadata.split_folder(root, name, "val")).shards, shards)
        self.assertEqual(main(["diff", str(ours), str(theirs)]), 0)

    def test_a_split_in_shards_opens_once_it_is_complete(self):
        def save(root, **options):
            return save_dataset(root, make("bfs", 6), "val", num_samples=400, **options)

        save(self.root / "alone")
        parts = self.root / "parts"
        folder = save(parts, shards=20, share=(1, 2))
        before = disk.tree(folder)
        with self.assertRaisesRegex(OSError, "Could not read dataset info"):
            clrs.create_dataset(str(parts), "bfs", "val", 1)
        self.assertEqual(disk.tree(folder), before)
        save(parts, shards=20, share=(2, 2))
        self.assert_read_alike(self.root / "alone", parts, "bfs", "val", 399)

    def test_chunks(self):
        ours, our_spec = dataset.create_chunked_dataset(self.root, "bfs", "val", 5, 7)
        theirs, their_spec = clrs.create_chunked_dataset(str(self.root), "bfs", "val", 5, 7)
        self.assertEqual(our_spec, their_spec)
        compare_trees(take(ours, 12), take(theirs, 12), check_dtypes=False)

    @parameterized.parameters(("kmp_matcher", 2048, 20), ("quicksort", 32, 16))
    def test_benchmark_split(self, name, count, length):
        theirs = clrs.build_sampler(name, count, length=length, seed=2)[0].next()
        compare_trees(benchmark_split(name, "val"), theirs, check_dtypes=False)

    def test_names_of_the_archive(self):
        self.assertEqual(dataset.get_clrs_folder(), clrs.get_clrs_folder())
        self.assertEqual(dataset.get_dataset_gcp_url(), clrs.get_dataset_gcp_url())


class OrderTest(parameterized.TestCase):
    @hypothesis.given(st.integers(32, 5000), st.integers(2**20, 2**35))
    def test_shard_lengths(self, count, num_bytes):
        shards = shard_utils.ShardConfig().get_number_shards(num_bytes - 16 * count, count)
        ends = list(itertools.accumulate(_order.shard_lengths(count, num_bytes)))
        self.assertEqual(ends, shard_utils.get_shard_boundaries(count, shards))

    @hypothesis.settings(max_examples=15)
    @hypothesis.given(st.lists(st.integers(1, 50), min_size=17, max_size=40))
    def test_interleave(self, lengths):
        bounds = list(itertools.pairwise([0, *itertools.accumulate(lengths)]))
        theirs = tf.data.Dataset.from_tensor_slices(tf.constant(bounds, tf.int64)).interleave(
            lambda pair: tf.data.Dataset.range(pair[0], pair[1]),
            cycle_length=16,
            block_length=16,
            num_parallel_calls=tf.data.AUTOTUNE,
        )
        ours = _order.interleave(itertools.starmap(range, bounds))
        self.assertEqual(list(ours), list(theirs.as_numpy_iterator()))
