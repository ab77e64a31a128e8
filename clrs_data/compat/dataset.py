"""Chunks, and stored splits."""

import functools
import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from clrs_data._loading import Dataset, chunks_of
from clrs_data._storage import create_dataset as create_ours, get_clrs_folder, get_dataset_gcp_url
from clrs_data.compat._converting import FeaturesChunked, Feedback, to_compat_batch, to_compat_probe
from clrs_data.compat.probing import DataPoint
from clrs_data.compat.specs import Spec, plain_spec
from clrs_data.samplers.runtime import checks
from clrs_data.specs import Trajectory

__all__ = [
    "chunkify",
    "create_chunked_dataset",
    "create_dataset",
    "get_clrs_folder",
    "get_dataset_gcp_url",
]


def chunkify(dataset: Iterable[Feedback], chunk_length: int) -> Iterator[Feedback]:
    """The chunks of a stream of batches, as in `clrs_data.chunkify`. Probes keep their dtypes."""
    if isinstance(dataset, Feedback):
        raise TypeError("chunkify takes an iterable of Feedback. Put this batch in a list.")
    return _chunks(iter(dataset), checks.integer("chunk_length", chunk_length, 1))


def create_dataset(
    folder: str | os.PathLike[str], algorithm: str, split: str, batch_size: int
) -> tuple[Dataset, int, Spec]:
    """A stored split's batches, its size and its spec, as in `clrs_data.create_dataset`.

    Folders hold floats to the precision of float32.
    """
    batches, count, spec = create_ours(folder, algorithm, split, batch_size)
    convert = functools.partial(to_compat_batch, algorithm, container=tuple)
    return batches.map(convert), count, plain_spec(spec)


def create_chunked_dataset(
    folder: str | os.PathLike[str], algorithm: str, split: str, batch_size: int, chunk_length: int
) -> tuple[Iterator[Feedback], Spec]:
    """The chunks of the batches that `create_dataset` gives, and their spec."""
    checks.integer("chunk_length", chunk_length, 1)  # Before a missing split is generated.
    batches, _, spec = create_dataset(folder, algorithm, split, batch_size)
    return chunkify(batches, chunk_length), spec


def _chunks(batches: Iterator[Any], length: int) -> Iterator[Feedback]:
    """Our chunks of these batches, in the containers and dtypes of the first."""
    first = next(batches, None)
    if first is None:
        return
    as_inputs = _converter_like(first.features.inputs)
    as_hints = _converter_like(first.features.hints)
    as_outputs = _converter_like(first.outputs)
    for chunk in chunks_of(itertools.chain([first], batches), length, np.float64):
        features = FeaturesChunked(
            inputs=as_inputs(chunk.features.inputs),
            hints=as_hints(chunk.features.hints),
            is_first=chunk.features.is_first.astype(int),
            is_last=chunk.features.is_last.astype(int),
        )
        yield Feedback(features, as_outputs(chunk.outputs))


def _converter_like(
    model: list[DataPoint] | tuple[DataPoint, ...],
) -> Callable[[Trajectory], Sequence[DataPoint]]:
    """A function that gives one stage of our probes the container and the dtypes of `model`."""
    container = type(model)
    dtypes = [probe.data.dtype for probe in model]
    return lambda probes: container(map(to_compat_probe, probes, dtypes))
