"""Round trips with live TensorFlow."""

import gzip

import jax.numpy as jnp
import numpy as np
import pytest
import tensorflow as tf
from absl.testing import parameterized
from tensorflow.core.framework import types_pb2
from tensorflow.core.protobuf import meta_graph_pb2, saved_model_pb2

from clrs_data import records
from clrs_data._checking._compare import compare, compare_trees
from clrs_data._loading._dataset import Dataset
from clrs_data.specs._signature import TensorInfo
from tests import temporary

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

EXACT = {"rtol": 0, "atol": 0}


def rows():
    random = np.random.default_rng(0)
    return [
        {
            "floats": random.normal(size=size).astype(np.float32),
            "small": random.integers(0, 128, size),
            "large": random.integers(-(2**63), 2**63 - 1, size),
            "bytes": np.array([random.bytes(size), b"\0"], object),
        }
        for size in (0, 1, 50, 20_000, 3)
    ]


def tf_serialize(row):
    example = tf.train.Example()
    for key, column in row.items():
        kind = {"f": "float_list", "i": "int64_list", "O": "bytes_list"}[column.dtype.kind]
        getattr(example.features.feature[key], kind).value.extend(column.tolist())
    return example.SerializeToString()


def tf_parse(record):
    dtypes = {"floats": tf.float32, "small": tf.int64, "large": tf.int64, "bytes": tf.string}
    features = {key: tf.io.VarLenFeature(dtype) for key, dtype in dtypes.items()}
    return {key: v.values for key, v in tf.io.parse_single_example(record, features).items()}


class RecordsTest(parameterized.TestCase):
    def setUp(self):
        self.path = temporary.folder(self) / "data"

    def assert_same(self, ours, theirs):
        self.assertNotEmpty(list(compare(ours, theirs, **EXACT)))

    @parameterized.parameters("", "GZIP", "ZLIB")
    def test_tensorflow_reads_ours(self, compression):
        with records.TFRecordWriter(self.path, compression) as writer:
            for row in rows():
                writer.write(records.serialize_example(row))
        theirs = tf.data.TFRecordDataset(str(self.path), compression).map(tf_parse)
        self.assert_same(rows(), theirs.as_numpy_iterator())

    @parameterized.parameters("", "GZIP", "ZLIB")
    def test_we_read_tensorflows(self, compression):
        with tf.io.TFRecordWriter(str(self.path), compression) as writer:
            for row in rows():
                writer.write(tf_serialize(row))
        ours = records.TFRecordDataset(self.path, compression).map(records.parse_example)
        self.assert_same(ours, rows())

    @parameterized.parameters(
        ("TextLineDataset", {}),
        ("FixedLengthRecordDataset", {"record_bytes": 7, "header_bytes": 3, "footer_bytes": 11}),
    )
    def test_other_readers(self, name, options):
        self.path.write_bytes(gzip.compress(b"a\r\n\nbc\n" * 300))
        ours, theirs = (
            getattr(module, name)([str(self.path)] * 2, compression_type="GZIP", **options)
            for module in (records, tf.data)
        )
        self.assert_same(ours, theirs.as_numpy_iterator())

    def test_padded_batches(self):
        theirs = tf.data.Dataset.from_tensor_slices([tf_serialize(row) for row in rows()])
        values = {"floats": 0.5, "small": np.int64(-1), "large": np.int64(7), "bytes": b""}
        shapes = {"floats": [None], "small": [None], "large": [20_001], "bytes": [3]}
        theirs = theirs.map(tf_parse).repeat(2).padded_batch(3, shapes, values)
        ours = Dataset(rows()).repeat(2).batch(3, pad={k: (shapes[k], values[k]) for k in shapes})
        self.assert_same(ours, theirs.as_numpy_iterator())

    def test_exported_model(self):
        model = tf.Module()
        spec = tf.TensorSpec([None, 4], tf.float32, "input_pos")
        model.call = tf.function(lambda x: {"output_pi": tf.argmax(x, 1)}, input_signature=[spec])
        tf.saved_model.save(model, str(self.path), signatures=model.call)
        signature = records.read_signatures(self.path)["serving_default"]
        expected = TensorInfo("serving_default_input_pos:0", "float32", (None, 4))
        self.assertEqual(signature.inputs, {"input_pos": expected})
        self.assertEqual(signature.outputs["output_pi"].shape, (None,))

        saved = saved_model_pb2.SavedModel.FromString((self.path / "saved_model.pb").read_bytes())
        message = saved.meta_graphs[0].signature_def["serving_default"]
        for proto in (message, message.SerializeToString()):
            compare_trees(records.signature_from_proto(proto), signature)
        self.assertEqual(records.signature_from_proto(message.inputs["input_pos"]), expected)

    def test_every_dtype(self):
        for name, number in types_pb2.DataType.items():
            ours = records.signature_from_proto(meta_graph_pb2.TensorInfo(dtype=number)).dtype
            if name.removesuffix("_REF") in ("DT_INVALID", "DT_RESOURCE", "DT_VARIANT"):
                self.assertEqual(ours, np.void)
            else:
                theirs = jnp.dtype(tf.as_dtype(number).as_numpy_dtype)
                self.assertEqual(ours, theirs[0] if theirs.names else theirs, name)
