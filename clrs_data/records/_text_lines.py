"""Files of lines."""

from collections.abc import Iterator

from clrs_data._loading import Dataset
from clrs_data.records._stream import Filenames, Stream, file_reader


class TextLineDataset(Dataset):
    """The lines of one or more files, as `bytes` without their LF or CRLF.

    Any other CR is kept, where TensorFlow deletes it. Lines have no checksums, so damage in a
    compressed file may show only at its end. `TFRecordDataset` has the rules that readers share.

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
        super().__init__(file_reader(_split_lines, filenames, compression_type, buffer_size))


def _split_lines(stream: Stream) -> Iterator[bytes]:
    stream.refuse_undeclared_compression()
    for line in stream.file:
        yield line[:-2] if line.endswith(b"\r\n") else line.removesuffix(b"\n")
