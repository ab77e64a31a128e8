"""The seeded sampler, which gives dm-clrs's data for dm-clrs's arguments."""

import copy
import operator
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import jax
import numpy as np
from absl import logging
from numpy.typing import ArrayLike

from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.distributions import Options, require_no_hazard
from clrs_data.samplers.engine import (
    Algorithm,
    Machine,
    Runner,
    SizedProblem,
    abstract_problem,
    sizes_of,
)
from clrs_data.samplers.random import Distribution, SeededRandom, draw_seeded, option_names
from clrs_data.samplers.runtime import (
    Lock,
    checks,
    exact_arithmetic,
    from_cpu,
    full_blocks,
    memory,
    require_alive,
    retire,
    to_host,
)
from clrs_data.specs import Feedback, Spec

_WARM_UP = 1000  # dm-clrs draws and drops this many problems to choose its first padding.
# Lengths are found in blocks no larger than these.
_BLOCK_SIZE = 32
_BLOCK_BYTES = 2**22
_OWN_KEYWORDS = ("num_samples", "seed", "track_max_steps", "truncate_decimals")
_UNREAD_OPTIONS = ("use_padding",)  # dm-clrs's CLRS-Text passes this, and no sampler reads it.


class _Started(NamedTuple):
    """A batch that is being computed before it is asked for."""

    problems: object
    rows: int
    feedback: Feedback

    def is_of(self, problems: object, rows: int) -> bool:
        """Whether it is the batch of this very block with so many rows, and can still be used."""
        # Some users free memory by deleting all of `jax.live_arrays()`.
        is_deleted = self.feedback.features.lengths.is_deleted()
        return self.problems is problems and self.rows == rows and not is_deleted


class Sampler:
    """Batches of one algorithm's trajectories, from a pool or on the fly. See `build_sampler`.

    Attributes:
      max_steps: The `T` that hints are padded to, or 0 where each batch has its own.
    """

    _started: _Started | None = None  # No part of the state: a copy or a pickle does without it.

    def __init__(
        self,
        algorithm: Algorithm,
        distribution: Distribution,
        num_samples: int,
        random: SeededRandom,
        track_max_steps: bool,
        precise: bool,
    ) -> None:
        require_no_hazard(algorithm, distribution)
        machine = Machine(algorithm, distribution.num_nodes, precise=precise)
        sizes = sizes_of(machine, SizedProblem(abstract_problem(distribution)))
        self._runner = Runner(sizes, "Use a smaller batch or length")
        self._distribution = distribution
        self._random = random
        self._num_samples = num_samples
        self._track_max_steps = track_max_steps
        # A pool keeps only problems, since running them again is cheaper than holding hints.
        self._pool: object = None
        self._ahead: list[object] = []  # Blocks drawn while the batch before them was computed.
        self._lock = Lock()
        self.max_steps = 0
        self._runner.require_plausible()
        if num_samples > 0:
            request = f"A pool of {num_samples} {algorithm.name} problems"
            memory.require(num_samples * sizes.problem, request, "Use a smaller num_samples")
            self._pool = _joined(list(self._survey(num_samples)))
        elif track_max_steps:
            for _ in self._survey(_WARM_UP):
                pass
        else:
            self._draw_ahead(1)  # So that options which give no problem fail now.

    def __getstate__(self) -> dict[str, object]:
        """The attributes, with copies of those that another thread's draw could change."""
        with self._lock:
            state = vars(self) | {"_random": copy.deepcopy(self._random), "_ahead": [*self._ahead]}
        state.pop("_started", None)
        return state

    def next(self, batch_size: int | None = None, *, into: Feedback | None = None) -> Feedback:
        """The next batch: inputs and outputs `[B, ...]`, hints `[T, B, ...]`, lengths `[B]`.

        A pool is sampled with replacement. Without a `batch_size` it is returned whole, in order.
        On the fly, a sampler in steady use computes one small batch ahead.

        `into` is an earlier batch to give up: touching it afterwards raises. On the CPU the new one
        takes its memory, once the sampler is in steady use and while `max_steps` is its `T`. With
        `track_max_steps=False` the shapes vary, so the earlier batch is only freed.
        """
        if into is not None:
            require_alive(into)
        batch = from_cpu(self._next(batch_size, into))
        retire(into)
        return batch

    def _next(self, batch_size: int | None, into: Feedback | None) -> Feedback:
        """As `next`, with the batch left on the CPU."""
        if batch_size is not None:
            batch_size = checks.integer("batch_size", batch_size, 0)
        if self._pool is None:
            if not batch_size:
                raise ValueError("A sampler that draws on the fly needs a batch_size.")
            with self._lock, exact_arithmetic():
                return self._fresh_batch(batch_size, into)
        if batch_size and batch_size > self._num_samples:
            raise ValueError(
                f"batch_size={batch_size} is more than the pool's {self._num_samples} samples. "
                "Use a smaller batch or a larger num_samples."
            )
        if not batch_size:
            return pool_samples(self, np.arange(self._num_samples), into=into)
        self._runner.require(batch_size, self.max_steps)  # Before the generator moves on.
        with self._lock:
            numbers = self._random.integers(self._num_samples, (batch_size,))
        return pool_samples(self, numbers, into=into)

    def _fresh_batch(self, count: int, into: Feedback | None) -> Feedback:
        """A batch of the stream's next `count` problems."""
        self._runner.require(count, self.max_steps)
        self._draw_ahead(count)
        if _count(self._ahead[0]) < count:
            self._ahead = [_joined(self._ahead)]
        if _count(self._ahead[0]) > count:
            self._ahead[:1] = _split(self._ahead[0], count)
        feedback = self._solve_first_block(count, into)
        del self._ahead[0]  # Only now, so that a refused or interrupted call skips no problem.
        return feedback

    def _solve_first_block(self, count: int, into: Feedback | None) -> Feedback:
        """The batch of the first block ahead. While it is computed, the next one is prepared."""
        problems = self._ahead[0]
        rows = self.max_steps
        started = self._started
        self._started = None

        def prepare_next() -> None:
            self._draw_ahead(2 * count)
            following = self._ahead[1]
            # A caller who recycles batches wants the next one in this one's memory.
            if into is None and self._started is None and _count(following) == count:
                feedback = self._runner.start(following, rows)
                self._started = None if feedback is None else _Started(following, rows, feedback)

        if into is None and started is not None and started.is_of(problems, rows):
            prepare_next()
            if _longest(started.feedback) <= rows:
                return started.feedback
        feedback = self._runner.run(problems, rows, meanwhile=prepare_next, into=into)
        if self._track_max_steps:
            self.max_steps = max(_longest(feedback), rows)
        return feedback

    def _survey(self, count: int) -> Iterator[object]:
        """Yields the next `count` problems in blocks, raising `max_steps` to the longest."""
        size = memory.samples_within(
            _BLOCK_BYTES, self._runner.sizes.problem, min(count, _BLOCK_SIZE)
        )
        for start in range(0, count, size):
            problems = self._draw(min(size, count - start))
            # A short last block is filled up, so that one program serves every block.
            ((numbers, _),) = full_blocks(np.arange(_count(problems)), size)
            full = jax.tree.map(operator.itemgetter(numbers), problems)
            self.max_steps = max(self.max_steps, self._runner.longest(full, held=1))
            yield problems

    def _draw_ahead(self, count: int) -> None:
        """Draws problems until `count` are waiting."""
        missing = count - sum(map(_count, self._ahead))
        if missing > 0:
            self._ahead.append(self._draw(missing))

    def _draw(self, count: int) -> object:
        """The stream's next problems. Call it, as the constructor, under `exact_arithmetic`."""
        return draw_seeded(self._distribution, self._random, count)


def _count(problems: object) -> int:
    """The number of problems in a block `[B, ...]`."""
    return len(jax.tree.leaves(problems)[0])


def _longest(feedback: Feedback) -> int:
    """The length of a batch's longest trajectory. It waits for the batch."""
    return int(np.asarray(feedback.features.lengths).max())


def _joined(blocks: list[object]) -> object:
    """Blocks of problems as one."""
    return jax.tree.map(lambda *parts: np.concatenate(parts), *blocks)


def _split(problems: object, count: int) -> list[object]:
    """A block of problems as two: the first `count`, and the rest."""
    first = jax.tree.map(lambda leaf: leaf[:count], problems)
    rest = jax.tree.map(lambda leaf: leaf[count:], problems)
    return [first, rest]


def pool_samples(
    sampler: Sampler,
    numbers: np.ndarray,
    into: Feedback | None = None,
    rows: int | None = None,
) -> Feedback:
    """A pool's samples with these numbers, `[B]`, on the CPU. `rows` is by default the pool's."""
    rows = sampler.max_steps if rows is None else rows
    sampler._runner.require(len(numbers), rows)
    problems = jax.tree.map(lambda leaf: leaf[numbers], sampler._pool)
    return sampler._runner.run(problems, least=rows, most=rows, into=into)


def build_sampler(
    name: str,
    num_samples: int,
    *args: object,
    seed: ArrayLike | None = None,
    track_max_steps: bool = True,
    truncate_decimals: int | None = None,
    **kwargs: object,
) -> tuple[Sampler, Spec]:
    """Builds a sampler that gives dm-clrs 2.0.3's data for the same arguments and calls.

    A pool holds its problems, and solves them again for each batch. The first batch compiles, and
    sizes share programs until one in steady use gets its own.

    These options are refused here, where dm-clrs accepts them or fails on an unlucky draw:

    - `low` above `high`, a magnitude over 1e12, and a range of points under 1e-4 of its magnitude.
    - Values that can give a problem which `trace` would refuse.
    - `p=1`, which dm-clrs reads as probability 0. `p=0.5` is the same as `(0.5,)`.
    - `length=0`, except by segments_intersect, which ignores `length`.
    - `chars` over 4.

    Hull points that keep coming out collinear are a ValueError. An unknown algorithm's error is
    both a ValueError and dm-clrs's NotImplementedError.

    Args:
      name: The algorithm.
      num_samples: The size of a pool that batches are picked from, or -1 to draw on the fly.
      *args: `length`, then the distribution's options in order.
      seed: For `numpy.random.RandomState`.
      track_max_steps: On the fly, whether to pad hints to the longest trajectory so far, starting
        from the longest of 1000 discarded samples. If false, to the longest in each batch.
      truncate_decimals: How many decimals float inputs keep, from -12 to 100. `None` or 0 keeps
        all. A negative number leaves the edges of strongly_connected_components and
        bipartite_matching, which dm-clrs erases.
      **kwargs: `length` and the distribution's options. Another algorithm's option is dropped
        with a warning, as in dm-clrs. One that no algorithm has is refused.

    Returns:
      The sampler, and the algorithm's spec.

    Examples:
      >>> sampler, spec = cd.build_sampler("minimum", num_samples=10, length=4, seed=0)
      >>> sampler.next(2).probe("key").data.shape
      (2, 4)
    """
    sampler = seeded_sampler(
        name, num_samples, args, kwargs, seed, track_max_steps, truncate_decimals
    )
    return sampler, dict(registry.lookup(name).spec)


def next_on_host(sampler: Sampler, batch_size: int | None) -> Feedback:
    """As `sampler.next`, with NumPy arrays."""
    return to_host(sampler._next(batch_size, None))


def seeded_sampler(
    name: str,
    num_samples: int,
    args: tuple[object, ...],
    kwargs: Mapping[str, object],
    seed: ArrayLike | None,
    track_max_steps: bool,
    truncate_decimals: int | None,
    precise: bool = False,
) -> Sampler:
    """The sampler of `build_sampler`. With `precise`, `next_on_host` gives float64 scalars."""
    algorithm = registry.lookup(name)
    if checks.integer("num_samples", num_samples, -(2**63)) == 0:
        raise ValueError("num_samples cannot be 0. Give a pool's size, or -1 to draw on the fly.")
    if seed is not None and np.ndim(seed) == 0:
        seed = checks.seed(seed)
    elif isinstance(seed, jax.Array):
        seed = to_host(seed)
    if truncate_decimals is not None:
        truncate_decimals = checks.integer("truncate_decimals", truncate_decimals, -12, 100)
    track_max_steps = checks.flag("track_max_steps", track_max_steps)
    distribution = algorithm.distribution(*args, **_own_options(algorithm, kwargs))  # type: ignore[arg-type]
    random = SeededRandom(seed, truncate_decimals)
    with exact_arithmetic():
        return Sampler(algorithm, distribution, int(num_samples), random, track_max_steps, precise)


def _own_options(algorithm: Algorithm, given: Mapping[str, object]) -> Options:
    """The options that the algorithm has. dm-clrs's scripts give the same ones to every sampler."""
    known = option_names(algorithm.distribution)
    dropped = sorted(given.keys() - known)
    if dropped:
        _require_someones_options(dropped, known)
        logging.warning("Ignoring %s: %s takes only %s.", dropped, algorithm.name, known)
    return {name: value for name, value in given.items() if name in known}


def _require_someones_options(names: list[str], known: list[str]) -> None:
    """Refuses an option that no algorithm has, and suggests one of `known` in its place."""
    offered = set(_UNREAD_OPTIONS)
    for other in registry.algorithm_names():
        offered.update(option_names(registry.lookup(other).distribution))
    unknown = [name for name in names if name not in offered]
    if not unknown:
        return
    if unknown[0] in registry.MAKE_KEYWORDS:
        raise TypeError(f"build_sampler has no option {unknown[0]!r}. Use make, which has.")
    raise TypeError(checks.unknown("option", unknown[0], [*known, *_OWN_KEYWORDS]))
