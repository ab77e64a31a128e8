"""Probes as text, many at a time: NumPy looks the words up, and Python only joins them."""

import numpy as np

from clrs_data._batches import in_list_order
from clrs_data.clrs_text._printing._form import COMMA, SPACE, Value
from clrs_data.specs import Type


def format_probe(
    value: Value, values: np.ndarray, keys: np.ndarray | None, short_floats: bool
) -> list[str]:
    """One string for each of `values`, `[N, ...]`.

    A permutation is printed as a list of its nodes, or of their `keys`, which are words `[N, n]`.
    """
    type_ = value.type_
    if type_ == Type.SHOULD_BE_PERMUTATION:
        order = in_list_order(values.astype(int))
        previous = np.concatenate([order[:, :1], order[:, :-1]], axis=1)
        if (np.take_along_axis(values, order, axis=1) != previous).any():
            raise ValueError(
                f"{value.name} is printed as a list of all the nodes, but its pointers do not "
                "always form one. For a hint, pass use_hints=False, or name it in text_layout's "
                "trace and give it the type pointer."
            )
        words = _format_integers(order) if keys is None else np.take_along_axis(keys, order, axis=1)
    elif type_ == Type.SCALAR:
        words = format_numbers(values, value.whole, short_floats)
    elif type_ in (Type.MASK, Type.POINTER):
        words = _format_integers(values.astype(int))
    else:  # One-hot on the last axis.
        masked = np.einsum("...k->...", values) < 0  # Far quicker than `sum` on a short axis.
        words = _format_integers(np.where(masked, -1, values.argmax(axis=-1)))
    return _join_words(words)


def format_numbers(values: np.ndarray, whole: bool, short_floats: bool) -> np.ndarray:
    """Each number's shortest digits, in an array of strings. `whole` turns 1.0 into 1."""
    # Compared as bits, so that -0.0 keeps its sign.
    bits, places = np.unique(values.view(f"i{values.itemsize}"), return_inverse=True)
    distinct = bits.view(values.dtype)
    if values.dtype == np.float32:  # Its own digits: 0.1, not 0.10000000149.
        distinct = distinct.astype(str).astype(float)
    if not short_floats:
        pattern = "{}"
    elif values.ndim > 1:
        pattern = "{:.3g}"
    else:
        pattern = "{:.3f}"  # dm-clrs gave a lone number three decimals.
    words = list(map(pattern.format, distinct.tolist()))
    if whole:
        words = [word.removesuffix(".0").removesuffix(".000") for word in words]
    return np.array(words, object)[places.reshape(values.shape)]


def _join_words(words: np.ndarray) -> list[str]:
    """`[N]` words as they are, `[N, n]` as `[a b]`, and `[N, n, n]` as `[[a b], [c d]]`."""
    if words.ndim == 1:
        return words.tolist()
    # One item at a time: all the lists at once would keep the garbage collector busy.
    items = map(np.ndarray.tolist, words)
    if words.ndim == 2:
        return [f"[{SPACE.join(entries)}]" for entries in items]
    between_rows = f"]{COMMA}["
    return [f"[[{between_rows.join(map(SPACE.join, matrix))}]]" for matrix in items]


def _format_integers(values: np.ndarray) -> np.ndarray:
    """Node numbers, masks or classes as an array of strings, from a table of their small range."""
    least = values.min()
    table = np.array([str(number) for number in range(least, values.max() + 1)], object)
    return table[values - least]
