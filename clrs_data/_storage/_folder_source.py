"""A stored split's samples by index."""

import contextlib
import os

import numpy as np

from clrs_data._batches import Flat
from clrs_data._loading import RandomAccess
from clrs_data._storage import metadata, reading
from clrs_data.records import read_record_at, record_offsets


class FolderSource(RandomAccess):
    """A stored split's samples by index, read on demand. Grain and PyTorch take it as it is.

    Item `i` is sample `i` of `create_dataset`, as a dict like those of `TaskSource`. Reading does
    not call JAX, so worker processes may be forked. If the split is overwritten with other data,
    reading is a ValueError.

    Damage is a ValueError that names the file, and declared sizes are checked against the files
    before memory is spent. A split whose shards are unfinished is refused, and so are a newer
    format version, a URL, and a file that is a link out of the split's folder. A folder that lacks
    a hint opens without it.

    Args:
      folder: The root, which holds `clrs_dataset/`.
      algorithm: The algorithm's name.
      split: "train", "val", "test" or a label. It must have been built.

    Attributes:
      spec: The probes that an item holds, sorted by name.
    """

    def __init__(self, folder: str | os.PathLike[str], algorithm: str, split: str) -> None:
        path = metadata.known_folder(folder, algorithm, split)
        if not metadata.is_built(path):
            raise FileNotFoundError(f"{path} is missing. Build it with save_dataset.")
        self._arguments = (os.fspath(folder), algorithm, split)
        self._stored = metadata.read(path)
        self.spec = reading.by_name(reading.spec_of(self._stored, algorithm))
        self._places = _locate_records(self._stored)

    def __len__(self) -> int:
        return len(self._places)

    def __repr__(self) -> str:
        return f"FolderSource{self._arguments}"

    def _samples(self, numbers: list[int]) -> list[Flat]:
        reading.require_batch(self._stored, len(numbers))
        places = self._places[numbers].tolist()
        shards = self._stored.shards
        samples = []
        with contextlib.ExitStack() as checks_at_exit:
            for number in {number for number, _ in places}:
                checks_at_exit.enter_context(metadata.unchanged(self._stored, shards[number]))
            for number, offset in places:
                record = read_record_at(shards[number].path, offset)
                samples.append(reading.decode(self._stored, shards[number], record))
        return samples


def _locate_records(stored: metadata.Stored) -> np.ndarray:
    """For each sample in reading order, its shard's number and its offset there, `[N, 2]`."""
    by_shard = []
    for number, shard in enumerate(stored.shards):
        with metadata.unchanged(stored, shard):
            offsets = record_offsets(shard.path)
        if len(offsets) != shard.length:
            raise reading.miscounted(shard)
        by_shard.append(np.column_stack([np.full(len(offsets), number), offsets]))
    return np.fromiter(reading.in_reading_order(stored, by_shard), (np.int64, 2))
