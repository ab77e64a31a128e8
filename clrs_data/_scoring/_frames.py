"""Which entries of a batch count, whether it is whole or chunked, padded or sparse."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.adjacency import Edges, indexed
from clrs_data.samplers.ops import indices
from clrs_data.samplers.transforms import live_rows
from clrs_data.specs import (
    RECEIVERS,
    SENDERS,
    DataPoint,
    Feedback,
    Location,
    Stage,
    Type,
    edge_mask_of,
    is_chunk,
    node_mask_of,
    num_nodes_of,
)


class Frame(NamedTuple):
    """One sample's nodes and edges."""

    real: Array  # [n]
    edges: Edges | None  # A sparse one's. The weights mark those that are not spare.

    def counted(self, probe: DataPoint) -> Array:
        """The probe's entries that are not padding. A one-hot is one entry."""
        if probe.location == Location.GRAPH or probe.type_ == Type.MASK_ONE:
            return jnp.bool_(True)
        if probe.location == Location.NODE:
            return self.real
        return self.real[:, None] & self.real[None, :] if self.edges is None else self.edges.weights

    def among_real(self, values: Array) -> Array:
        """`values` `[..., n]`, with the padding out of the running."""
        return jnp.where(jnp.broadcast_to(self.real, values.shape), values, -jnp.inf)

    def graph(self, two_way: bool = False) -> Edges:
        assert self.edges is not None
        return indexed(self.edges, len(self.real), two_way)


def per_sample(feedback: Feedback, stage: str, function: Callable[..., Any], *arrays: Any) -> Any:
    """Maps `function(frame, *arrays)` over the batch axis of a stage's arrays, and any rows."""
    leading, real, listed = (
        feedback.features[-1].shape,
        node_mask_of(feedback),
        edge_mask_of(feedback),
    )
    real = jnp.ones((*leading, num_nodes_of(feedback)), bool) if real is None else real
    ends = (feedback.probe(name).data for name in (SENDERS, RECEIVERS))
    for _ in leading:
        function = jax.vmap(function)
    if stage == Stage.HINT and not is_chunk(feedback):
        function = jax.vmap(function, (None, *[0] * len(arrays)))
    return function(Frame(real, None if listed is None else Edges(listed, *ends)), *arrays)


def supervised_rows(feedback: Feedback, stage: str) -> Array:
    """Outputs count once a trajectory, and hints on every row but its first, which is given."""
    features = feedback.features
    if stage == Stage.OUTPUT:
        return features.is_last > 0 if is_chunk(feedback) else jnp.ones_like(features.lengths, bool)
    live = live_rows(feedback)
    return live & (
        features.is_first == 0 if is_chunk(feedback) else indices(len(live))[:, None] > 0
    )


def probes_of(feedback: Feedback, stage: str) -> tuple[DataPoint, ...]:
    return tuple(feedback.outputs if stage == Stage.OUTPUT else feedback.features.hints)


def arrays_of(feedback: Feedback, given: Any, what: str) -> dict[str, Any]:
    """Arrays by name, of `DataPoint`s or arrays."""
    is_chunk(feedback)  # It refuses what is no Feedback.
    if not isinstance(given, Mapping):
        raise TypeError(f"{what} must be a dict by name, got {type(given).__name__}.")
    arrays = {name: x.data if hasattr(x, "type_") else x for name, x in given.items()}
    return {name: x if hasattr(x, "shape") else jnp.asarray(x) for name, x in arrays.items()}


def require_shape(
    what: str, name: str, given: Mapping[str, Any], *shapes: tuple[int, ...]
) -> Array:
    if name not in given:
        raise ValueError(f"There is no {what} for {name!r}, only for {list(given)}.")
    if given[name].shape not in shapes:
        raise ValueError(
            f"The {what} for {name!r} has shape {given[name].shape}, and must have {shapes[0]}."
        )
    return given[name]


def paired(
    feedback: Feedback, stage: str, predictions: Mapping[str, Any]
) -> Iterator[tuple[DataPoint, Array]]:
    """Each output, or each predicted hint, with its prediction. A permutation becomes pointers."""
    probes = {probe.name: probe for probe in probes_of(feedback, stage)}
    firsts = {f"{p.name}_mask" for p in probes.values() if p.type_ == Type.PERMUTATION_POINTER}

    def both(name: str) -> tuple[Array, Array]:
        truth = probes[name].data
        return truth, require_shape("prediction", name, predictions, truth.shape)

    for name, probe in probes.items():
        if name in firsts or (stage == Stage.HINT and name not in predictions):
            continue
        (truth, predicted), type_ = both(name), probe.type_
        if type_ == Type.PERMUTATION_POINTER:
            truth, predicted = (
                per_sample(feedback, stage, _opened, *each)
                for each in zip(both(name), both(f"{name}_mask"), strict=True)
            )
        if type_ in (Type.PERMUTATION_POINTER, Type.SHOULD_BE_PERMUTATION):
            type_ = Type.POINTER
        yield DataPoint(name, probe.location, type_, truth), predicted


def _opened(frame: Frame, cycle: Array, first: Array) -> Array:
    links = frame.among_real(cycle)
    pointers = jnp.where(first > 0.5, indices(len(first)), links.argmax(-1))
    return jnp.where(jnp.isnan(links).any(-1) | jnp.isnan(first), -1, pointers)
