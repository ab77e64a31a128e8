"""Our probes in dm-clrs's containers and dtypes."""

from collections.abc import Container, Iterable
from typing import Any, NamedTuple

import numpy as np

from clrs_data.compat.probing import DataPoint
from clrs_data.samplers.algorithms import registry
from clrs_data.specs import NODE_INDEX_TYPES, Location, Type


class Features(NamedTuple):
    """Inputs `[B, ...]`, hints `[T, B, ...]` and lengths `[B]`."""

    inputs: Any
    hints: Any
    lengths: Any


class FeaturesChunked(NamedTuple):
    """A chunk's probes `[chunk_length, B, ...]`, and its markers `[chunk_length, B]`."""

    inputs: Any
    hints: Any
    is_first: Any
    is_last: Any


class Feedback(NamedTuple):
    """A batch or a chunk."""

    features: Any
    outputs: Any


def their_probe(probe: Any, dtype: Any) -> DataPoint:
    """With a copy of the data."""
    return DataPoint(probe.name, str(probe.location), str(probe.type_), np.array(probe.data, dtype))


def their_dtype(probe: Any, whole: Container[str]) -> Any:
    """That of an input, an output or one run's hint. `whole` names the integer scalars."""
    is_index = probe.location == Location.NODE and probe.type_ in NODE_INDEX_TYPES
    is_flag = (probe.location, probe.type_) == (Location.GRAPH, Type.MASK)
    return np.int64 if is_index or is_flag or probe.name in whole else np.float64


def their_batch(name: str, batch: Any, container: Any = list) -> Feedback:
    """Batching makes every hint and length a float."""
    whole = registry.lookup(name).text_layout.get("integers", ())
    (inputs, hints, lengths), outputs = batch

    def typed(probes: Iterable[Any]) -> Any:
        return container(their_probe(probe, their_dtype(probe, whole)) for probe in probes)

    hints = container(their_probe(hint, np.float64) for hint in hints)
    return Feedback(Features(typed(inputs), hints, np.array(lengths, np.float64)), typed(outputs))
