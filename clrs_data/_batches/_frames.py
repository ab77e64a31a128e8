"""Which entries of a batch count, whether it is whole or chunked, padded or sparse."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from clrs_data._batches._meshes import lanes_of, split_as
from clrs_data.samplers.adjacency import Edges, indexed
from clrs_data.samplers.ops import indices
from clrs_data.samplers.runtime import namespace_of
from clrs_data.samplers.transforms import live_rows
from clrs_data.specs import (
    NODE_INDEX_TYPES,
    RECEIVERS,
    SENDERS,
    DataPoint,
    Feedback,
    Location,
    OutputClass,
    Stage,
    Type,
    edge_mask_of,
    is_chunk,
    node_mask_of,
    num_nodes_of,
)


class Frame(NamedTuple):
    """The nodes and edges of one sample in JAX, or of a whole batch in NumPy."""

    real: Any  # [..., n]. On the host it is None if there is no padding.
    listed: Any = None  # [..., E]: a sparse one's edges that are not spare.
    senders: Any = None
    receivers: Any = None

    def present(self, location: str, type_: str = Type.SCALAR) -> Any:
        """A probe's entries that are not padding. A one-hot is one entry."""
        if location == Location.EDGE and self.listed is not None:
            return self.listed
        if self.real is None or location == Location.GRAPH or type_ == Type.MASK_ONE:
            return np.True_
        if location == Location.NODE:
            return self.real
        return self.real[..., :, None] & self.real[..., None, :]

    def counted(self, truth: DataPoint) -> Any:
        """The entries that are neither padding nor masked."""
        present = self.present(truth.location, truth.type_)
        if truth.type_ in (Type.CATEGORICAL, Type.MASK_ONE):
            return present & (truth.data != int(OutputClass.MASKED)).all(-1)
        if truth.type_ == Type.MASK:
            return present & (truth.data != int(OutputClass.MASKED))
        return present

    def among_real(self, values: Any) -> Any:
        """`values` `[..., n]`, with the padding out of the running."""
        if self.real is None:
            return values
        *leading, n = self.real.shape
        real = self.real.reshape(*leading, *[1] * (values.ndim - self.real.ndim), n)
        return namespace_of((real, values)).where(real, values, -np.inf)

    def graph(self, two_way: bool = False) -> Edges:
        return indexed(Edges(self.listed, self.senders, self.receivers), len(self.real), two_way)


def per_sample(feedback: Feedback, stage: str, function: Callable[..., Any], *arrays: Any) -> Any:
    """Maps `function(frame, *arrays)` over the batch axis of a stage's arrays, and any rows."""
    leading, real = feedback.features[-1].shape, node_mask_of(feedback)
    frame = Frame(jnp.ones((*leading, num_nodes_of(feedback)), bool) if real is None else real)
    if (listed := edge_mask_of(feedback)) is not None:
        ends = [feedback.probe(name) for name in (SENDERS, RECEIVERS)]
        for end in ends:
            require_indices_fit(end, frame.real.shape[-1])
        frame = Frame(frame.real, listed, *(end.data.astype(jnp.int32) for end in ends))
    for _ in leading:
        function = jax.vmap(function)
    if timed := stage == Stage.HINT and not is_chunk(feedback):
        function = jax.vmap(function, (None, *[0] * len(arrays)))
    return split_as(lanes_of(feedback, timed), function)(frame, *arrays)


def supervised_rows(feedback: Feedback, stage: str) -> Array:
    """Outputs count once a trajectory, and hints on every row but its first, which is given."""
    features = feedback.features
    if stage == Stage.OUTPUT:
        return features.is_last > 0 if is_chunk(feedback) else jnp.ones_like(features.lengths, bool)
    live = live_rows(feedback)
    if is_chunk(feedback):
        return live & (features.is_first == 0)
    return live & (indices(len(live)) > 0).reshape(-1, *[1] * (live.ndim - 1))


def probes_of(feedback: Feedback, stage: str) -> tuple[DataPoint, ...]:
    return tuple(feedback.outputs if stage == Stage.OUTPUT else feedback.features.hints)


def without_hints(feedback: Feedback) -> Feedback:
    return Feedback(feedback.features._replace(hints=()), feedback.outputs)


def where_entries(kept: Any, values: Any, otherwise: Any) -> Any:
    """`where`, for values that may have more axes after those of their entries."""
    kept = kept.reshape((*kept.shape, *[1] * (values.ndim - kept.ndim)))
    return namespace_of((kept, values)).where(kept, values, otherwise)


def require_pointers_fit(feedback: Feedback) -> None:
    """Before they are cast to integers, which would hide the loss."""
    for probe in (*feedback.features.inputs, *feedback.features.hints, *feedback.outputs):
        if probe.type_ in NODE_INDEX_TYPES and probe.data.dtype.itemsize < 4:
            require_indices_fit(probe, num_nodes_of(feedback))


def require_indices_fit(probe: DataPoint, n: int, *predicted: Any) -> None:
    """Refuses pointers, true or predicted, in a dtype that has merged some of `n` nodes."""
    for dtype in (x.dtype for x in (probe.data, *predicted) if probe.type_ in NODE_INDEX_TYPES):
        if jnp.issubdtype(dtype, jnp.floating):
            most = 2 ** (jnp.finfo(dtype).nmant + 1)
        else:
            most = 1 if dtype == np.bool_ else jnp.iinfo(dtype).max
        if n - 1 > most:
            raise ValueError(
                f"The pointers {probe.name!r} are {dtype}, which holds indices only up to {most}, "
                f"and there are {n} nodes. Keep pointers as int32."
            )
