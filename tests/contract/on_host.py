"""Cutting, padding and listing batches in NumPy, which compiles nothing and trusts nothing."""

import dataclasses

import jax
import numpy as np

import clrs_data as cd
from clrs_data import Location, Type


def mapped(function, batch, without=()):
    """`function(data, probe, first)` of each probe, whose own axes begin at `first`."""
    (inputs, hints, lengths), outputs = jax.device_get(batch)

    def each(probes, first):
        return tuple(
            dataclasses.replace(p, data=function(p.data, p, first))
            for p in probes
            if p.name not in without
        )

    return cd.Feedback(cd.Features(each(inputs, 1), each(hints, 2), lengths), each(outputs, 1))


def lanes(batch, chosen):
    taken = mapped(lambda x, _, first: x.take(chosen, first - 1), batch)
    return taken._replace(features=taken.features._replace(lengths=taken.features.lengths[chosen]))


def without_hints(batch):
    return batch._replace(features=batch.features._replace(hints=()))


def sizes(batch):
    return batch.probe("node_mask").data.sum(axis=1).astype(int)


def node_axes(probe):
    return {Location.GRAPH: 0, Location.NODE: 1, Location.EDGE: 2}[probe.location]


def unpadded(batch, n):
    def cut(x, probe, first):
        return x[*[slice(None)] * first, *[slice(n)] * node_axes(probe)]

    return mapped(cut, batch, without=["node_mask"])


def widened(x, probe, first, n, fill=0):
    widths = [(0, 0)] * x.ndim
    for axis in range(first, first + node_axes(probe)):
        widths[axis] = (0, n - x.shape[axis])
    return np.pad(x, widths, constant_values=fill)


def padded(batch, n):
    real = np.ones_like(batch.probe("pos").data)
    inputs = (*batch.features.inputs, cd.DataPoint("node_mask", Location.NODE, Type.MASK, real))
    masked = batch._replace(features=batch.features._replace(inputs=inputs))
    return mapped(lambda *each: widened(*each, n), masked)


@dataclasses.dataclass
class EdgeList:
    """The edges of padded graphs, and each real node's loop, with room for every pair."""

    senders: np.ndarray
    receivers: np.ndarray
    mask: np.ndarray

    @classmethod
    def of(cls, weights, sizes, two_way):
        count, n, _ = weights.shape
        kept = (weights != 0) | np.eye(n, dtype=bool) & (np.arange(n) < sizes[:, None])[:, None]
        kept = (kept | kept.mT if two_way else kept).reshape(count, -1)
        mask = np.arange(n * n) < kept.sum(axis=1, keepdims=True)
        pairs = np.argsort(~kept, axis=1, stable=True).astype(np.int32) * mask
        return cls(*np.divmod(pairs, n), mask)

    def values(self, x, first=1):
        """`[..., B, n, n, ...]` as `[..., B, E, ...]`, with zeros on the spare entries."""
        lane = np.arange(len(self.mask))[:, None]
        found = x[*[slice(None)] * (first - 1), lane, self.senders, self.receivers]
        found[*[slice(None)] * (first - 1), ~self.mask] = 0
        return found

    def batch(self, dense):
        def on_edges(x, probe, first):
            return self.values(x, first) if probe.location == Location.EDGE else x

        listed = mapped(on_edges, dense)
        *inputs, node_mask = listed.features.inputs
        ends = (
            cd.DataPoint("senders", Location.EDGE, Type.POINTER, self.senders),
            cd.DataPoint("receivers", Location.EDGE, Type.POINTER, self.receivers),
            cd.DataPoint("edge_mask", Location.EDGE, Type.MASK, self.mask.astype(np.float32)),
        )
        features = listed.features._replace(inputs=(*inputs, *ends, node_mask))
        return listed._replace(features=features)
