"""TFRecord files. Each record is its length, a checksum, its data and another checksum."""

import contextlib
import struct
import zlib
from collections.abc import Iterator
from types import TracebackType
from typing import BinaryIO, Self

import numpy as np

from clrs_data._files import local_path, output_file
from clrs_data._loading import Dataset
from clrs_data.records._compression import WINDOW_BITS, parse_compression
from clrs_data.records._stream import Filename, Filenames, Stream, file_reader, open_stream

MAX_RECORD_BYTES = 2**31 - 1  # The largest protobuf message.
_LENGTH = struct.Struct("<Q")
_CHECKSUM = struct.Struct("<I")
_HEADER_BYTES = _LENGTH.size + _CHECKSUM.size
FRAMING_BYTES = _HEADER_BYTES + _CHECKSUM.size


class TFRecordDataset(Dataset):
    """The records of one or more TFRecord files, as `bytes`.

    Every checksum is verified. Damage is a ValueError with the file and offset, raised after the
    sound records before it. A record of 2 GiB or more is refused.

    Sound files read as in TensorFlow 2.22. These cases differ, and all but the last two hold for
    the other readers too:

    - A compressed stream that is cut, or that lacks its trailer, is an error.
    - Data after an empty gzip member, or after the first ZLIB stream, is read.
    - An unknown `compression_type`, such as "gzip" or "AUTO", is an error. So is a wrong one, and
      the error names the right one.
    - A missing file is a FileNotFoundError before the first record.
    - A file that ends inside a record's header is an error.
    - A bad checksum is reported at the offset of the record, where TensorFlow gives the data's.

    Args:
        filenames: One local path or several, read in order. Patterns are not expanded.
        compression_type: None or "" for plain files, "GZIP" or "ZLIB".
        buffer_size: Bytes to read ahead, kept between 4 KiB and 64 MiB. It affects only speed.
    """

    def __init__(
        self,
        filenames: Filenames,
        compression_type: str | None = None,
        buffer_size: int | None = None,
    ) -> None:
        super().__init__(file_reader(_split_records, filenames, compression_type, buffer_size))


class TFRecordWriter:
    """Writes a TFRecord file inside a `with` block.

    The file appears, replacing any other of its name, only if the block ends without an error. It
    is synced to the disk, and keeps the old file's mode, and its owner where the user may set that.
    A killed process leaves a hidden `.NAME.*.tmp` file, which can be deleted.

    `/dev/stdout`, `/dev/stderr` and `/dev/fd/N` are written as streams, so a shell's `>>` appends.
    Other devices, named pipes and URLs are refused. The command's `--out` follows the same rules.

    Args:
        path: The file to write.
        compression_type: None or "" for a plain file, "GZIP" or "ZLIB".
    """

    def __init__(self, path: Filename, compression_type: str | None = None) -> None:
        self._path = local_path(path)
        self._compression = parse_compression(compression_type)
        self._file: BinaryIO | None = None

    def __enter__(self) -> Self:
        self._writing = self._open()
        self._writing.__enter__()
        return self

    def __exit__(
        self,
        error_type: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self._writing.__exit__(error_type, error, traceback)

    def write(self, record: bytes) -> None:
        """Appends one record of under 2 GiB."""
        if self._file is None:
            raise ValueError("Write inside `with TFRecordWriter(path) as writer:`.")
        if not isinstance(record, bytes | bytearray):
            raise TypeError(
                f"A record is bytes, got {type(record).__name__}. See serialize_example."
            )
        if len(record) > MAX_RECORD_BYTES:
            raise ValueError(f"A record must be under 2 GiB, got {len(record)} bytes. Split it.")
        length = _LENGTH.pack(len(record))
        data = bytes(record)
        self._unfinished_writes += 1
        for part in (length + _checksum(length), data, _checksum(data)):
            self._file.write(self._encoder.compress(part) if self._encoder else part)
        self._unfinished_writes -= 1

    @contextlib.contextmanager
    def _open(self) -> Iterator[None]:
        """The time in which records may be written. The file appears when it ends well."""
        self._unfinished_writes = 0
        self._encoder = None
        if self._compression:
            self._encoder = zlib.compressobj(wbits=WINDOW_BITS[self._compression])
        with output_file(self._path) as file:
            self._file = file
            try:
                yield
            finally:
                self._file = None
            if self._unfinished_writes:  # The caller caught the error and carried on.
                raise OSError(f"{self._path} was not written, because a write to it failed.")
            if self._encoder:
                file.write(self._encoder.flush())


def record_offsets(path: Filename) -> np.ndarray:
    """Where each record of a plain file starts, as int64 `[records]`. Reads only their headers."""
    offsets = []
    offset = 0
    with open_stream(path) as stream:
        size = stream.path.stat().st_size
        while offset < size:
            offsets.append(offset)
            stream.file.seek(offset)
            length = _parse_header(stream, offset, stream.read(_HEADER_BYTES))
            offset += FRAMING_BYTES + length
        if offset > size:
            raise stream.damage_error(offsets[-1], "the record is truncated")
    return np.array(offsets, np.int64)


def read_record_at(path: Filename, offset: int) -> bytes:
    """Reads and verifies the record at one of a plain file's `record_offsets`."""
    with open_stream(path) as stream:
        stream.file.seek(offset)
        length = _parse_header(stream, offset, stream.read(_HEADER_BYTES))
        return _read_data(stream, offset, length)


def _split_records(stream: Stream) -> Iterator[bytes]:
    offset = 0
    while header := stream.read(_HEADER_BYTES):
        length = _parse_header(stream, offset, header)
        yield _read_data(stream, offset, length)
        offset += FRAMING_BYTES + length


def _parse_header(stream: Stream, offset: int, header: bytes) -> int:
    """The length of a record's data, from a header that passes its checksum."""
    if header[_LENGTH.size :] != _checksum(header[: _LENGTH.size]):
        if offset == 0:
            stream.refuse_undeclared_compression()
        problem = "is truncated" if len(header) < _HEADER_BYTES else "fails its checksum"
        doubt = "; this may not be a TFRecord file" if offset == 0 else ""
        raise stream.damage_error(offset, f"the record's header {problem}{doubt}")
    (length,) = _LENGTH.unpack_from(header)
    if length > MAX_RECORD_BYTES:
        raise stream.damage_error(
            offset, f"the record claims {length} bytes, past the limit of 2 GiB"
        )
    return length


def _read_data(stream: Stream, offset: int, length: int) -> bytes:
    """Reads a record's data, and verifies it against the checksum that follows."""
    data = stream.read(length)
    checksum = stream.read(_CHECKSUM.size)
    if checksum != _checksum(data):
        problem = "is truncated" if len(checksum) < _CHECKSUM.size else "fails its checksum"
        raise stream.damage_error(offset, f"the record {problem}")
    return data


def _checksum(data: bytes) -> bytes:
    """CRC-32C, rotated and offset as the format requires."""
    import google_crc32c  # Here, so that generating data does not need it.

    crc = google_crc32c.value(data)
    rotated = crc >> 15 | crc << 17
    return _CHECKSUM.pack((rotated + 0xA282EAD8) & 0xFFFFFFFF)
