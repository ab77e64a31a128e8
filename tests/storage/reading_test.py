import itertools
import os
import pickle
from unittest import mock

import hypothesis
import jax
import numpy as np
from absl.testing import parameterized
from hypothesis import strategies as st

from clrs_data import SPECS, chunkify, compare_trees, records
from clrs_data._batches import flat
from clrs_data._storage import _order, metadata, reading
from clrs_data._storage._splits import benchmark_split
from clrs_data.dataset import (
    create_chunked_dataset,
    create_dataset,
    get_clrs_folder,
    get_dataset_gcp_url,
)
from tests import disk, shared_data, temporary
from tests.storage import small
from tests.storage.small import COUNT, NAME

INFO, FEATURES, SETTINGS = "dataset_info.json", "features.json", "clrs_data.json"
SHARD = "clrs_dataset-val.tfrecord-00000-of-00001"
SPLIT = ("splits", 0)
TENSOR = ("featuresDict", "features", "hint_d", "tensor")
DIMENSIONS = (*TENSOR, "shape", "dimensions")


def first_batch(root, batch_size=4, name=NAME):
    return next(iter(create_dataset(root, name, "val", batch_size)[0]))


def set_value(path, keys, value):
    with small.edited(path) as document:
        for key in keys[:-1]:
            document = document[key]
        document[keys[-1]] = value


class ReadingTest(parameterized.TestCase):
    @parameterized.parameters("bfs", "bellman_ford")
    def test_folders_built_by_dm_clrs(self, name):
        root = shared_data.path("tfds_clrs")
        dataset, count, spec = create_dataset(root, name, "val", 32)
        self.assertEqual((count, list(spec.items())), (32, list(SPECS[name].items())))
        with np.load(root / f"{name}_val.create_dataset.npz") as stored:
            expected = {
                key: data.swapaxes(0, 1) if flat.is_hint(key) else data
                for key, data in stored.items()
            }
        batch = next(iter(dataset))
        compare_trees(flat.flatten(batch), expected, rtol=0, atol=0, check_dtypes=False)
        self.assertEqual([p.name for p in batch.features.inputs], ["A", "adj", "pos", "s"])

    @parameterized.product(cache_bytes=(0, reading.CACHE_BYTES), batch_size=(7, 50))
    def test_batches_wrap_round(self, cache_bytes, batch_size):
        self.enterContext(mock.patch.object(reading, "CACHE_BYTES", cache_bytes))
        root = temporary.folder(self)
        small.save(root)
        dataset, count, _ = create_dataset(root, NAME, "val", batch_size)
        batches = list(pickle.loads(pickle.dumps(dataset)).take(8))
        order = np.resize(_order.stored_order("val", COUNT), (8, batch_size))
        compare_trees(batches, [small.picked(small.pool(), numbers) for numbers in order])
        self.assertTrue(all(isinstance(leaf, jax.Array) for leaf in jax.tree.leaves(batches)))
        self.assertEqual(count, COUNT)
        with self.assertRaisesRegex(TypeError, "endless"):
            len(dataset)

    @parameterized.parameters(
        (False, [*range(16), *range(20, 36), *range(16, 20), *range(36, 40)]), (True, range(40))
    )
    def test_shards(self, disable_shuffling, records_read):
        root = temporary.folder(self)
        with mock.patch.object(_order, "shard_lengths", return_value=[20, 20]):
            folder = small.save(root)
        set_value(folder / INFO, ["disableShuffling"], disable_shuffling)
        numbers = _order.stored_order("val", COUNT)[list(records_read)]
        compare_trees(first_batch(root, COUNT), small.picked(small.pool(), numbers))

    def test_a_missing_split_is_generated(self):
        expected = small.picked(benchmark_split("bfs", "val"), _order.stored_order("val", 32))
        compare_trees(first_batch(temporary.folder(self) / "new", 32, "bfs"), expected)

    def test_an_older_folder_lacks_a_hint(self):
        root, folder = small.copy_of_stored(self)
        with small.edited(folder / FEATURES) as document:
            del document["featuresDict"]["features"]["hint_msk"]
        dataset, _, spec = create_dataset(root, NAME, "val", 2)
        self.assertEqual([p.name for p in next(iter(dataset)).features.hints], ["d", "pi_h"])
        self.assertEqual(SPECS[NAME].keys() - spec.keys(), {"msk"})

    def test_chunks(self):
        chunks, spec = create_chunked_dataset(small.STORED, NAME, "val", 3, 5)
        expected = chunkify(create_dataset(small.STORED, NAME, "val", 3)[0], 5)
        compare_trees(*(list(itertools.islice(each, 4)) for each in (chunks, expected)))
        self.assertEqual(spec, SPECS[NAME])

    def test_names_of_the_archive(self):
        self.assertEqual(get_clrs_folder(), "CLRS30_v1.0.0")
        self.assertEndsWith(get_dataset_gcp_url(), "/dm-clrs/CLRS30_v1.0.0.tar.gz")

    @parameterized.parameters(
        (("../bfs", "val", 1), "Unknown algorithm"),
        ((NAME, "../val", 1), "Unknown split"),
        ((NAME, "val", 0), "batch_size must be at least 1"),
        ((NAME, "val", 10**12), "over the memory limit"),
    )
    def test_bad_arguments(self, arguments, message):
        with self.assertRaisesRegex(ValueError, message):
            create_dataset(small.STORED, *arguments)


class DamageTest(parameterized.TestCase):
    def setUp(self):
        self.root, self.folder = small.copy_of_stored(self)

    def assert_refused(self, message):
        with self.assertRaisesRegex(ValueError, message):
            first_batch(self.root)

    @parameterized.parameters(
        (SETTINGS, ["format_version"], 3, "format version 3.*Upgrade"),
        (SETTINGS, ["format_version"], "1", "format_version must be"),
        (INFO, ["name"], "../other", "name is '../other'"),
        (INFO, ["fileFormat"], "riegeli", "fileFormat is 'riegeli'"),
        (INFO, ["splits"], [], "number of splits"),
        (INFO, [*SPLIT, "name"], "../val", "Unknown split"),
        (INFO, [*SPLIT, "filepathTemplate"], "../{SPLIT}", "filepathTemplate is"),
        (INFO, [*SPLIT, "shardLengths"], [], "number of samples"),
        (INFO, [*SPLIT, "shardLengths"], "4", "type of shardLengths"),
        (INFO, [*SPLIT, "shardLengths"], [-1], "shardLengths must be"),
        (INFO, [*SPLIT, "shardLengths"], [10**15], "too small"),
        (INFO, [*SPLIT, "shardLengths"], [2, 2], "no such file"),
        (INFO, [*SPLIT, "numBytes"], "5", "bytes, not 5"),
        (FEATURES, ["featuresDict"], {}, "lacks 'features'"),
        (FEATURES, DIMENSIONS, [10**9, 10**9], "too small"),
        (FEATURES, DIMENSIONS, [0, 10**18], "shape of 'hint_d' must be"),
        (FEATURES, DIMENSIONS, ["-1", "3"], "shape of 'hint_d' must be"),
        (FEATURES, DIMENSIONS, [], "rank of 'hint_d'"),
        (FEATURES, DIMENSIONS, [1] * 100, "rank of 'hint_d'"),
        (FEATURES, DIMENSIONS, [1, 9], "hints differ"),
        (FEATURES, [*DIMENSIONS, 1], 2, "'hint_d' is not numbers of shape"),
        (FEATURES, [*TENSOR, "dtype"], "string", "not numbers"),
        (FEATURES, [*TENSOR, "encoding"], "zlib", "encoding of 'hint_d'"),
    )
    def test_metadata(self, file, keys, value, message):
        set_value(self.folder / file, keys, value)
        self.assert_refused(message)

    @parameterized.product(
        file=(INFO, FEATURES, SETTINGS), text=(b"", b"[]", b"{}", b"\xff", b"[" * 10**5)
    )
    def test_files_that_are_not_metadata(self, file, text):
        (self.folder / file).write_bytes(text)
        self.assert_refused(f"Cannot read .*{file}")

    def test_huge_metadata(self):
        os.truncate(self.folder / INFO, 2**33)
        self.assert_refused("larger than 4 MiB")

    @parameterized.parameters(INFO, FEATURES, SHARD)
    def test_missing_file(self, file):
        (self.folder / file).unlink()
        self.assert_refused(f"{file}: there is no such file")

    @parameterized.parameters(INFO, SHARD)
    def test_link_out_of_the_folder(self, file):
        disk.link(self.folder / file, (self.folder / file).rename(self.root / "outside"))
        self.assert_refused("leads out of its folder")

    @parameterized.parameters(("hint_x", r"no probes \['hint_x'\]"), ("hint_A", "no probes"))
    def test_unknown_probe(self, key, message):
        with small.edited(self.folder / FEATURES) as document:
            document["featuresDict"]["features"][key] = document["featuresDict"]["features"][
                "hint_d"
            ]
        self.assert_refused(message)

    @parameterized.parameters("input_A", "output_pi", "lengths")
    def test_missing_probe(self, key):
        with small.edited(self.folder / FEATURES) as document:
            del document["featuresDict"]["features"][key]
        self.assert_refused(f"lacks .'{key}'")

    @parameterized.product(length=(3, 5), cache_bytes=(0, reading.CACHE_BYTES))
    def test_wrong_count(self, length, cache_bytes):
        self.enterContext(mock.patch.object(reading, "CACHE_BYTES", cache_bytes))
        (self.folder / SETTINGS).unlink()
        set_value(self.folder / INFO, [*SPLIT, "shardLengths"], [length])
        with self.assertRaisesRegex(ValueError, f"does not hold the {length} records"):
            first_batch(self.root, length)

    def test_records_that_are_not_examples(self):
        (self.folder / SETTINGS).unlink()
        with records.TFRecordWriter(self.folder / SHARD) as writer:
            writer.write(b"\xff" * 5000)
        self.assert_refused(f"{SHARD}: a record is not")

    @hypothesis.given(st.sampled_from((INFO, FEATURES, SETTINGS, SHARD)), st.data())
    def test_a_changed_byte_is_refused_or_harmless(self, file, data):
        path = self.folder / file
        sound = path.read_bytes()
        place = data.draw(st.integers(0, len(sound) - 1))
        path.write_bytes(sound[:place] + data.draw(st.binary(max_size=1)) + sound[place + 1 :])
        try:
            batch = first_batch(self.root)
        except ValueError as error:
            self.assertIn(str(metadata.split_folder(self.root, NAME, "val")), str(error))
        else:
            compare_trees(batch, first_batch(small.STORED))
        finally:
            path.write_bytes(sound)
