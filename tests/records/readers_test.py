import gzip
import pickle
import struct
import subprocess
import sys
import tracemalloc
import zlib

import hypothesis
import pytest
from absl.testing import parameterized
from hypothesis import strategies as st

from clrs_data import records
from clrs_data.records import _tfrecord
from tests import disk, temporary

COMPRESS = {None: bytes, "GZIP": gzip.compress, "ZLIB": zlib.compress}
compressions = st.sampled_from(list(COMPRESS))
buffer_sizes = st.sampled_from([None, 0, 1, 5000, 2**50])
record_lists = st.lists(st.binary(max_size=12), max_size=4)


def read_until_error(dataset):
    found = []
    try:
        found.extend(dataset)
    except ValueError as error:
        return found, str(error)
    return found, None


def peak_memory(function):
    tracemalloc.start()
    try:
        return function(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


class FileTestCase(parameterized.TestCase):
    def setUp(self):
        self.folder = temporary.folder(self)
        self.path = self.folder / "data"

    def write(self, items, compression=None):
        with records.TFRecordWriter(self.path, compression) as writer:
            for item in items:
                writer.write(item)
        return self.path.read_bytes()


class TFRecordTest(FileTestCase):
    def test_known_bytes(self):
        expected = "0000000000000000 29039807 d8ea82a2 0300000000000000 b099490e 616263 6e57f121"
        self.assertEqual(self.write([b"", b"abc"]), bytes.fromhex(expected))

    @hypothesis.given(record_lists, st.sampled_from([1, 9000]), compressions, buffer_sizes)
    def test_round_trip(self, items, scale, compression, buffer_size):
        items = [item * scale for item in items]
        self.write(items, compression)
        dataset = records.TFRecordDataset([self.path, str(self.path)], compression, buffer_size)
        self.assertEqual(list(dataset), items * 2)
        self.assertEqual(list(pickle.loads(pickle.dumps(dataset))), items * 2)

    @hypothesis.settings(max_examples=20)
    @hypothesis.given(record_lists, compressions)
    def test_no_cut_yields_a_wrong_record(self, items, compression):
        data = self.write(items, compression)
        boundaries = {0} if compression else set(_tfrecord.record_offsets(self.path))
        for size in range(len(data)):
            self.path.write_bytes(data[:size])
            found, error = read_until_error(records.TFRecordDataset(self.path, compression))
            self.assertEqual(found, items[: len(found)])
            self.assertEqual(error is None, size in boundaries)

    @hypothesis.settings(max_examples=20)
    @hypothesis.given(record_lists, compressions, st.integers(1, 255))
    def test_no_flip_yields_a_wrong_record(self, items, compression, mask):
        data = self.write(items, compression)
        for at, byte in enumerate(data):
            self.path.write_bytes(data[:at] + bytes([byte ^ mask]) + data[at + 1 :])
            found, error = read_until_error(records.TFRecordDataset(self.path, compression))
            self.assertEqual(found, items[: len(found)])
            if not (compression and found == items):  # A gzip date, say, is not checked.
                self.assertStartsWith(error, f"{self.path}, offset ")

    @parameterized.parameters((2**63, "past the limit"), (2**31 - 1, "truncated"))
    def test_a_false_length_is_not_allocated(self, length, message):
        packed = struct.pack("<Q", length)
        self.path.write_bytes(packed + _tfrecord._checksum(packed) + b"abc")
        (_, error), peak = peak_memory(lambda: read_until_error(records.TFRecordDataset(self.path)))
        self.assertIn(message, error)
        self.assertLess(peak, 2**27)

    @parameterized.product(written=list(COMPRESS), given=list(COMPRESS))
    def test_the_right_compression_type_is_named(self, written, given):
        self.write([b"abc"], written)
        _, error = read_until_error(records.TFRecordDataset(self.path, given))
        if written == given:
            self.assertIsNone(error)
        else:
            self.assertEndsWith(error, f"Try compression_type={written!r}.")

    @parameterized.parameters(0x9C78, 0x088B1F)
    def test_a_length_that_spells_a_compression_header(self, length):
        self.write([bytes(length)])
        self.assertEqual(list(records.TFRecordDataset(self.path)), [bytes(length)])

    @hypothesis.given(record_lists)
    def test_random_access(self, items):
        self.write(items)
        offsets = _tfrecord.record_offsets(self.path)[::-1]
        self.assertEqual([_tfrecord.read_record_at(self.path, at) for at in offsets], items[::-1])

    def test_random_access_finds_damage(self):
        data = self.write([b"abc", b"def"])
        self.path.write_bytes(data.replace(b"abc", b"abd")[:-1])
        with self.assertRaisesRegex(ValueError, "offset 19: the record is truncated"):
            _tfrecord.record_offsets(self.path)
        with self.assertRaisesRegex(ValueError, "offset 0: the record fails its checksum"):
            _tfrecord.read_record_at(self.path, 0)


class WriterTest(FileTestCase):
    def test_an_error_leaves_the_old_file(self):
        old = self.write([b"old"])
        with self.assertRaisesRegex(TypeError, "serialize_example"):
            self.write([b"new", "text"])
        self.assertEqual([path.read_bytes() for path in self.folder.iterdir()], [old])

    @disk.posix_only
    @pytest.mark.slow
    def test_a_swallowed_write_error_leaves_nothing(self):
        script = f"""
import contextlib, resource
from clrs_data import records
with records.TFRecordWriter({str(self.path)!r}) as writer:
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    with contextlib.suppress(OSError):
        writer.write(bytes(100_000))
    resource.setrlimit(resource.RLIMIT_FSIZE, limits)
"""
        # Without -B, an import under that limit leaves a truncated .pyc for every later test.
        command = [sys.executable, "-B", "-c", script]
        result = subprocess.run(command, capture_output=True, text=True)
        self.assertIn("a write to it failed", result.stderr)
        self.assertEmpty(list(self.folder.iterdir()))

    @disk.posix_only
    def test_an_open_file_is_appended_to(self):
        self.write([b"old"])
        with (
            self.path.open("ab") as file,
            records.TFRecordWriter(f"/dev/fd/{file.fileno()}") as writer,
        ):
            writer.write(b"new")
        self.assertEqual(list(records.TFRecordDataset(self.path)), [b"old", b"new"])

    def test_refusals(self):
        with self.assertRaisesRegex(ValueError, "inside `with"):
            records.TFRecordWriter(self.path).write(b"")
        with self.assertRaisesRegex(ValueError, "compression_type must be"):
            records.TFRecordWriter(self.path, "gzip")
        with self.assertRaisesRegex(IsADirectoryError, "name a file"):
            self.enterContext(records.TFRecordWriter(self.folder))


class OtherReadersTest(FileTestCase):
    @hypothesis.given(
        st.lists(st.text("ab\r\0é").map(lambda line: line.rstrip("\r").encode())),
        st.sampled_from([b"\n", b"\r\n"]),
        compressions,
        buffer_sizes,
    )
    def test_lines(self, lines, ending, compression, buffer_size):
        self.path.write_bytes(COMPRESS[compression](b"".join(line + ending for line in lines)))
        self.assertEqual(list(records.TextLineDataset(self.path, compression, buffer_size)), lines)

    @parameterized.parameters(1, 2000)
    def test_text_that_begins_like_zlib(self, count):
        self.path.write_bytes(b"x^2\n" * count)
        self.assertEqual(list(records.TextLineDataset(self.path)), [b"x^2"] * count)

    @parameterized.product(compression=["GZIP", "ZLIB"], count=[1, 20_000])
    def test_compressed_text_is_not_taken_for_lines(self, compression, count):
        self.path.write_bytes(COMPRESS[compression](b"".join(b"%d\n" % i for i in range(count))))
        with self.assertRaisesRegex(ValueError, f"Try compression_type='{compression}'"):
            next(iter(records.TextLineDataset(self.path)))

    def test_lines_do_not_join_across_files(self):
        self.path.write_bytes(b"a\nb")
        self.assertEqual(list(records.TextLineDataset([self.path] * 2)), [b"a", b"b"] * 2)

    @hypothesis.given(
        st.lists(st.binary(min_size=3, max_size=3)), st.binary(), st.binary(), compressions
    )
    def test_fixed_length(self, items, header, footer, compression):
        self.path.write_bytes(COMPRESS[compression](header + b"".join(items) + footer))
        dataset = records.FixedLengthRecordDataset(
            [self.path] * 2, 3, len(header), len(footer), compression_type=compression
        )
        self.assertEqual(list(dataset), items * 2)

    @parameterized.parameters(
        (13, "offset 8: a partial record of 1 bytes"), (5, "shorter than its header and footer")
    )
    def test_fixed_length_names_the_place_where_the_sizes_stop_fitting(self, size, message):
        self.path.write_bytes(bytes(size))
        with self.assertRaisesRegex(ValueError, message):
            list(records.FixedLengthRecordDataset(self.path, 3, header_bytes=2, footer_bytes=4))

    def test_a_missing_file_fails_before_any_record(self):
        self.path.write_bytes(b"a\n")
        with self.assertRaisesRegex(FileNotFoundError, "absent"):
            next(iter(records.TextLineDataset([self.path, self.folder / "absent"])))

    def test_no_files(self):
        self.assertEmpty(list(records.TFRecordDataset([])))

    @parameterized.parameters(None, "GZIP")
    def test_memory_is_constant(self, compression):
        size = len(self.write([bytes(9999) + b"\n"] * 1000))
        self.path.write_bytes(COMPRESS[compression](self.path.read_bytes()))
        for dataset in (
            records.TFRecordDataset(self.path, compression),
            records.TextLineDataset(self.path, compression),
            records.FixedLengthRecordDataset(self.path, 1000, compression_type=compression),
        ):
            total, peak = peak_memory(lambda dataset=dataset: sum(map(len, dataset)))
            self.assertGreater(total, 0.99 * size)
            self.assertLess(peak, size / 10)
