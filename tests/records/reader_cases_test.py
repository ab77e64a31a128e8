"""Our readers against what TensorFlow made of the same files."""

import hashlib
import json

import numpy as np
from absl.testing import parameterized

from clrs_data import records
from tests import shared_data, temporary

READERS = {
    "tfrecord": records.TFRecordDataset,
    "text": records.TextLineDataset,
    "fixed": records.FixedLengthRecordDataset,
}
DTYPES = {"bytes_list": object, "float_list": np.float32, "int64_list": np.int64}
THREE = [b"aaaaa", b"bbbbb", b"ccccc"]

# Every deliberate difference: (reader, case, compression) -> (our records, our error if any).
DIFFERENCES = {
    # TensorFlow ends silently inside a record's header.
    **{
        ("tfrecord", f"third record cut to {size} of 21 bytes{suffix}", compression): (
            THREE[:2],
            "offset 42.*truncated",
        )
        for size in (1, 8, 11)
        for suffix, compression in (("", ""), (", then gzipped", "GZIP"))
    },
    ("tfrecord", "first record cut to 5", ""): ([], "offset 0.*truncated"),
    ("tfrecord", "trailing newline", ""): (THREE, "offset 63.*truncated"),
    # It ends silently where a compressed stream is cut.
    ("tfrecord", "gzip trailer missing", "GZIP"): (THREE, "truncated"),
    ("tfrecord", "zlib trailer missing", "ZLIB"): (THREE, "truncated"),
    ("tfrecord", "gzip stream cut at record boundary", "GZIP"): (THREE[:2], "truncated"),
    ("text", "gzip cut", "GZIP"): ([b"a", b"b"], "truncated"),
    # It drops the streams after an empty gzip member, or after the first ZLIB stream.
    ("tfrecord", "empty member between", "GZIP"): (THREE * 2, None),
    ("tfrecord", "2 zlib streams", "ZLIB"): (THREE * 2, None),
    ("text", "2 zlib streams", "ZLIB"): ([b"a", b"b", b"cca", b"b", b"cc"], None),
    # It takes an unknown compression type for none.
    **{
        ("tfrecord", "plain file", name): ([], "compression_type must be")
        for name in ("AUTO", "gzip", "BOGUS", "NONE")
    },
    # It gives compressed bytes as lines, or no records, under the wrong compression type.
    ("text", "gzip as plain", ""): ([], "Try compression_type='GZIP'"),
    ("fixed", "plain as gzip", "GZIP"): ([], "Try compression_type=None"),
    ("fixed", "zlib as gzip", "GZIP"): ([], "Try compression_type='ZLIB'"),
    # It deletes every CR; we remove only that of a CRLF.
    ("text", "lone_cr", ""): ([b"a\rb", b"c"], None),
    ("text", "small buffer", ""): ([b"ab", b"c\rd", b"ef"], None),
    ("text", "cr_only", ""): ([b"a\rb\r"], None),
    ("text", "crcrlf", ""): ([b"a\r", b"b"], None),
    ("text", "lead_cr", ""): ([b"\ra"], None),
    ("text", "just_cr", ""): ([b"\r"], None),
    ("text", "lf_then_cr", ""): ([b"a", b"\r"], None),
}


class ReaderCasesTest(parameterized.TestCase):
    def test_every_case(self):
        cases = json.loads(shared_data.path("tf_reader_cases.json").read_text())["cases"]
        path = temporary.folder(self) / "case.bin"
        keys = [(case["reader"], case["name"], case["compression_type"]) for case in cases]
        self.assertContainsSubset(DIFFERENCES, keys)
        for key, case in zip(keys, cases, strict=True):
            with self.subTest(str(key)):
                path.write_bytes(bytes.fromhex(case["file_hex"]))
                expected = [bytes.fromhex(record) for record in case["records_hex"]]
                error = case["error"] and r"case\.bin, offset \d+|must be"
                if key in DIFFERENCES:
                    self.assertIsNone(error, "TensorFlow fails too, so this is no difference.")
                    self.assertNotEqual(DIFFERENCES[key], (expected, None))
                    expected, error = DIFFERENCES[key]
                found, message = [], None
                try:
                    found.extend(READERS[key[0]](path, compression_type=key[2], **case["args"]))
                except ValueError as raised:
                    message = str(raised)
                self.assertEqual(found, expected)
                if error:
                    self.assertRegex(message or "", error)
                else:
                    self.assertIsNone(message)

    @parameterized.parameters(
        "mindspore_batch_test.data",
        "mindspore_bert5.data",
        "mindspore_dummy.tfrecord",
        "mindspore_test1.data",
        "mindspore_test1.data.gz",
        "mindspore_test1.data.zlib",
        "mindspore_text.tfrecord",
        "tfx_penguin_eval.tfrecord.gz",
    )
    def test_public_file(self, name):
        expected = json.loads(shared_data.path("records", f"{name}.expected.json").read_text())
        dataset = records.TFRecordDataset(
            shared_data.path("records", name), expected["compression_type"]
        )
        digests = [hashlib.sha256(record).hexdigest() for record in dataset]
        self.assertEqual(digests, expected["record_sha256"])
        for ours, theirs in zip(
            dataset.map(records.parse_example), expected["records"], strict=True
        ):
            self.assertCountEqual(ours, [key for key in theirs if theirs[key]["kind"]])
            for key, column in ours.items():
                self.assertEqual(column.dtype, DTYPES[theirs[key]["kind"]])
                values = [v.hex() if isinstance(v, bytes) else v for v in column.tolist()]
                self.assertEqual(values, theirs[key]["values"])
