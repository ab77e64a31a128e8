"""The problems that the built-in algorithms solve. Fields are named as `trace` takes them."""

from typing import NamedTuple

from jax import Array


class Keys(NamedTuple):
    """An array of numbers, `key` `[n]`."""

    key: Array


class Search(NamedTuple):
    """Sorted keys, and a number to find among them."""

    key: Array  # [n] ascending
    target: Array  # []


class MatrixChain(NamedTuple):
    """The sizes of matrices that are to be multiplied."""

    p: Array  # [n] matrix i has p[i - 1] rows and p[i] columns


class SearchFrequencies(NamedTuple):
    """How often a search ends at each key, and between keys."""

    p: Array  # [n - 1] of each key
    q: Array  # [n] of the gaps around the keys


class Activities(NamedTuple):
    """Intervals of time."""

    s: Array  # [n] start
    f: Array  # [n] finish


class Deadlines(NamedTuple):
    """Tasks that each take one unit of time."""

    d: Array  # [n] deadline
    w: Array  # [n] penalty for missing it


class StringPair(NamedTuple):
    """Two strings, whose symbols are the nodes."""

    x: Array  # [any] symbols
    y: Array  # [n - len(x)] symbols


class TextAndPattern(NamedTuple):
    """A text and a pattern in one array, since their sizes can vary within a batch."""

    symbols: Array  # [n] the text, then the pattern
    split: Array  # [] the length of the text


class Graph(NamedTuple):
    """Weights `A` `[n, n]`, where zero is no edge."""

    A: Array


class RootedGraph(NamedTuple):
    """Weights `A` `[n, n]`, where zero is no edge, and the index `s` `[]` of a source."""

    A: Array
    s: Array


class Points(NamedTuple):
    """Points in the plane."""

    x: Array  # [n]
    y: Array  # [n]


ALPHABET_SIZE = 4
"""The classes of a string's one-hot `key`."""
