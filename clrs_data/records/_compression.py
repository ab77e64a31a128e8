"""GZIP and ZLIB, which wrap a whole file and not each record."""

import io
import zlib
from typing import Any, BinaryIO

WINDOW_BITS = {"GZIP": 16 + zlib.MAX_WBITS, "ZLIB": zlib.MAX_WBITS}
HEAD_BYTES = 4096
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
        if decoder.eof or (len(head) == HEAD_BYTES and b"\0" in head):
            return compression
    return None


class Inflater(io.RawIOBase):
    """The decompressed bytes of streams laid end to end. Raises `zlib.error` if one is cut."""

    def __init__(self, file: BinaryIO, compression: str) -> None:
        self._file = file
        self._window_bits = WINDOW_BITS[compression]
        self._decoder: Any = None  # None between streams, the only place where a file may end.
        self._pending = b""
        self.offset = 0  # Of the first compressed byte that has not been decoded.

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = b""
        while not data:
            compressed = self._pending or self._file.read(_INPUT_BYTES)
            if self._decoder is None:
                if not compressed:
                    return 0
                self._decoder = zlib.decompressobj(self._window_bits)
            data = self._decoder.decompress(compressed, len(buffer))
            if self._decoder.eof:
                self._pending, self._decoder = self._decoder.unused_data, None
            elif compressed or data:
                self._pending = self._decoder.unconsumed_tail
            else:
                raise zlib.error("the file is truncated")
            self.offset += len(compressed) - len(self._pending)
        buffer[: len(data)] = data
        return len(data)
