"""Files of equal-sized records between a header and a footer."""

import dataclasses
from collections.abc import Iterator

from clrs_data._loading import Dataset
from clrs_data.records._stream import Filenames, Stream, reader
from clrs_data.samplers.runtime import checks


class FixedLengthRecordDataset(Dataset):
    """The equal-sized records of one or more files, as `bytes`.

    A partial record is a ValueError. Sizes count decompressed bytes.

    Args:
        filenames: One path or several, read in order.
        record_bytes: The size of each record.
        header_bytes: Bytes to skip at the start of each file.
        footer_bytes: Bytes to skip at the end of each file.
        buffer_size: Bytes to read ahead. It affects only speed.
        compression_type: None or "" for plain files, "GZIP" or "ZLIB".
    """

    def __init__(
        self,
        filenames: Filenames,
        record_bytes: int,
        header_bytes: int | None = 0,
        footer_bytes: int | None = 0,
        buffer_size: int | None = None,
        compression_type: str | None = None,
    ) -> None:
        layout = _Layout(
            checks.integer("record_bytes", record_bytes, 1),
            checks.integer("header_bytes", header_bytes or 0, 0),
            checks.integer("footer_bytes", footer_bytes or 0, 0),
        )
        super().__init__(reader(layout.split, filenames, compression_type, buffer_size))


@dataclasses.dataclass(frozen=True)
class _Layout:
    record: int
    header: int
    footer: int

    def split(self, stream: Stream) -> Iterator[bytes]:
        stream.refuse_undeclared_compression()
        if not stream.compression and stream.path.is_file():
            self.check(stream, stream.path.stat().st_size)  # Before any misaligned record is used.
        size = sum(map(len, stream.pieces(self.header)))
        held = bytearray(stream.read(self.footer))  # The latest bytes may prove to be the footer.
        size += len(held)
        while len(piece := stream.read(self.record)) == self.record:
            size += self.record
            held += piece
            yield bytes(held[: self.record])
            del held[: self.record]
        self.check(stream, size + len(piece))

    def check(self, stream: Stream, size: int) -> None:
        body = size - self.header - self.footer
        remedy = (
            f"check record_bytes={self.record}, header_bytes={self.header} "
            f"and footer_bytes={self.footer}"
        )
        if body < 0:
            raise stream.damage(size, f"the file is shorter than its header and footer; {remedy}")
        if extra := body % self.record:
            raise stream.damage(
                self.header + body - extra, f"a partial record of {extra} bytes; {remedy}"
            )
