"""Stacks a list of elements into one batch, padding where asked."""

import numbers
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from clrs_data._batches import concatenate
from clrs_data._loading._columns import as_column
from clrs_data.specs import Feedback, is_chunk


class Padding(NamedTuple):
    """How to pad one column. A size of None, or no shape at all, means the batch's longest."""

    shape: tuple[int | None, ...] | None
    value: Any


def parse_paddings(pad: Mapping[Any, Any]) -> dict[Hashable, Padding]:
    """Checks the `pad` argument of `Dataset.batch`."""
    paddings = {}
    for column, entry in pad.items():
        match entry:
            case (None, value) if np.ndim(value) == 0:
                paddings[column] = Padding(None, value)
            case ([*sizes], value) if np.ndim(value) == 0 and all(map(_is_size, sizes)):
                paddings[column] = Padding(tuple(None if n == -1 else n for n in sizes), value)
            case _:
                raise ValueError(
                    f"pad[{column!r}] must be (shape, value), such as ((4, None), 0), got {entry}."
                )
    return paddings


def stack(elements: Sequence[Any], paddings: Mapping[Hashable, Padding]) -> Any:
    """One batch of the same structure as each element. `paddings` names top-level columns."""
    columns = _columns(elements[0])
    if unknown := [column for column in paddings if column not in columns]:
        raise ValueError(
            f"Cannot pad {unknown}: pad names the keys of a dict or the positions of a tuple, "
            f"and these elements have {columns or 'none'}."
        )
    return _stack(elements, "element", paddings)


def _is_size(size: Any) -> bool:
    return size is None or (isinstance(size, numbers.Integral) and int(size) >= -1)


def _is_feedback(element: Any) -> bool:
    return getattr(element, "_fields", None) == Feedback._fields  # dm-clrs's counts too.


def _columns(element: Any) -> list[Any]:
    if isinstance(element, Mapping):
        return list(element)
    if isinstance(element, tuple) and not _is_feedback(element):
        return list(range(len(element)))
    return []


def _stack(elements: Sequence[Any], path: str, paddings: Mapping[Hashable, Padding]) -> Any:
    first, columns = elements[0], _columns(elements[0])
    for element in elements:
        if differing := set(_columns(element)).symmetric_difference(columns):
            raise ValueError(
                f"Cannot batch {path}: only some have the columns {sorted(differing, key=str)}. "
                "Add or drop them with map."
            )
    if _is_feedback(first):
        return _stack_feedback(elements)
    if not isinstance(first, Mapping | tuple):
        return _stack_arrays(elements, path, padding=None)

    stacked = {}
    for column in columns:
        values, subpath = [element[column] for element in elements], f"{path}[{column!r}]"
        if column in paddings:
            stacked[column] = _stack_arrays(values, subpath, paddings[column])
        else:
            stacked[column] = _stack(values, subpath, {})
    if isinstance(first, Mapping):
        return stacked
    return getattr(first, "_make", tuple)(stacked.values())  # A named tuple keeps its class.


def _stack_arrays(values: Sequence[Any], path: str, padding: Padding | None) -> np.ndarray:
    arrays = [as_column(value) for value in values]
    # An empty list has no dtype of its own to defend.
    dtype, *others = {array.dtype for array in arrays if array.size} or {arrays[0].dtype}
    if others:
        names = sorted(map(str, [dtype, *others]))
        raise ValueError(f"Cannot batch {path}: dtypes {names} differ. Cast them with map.")
    if padding is None:
        _require_one_shape([array.shape for array in arrays], path, "Pad them with pad=.")
        return np.stack(arrays, dtype=dtype, casting="unsafe")

    shape = _padded_shape([array.shape for array in arrays], padding.shape, path)
    batch = np.full((len(arrays), *shape), _cast_exactly(padding.value, dtype, path))
    for row, array in enumerate(arrays):
        corner: tuple[Any, ...] = (row, *map(slice, array.shape), ...)
        batch[corner] = array
    return batch


def _require_one_shape(shapes: Sequence[tuple[int, ...]], path: str, remedy: str) -> None:
    for shape in shapes:
        if shape != shapes[0]:
            raise ValueError(f"Cannot batch {path}: shapes {shapes[0]} and {shape}. {remedy}")


def _padded_shape(
    shapes: Sequence[tuple[int, ...]], wanted: tuple[int | None, ...] | None, path: str
) -> tuple[int, ...]:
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


def _cast_exactly(value: Any, dtype: np.dtype, path: str) -> np.ndarray:
    given = as_column(value)
    if given.dtype == dtype:
        return given
    if "O" not in (given.dtype.kind, dtype.kind):
        with np.errstate(invalid="ignore", over="ignore"):
            cast = given.astype(dtype)
        # The second test lets through NaN, and 0.1, which float32 can only write as 0.1.
        if cast.item() == given.item() or str(cast) == str(given):
            return cast
    held = "strings" if dtype.kind == "O" else dtype
    raise ValueError(f"Cannot pad {path} with {value!r}: give a value that fits {held} exactly.")


def _stack_feedback(samples: Sequence[Any]) -> Feedback:
    if any(is_chunk(sample) or np.size(sample.features.lengths) != 1 for sample in samples):
        raise ValueError(
            "Cannot batch Feedback that is already a batch or a chunk: each element must be one "
            "sample, or a batch of one. To join batches, use concatenate."
        )
    return concatenate(samples)
