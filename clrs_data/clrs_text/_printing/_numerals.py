"""Probes as text, many at a time: NumPy looks the words up, and Python only joins them."""

from typing import Any

import numpy as np

from clrs_data._batches import in_list_order
from clrs_data.clrs_text._printing._form import BETWEEN, Value
from clrs_data.specs import Type


def printed(value: Value, values: np.ndarray, keys: Any, short_floats: bool) -> list[str]:
    """One string for each of `values`, `[N, ...]`. A permutation lists any `keys`, `[N, n]`."""
    name, type_, whole = value
    if type_ == Type.SHOULD_BE_PERMUTATION:
        order = in_list_order(values.astype(int))
        previous = np.concatenate([order[:, :1], order[:, :-1]], axis=1)
        if (np.take_along_axis(values, order, axis=1) != previous).any():
            raise ValueError(
                f"{name} is printed as a list of all the nodes, but its pointers do not always "
                "form one. For a hint, pass use_hints=False, or name it in text_layout's trace "
                "and give it the type pointer."
            )
        words = _integers(order) if keys is None else np.take_along_axis(keys, order, axis=1)
    elif type_ == Type.SCALAR:
        words = numerals(values, whole, short_floats)
    elif type_ in (Type.MASK, Type.POINTER):
        words = _integers(values.astype(int))
    else:  # One-hot on the last axis.
        masked = np.einsum("...k->...", values) < 0  # Far quicker than `sum` on a short axis.
        words = _integers(np.where(masked, -1, values.argmax(axis=-1)))
    return _joined(words)


def numerals(values: np.ndarray, whole: bool, short_floats: bool) -> np.ndarray:
    """Each number's shortest digits, in an array of strings. `whole` turns 1.0 into 1."""
    # Compared as bits, so that -0.0 keeps its sign.
    bits, where = np.unique(values.view(f"i{values.itemsize}"), return_inverse=True)
    distinct = bits.view(values.dtype)
    if values.dtype == np.float32:  # Its own digits: 0.1, not 0.10000000149.
        distinct = distinct.astype(str).astype(float)
    short = "{:.3g}" if values.ndim > 1 else "{:.3f}"  # dm-clrs gave a lone number three decimals.
    words = list(map(short.format if short_floats else str, distinct.tolist()))
    if whole:
        words = [word.removesuffix(".0").removesuffix(".000") for word in words]
    return np.array(words, object)[where.reshape(values.shape)]


def _joined(words: np.ndarray) -> list[str]:
    """`[N]` words as they are, `[N, n]` as `[a b]`, and `[N, n, n]` as `[[a b], [c d]]`."""
    if words.ndim == 1:
        return words.tolist()
    # One item at a time: all the lists at once would keep the garbage collector busy.
    items = map(np.ndarray.tolist, words)
    row, between_rows = BETWEEN[0].join, f"]{BETWEEN[1]}["
    if words.ndim == 2:
        return [f"[{row(entries)}]" for entries in items]
    return [f"[[{between_rows.join(map(row, matrix))}]]" for matrix in items]


def _integers(values: np.ndarray) -> np.ndarray:
    """For node numbers, masks and classes, whose range is small."""
    least, most = values.min(), values.max()
    return np.array(list(map(str, range(least, most + 1))), object)[values - least]
