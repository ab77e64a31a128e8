"""Padding along the nodes: adding it to a batch, and taking a sample out of it."""

from collections.abc import Container
from typing import Any

import numpy as np

from clrs_data.samplers.runtime import (
    checks,
    memory,
    namespace_of,
    own_transfers,
    to_device,
    to_host,
)
from clrs_data.specs import (
    NODE_MASK,
    NODE_MASK_KIND,
    DataPoint,
    Features,
    FeaturesChunked,
    Feedback,
    count_node_axes,
    dtype_of,
    first_nodes,
    is_chunk,
    node_mask_of,
    num_nodes_of,
)


def pad(feedback: Feedback, num_nodes: int) -> Feedback:
    """Pads every node axis with zeros to `num_nodes`, and adds the input `node_mask`.

    Batches of different sizes then have one shape, which is that of a task of mixed lengths. It
    takes a batch, a chunk or a single sample, and works under `jit`.
    """
    chunked, (inputs, hints, *markers) = is_chunk(feedback), feedback.features
    n, leading, xp = num_nodes_of(feedback), markers[-1].ndim, namespace_of(feedback)
    extra = checks.integer(f"num_nodes, for a batch of {n} nodes,", num_nodes, n) - n
    if node_mask_of(feedback) is None:
        real = np.ones((*markers[-1].shape, n), np.float32)
        inputs = (*inputs, DataPoint(NODE_MASK, *NODE_MASK_KIND[1:], real))
    stages = (inputs, leading), (hints, leading + (not chunked)), (feedback.outputs, leading)
    needed = sum(
        4 * probe.data.size * (num_nodes / n) ** count_node_axes(probe.location, probe.type_)
        for probes, _ in stages
        for probe in probes
    )
    memory.require(int(needed), f"Padding to {num_nodes} nodes", "Use fewer, or a smaller batch")

    def padded(probe: DataPoint, first: int) -> DataPoint:
        axes = range(first, first + count_node_axes(probe.location, probe.type_))
        widths = [(0, extra * (axis in axes)) for axis in range(probe.data.ndim)]
        data = xp.asarray(probe.data, dtype_of(probe.type_))
        return DataPoint(
            probe.name, probe.location, probe.type_, xp.pad(data, widths) if axes else data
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


def sample_of(batch: Any, index: int, hints: Container[str] | None = None) -> Feedback:
    """As `unpad`, in NumPy, for our batches or dm-clrs's. Given `hints`, it keeps only those."""
    if is_chunk(batch):
        raise ValueError("A chunk holds pieces of trajectories. Pass a batch of whole ones.")
    features = batch.features
    lengths = to_host(features.lengths).astype(np.int32)
    index = checks.integer("index", index, 0, len(lengths) - 1)
    lane = slice(index, index + 1)
    masks = [to_host(probe.data) for probe in features.inputs if probe.name == NODE_MASK]
    n = int(masks[0][index].sum()) if masks else None

    def cut(probes: Any, *where: slice) -> tuple[DataPoint, ...]:
        return tuple(
            DataPoint(
                p.name,
                p.location,
                p.type_,
                to_host(p.data)[*where, *(first_nodes(p, n) if n else ())],
            )
            for p in probes
            if p.name != NODE_MASK
        )

    kept = [hint for hint in features.hints if hints is None or hint.name in hints]
    return Feedback(
        Features(cut(features.inputs, lane), cut(kept, slice(lengths[index]), lane), lengths[lane]),
        cut(batch.outputs, lane),
    )
