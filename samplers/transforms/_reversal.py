"""Reversed pointers (Bevilacqua et al., 2023): who points to each node, as a mask on the edges."""

import functools
from collections.abc import Iterator

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.ops import one_hot
from clrs_data.specs import DataPoint, Feedback, Location, Spec, Stage, Type, is_chunk, node_mask_of

_POINTER = (Stage.HINT, Location.NODE, Type.POINTER)


def reversed_names(spec: Spec) -> dict[str, str]:
    """Each hint that is a node pointer, and the name of its reverse."""
    return {name: f"{name}_reversed" for name, kind in spec.items() if kind == _POINTER}


def reversal_spec(spec: Spec) -> Spec:
    return spec | dict.fromkeys(
        reversed_names(spec).values(), (Stage.HINT, Location.EDGE, Type.MASK)
    )


def with_reversals(feedback: Feedback, spec: Spec) -> Feedback:
    hints, names = feedback.features.hints, reversed_names(spec)
    present, real = {hint.name for hint in hints}, node_mask_of(feedback)

    def added() -> Iterator[DataPoint]:
        for hint in hints:
            if hint.name in names and names[hint.name] not in present:
                shown = jnp.broadcast_to(live_rows(feedback)[..., None], hint.data.shape)
                shown &= True if real is None else jnp.broadcast_to(real, shown.shape)
                links = one_hot(hint.data, hint.data.shape[-1]) * shown[..., None]
                yield DataPoint(names[hint.name], Location.EDGE, Type.MASK, links.mT)

    return feedback._replace(features=feedback.features._replace(hints=(*hints, *added())))


def live_rows(feedback: Feedback) -> Array:
    """`[T, B]`. In a chunk only the tail of a finite `chunkify` is dead, and all zero."""
    if not is_chunk(feedback):
        return jnp.asarray(feedback.features.live_rows)
    inputs = feedback.features.inputs
    nonzero = (jnp.any(p.data != 0, axis=tuple(range(2, p.data.ndim))) for p in inputs)
    return functools.reduce(jnp.logical_or, nonzero, feedback.features.is_first > 0)
