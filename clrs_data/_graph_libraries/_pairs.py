"""Which pairs of a dense batch's nodes become the edges of its joined graph.

A model is trained on batches with every answer, and scored on batches without them. So the list
follows from the inputs and from which probes there are, and not from where the answers lie.
"""

import numpy as np

from clrs_data._batches import Batch
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.engine import Algorithm
from clrs_data.samplers.transforms import reversed_names
from clrs_data.specs import NODE_INDEX_TYPES, DataPoint, Location, OutputClass, Stage, Type


def pairs_to_list(batch: Batch, real: np.ndarray) -> np.ndarray:
    """Booleans `[B, n, n]`: the edges, those and their reverses, or all pairs of real nodes."""
    real_pairs = real[:, :, None] & real[:, None, :]
    holds = {
        probe.name: _holds_value(stage, probe)
        for stage, probe in batch.staged_probes()
        if probe.location == Location.EDGE
    }
    inputs = holds.keys() & {probe.name for probe in batch.inputs}
    answers = holds.keys() - inputs
    if not inputs:
        return real_pairs
    edges = np.any([holds[name] for name in inputs], axis=0) & real_pairs
    if not answers:
        return edges

    both_ways = edges | edges.mT
    algorithms = batch.possible_algorithms()
    is_promised = bool(algorithms) and all(answers <= _kept_to_edges(x) for x in algorithms)
    # A pointer has a value on every pair, and a user may have changed a probe.
    has_strays = any((holds[name] & real_pairs & ~both_ways).any() for name in answers)
    return both_ways if is_promised and not has_strays else real_pairs


def with_rows(stage: Stage, probe: DataPoint) -> np.ndarray:
    """A probe's data as `[T, B, ...]`, with one row for an input or an output."""
    return probe.data if stage == Stage.HINT else probe.data[None]


def _kept_to_edges(algorithm: Algorithm) -> set[str]:
    """The probes that are known to hold numbers only on a graph's edges and on their reverses."""
    if not (algorithm.takes_edge_list or registry.is_built_in(algorithm)):
        return set()
    reverses = reversed_names(algorithm.spec)
    along_edges = reverses.keys() & algorithm.pointers_along_edges
    return set(algorithm.spec) | {reverses[name] for name in along_edges}


def _holds_value(stage: Stage, probe: DataPoint) -> np.ndarray:
    """Booleans `[B, n, n]`: the pairs on which an edge probe is ever neither zero nor masked."""
    rows = with_rows(stage, probe)
    holds = np.full(rows.shape[1:], probe.type_ in NODE_INDEX_TYPES)  # Zero is a node too.
    can_be_masked = probe.type_ in (Type.MASK, Type.CATEGORICAL)
    for row in rows:
        holds |= (row != 0) & (row != OutputClass.MASKED) if can_be_masked else row != 0
    class_axes = tuple(range(3, holds.ndim))
    return np.max(holds, axis=class_axes)
