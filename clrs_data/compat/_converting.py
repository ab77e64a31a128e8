"""dm-clrs's containers, and the conversion of our batches to them and to its dtypes."""

from collections.abc import Callable, Container, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from clrs_data.compat.probing import DataPoint
from clrs_data.samplers.algorithms import registry
from clrs_data.specs import (
    NODE_INDEX_TYPES,
    DataPoint as OurDataPoint,
    Feedback as OurFeedback,
    Location,
    Type,
)


class Features(NamedTuple):
    """Inputs `[B, ...]`, hints `[T, B, ...]` and lengths `[B]`."""

    inputs: Sequence[DataPoint]
    hints: Sequence[DataPoint]
    lengths: np.ndarray


class FeaturesChunked(NamedTuple):
    """A chunk's probes `[chunk_length, B, ...]`, and its markers `[chunk_length, B]`."""

    inputs: Sequence[DataPoint]
    hints: Sequence[DataPoint]
    is_first: np.ndarray
    is_last: np.ndarray


class Feedback(NamedTuple):
    """A batch, whose `features` are `Features`, or a chunk, whose are `FeaturesChunked`."""

    features: Any
    outputs: Sequence[DataPoint]


def to_compat_probe(probe: OurDataPoint, dtype: DTypeLike | None) -> DataPoint:
    """One of our probes as dm-clrs's, with a writable copy of its data."""
    return DataPoint(probe.name, str(probe.location), str(probe.type_), np.array(probe.data, dtype))


def compat_dtype(probe: OurDataPoint, integer_scalars: Container[str]) -> DTypeLike:
    """The dtype that dm-clrs gives an input, an output, or the hint of a single run."""
    is_index = probe.location == Location.NODE and probe.type_ in NODE_INDEX_TYPES
    is_flag = probe.location == Location.GRAPH and probe.type_ == Type.MASK
    return np.int64 if is_index or is_flag or probe.name in integer_scalars else np.float64


def to_compat_batch(
    algorithm: str,
    batch: OurFeedback,
    container: Callable[[Iterable[DataPoint]], Sequence[DataPoint]] = list,
) -> Feedback:
    """One of our batches as dm-clrs's, in which every hint and length is a float."""
    integer_scalars = registry.lookup(algorithm).text_layout.get("integers", ())

    def convert(probe: OurDataPoint) -> DataPoint:
        return to_compat_probe(probe, compat_dtype(probe, integer_scalars))

    features = Features(
        inputs=container(map(convert, batch.features.inputs)),
        hints=container(to_compat_probe(hint, np.float64) for hint in batch.features.hints),
        lengths=np.array(batch.features.lengths, np.float64),
    )
    return Feedback(features, container(map(convert, batch.outputs)))
