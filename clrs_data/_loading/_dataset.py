"""A small, lazy sequence that can be iterated again and again."""

import functools
import itertools
import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import Any, Generic, TypeVar

import jax
import numpy as np

from clrs_data._loading import _batching
from clrs_data._loading._chunkify import chunkify
from clrs_data.samplers.runtime import checks
from clrs_data.specs import Feedback

Element = TypeVar("Element")
Result = TypeVar("Result")

_ENDLESS = math.inf


class Dataset(Generic[Element]):
    """A lazy sequence of elements: bytes, arrays, dicts or tuples of these, or `Feedback`.

    Each method returns a new dataset, and each iteration starts from the beginning. `len()` gives
    the size where it is known without reading, and raises TypeError otherwise.

    Args:
        source: Something that can be iterated more than once, such as a list, or a function of no
            arguments that returns a fresh iterator.
    """

    def __init__(self, source: Iterable[Element] | Callable[[], Iterable[Element]]) -> None:
        if isinstance(source, Iterator):
            raise TypeError(
                f"A {type(source).__name__} can be iterated only once. Pass a list, or a function "
                "that makes a new iterator, such as Dataset(lambda: generate())."
            )
        if isinstance(source, str | bytes | Mapping | Feedback):
            raise TypeError(f"A {type(source).__name__} is one element. Pass a list of elements.")
        self._start: Callable[[], Iterable[Element]]
        self._size: float | None = None  # A count, _ENDLESS, or None if unknown.
        if isinstance(source, Iterable):
            self._start = functools.partial(iter, source)
            self._size = known_size(source)
        elif callable(source):
            self._start = source
        else:
            raise TypeError(f"Expected an iterable or a function, got {type(source).__name__}.")

    def __iter__(self) -> Iterator[Element]:
        return iter(self._start())

    def __len__(self) -> int:
        if self._size is None:
            raise TypeError("This dataset's size is unknown until it is read: count its elements.")
        if self._size == _ENDLESS:
            raise TypeError("This dataset is endless: use take(count) for a part of it.")
        return int(self._size)

    def __bool__(self) -> bool:
        return self._size != 0

    def map(self, function: Callable[[Element], Result]) -> "Dataset[Result]":
        """Applies `function` to each element, as one argument even if that is a tuple."""
        if not callable(function):
            raise TypeError(f"map needs a function, got {type(function).__name__}.")
        return sized_dataset(functools.partial(_map, self, function), self._size)

    def take(self, count: int) -> "Dataset[Element]":
        """The first `count` elements, or all of them if there are fewer."""
        count = checks.integer("count", count, 0)
        size = None if self._size is None else min(self._size, count)
        return sized_dataset(functools.partial(itertools.islice, self, count), size)

    def repeat(self, count: int | None = None) -> "Dataset[Element]":
        """The elements `count` times over, or without end. An empty dataset stays empty."""
        passes = _ENDLESS if count is None else checks.integer("count", count, 0)
        size: float | None = None
        if passes == 0 or self._size == 0:
            size = 0
        elif self._size is not None:
            size = self._size * passes
        return sized_dataset(functools.partial(_repeat, self, passes), size)

    def batch(
        self,
        size: int,
        drop_remainder: bool = False,
        pad: Mapping[Any, tuple[_batching.PaddedShape, object]] | None = None,
    ) -> "Dataset[Any]":
        """Stacks consecutive elements.

        Columns `[...]` become NumPy arrays `[size, ...]`, with bytes held as objects. `Feedback` of
        one sample (`lengths` `[]` or `[1]`) becomes a batch of `jax.Array`s, with hints
        `[T, size, ...]` zero-padded to the longest. Samples of different sizes need `pad` first.
        A column keeps its dtype, on which its elements must agree.

        Args:
            size: Elements per batch.
            drop_remainder: Whether to leave out a last, smaller batch.
            pad: Maps a dict key or tuple position to `(shape, value)`. Each axis is filled at its
                end with `value`, which must fit the column's dtype exactly: -1.0 pads integers,
                1.5 does not, and 0.1 counts as a float32. None or -1 for a size, or None for the
                whole shape, means the batch's longest. A larger element is a ValueError.
        """
        size = checks.integer("size", size, 1)
        paddings = _batching.parse_paddings(pad or {})
        drop_remainder = checks.flag("drop_remainder", drop_remainder)
        if self._size is None or self._size == _ENDLESS:
            num_batches = self._size
        elif drop_remainder:
            num_batches = self._size // size
        else:
            num_batches = (self._size + size - 1) // size
        start = functools.partial(_batch, self, size, drop_remainder, paddings)
        return sized_dataset(start, num_batches)

    def chunkify(self: "Dataset[Feedback]", chunk_length: int) -> "Dataset[Feedback]":
        """Cuts batches of `Feedback` into chunks `[chunk_length, B, ...]`, as `chunkify` does."""
        chunk_length = checks.integer("chunk_length", chunk_length, 1)
        size = _ENDLESS if self._size == _ENDLESS else None
        return sized_dataset(functools.partial(chunkify, self, chunk_length), size)

    def as_numpy_iterator(self) -> Iterator[Element]:
        """Iterates with each `jax.Array` turned into a read-only NumPy array."""
        return (jax.tree.map(_to_numpy, element) for element in self)


def sized_dataset(start: Callable[[], Iterable[Element]], size: float | None) -> Dataset[Element]:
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


def _map(dataset: Dataset[Element], function: Callable[[Element], Result]) -> Iterator[Result]:
    # The built-in `map` would take a StopIteration from `function` for the end of the data.
    return (function(element) for element in dataset)


def _repeat(dataset: Dataset[Element], passes: float) -> Iterator[Element]:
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
    dataset: Dataset[Element],
    size: int,
    drop_remainder: bool,
    paddings: Mapping[Hashable, _batching.Padding],
) -> Iterator[object]:
    elements = iter(dataset)
    while group := list(itertools.islice(elements, size)):
        if len(group) == size or not drop_remainder:
            yield _batching.stack(group, paddings)


def _to_numpy(leaf: object) -> object:
    return np.asarray(leaf) if isinstance(leaf, jax.Array) else leaf
