"""What all readers share: opening files in turn, and saying where one is damaged."""

import contextlib
import dataclasses
import functools
import io
import os
import pathlib
import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO, TypeAlias

from clrs_data._files import local_path
from clrs_data.records import _compression
from clrs_data.samplers.runtime import checks

Filename: TypeAlias = str | os.PathLike[str]
Filenames: TypeAlias = Filename | Iterable[Filename]

_DEFAULT_BUFFER_BYTES = 1 << 16
_LARGEST_READ = 1 << 26


@dataclasses.dataclass(frozen=True)
class Stream:
    """An open file's bytes, after decompression."""

    path: pathlib.Path
    compression: str | None
    head: bytes  # The first bytes on disk, before decompression.
    file: BinaryIO

    def read(self, size: int) -> bytes:
        """Reads `size` bytes, or fewer at the end of the file."""
        return self.file.read(size) if size <= _LARGEST_READ else b"".join(self.read_pieces(size))

    def read_pieces(self, size: int) -> Iterator[bytes]:
        """Reads `size` bytes in pieces, so that memory is spent only on bytes that exist."""
        while piece := self.file.read(min(size, _LARGEST_READ)):
            size -= len(piece)
            yield piece

    def damage_error(self, offset: int, problem: str) -> ValueError:
        """The error for a problem at this offset."""
        counted = " of the decompressed data" if self.compression else ""
        return ValueError(f"{self.path}, offset {offset}{counted}: {problem}.")

    def refuse_undeclared_compression(self) -> None:
        """Raises if a compressed file is being read as a plain one."""
        if not self.compression and _compression.apparent_compression(self.head):
            raise _wrong_compression_error(self.path, None, self.head)


@contextlib.contextmanager
def open_stream(
    path: Filename, compression: str | None = None, buffer_size: int = _compression.HEAD_BYTES
) -> Iterator[Stream]:
    """Opens one file. A failure to decompress it becomes a ValueError."""
    path = pathlib.Path(path)
    with io.BufferedReader(io.FileIO(os.fspath(path)), buffer_size) as file:
        head = file.peek()[: _compression.HEAD_BYTES]
        if not compression:
            yield Stream(path, None, head, file)
            return
        if not _compression.has_header(head, compression):
            raise _wrong_compression_error(path, compression, head)
        inflater = _compression.Inflater(file, compression)
        try:
            yield Stream(path, compression, head, io.BufferedReader(inflater, buffer_size))
        except zlib.error as error:
            raise ValueError(
                f"{path}, offset {inflater.offset} or later: damaged {compression} data ({error})."
            ) from None


def file_reader(
    split: Callable[[Stream], Iterator[bytes]],
    filenames: Filenames,
    compression_type: str | None,
    buffer_size: int | None,
) -> Callable[[], Iterator[bytes]]:
    """A function that starts one pass over these files, which `split` cuts into records."""
    if isinstance(filenames, str | bytes | os.PathLike):
        filenames = [filenames]
    paths = [local_path(name) for name in filenames]
    compression = _compression.parse_compression(compression_type)
    buffer_size = checks.integer("buffer_size", buffer_size or _DEFAULT_BUFFER_BYTES, 0)
    buffer_size = min(max(buffer_size, _compression.HEAD_BYTES), _LARGEST_READ)
    return functools.partial(_read_files, split, paths, compression, buffer_size)


def _read_files(
    split: Callable[[Stream], Iterator[bytes]],
    paths: list[pathlib.Path],
    compression: str | None,
    buffer_size: int,
) -> Iterator[bytes]:
    for path in paths:
        path.stat()  # A misspelt last name should fail now, not an epoch from now.
    for path in paths:
        with open_stream(path, compression, buffer_size) as stream:
            yield from split(stream)


def _wrong_compression_error(path: pathlib.Path, given: str | None, head: bytes) -> ValueError:
    return ValueError(
        f"{path}, offset 0: the file does not match compression_type={given!r}. "
        f"Try compression_type={_compression.apparent_compression(head)!r}."
    )
