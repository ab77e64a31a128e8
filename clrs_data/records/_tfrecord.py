"""TFRecord files. Each record is its length, a checksum, its data and another checksum."""

import contextlib
import struct
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO, Self

import numpy as np

from clrs_data._files import local_path, output_file
from clrs_data._loading import Dataset
from clrs_data.records._compression import WINDOW_BITS, parse_compression
from clrs_data.records._stream import Filename, Filenames, Stream, open_stream, reader

MAX_RECORD_BYTES = 2**31 - 1  # The largest protobuf message.
_LENGTH = struct.Struct("<Q")
_CHECKSUM = struct.Struct("<I")
_HEADER_BYTES = _LENGTH.size + _CHECKSUM.size
FRAMING_BYTES = _HEADER_BYTES + _CHECKSUM.size


class TFRecordDataset(Dataset):
    """The records of one or more TFRecord files, as `bytes`.

    Every checksum is verified. Damage is a ValueError with the file and offset, raised after the
    sound records before it.

    Args:
        filenames: One path or several, read in order.
        compression_type: None or "" for plain files, "GZIP" or "ZLIB".
        buffer_size: Bytes to read ahead. It affects only speed.
    """

    def __init__(
        self,
        filenames: Filenames,
        compression_type: str | None = None,
        buffer_size: int | None = None,
    ) -> None:
        super().__init__(reader(_split, filenames, compression_type, buffer_size))


class TFRecordWriter:
    """Writes a TFRecord file inside a `with` block.

    The file appears, replacing any other of its name, only if the block ends without an error.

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

    def __exit__(self, *exception: Any) -> None:
        self._writing.__exit__(*exception)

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
        length, data = _LENGTH.pack(len(record)), bytes(record)
        self._begun += 1
        for part in (length + _checksum(length), data, _checksum(data)):
            self._file.write(self._encoder.compress(part) if self._encoder else part)
        self._finished += 1

    @contextlib.contextmanager
    def _open(self) -> Iterator[None]:
        self._begun = self._finished = 0
        self._encoder = (
            zlib.compressobj(wbits=WINDOW_BITS[self._compression]) if self._compression else None
        )
        with output_file(self._path) as file:
            self._file = file
            try:
                yield
            finally:
                self._file = None
            if self._begun != self._finished:  # The caller caught the error and carried on.
                raise OSError(f"{self._path} was not written, because a write to it failed.")
            if self._encoder:
                file.write(self._encoder.flush())


def record_offsets(path: Filename) -> np.ndarray:
    """Where each record of a plain file starts, as int64 `[records]`. Reads only their headers."""
    offsets, offset = [], 0
    with open_stream(path) as stream:
        size = stream.path.stat().st_size
        while offset < size:
            offsets.append(offset)
            stream.file.seek(offset)
            offset += FRAMING_BYTES + _parse_header(stream, offset, stream.read(_HEADER_BYTES))
        if offset > size:
            raise stream.damage(offsets[-1], "the record is truncated")
    return np.array(offsets, np.int64)


def read_record_at(path: Filename, offset: int) -> bytes:
    """Reads and verifies the record at one of a plain file's `record_offsets`."""
    with open_stream(path) as stream:
        stream.file.seek(offset)
        length = _parse_header(stream, offset, stream.read(_HEADER_BYTES))
        return _read_data(stream, offset, length)


def _split(stream: Stream) -> Iterator[bytes]:
    offset = 0
    while header := stream.read(_HEADER_BYTES):
        record = _read_data(stream, offset, _parse_header(stream, offset, header))
        yield record
        offset += FRAMING_BYTES + len(record)


def _parse_header(stream: Stream, offset: int, header: bytes) -> int:
    """The length of the record's data, once it can be trusted."""
    if header[_LENGTH.size :] != _checksum(header[: _LENGTH.size]):
        if offset == 0:
            stream.refuse_undeclared_compression()
        problem = "is truncated" if len(header) < _HEADER_BYTES else "fails its checksum"
        doubt = "; this may not be a TFRecord file" if offset == 0 else ""
        raise stream.damage(offset, f"the record's header {problem}{doubt}")
    (length,) = _LENGTH.unpack_from(header)
    if length > MAX_RECORD_BYTES:
        raise stream.damage(offset, f"the record claims {length} bytes, past the limit of 2 GiB")
    return length


def _read_data(stream: Stream, offset: int, length: int) -> bytes:
    data = stream.read(length)
    checksum = stream.read(_CHECKSUM.size)
    if checksum != _checksum(data):
        problem = "is truncated" if len(checksum) < _CHECKSUM.size else "fails its checksum"
        raise stream.damage(offset, f"the record {problem}")
    return data


def _checksum(data: bytes) -> bytes:
    """CRC-32C, rotated and offset as the format requires."""
    import google_crc32c  # Here, so that generating data does not need it.

    crc = google_crc32c.value(data)
    return _CHECKSUM.pack(((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)
