"""Padding along the nodes: adding it to a batch, and taking a sample out of it."""

import math
from collections.abc import Container

import numpy as np

from clrs_data._batches._batch import Batch
from clrs_data._batches._dense import densified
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
    AnyArray,
    DataPoint,
    Feedback,
    Location,
    Stage,
    Type,
    dtype_of,
)


def pad(feedback: Feedback, num_nodes: int, num_edges: int | None = None) -> Feedback:
    """Pads every node axis with zeros to `num_nodes`, and adds the input `node_mask`.

    Batches of different sizes then have one shape, which is that of a task of mixed lengths. It
    takes a batch, a chunk or a single sample, and works under `jit`. A sparse one's edges are
    padded to `num_edges`, if that is given.
    """
    batch = Batch.of(feedback)
    layout = batch.layout
    sizes = {
        "n": checks.integer(f"num_nodes, for a batch of {layout.n} nodes,", num_nodes, layout.n)
    }
    if num_edges is not None:
        if layout.edges is None:
            raise ValueError("num_edges is for a sparse batch. Leave it out.")
        name = f"num_edges, for a batch of {layout.edges},"
        sizes["E"] = checks.integer(name, num_edges, layout.edges)

    if not layout.padded:
        all_real = np.ones((*layout.leading_shape(Stage.INPUT), layout.n), np.float32)
        node_mask = DataPoint(NODE_MASK, Location.NODE, Type.MASK, all_real)
        batch = batch.replace(inputs=(*batch.inputs, node_mask))
    return to_device(_resized(batch, sizes).feedback)


def _resized(batch: Batch, sizes: dict[str, int]) -> Batch:
    """The batch in our dtypes, with the named axes filled up with zeros to these sizes."""
    xp = namespace_of(batch)

    def new_shape(probe: DataPoint, axes: tuple[str, ...]) -> list[int]:
        return [sizes.get(axis, size) for axis, size in zip(axes, probe.data.shape, strict=True)]

    def padded(probe: DataPoint, axes: tuple[str, ...]) -> AnyArray:
        data = xp.asarray(probe.data, dtype_of(probe.type_))
        widths = [
            (0, new - old) for new, old in zip(new_shape(probe, axes), data.shape, strict=True)
        ]
        return xp.pad(data, widths) if widths else data

    num_values = sum(
        math.prod(new_shape(probe, batch.layout.axes(stage, probe)))
        for stage, probe in batch.staged_probes()
    )
    request = f"Padding to {sizes['n']} nodes"
    memory.require(4 * num_values, request, "Use fewer, or a smaller batch")
    with own_transfers():
        return batch.map(padded, markers=lambda marker: xp.asarray(marker, np.int32))


def unpad(feedback: Feedback, index: int) -> Feedback:
    """Sample `index` as a batch of one, at its own size and length, with no `node_mask`.

    The shapes depend on the values, so it runs on the host and not under `jit`.
    """
    return to_device(sample_of(feedback, index))


def sample_of(batch: Feedback | Batch, index: int, hints: Container[str] | None = None) -> Feedback:
    """As `unpad`, in NumPy. Given `hints`, it keeps only the hints of those names."""
    return _sample(Batch.of_whole(batch, "unpad"), index, hints).feedback


def dense_sample_of(
    batch: Feedback | Batch,
    index: int,
    hints: Container[str] | None = None,
    algorithm: str | None = None,
) -> Feedback:
    """As `sample_of`, with edge probes as matrices."""
    sample = _sample(Batch.of_whole(batch, "unpad", algorithm), index, hints)
    return to_host(densified(sample).feedback)


def _sample(batch: Batch, index: int, hints: Container[str] | None) -> Batch:
    if hints is not None:
        batch = batch.replace(hints=tuple(hint for hint in batch.hints if hint.name in hints))
    batch = to_host(batch)
    index = checks.integer("index", index, 0, len(batch.lengths) - 1)
    sample = batch.take(B=slice(index, index + 1))

    # The real nodes and the listed edges come first, so counting them says where to cut.
    cuts = {"T": slice(int(sample.lengths[0]))}
    for axis, mask in (("n", sample.real_nodes), ("E", sample.listed_edges)):
        if mask is not None:
            cuts[axis] = slice(int(mask.sum()))
    sample = sample.take(**cuts)
    sample = sample.replace(inputs=tuple(p for p in sample.inputs if p.name != NODE_MASK))
    return sample.map(lambda probe, _: probe.data, markers=lambda lengths: lengths.astype(np.int32))
