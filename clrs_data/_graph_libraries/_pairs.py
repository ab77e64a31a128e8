"""Which pairs of a dense batch's nodes become the edges of its joined graph.

A model is trained on batches with every answer or without hints, and scored on batches with one
row of hints and blank outputs. So the list follows from the inputs and from the algorithm, and not
from where the answers lie.
"""

import enum

import numpy as np

from clrs_data._batches import Batch
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.engine import Algorithm
from clrs_data.samplers.transforms import reversed_names
from clrs_data.specs import (
    NODE_INDEX_TYPES,
    DataPoint,
    Feedback,
    Location,
    OutputClass,
    Stage,
    Type,
)


class _Extent(enum.IntEnum):
    """How many pairs are listed. Each extent includes those before it."""

    EDGES = enum.auto()
    BOTH_WAYS = enum.auto()
    ALL_PAIRS = enum.auto()


def pairs_to_list(batch: Batch, real: np.ndarray) -> np.ndarray:
    """Booleans `[B, n, n]`: the edges, those and their reverses, or all pairs of real nodes."""
    real_pairs = real[:, :, None] & real[:, None, :]
    extent = _extent_of(batch)
    if extent == _Extent.ALL_PAIRS:
        return real_pairs
    holds = {
        probe.name: _holds_value(stage, probe) & real_pairs
        for stage, probe in batch.staged_probes()
        if probe.location == Location.EDGE
    }
    listed = np.any([holds[name] for name in _edge_probes(batch, Stage.INPUT)], axis=0)
    if extent == _Extent.BOTH_WAYS:
        listed = listed | listed.mT
    # A pointer has a value on every pair, and a user may have changed a probe.
    has_strays = any((pairs & ~listed).any() for pairs in holds.values())
    return real_pairs if has_strays else listed


def hints_change_pairs(feedback: Feedback) -> bool:
    """Whether the batch would list other pairs without its hints. It reads only shapes."""
    batch = Batch.of(feedback)
    return not batch.layout.sparse and _extent_of(batch) != _extent_of(batch.replace(hints=()))


def with_rows(stage: Stage, probe: DataPoint) -> np.ndarray:
    """A probe's data as `[T, B, ...]`, with one row for an input or an output."""
    return probe.data if stage == Stage.HINT else probe.data[None]


def _extent_of(batch: Batch) -> _Extent:
    """The extent that holds the batch's probes, and any hints of its algorithm that it lacks."""
    if not _edge_probes(batch, Stage.INPUT):
        return _Extent.ALL_PAIRS
    answers = _edge_probes(batch, Stage.HINT) | _edge_probes(batch, Stage.OUTPUT)
    algorithms = batch.possible_algorithms()
    if answers and not algorithms:
        return _Extent.ALL_PAIRS
    extents = [_extent_holding(algorithm, answers) for algorithm in algorithms]
    for algorithm in _algorithms_by_outputs(batch):
        declared = {
            name
            for name, (stage, location, _) in algorithm.spec.items()
            if stage != Stage.INPUT and location == Location.EDGE
        }
        extents.append(_extent_holding(algorithm, declared))
    return max(extents, default=_Extent.EDGES)


def _algorithms_by_outputs(batch: Batch) -> list[Algorithm]:
    """The algorithms that the batch's inputs and outputs fit, whatever hints it has.

    Built-in algorithms go first, so that registering a variant changes no built-in one's list.
    """
    if not batch.outputs:
        return []
    fitting = batch.replace(hints=()).possible_algorithms()
    return [algorithm for algorithm in fitting if registry.is_built_in(algorithm)] or fitting


def _extent_holding(algorithm: Algorithm, answers: set[str]) -> _Extent:
    """The least extent that is known to hold these hints and outputs of an algorithm."""
    if not answers:
        return _Extent.EDGES
    if not (algorithm.takes_edge_list or registry.is_built_in(algorithm)):
        return _Extent.ALL_PAIRS
    # A pointer along edges names the sender of an edge, so its reverse marks that very edge.
    reverses = reversed_names(algorithm.spec)
    on_edges = {reverses[name] for name in reverses.keys() & algorithm.pointers_along_edges}
    others = answers - on_edges
    if not others:
        return _Extent.EDGES
    return _Extent.BOTH_WAYS if others <= set(algorithm.spec) else _Extent.ALL_PAIRS


def _edge_probes(batch: Batch, stage: Stage) -> set[str]:
    """The names of a stage's probes on edges."""
    return {probe.name for probe in batch.probes(stage) if probe.location == Location.EDGE}


def _holds_value(stage: Stage, probe: DataPoint) -> np.ndarray:
    """Booleans `[B, n, n]`: the pairs on which an edge probe is ever neither zero nor masked."""
    rows = with_rows(stage, probe)
    holds = np.full(rows.shape[1:], probe.type_ in NODE_INDEX_TYPES)  # Zero is a node too.
    can_be_masked = probe.type_ in (Type.MASK, Type.CATEGORICAL)
    for row in rows:
        holds |= (row != 0) & (row != OutputClass.MASKED) if can_be_masked else row != 0
    class_axes = tuple(range(3, holds.ndim))
    return np.max(holds, axis=class_axes)
