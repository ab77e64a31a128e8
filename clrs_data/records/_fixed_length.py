"""Files of equal-sized records between a header and a footer."""

import dataclasses
from collections.abc import Iterator

from clrs_data._loading import Dataset
from clrs_data.records._stream import Filenames, Stream, file_reader
from clrs_data.samplers.runtime import checks


class FixedLengthRecordDataset(Dataset):
    """The equal-sized records of one or more files, as `bytes`.

    A partial record is a ValueError. Sizes count decompressed bytes. The records have no checksums,
    so damage in a compressed file may show only at its end. `TFRecordDataset` has the rules that
    readers share.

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
        sizes = _Sizes(
            checks.integer("record_bytes", record_bytes, 1),
            checks.integer("header_bytes", header_bytes or 0, 0),
            checks.integer("footer_bytes", footer_bytes or 0, 0),
        )
        super().__init__(file_reader(sizes.split_records, filenames, compression_type, buffer_size))


@dataclasses.dataclass(frozen=True)
class _Sizes:
    """The bytes in each part of a file."""

    record: int
    header: int
    footer: int

    def split_records(self, stream: Stream) -> Iterator[bytes]:
        stream.refuse_undeclared_compression()
        if not stream.compression and stream.path.is_file():
            # The size is known, so a misfit is refused before any misaligned record is used.
            self._require_fit(stream, stream.path.stat().st_size)
        size = sum(len(piece) for piece in stream.read_pieces(self.header))
        # The latest bytes are held back, because they may prove to be the footer.
        held = bytearray(stream.read(self.footer))
        size += len(held)
        while True:
            piece = stream.read(self.record)
            size += len(piece)
            if len(piece) < self.record:
                break
            held += piece
            yield bytes(held[: self.record])
            del held[: self.record]
        self._require_fit(stream, size)

    def _require_fit(self, stream: Stream, file_size: int) -> None:
        """Refuses a file that is not a header, whole records and a footer."""
        body = file_size - self.header - self.footer
        remedy = (
            f"check record_bytes={self.record}, header_bytes={self.header} "
            f"and footer_bytes={self.footer}"
        )
        if body < 0:
            problem = f"the file is shorter than its header and footer; {remedy}"
            raise stream.damage_error(file_size, problem)
        partial = body % self.record
        if partial:
            problem = f"a partial record of {partial} bytes; {remedy}"
            raise stream.damage_error(self.header + body - partial, problem)
