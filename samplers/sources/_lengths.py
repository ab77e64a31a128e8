"""The argument `length` of `make`, and the mixture of distributions that several lengths give."""

import collections
import itertools
from collections.abc import Callable, Iterable, Mapping

import jax

from clrs_data.samplers.engine import Algorithm
from clrs_data.samplers.random import Distribution, Mixture
from clrs_data.samplers.runtime import checks
from clrs_data.samplers.sources._arguments import Length, is_mapping
from clrs_data.specs import NODE_MASK

MOST_LENGTHS = 4096
MOST_COMPILED_LENGTHS = 64  # Where each length is compiled apart.


def weights_of(length: object) -> dict[int, float] | None:
    """The weight of each length that the argument lists, or None if it is a single length."""
    if isinstance(length, jax.core.Tracer):
        raise TypeError(
            "A task's length cannot be traced. Make one of mixed lengths, and pass length= to its "
            "sample."
        )
    length = checks.plain(length)
    if is_mapping(length):
        pairs = list(length.items())
    elif isinstance(length, Iterable) and not isinstance(length, str):
        pairs = [(each, 1) for each in itertools.islice(length, MOST_LENGTHS + 1)]
    else:
        return None
    if not 1 <= len(pairs) <= MOST_LENGTHS:
        raise ValueError(f"length must list from 1 to {MOST_LENGTHS} lengths. Give a range a step.")
    weights = collections.defaultdict[int, float](float)
    for each, weight in pairs:
        size = checks.integer("Each length", each, 1)
        weights[size] += checks.real(f"The weight of length {size}", weight, 0, 1e300)
    if not any(weights.values()):
        raise ValueError("Every length has weight 0. Give at least one a positive weight.")
    return weights


def shortest_length(weights: Mapping[int, float]) -> Length:
    """Weighted lengths in ascending order: a tuple if the weights are equal, or else a dict."""
    if len(set(weights.values())) == 1:
        return tuple(sorted(weights))
    return dict(sorted(weights.items()))


def length_of(longest: Distribution, mixture: Mixture | None) -> Length:
    """The lengths that a task's distributions hold. A distribution may change what it is given."""
    if mixture is None:
        return longest.length
    return shortest_length(dict(zip(mixture.lengths, mixture.weights, strict=True)))


def mixture_of(
    algorithm: Algorithm, weights: Mapping[int, float], build: Callable[[int], Distribution]
) -> Mixture:
    """The distribution at each of these lengths, with its weight."""
    parts = {}
    merged = collections.defaultdict[int, float](float)
    for length, weight in weights.items():
        part = build(length)
        parts[part.length] = part
        merged[part.length] += weight
    lengths = sorted(parts)
    is_even = len(set(merged.values())) == 1
    mixture = Mixture(
        tuple(parts[length] for length in lengths),
        tuple(1.0 if is_even else merged[length] for length in lengths),
    )
    _require_mixable(algorithm, mixture)
    return mixture


def _require_mixable(algorithm: Algorithm, mixture: Mixture) -> None:
    lengths = list(mixture.lengths)
    if NODE_MASK in algorithm.spec:
        raise ValueError(f"Mixed lengths add the input {NODE_MASK!r}. Rename {algorithm.name}'s.")
    if any(a > b for a, b in itertools.pairwise(mixture.sizes)):
        raise ValueError(f"The lengths {lengths} have {mixture.sizes} nodes. Mix ones that grow.")
    if len(lengths) <= MOST_COMPILED_LENGTHS:
        return
    if not (algorithm.takes_padding and mixture.is_one_program):
        raise ValueError(
            f"This task would compile each of its {len(lengths)} lengths, and the limit is "
            f"{MOST_COMPILED_LENGTHS}. Use fewer, or give its algorithm and distribution "
            "takes_padding."
        )
