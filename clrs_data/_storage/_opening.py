"""Opening a stored split, and finding the published ones."""

import os
from collections.abc import Iterator

from clrs_data._loading import Dataset, chunkify
from clrs_data._storage import metadata, reading, writing
from clrs_data.samplers.runtime import checks
from clrs_data.specs import Feedback, Spec


def create_dataset(
    folder: str | os.PathLike[str], algorithm: str, split: str, batch_size: int
) -> tuple[Dataset[Feedback], int, Spec]:
    """Opens a stored split, ours or dm-clrs's. A missing one is first generated and stored.

    What is generated is the benchmark's split, so that is refused if the algorithm's stored
    "train", "val" or "test" has other settings than the benchmark's. A split that exists is used
    whatever its settings.

    The values are dm-clrs's, as float32 and int32, in the stored order and with no shuffling. An
    iterator keeps a split of up to 256 MiB after decoding it once, and streams a larger one. If the
    split is overwritten with other data, an iterator gives the old data while it can, and then a
    ValueError. `FolderSource` says what else is refused.

    Args:
      folder: The root, which holds `clrs_dataset/`.
      algorithm: The algorithm's name.
      split: "train", "val" or "test", or the label of a suite's split that was stored.
      batch_size: `B`.

    Returns:
      An endless `Dataset` of Feedback, the number of samples in one pass, and the spec, less any
      hint that the folder lacks. Inputs and outputs are `[B, ...]`, hints `[T, B, ...]`. As in
      dm-clrs, batches wrap round the end of the split and probes are sorted by name.
    """
    batch_size = checks.integer("batch_size", batch_size, 1)
    path = metadata.known_folder(folder, algorithm, split)
    writing.build_if_missing(folder, algorithm, split)
    stored = metadata.read(path)
    spec = reading.spec_of(stored, algorithm)
    return reading.endless_batches(stored, spec, batch_size), stored.num_samples, spec


def create_chunked_dataset(
    folder: str | os.PathLike[str], algorithm: str, split: str, batch_size: int, chunk_length: int
) -> tuple[Iterator[Feedback], Spec]:
    """`chunkify` of `create_dataset`: endless chunks `[chunk_length, B, ...]`, and the spec."""
    checks.integer("chunk_length", chunk_length, 1)  # Before a missing split is generated.
    batches, _, spec = create_dataset(folder, algorithm, split, batch_size)
    return chunkify(batches, chunk_length), spec


def get_clrs_folder() -> str:
    """The name of the root folder in the published CLRS-30 archive."""
    return f"CLRS30_v{metadata.VERSION}"


def get_dataset_gcp_url() -> str:
    """The address of the published CLRS-30 archive. Nothing in this package downloads it."""
    return f"https://storage.googleapis.com/dm-clrs/{get_clrs_folder()}.tar.gz"
