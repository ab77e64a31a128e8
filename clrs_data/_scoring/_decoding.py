"""What a probe's values choose, for each type of probe, in NumPy or in JAX."""

from typing import Any

import numpy as np

from clrs_data._batches import Frame
from clrs_data.samplers.runtime import namespace_of
from clrs_data.specs import NODE_INDEX_TYPES, AnyArray, Type

NO_ANSWER = -1
"""What stands in place of a node or a class where the values choose none."""

OVER_NODES = (Type.MASK_ONE, Type.PERMUTATION_POINTER, Type.SOFT_POINTER)
"""The types whose last axis has an entry for each node."""

_LARGEST_INDEX = 2**30


def decoded(frame: Frame, type_: str, values: AnyArray) -> Any:
    """A probe's values as floats, for masks and scalars, or as int32 indices, for all others.

    A one-hot chooses its largest entry, or the first of several. It gives `NO_ANSWER` if it has a
    NaN, nothing over minus infinity, or two infinities, as an overflow leaves.
    """
    xp = namespace_of((frame, values))
    if type_ in (Type.MASK, Type.SCALAR):
        return values.astype(np.float64) if xp is np else widened(values)
    if type_ in NODE_INDEX_TYPES:
        return as_indices(values)
    scores = _candidate_scores(frame, type_, values)
    has_overflowed = (scores == np.inf).sum(-1) > 1
    chooses = ~xp.isnan(scores).any(-1) & (scores > -np.inf).any(-1) & ~has_overflowed
    return xp.where(chooses, scores.argmax(-1), NO_ANSWER).astype(np.int32)


def opened(cycle: AnyArray, first: AnyArray, frame: Frame | None = None) -> Any:
    """A cycle `[..., n, n]` as pointers, in which the node that `first` marks points to itself."""
    xp = namespace_of((frame, cycle, first))
    pointers = decoded(frame or Frame(None), Type.PERMUTATION_POINTER, cycle)
    nodes = xp.broadcast_to(xp.arange(pointers.shape[-1], dtype=np.int32), pointers.shape)
    is_broken = (pointers == NO_ANSWER) | xp.isnan(first)
    return xp.where(is_broken, NO_ANSWER, xp.where(first > 0.5, nodes, pointers))


def is_unambiguous(frame: Frame, type_: str, values: AnyArray) -> AnyArray:
    """For each entry, whether a number is finite, and whether a one-hot has a single largest."""
    if type_ in (Type.MASK, Type.SCALAR):
        return namespace_of(values).isfinite(values)
    if type_ not in (Type.MASK_ONE, Type.CATEGORICAL):
        return np.array(True)
    scores = _candidate_scores(frame, type_, values)
    return (scores == scores.max(-1, keepdims=True)).sum(-1) == 1


def widened(values: AnyArray) -> Any:
    """The values as float32, unless they are float64."""
    return values if values.dtype == np.float64 else values.astype(np.float32)


def as_indices(pointers: AnyArray) -> AnyArray:
    """Pointers of any dtype as int32. What is no whole number from 0 up becomes `NO_ANSWER`."""
    if pointers.dtype == np.int32:
        return pointers
    xp = namespace_of(pointers)
    is_wide_integer = pointers.dtype.kind in "iu" and pointers.dtype.itemsize > 2
    numbers = pointers if is_wide_integer else widened(pointers)
    is_index = (numbers >= 0) & (numbers <= _LARGEST_INDEX) & (numbers == xp.round(numbers))
    castable = xp.where(is_index, numbers, 0)
    return xp.where(is_index, castable.astype(np.int32), NO_ANSWER)


def _candidate_scores(frame: Frame, type_: str, one_hot: AnyArray) -> AnyArray:
    """A one-hot as floats, in which the padding cannot be the largest."""
    scores = widened(one_hot)
    return frame.among_real(scores) if type_ in OVER_NODES else scores
