"""Chunks, and stored splits."""

import functools
import itertools
import os
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from clrs_data._loading import Dataset, chunks_of
from clrs_data._storage import create_dataset as create_ours, get_clrs_folder, get_dataset_gcp_url
from clrs_data.compat._converting import FeaturesChunked, Feedback, their_batch, their_probe
from clrs_data.compat.specs import Spec, plain
from clrs_data.samplers.runtime import checks

__all__ = [
    "chunkify",
    "create_chunked_dataset",
    "create_dataset",
    "get_clrs_folder",
    "get_dataset_gcp_url",
]


def chunkify(dataset: Iterable[Feedback], chunk_length: int) -> Iterator[Feedback]:
    """As `clrs_data.chunkify`. Each probe keeps its dtype."""
    if isinstance(dataset, Feedback):
        raise TypeError("chunkify takes an iterable of Feedback. Put this batch in a list.")
    return _chunks(iter(dataset), checks.integer("chunk_length", chunk_length, 1))


def create_dataset(
    folder: str | os.PathLike[str], algorithm: str, split: str, batch_size: int
) -> tuple[Dataset, int, Spec]:
    """As `clrs_data.create_dataset`. Folders hold floats to the precision of float32."""
    batches, count, spec = create_ours(folder, algorithm, split, batch_size)
    return (
        batches.map(functools.partial(their_batch, algorithm, container=tuple)),
        count,
        plain(spec),
    )


def create_chunked_dataset(
    folder: str | os.PathLike[str], algorithm: str, split: str, batch_size: int, chunk_length: int
) -> tuple[Iterator[Feedback], Spec]:
    """`chunkify` of `create_dataset`, and the spec."""
    checks.integer("chunk_length", chunk_length, 1)  # Before a missing split is generated.
    batches, _, spec = create_dataset(folder, algorithm, split, batch_size)
    return chunkify(batches, chunk_length), spec


def _chunks(batches: Iterator[Any], length: int) -> Iterator[Feedback]:
    if (first := next(batches, None)) is None:
        return
    stages = *first.features[:2], first.outputs
    forms = [(type(probes), [probe.data.dtype for probe in probes]) for probes in stages]
    for (*probes, is_first, is_last), outputs in chunks_of(
        itertools.chain([first], batches), length, np.float64
    ):
        inputs, hints, outputs = (
            container(map(their_probe, stage, dtypes))
            for stage, (container, dtypes) in zip((*probes, outputs), forms, strict=True)
        )
        yield Feedback(
            FeaturesChunked(inputs, hints, is_first.astype(int), is_last.astype(int)), outputs
        )
