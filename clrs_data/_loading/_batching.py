"""Stacks a list of elements into one batch, padding where asked."""

import math
import numbers
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from clrs_data._batches import Batch, concatenate
from clrs_data.specs import Feedback

PaddedShape: TypeAlias = Sequence[int | None] | None
"""The shape to pad to. A size of None, or no shape at all, means the batch's longest."""


class Padding(NamedTuple):
    """The shape that one column is padded to, and the value that it is padded with."""

    shape: PaddedShape
    value: object


def as_column(value: object) -> np.ndarray:
    """A value as an array. Strings are held as objects, since NumPy's drop trailing zero bytes."""
    if isinstance(value, bytes | str):
        return np.array(value, object)
    array = np.asarray(value)
    return np.array(value, object) if array.dtype.kind in "SU" else array


def parse_paddings(pad: Mapping[Any, tuple[PaddedShape, object]]) -> dict[Hashable, Padding]:
    """The `pad` argument of `Dataset.batch`, checked, and with None for a size of -1."""
    paddings = {}
    for column, entry in pad.items():
        match entry:
            case (None, value) if as_column(value).ndim == 0:
                paddings[column] = Padding(None, value)
            case ([*sizes], value) if as_column(value).ndim == 0 and all(map(_is_size, sizes)):
                paddings[column] = Padding(tuple(None if n == -1 else n for n in sizes), value)
            case _:
                raise ValueError(
                    f"pad[{column!r}] must be (shape, value), such as ((4, None), 0), got {entry}."
                )
    return paddings


def stack(elements: Sequence[object], paddings: Mapping[Hashable, Padding]) -> object:
    """One batch of the same structure as each element. `paddings` names top-level columns."""
    columns = _column_names(elements[0])
    unknown = [column for column in paddings if column not in columns]
    if unknown:
        raise ValueError(
            f"Cannot pad {unknown}: pad names the keys of a dict or the positions of a tuple, "
            f"and these elements have {columns or 'none'}."
        )
    return _stack(elements, "element", paddings)


def _is_size(size: object) -> bool:
    return size is None or (isinstance(size, numbers.Integral) and int(size) >= -1)


def _is_feedback(element: object) -> bool:
    """Whether it is our `Feedback` or dm-clrs's."""
    return getattr(element, "_fields", None) == Feedback._fields


def _column_names(element: object) -> list[Hashable]:
    """The keys of a dict or the positions of a tuple. Anything else has no columns."""
    if isinstance(element, Mapping):
        return list(element)
    if isinstance(element, tuple) and not _is_feedback(element):
        return list(range(len(element)))
    return []


def _stack(elements: Sequence[Any], path: str, paddings: Mapping[Hashable, Padding]) -> object:
    """Stacks the elements column by column. `path` says where they are, for errors."""
    first = elements[0]
    columns = _column_names(first)
    for element in elements:
        differing = set(_column_names(element)) ^ set(columns)
        if differing:
            raise ValueError(
                f"Cannot batch {path}: only some have the columns {sorted(differing, key=str)}. "
                "Add or drop them with map."
            )
    if _is_feedback(first):
        return _stack_feedback(elements)
    if not isinstance(first, Mapping | tuple):
        return _stack_arrays(elements, path)

    stacked: dict[Hashable, object] = {}
    for column in columns:
        values = [element[column] for element in elements]
        subpath = f"{path}[{column!r}]"
        if column in paddings:
            stacked[column] = _stack_padded(values, subpath, paddings[column])
        else:
            stacked[column] = _stack(values, subpath, {})
    if isinstance(first, Mapping):
        return stacked
    if hasattr(first, "_make"):  # A named tuple keeps its class.
        return first._make(stacked.values())
    return tuple(stacked.values())


def _stack_feedback(samples: Sequence[Feedback]) -> Feedback:
    for sample in samples:
        layout = Batch.of(sample).layout
        if layout.chunked or math.prod(layout.lanes) != 1:
            raise ValueError(
                "Cannot batch Feedback that is already a batch or a chunk: each element must be "
                "one sample, or a batch of one. To join batches, use concatenate."
            )
    return concatenate(samples)


def _stack_arrays(values: Sequence[object], path: str) -> np.ndarray:
    arrays = [as_column(value) for value in values]
    dtype = _common_dtype(arrays, path)
    shapes = list(dict.fromkeys(array.shape for array in arrays))
    if len(shapes) > 1:
        raise ValueError(
            f"Cannot batch {path}: shapes {shapes[0]} and {shapes[1]}. Pad them with pad=."
        )
    return np.stack(arrays, dtype=dtype, casting="unsafe")


def _stack_padded(values: Sequence[object], path: str, padding: Padding) -> np.ndarray:
    arrays = [as_column(value) for value in values]
    dtype = _common_dtype(arrays, path)
    shape = _padded_shape([array.shape for array in arrays], padding.shape, path)
    batch = np.full((len(arrays), *shape), _cast_exactly(padding.value, dtype, path))
    for row, array in enumerate(arrays):
        corner = tuple(slice(size) for size in array.shape)
        batch[(slice(row, row + 1), *corner)] = array
    return batch


def _common_dtype(arrays: Sequence[np.ndarray], path: str) -> np.dtype:
    """The one dtype of the arrays. Empty ones do not count, since NumPy guesses a list's."""
    dtypes = {array.dtype for array in arrays if array.size}
    if len(dtypes) > 1:
        names = sorted(map(str, dtypes))
        raise ValueError(f"Cannot batch {path}: dtypes {names} differ. Cast them with map.")
    return dtypes.pop() if dtypes else arrays[0].dtype


def _padded_shape(
    shapes: Sequence[tuple[int, ...]], wanted: PaddedShape, path: str
) -> tuple[int, ...]:
    """The wanted shape, with the longest size in place of each None. All shapes must fit in it."""
    if wanted is None:
        wanted = (None,) * len(shapes[0])
    for shape in shapes:
        if len(shape) != len(wanted):
            raise ValueError(f"Cannot pad {path} from {shape} to {wanted}: the ranks must agree.")
        if any(limit is not None and n > limit for n, limit in zip(shape, wanted, strict=True)):
            raise ValueError(
                f"Cannot pad {path} from {shape} to the smaller {wanted}. "
                "Give a larger shape, or None for the batch's longest."
            )
    longest = map(max, zip(*shapes, strict=True))
    return tuple(n if size is None else size for n, size in zip(longest, wanted, strict=True))


def _cast_exactly(value: object, dtype: np.dtype, path: str) -> np.ndarray:
    """The padding value in a column's dtype. One that the cast would change is refused."""
    given = as_column(value)
    if given.dtype == dtype:
        return given
    if "O" not in (given.dtype.kind, dtype.kind):
        with np.errstate(invalid="ignore", over="ignore"):
            cast = given.astype(dtype)
        # Comparing the text lets through NaN, and 0.1, whose nearest float32 also prints as 0.1.
        if cast.item() == given.item() or str(cast) == str(given):
            return cast
    held = "strings" if dtype.kind == "O" else dtype
    raise ValueError(f"Cannot pad {path} with {value!r}: give a value that fits {held} exactly.")
