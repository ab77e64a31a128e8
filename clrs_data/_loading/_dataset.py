"""A small, lazy sequence that can be iterated again and again."""

import functools
import itertools
import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import jax
import numpy as np

from clrs_data._loading import _batching
from clrs_data._loading._chunkify import chunkify
from clrs_data.samplers.runtime import checks
from clrs_data.specs import Feedback

_ENDLESS = math.inf


class Dataset:
    """A lazy sequence of elements: bytes, arrays, dicts or tuples of these, or `Feedback`.

    Each method returns a new dataset, and each iteration starts from the beginning. `len()` gives
    the size where it is known without reading, and raises TypeError otherwise.

    Args:
        source: Something that can be iterated more than once, such as a list, or a function of no
            arguments that returns a fresh iterator.
    """

    def __init__(self, source: Iterable[Any] | Callable[[], Iterable[Any]]) -> None:
        if isinstance(source, Iterator):
            raise TypeError(
                f"A {type(source).__name__} can be iterated only once. Pass a list, or a function "
                "that makes a new iterator, such as Dataset(lambda: generate())."
            )
        if isinstance(source, str | bytes | Mapping | Feedback):
            raise TypeError(f"A {type(source).__name__} is one element. Pass a list of elements.")
        self._start: Callable[[], Iterable[Any]]
        self._size: float | None = None  # A count, _ENDLESS, or None if unknown.
        if isinstance(source, Iterable):
            self._start, self._size = functools.partial(iter, source), known_size(source)
        elif callable(source):
            self._start = source
        else:
            raise TypeError(f"Expected an iterable or a function, got {type(source).__name__}.")

    def __iter__(self) -> Iterator[Any]:
        return iter(self._start())

    def __len__(self) -> int:
        if self._size is None:
            raise TypeError("This dataset's size is unknown until it is read: count its elements.")
        if self._size == _ENDLESS:
            raise TypeError("This dataset is endless: use take(count) for a part of it.")
        return int(self._size)

    def __bool__(self) -> bool:
        return self._size != 0

    def map(self, function: Callable[[Any], Any]) -> "Dataset":
        """Applies `function` to each element, which it gets as one argument."""
        if not callable(function):
            raise TypeError(f"map needs a function, got {type(function).__name__}.")
        return sized_dataset(functools.partial(_map, self, function), self._size)

    def take(self, count: int) -> "Dataset":
        """The first `count` elements, or all of them if there are fewer."""
        count = checks.integer("count", count, 0)
        size = None if self._size is None else min(self._size, count)
        return sized_dataset(functools.partial(itertools.islice, self, count), size)

    def repeat(self, count: int | None = None) -> "Dataset":
        """The elements `count` times over, or without end. An empty dataset stays empty."""
        passes = _ENDLESS if count is None else checks.integer("count", count, 0)
        if 0 in (passes, self._size):
            size: float | None = 0
        else:
            size = None if self._size is None else self._size * passes
        return sized_dataset(functools.partial(_repeat, self, passes), size)

    def batch(
        self,
        size: int,
        drop_remainder: bool = False,
        pad: Mapping[Any, tuple[Sequence[int | None] | None, Any]] | None = None,
    ) -> "Dataset":
        """Stacks consecutive elements.

        Columns `[...]` become NumPy arrays `[size, ...]`, with bytes held as objects. `Feedback` of
        one sample (`lengths` `[]` or `[1]`) becomes a batch of `jax.Array`s, with hints
        `[T, size, ...]` zero-padded to the longest. Samples of different sizes need `pad` first.

        Args:
            size: Elements per batch.
            drop_remainder: Whether to leave out a last, smaller batch.
            pad: Maps a dict key or tuple position to `(shape, value)`. Each axis is filled at its
                end with `value`, which must fit the column's dtype exactly. None, for a size or
                the whole shape, means the batch's longest. A larger element is a ValueError.
        """
        size = checks.integer("size", size, 1)
        paddings = _batching.parse_paddings(pad or {})
        batches = self._size
        if batches is not None and batches != _ENDLESS:
            batches = (batches if drop_remainder else batches + size - 1) // size
        start = functools.partial(_batch, self, size, drop_remainder, paddings)
        return sized_dataset(start, batches)

    def chunkify(self, chunk_length: int) -> "Dataset":
        """Cuts batches of `Feedback` into chunks `[chunk_length, B, ...]`, as `chunkify` does."""
        chunk_length = checks.integer("chunk_length", chunk_length, 1)
        size = _ENDLESS if self._size == _ENDLESS else None
        return sized_dataset(functools.partial(chunkify, self, chunk_length), size)

    def as_numpy_iterator(self) -> Iterator[Any]:
        """Iterates with each `jax.Array` turned into a read-only NumPy array."""
        return (jax.tree.map(_to_numpy, element) for element in self)


def sized_dataset(start: Callable[[], Iterable[Any]], size: float | None) -> Dataset:
    """`Dataset(start)`, for a caller who knows its size: a count, `math.inf`, or None."""
    dataset = Dataset(start)
    dataset._size = size
    return dataset


def known_size(stream: Any) -> int | None:
    """`len(stream)`, or None if it has none."""
    try:
        return len(stream)
    except TypeError:
        return None


def _map(dataset: Dataset, function: Callable[[Any], Any]) -> Iterator[Any]:
    # The built-in `map` would take a StopIteration from `function` for the end of the data.
    return (function(element) for element in dataset)


def _repeat(dataset: Dataset, passes: float) -> Iterator[Any]:
    done = 0
    while done < passes:
        empty = True
        for element in dataset:
            empty = False
            yield element
        if empty and done:
            raise ValueError(
                "The dataset was empty when repeated: its source must start afresh each time."
            )
        if empty:
            return
        done += 1


def _batch(
    dataset: Dataset,
    size: int,
    drop_remainder: bool,
    paddings: Mapping[Hashable, _batching.Padding],
) -> Iterator[Any]:
    elements = iter(dataset)
    while group := list(itertools.islice(elements, size)):
        if len(group) == size or not drop_remainder:
            yield _batching.stack(group, paddings)


def _to_numpy(leaf: Any) -> Any:
    return np.asarray(leaf) if isinstance(leaf, jax.Array) else leaf
