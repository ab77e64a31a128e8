"""Probes as the features of nodes, edges and graphs."""

from collections.abc import Iterable, Iterator

import jax.numpy as jnp
from jax import Array

from clrs_data._batches import (
    Frame,
    algorithms_fitting,
    batch_program,
    named_algorithm,
    per_sample,
    possible_probes,
    require_indices_fit,
    without_hints,
)
from clrs_data._scoring import decoded
from clrs_data.samplers.ops import indices, one_hot
from clrs_data.samplers.sources import Task
from clrs_data.specs import (
    EDGE_INPUTS,
    NODE_AXES,
    NODE_INDEX_TYPES,
    NODE_MASK,
    SENDERS,
    DataPoint,
    Features,
    FeaturesChunked,
    Feedback,
    Location,
    Stage,
    Trajectory,
    Type,
    is_chunk,
    is_sparse,
    num_nodes_of,
)

_SOFT = (Type.PERMUTATION_POINTER, Type.SOFT_POINTER)


def features(
    feedback: Feedback,
    probes: Iterable[DataPoint] | None = None,
    *,
    algorithm: str | Task | None = None,
) -> tuple[Array, Array, Array]:
    """Float32 features: of nodes `[B, n, F]`, edges `[B, n, n, F]` or `[B, E, F]`, graphs `[B, F]`.

    Each probe adds a channel, or one for each class. No `F` depends on `n`, and padding is zero.
    A node pointer marks the edge (u, v) where v points to u, and a graph pointer its node. An edge
    pointer adds two edge channels: at (u, v), the shares of row u and of column u that point to v.
    A pointer may be soft: probabilities shaped as its logits are. It gives the same channels.

    Args:
      feedback: A batch, or a chunk, whose features then have its rows in front.
      probes: By default its inputs, less the masks and the edge list. Give others that are shaped
        as inputs are, such as one row of hints. Their order is kept, but where all of a stage
        come sorted by name, as a stored split gives them, they get the order that tasks give.
      algorithm: Its name or a task, for that order. It is needed only if the probes do not tell.
    """
    is_chunk(feedback)  # It refuses what is no Feedback.
    if probes is None:
        probes = (p for p in feedback.features.inputs if p.name not in layout_inputs(feedback))
    return features_as_given(without_hints(feedback), _ordered(probes, feedback, algorithm))


def layout_inputs(feedback: Feedback) -> set[str]:
    """The inputs that say what a batch holds, and are no features."""
    return {NODE_MASK, *(EDGE_INPUTS if is_sparse(feedback) else ())}


def in_task_order(feedback: Feedback, algorithm: str | Task | None) -> Feedback:
    """The batch in our own containers, with its inputs and hints as `features` orders them."""
    container = FeaturesChunked if is_chunk(feedback) else Features
    (inputs, hints, *markers), outputs = feedback
    inputs, hints = (_ordered(stage, feedback, algorithm) for stage in (inputs, hints))
    return Feedback(container(inputs, hints, *markers), tuple(outputs))


def _ordered(
    probes: Iterable[DataPoint], feedback: Feedback, algorithm: str | Task | None
) -> tuple[DataPoint, ...]:
    ordered, layout = list(probes), layout_inputs(feedback)
    for stage in (*feedback.features[:2], feedback.outputs):
        names = {probe.name for probe in stage} - layout
        places = [place for place, probe in enumerate(ordered) if probe.name in names]
        if len(names) > 1 and sorted(ordered[place].name for place in places) == sorted(names):
            own = _as_tasks_give([ordered[place] for place in places], feedback, algorithm)
            for place, probe in zip(places, own, strict=True):
                ordered[place] = probe
    return tuple(ordered)


def _as_tasks_give(
    probes: list[DataPoint], feedback: Feedback, algorithm: str | Task | None
) -> list[DataPoint]:
    """No order of names serves all: bfs has `A` before `adj`, and eccentricity after it."""
    names = [probe.name for probe in probes]
    orders = {}
    named = [] if algorithm is None else [named_algorithm(feedback, algorithm)]
    for each in named or algorithms_fitting(feedback):
        own = [name for name in names if name in each.spec]
        place = {name: place for place, name in enumerate(possible_probes(each))}
        order = sorted(names, key=lambda name: place.get(name, len(place)))
        orders[tuple(order if own == sorted(own) else names)] = each.name
    if len(orders) > 1:
        raise ValueError(
            f"The batch could be from {' or '.join(orders.values())}, whose tasks order {names} "
            "differently. Pass algorithm=."
        )
    return [probes[names.index(name)] for name in next(iter(orders), names)]


@batch_program
def features_as_given(feedback: Feedback, probes: Trajectory) -> tuple[Array, Array, Array]:
    for probe in probes:
        _require_shaped_as_an_input(feedback, probe)

    def one(frame: Frame, probes: tuple[DataPoint, ...]) -> tuple[Array, ...]:
        channels = [each for probe in probes for each in _channels(frame, probe)]

        def joined(location: Location) -> Array:
            present = frame.present(location)[..., None]
            parts = [x.astype(jnp.float32) for place, x in channels if place == location]
            parts = [x if x.ndim == present.ndim else x[..., None] for x in parts]
            empty = jnp.zeros((*present.shape[:-1], 0), jnp.float32)
            return jnp.where(present, jnp.concatenate([empty, *parts], -1), 0)

        return tuple(map(joined, (Location.NODE, Location.EDGE, Location.GRAPH)))

    return per_sample(feedback, Stage.INPUT, one, probes)


def _require_shaped_as_an_input(feedback: Feedback, probe: DataPoint) -> None:
    leading, n = feedback.features[-1].shape, num_nodes_of(feedback)
    listed = feedback.probe(SENDERS).data.shape if is_sparse(feedback) else None
    hard = (*leading, *[n] * NODE_AXES[probe.location])
    hard = listed if listed and probe.location == Location.EDGE else hard
    shape, on_nodes = probe.data.shape, probe.location == Location.NODE
    if probe.type_ in (*_SOFT, *NODE_INDEX_TYPES):
        soft = [(*hard, n), *([listed] if listed and on_nodes else [])]
        shapes = soft if probe.type_ in _SOFT else [hard, *soft]
        if listed and probe.location == Location.EDGE:
            raise ValueError(f"The edge pointer {probe.name!r} needs a dense batch. Use to_dense.")
    else:
        shapes = [hard, (*hard, shape[-1] if shape else 1)]
    if shape not in shapes:
        raise ValueError(
            f"{probe.name!r} has shape {shape}, and as an input would have {shapes[0]}. Of a hint, "
            "give one row."
        )
    if shape == hard:
        require_indices_fit(probe, n)


def _channels(frame: Frame, probe: DataPoint) -> Iterator[tuple[str, Array]]:
    n, data, is_sparse = len(frame.real), probe.data, frame.listed is not None
    if probe.type_ not in (*_SOFT, *NODE_INDEX_TYPES):
        yield probe.location, data
        return
    is_hard = probe.type_ not in _SOFT and data.shape == (n,) * NODE_AXES[probe.location]
    data = decoded(frame, Type.POINTER, data) if is_hard else data.astype(jnp.float32)
    if probe.location == Location.GRAPH:
        yield Location.NODE, one_hot(data, n) if is_hard else data
    elif probe.location == Location.EDGE:
        for shares in _shares(data, frame.present(Location.EDGE), is_hard):
            yield Location.EDGE, shares / jnp.maximum(frame.real.sum(), 1)
    elif not is_sparse:
        yield Location.EDGE, (one_hot(data, n) if is_hard else data).T
    elif is_hard:
        yield Location.EDGE, data[frame.receivers] == frame.senders
    else:
        yield Location.EDGE, data if data.ndim == 1 else data[frame.receivers, frame.senders]


def _shares(pointers: Array, present: Array, is_hard: bool) -> Iterator[Array]:
    """At (u, v): how many of row u point to v, and then how many of column u."""
    n = len(present)
    if not is_hard:
        yield from (jnp.sum(pointers, axis, where=present[..., None]) for axis in (1, 0))
        return
    targets = jnp.where(present & (pointers >= 0), pointers, n)
    for own in (targets, targets.T):  # One-hots would take n³.
        yield jnp.zeros((n, n), jnp.float32).at[indices(n)[:, None], own].add(1, mode="drop")
