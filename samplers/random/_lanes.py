"""Many seeded problems from one call of a distribution's `draw`, with the numbers of many calls.

Every array gets one more axis, with a lane for each sample. That axis is the last, so code that
was written for one sample still indexes and broadcasts as it means to.
"""

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from types import ModuleType
from typing import Any, NamedTuple

import jax
import numpy as np

from clrs_data.samplers.ops import Int
from clrs_data.samplers.random._distribution import Distribution
from clrs_data.samplers.random._protocol import Random, Shape
from clrs_data.samplers.random._seeded import SeededRandom, outcomes

MOST_NODES_IN_LANES = 32
"""On more nodes the numbers take longer than the calls, and a batch's would not fit the cache."""
_CANDIDATES_AT_ONCE = 32  # Bounds the memory that `accept` takes.


class _Request(NamedTuple):
    """A call that each sample makes of the stream."""

    method: str
    arguments: tuple[Any, ...]


class _Lanes:
    """A `Random` that notes each request, and deals out answers that were drawn beforehand.

    Without answers it gives arrays of no lanes. That dry run finds out what `draw` requests.
    """

    xp: ModuleType = np

    def __init__(self, stream: SeededRandom, answers: Iterator[Any] | None = None) -> None:
        self.requests: list[_Request] = []
        self.truncate = stream.truncate
        self._answers = answers

    # A method, since `_accepted` calls it back. Hugging Face hashes a user's generator with dill,
    # which follows two functions that call each other for ever.
    @classmethod
    def run(cls, draw: Callable[[Random], Any], stream: SeededRandom, count: int) -> Any:
        """What `count` calls of `draw(stream)` would give, as arrays `[..., count]`."""
        dry_run = cls(stream)
        draw(dry_run)
        return draw(cls(stream, iter(_answers(dry_run.requests, stream, count))))

    def uniform(self, shape: Shape = ()) -> Any:
        return self._answer(_Request("uniform", (shape,)), shape)

    def bernoulli(self, p: Any, shape: Shape = ()) -> Any:
        return outcomes(self.uniform(shape), p)

    def integers(self, high: Any, shape: Shape = ()) -> Any:
        return self._answer(_Request("integers", (high, shape)), shape)

    def choice(self, options: Sequence[float]) -> Any:
        if len(options) == 1:  # The stream draws nothing where there is no choice.
            return options[0]
        return np.array(options)[self.integers(len(options))]

    def permutation(self, n: int, moved: Int | None = None) -> Any:
        return self._answer(_Request("permutation", (n, moved)), (n,))

    def until(
        self, draw: Callable[[Random], Any], accept: Callable[[Any], Any], attempts: int
    ) -> Any:
        return self._answer(_Request("until", (draw, accept, attempts)), ())

    def _answer(self, request: _Request, shape: Shape) -> Any:
        self.requests.append(request)
        if self._answers is None:
            return np.zeros((*shape, 0), int)
        return next(self._answers)


def draw_seeded(distribution: Distribution, random: SeededRandom, count: int) -> Any:
    """The stream's next problems, as NumPy arrays `[count, ...]`."""
    if distribution._takes_lanes and count > 1 and distribution.num_nodes <= MOST_NODES_IN_LANES:
        stacked = jax.tree.map(_lanes_first, _Lanes.run(distribution.draw, random, count))
    else:
        draws = [distribution.draw(random) for _ in range(count)]
        stacked = jax.tree.map(lambda *leaves: np.array(leaves), *draws)
    return jax.tree.map(random.truncate, distribution.build(stacked, np))


def _answers(requests: list[_Request], stream: SeededRandom, count: int) -> list[Any]:
    """An answer `[..., count]` to each request, from a stream that serves the samples in turn."""
    methods = [request.method for request in requests]
    if methods == ["until"]:
        return [_accepted(stream, count, *requests[0].arguments)]
    if methods == ["integers"]:
        high, shape = requests[0].arguments
        return [_lanes_last(stream.integers(high, (count, *shape)))]
    if set(methods) == {"uniform"}:
        shapes = [request.arguments[0] for request in requests]
        return _uniform_block(stream, count, shapes)
    # An integer takes as many words as it needs to fit, so only drawing it tells where it ends.
    calls = [functools.partial(getattr(stream, name), *arguments) for name, arguments in requests]
    drawn = [call() for _ in range(count) for call in calls]
    return [_lanes_last(np.array(drawn[i :: len(calls)])) for i in range(len(calls))]


def _uniform_block(stream: SeededRandom, count: int, shapes: list[Shape]) -> list[np.ndarray]:
    """Uniform numbers in these shapes for each sample, from one call of the stream."""
    bounds = [0, *itertools.accumulate(map(math.prod, shapes))]
    block = stream.uniform((count, bounds[-1]))
    return [
        _lanes_last(block[:, start:end].reshape(count, *shape))
        for shape, (start, end) in zip(shapes, itertools.pairwise(bounds), strict=True)
    ]


def _accepted(
    stream: SeededRandom,
    count: int,
    draw: Callable[[Random], Any],
    accept: Callable[[Any], np.ndarray],
    attempts: int,
) -> Any:
    """The first `count` candidates that are accepted, as `stream.until` would find them."""
    blocks = []
    refusals = 0  # Since the last candidate that was accepted.
    missing = count
    while missing:
        # No more are drawn than are missing, so the stream stops just after the last one kept.
        candidates = _Lanes.run(draw, stream, min(missing, _CANDIDATES_AT_ONCE))
        verdicts = accept(candidates)
        for is_accepted in verdicts.tolist():
            refusals = 0 if is_accepted else refusals + 1
            if refusals == attempts:
                raise stream.exhausted(attempts)
        blocks.append(jax.tree.map(functools.partial(np.compress, verdicts, axis=-1), candidates))
        missing -= int(verdicts.sum())
    return jax.tree.map(lambda *parts: np.concatenate(parts, axis=-1), *blocks)


def _lanes_last(values: np.ndarray) -> np.ndarray:
    return values.transpose(*range(1, values.ndim), 0)


def _lanes_first(values: np.ndarray) -> np.ndarray:
    """Lanes as samples `[count, ...]`. They are contiguous, since a sum's order follows strides."""
    return np.ascontiguousarray(values.transpose(-1, *range(values.ndim - 1)))
