"""GZIP and ZLIB, which wrap a whole file and not each record.

No library does the two jobs here. Python has no file object for ZLIB, and one `Inflater` reads both
formats. Libraries that tell a file's type go by its first two bytes, and so take text that begins
"x^", or a TFRecord of some lengths, for compressed data.
"""

import io
import zlib
from typing import TYPE_CHECKING, BinaryIO

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

WINDOW_BITS = {"GZIP": 16 + zlib.MAX_WBITS, "ZLIB": zlib.MAX_WBITS}
HEAD_BYTES = 4096  # How much of a file is looked at to tell its compression.
_INPUT_BYTES = 1 << 16


def parse_compression(compression_type: str | None) -> str | None:
    """Checks a `compression_type` argument. None and "" both mean a plain file."""
    if compression_type not in (None, "", *WINDOW_BITS):
        raise ValueError(
            f"compression_type must be None, 'GZIP' or 'ZLIB', got {compression_type!r}."
        )
    return compression_type or None


def has_header(head: bytes, compression: str) -> bool:
    """Whether a file's first bytes are allowed at the start of such a stream."""
    try:
        zlib.decompressobj(WINDOW_BITS[compression]).decompress(head[:2])
    except zlib.error:
        return False
    return True


def apparent_compression(head: bytes) -> str | None:
    """The compression under which a file's first `HEAD_BYTES` decode, if any."""
    for compression, window_bits in WINDOW_BITS.items():
        decoder = zlib.decompressobj(window_bits)
        try:
            decoder.decompress(head)
        except zlib.error:
            continue
        # Text such as "x^2" can decode as the start of a ZLIB stream, but has no zero bytes.
        is_long_and_binary = len(head) == HEAD_BYTES and b"\0" in head
        if decoder.eof or is_long_and_binary:
            return compression
    return None


class Inflater(io.RawIOBase):
    """The decompressed bytes of streams laid end to end. Raises `zlib.error` if one is cut."""

    def __init__(self, file: BinaryIO, compression: str) -> None:
        self._file = file
        self._window_bits = WINDOW_BITS[compression]
        self._decoder = zlib.decompressobj(self._window_bits)
        self._in_stream = False  # A file may end only between streams.
        self._pending = b""  # Read from the file, and not yet decoded.
        self.offset = 0  # Of the first compressed byte that has not been decoded.

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        target = memoryview(buffer)
        data = b""
        while not data:
            compressed = self._pending or self._file.read(_INPUT_BYTES)
            if not (compressed or self._in_stream):
                return 0
            data = self._decode(compressed, len(target))
        target[: len(data)] = data
        return len(data)

    def _decode(self, compressed: bytes, max_length: int) -> bytes:
        """At most `max_length` decoded bytes. The input that is left over becomes pending."""
        data = self._decoder.decompress(compressed, max_length)
        self._in_stream = not self._decoder.eof
        if self._decoder.eof:
            self._pending = self._decoder.unused_data
            self._decoder = zlib.decompressobj(self._window_bits)
        elif compressed or data:
            self._pending = self._decoder.unconsumed_tail
        else:
            raise zlib.error("the file is truncated")
        self.offset += len(compressed) - len(self._pending)
        return data
