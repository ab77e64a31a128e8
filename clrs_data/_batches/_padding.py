"""Padding along the nodes: adding it to a batch, and taking a sample out of it."""

import math
import operator
from collections.abc import Container
from typing import Any

import numpy as np

from clrs_data._batches._dense import to_dense
from clrs_data._batches._frames import require_pointers_fit
from clrs_data.samplers.runtime import (
    checks,
    memory,
    namespace_of,
    own_transfers,
    to_device,
    to_host,
)
from clrs_data.specs import (
    EDGE_MASK,
    NODE_MASK,
    NODE_MASK_KIND,
    DataPoint,
    Features,
    FeaturesChunked,
    Feedback,
    Location,
    count_node_axes,
    dtype_of,
    first_nodes,
    is_chunk,
    is_sparse,
    num_nodes_of,
)


def pad(feedback: Feedback, num_nodes: int, num_edges: int | None = None) -> Feedback:
    """Pads every node axis with zeros to `num_nodes`, and adds the input `node_mask`.

    Batches of different sizes then have one shape, which is that of a task of mixed lengths. It
    takes a batch, a chunk or a single sample, and works under `jit`. A sparse one's edges are
    padded to `num_edges`, if that is given.
    """
    chunked, (inputs, hints, *markers) = is_chunk(feedback), feedback.features
    n, leading, xp = num_nodes_of(feedback), markers[-1].ndim, namespace_of(feedback)
    extra = checks.integer(f"num_nodes, for a batch of {n} nodes,", num_nodes, n) - n
    require_pointers_fit(feedback)
    sparse, spare = is_sparse(feedback), 0
    if num_edges is not None:
        if not sparse:
            raise ValueError("num_edges is for a sparse batch. Leave it out.")
        listed = feedback.probe(EDGE_MASK).data.shape[-1]
        spare = checks.integer(f"num_edges, for a batch of {listed},", num_edges, listed) - listed
    if all(probe.name != NODE_MASK for probe in inputs):
        real = np.ones((*markers[-1].shape, n), np.float32)
        inputs = (*inputs, DataPoint(NODE_MASK, *NODE_MASK_KIND[1:], real))
    stages = (inputs, leading), (hints, leading + (not chunked)), (feedback.outputs, leading)

    def added(probe: DataPoint, first: int) -> list[int]:
        own = [extra] * count_node_axes(probe.location, probe.type_, sparse)
        own = [spare] if sparse and probe.location == Location.EDGE else own
        return ([0] * first + own + [0])[: probe.data.ndim]

    needed = sum(
        4 * math.prod(map(operator.add, probe.data.shape, added(probe, first)))
        for probes, first in stages
        for probe in probes
    )
    memory.require(needed, f"Padding to {num_nodes} nodes", "Use fewer, or a smaller batch")

    def padded(probe: DataPoint, first: int) -> DataPoint:
        widths = [(0, width) for width in added(probe, first)]
        data = xp.asarray(probe.data, dtype_of(probe.type_))
        return DataPoint(
            probe.name, probe.location, probe.type_, xp.pad(data, widths) if widths else data
        )

    with own_transfers():
        inputs, hints, outputs = (
            tuple(padded(p, first) for p in probes) for probes, first in stages
        )
        markers = [xp.asarray(marker, np.int32) for marker in markers]
    features = (FeaturesChunked if chunked else Features)(inputs, hints, *markers)
    return to_device(Feedback(features, outputs))


def unpad(feedback: Feedback, index: int) -> Feedback:
    """Sample `index` as a batch of one, at its own size and length, with no `node_mask`.

    The shapes depend on the values, so it runs on the host and not under `jit`.
    """
    return to_device(sample_of(feedback, index))


def dense_sample_of(
    batch: Any, index: int, hints: Container[str] | None = None, algorithm: str | None = None
) -> Feedback:
    return to_host(to_dense(sample_of(batch, index, hints), algorithm))


def sample_of(batch: Any, index: int, hints: Container[str] | None = None) -> Feedback:
    """As `unpad`, in NumPy, for our batches or dm-clrs's. Given `hints`, it keeps only those."""
    if is_chunk(batch):
        raise ValueError("A chunk holds pieces of trajectories. Pass a batch of whole ones.")
    features = batch.features
    lengths = to_host(features.lengths).astype(np.int32)
    index = checks.integer("index", index, 0, len(lengths) - 1)
    lane = slice(index, index + 1)
    require_pointers_fit(batch)
    masks = (p for p in features.inputs if p.name in (NODE_MASK, EDGE_MASK))
    counts = {p.name: int(np.count_nonzero(to_host(p.data)[index])) for p in masks}
    n, edges = counts.get(NODE_MASK), counts[EDGE_MASK] if is_sparse(batch) else None

    def cut(probes: Any, *where: slice) -> tuple[DataPoint, ...]:
        return tuple(
            DataPoint(
                p.name,
                p.location,
                p.type_,
                to_host(p.data)[*where, *first_nodes(p, n, edges)],
            )
            for p in probes
            if p.name != NODE_MASK
        )

    kept = [hint for hint in features.hints if hints is None or hint.name in hints]
    return Feedback(
        Features(cut(features.inputs, lane), cut(kept, slice(lengths[index]), lane), lengths[lane]),
        cut(batch.outputs, lane),
    )
