"""Records of tasks: one for each key, or as a stream."""

import functools
import itertools
from collections.abc import Hashable, Iterable, Iterator, Sequence

import jax
import numpy as np

from clrs_data.clrs_text._records._excluding import Exclusion, Record
from clrs_data.clrs_text._records._printer import Printer
from clrs_data.clrs_text._tokens import require_dense
from clrs_data.samplers.random import threefry
from clrs_data.samplers.runtime import checks, exact_arithmetic, full_blocks, memory, to_host
from clrs_data.samplers.sources import Task, Truncation, setup_of, truncated_problems

_NEGLIGIBLE = 1e-9  # As a share of the last decimal: float64's rounding errors are smaller.

_DRAWN_AT_ONCE = 128  # More would gain little, and be wasted on a loader's batch.

# A stream's block has at most so many problems and pairs of nodes. Its records depend on both.
_BLOCK_PROBLEMS = 64
_BLOCK_NODE_PAIRS = 2**16


class TaskPrinter:
    """Draws and prints the problems of a task of one length.

    Attributes:
      largest_batch: The most problems to ask for at once.
    """

    def __init__(self, task: Task, use_hints: bool, decimals: int | None) -> None:
        self._setup = setup_of(task)
        self._lanes = memory.samples_within(_BLOCK_NODE_PAIRS, task.num_nodes**2, _DRAWN_AT_ONCE)
        self._printer = Printer(
            self._setup.algorithm, self._setup.distribution, task.length, use_hints
        )
        smallest = 1 / 10**decimals if decimals else 0.0
        self._truncation = Truncation(functools.partial(_truncate, decimals=decimals), smallest)
        self.largest_batch = self._printer.largest_batch

    def problems(self, paths: Sequence[Sequence[int]]) -> object:
        """The problems `[B, ...]` that are drawn from `seed_key(*path)` for each path."""
        keys = np.stack([threefry.seed_key(*path) for path in paths])
        # Two shapes serve for any number of keys, since each shape is a compilation.
        size = 1 if len(keys) == 1 else self._lanes
        blocks = [
            truncated_problems(self._setup, keys[lanes], self._truncation)
            for lanes, _ in full_blocks(np.arange(len(keys)), size)
        ]
        return jax.tree.map(lambda *parts: np.concatenate(parts)[: len(keys)], *blocks)

    def records(self, problems: object) -> list[Record]:
        """The record of each problem."""
        return self._printer.records(problems, negligible=_NEGLIGIBLE * self._truncation.smallest)

    def find_trivial(self, problems: object) -> np.ndarray:
        """As `Printer.find_trivial`."""
        return self._printer.find_trivial(problems)


def task_records(
    tasks: Iterable[Task],
    num_samples: int,
    use_hints: bool,
    seed: int,
    decimals: int | None,
    excluded: Exclusion,
) -> list[Iterator[Record]]:
    """For each task, a stream of `num_samples` records. A larger number only extends a stream.

    Tasks that draw the same problems at some length take them in turn from one supply, so that they
    repeat none. That includes tasks which differ only in a transform, since text shows none.
    """
    seed = checks.seed(seed)
    decimals = checked_decimals(decimals)
    supplies: dict[Hashable, Iterator[Record]] = {}

    def endless_batches(task: Task, length: int, block_size: int) -> Iterator[list[Record]]:
        printer = TaskPrinter(task, use_hints, decimals)
        paths = (
            (seed, length, block, lane) for block in itertools.count() for lane in range(block_size)
        )
        while True:
            batch = list(itertools.islice(paths, min(block_size, printer.largest_batch)))
            yield printer.records(printer.problems(batch))

    def records_of(task: Task) -> Iterator[Record]:
        block_size = memory.samples_within(_BLOCK_NODE_PAIRS, task.num_nodes**2, _BLOCK_PROBLEMS)

        @functools.cache
        def supply_at(length: int) -> Iterator[Record]:
            at_length = task.replace(length=length) if isinstance(task.length, tuple) else task
            batches = endless_batches(at_length, length, block_size)
            problems = (task.name, setup_of(at_length).distribution)
            return supplies.setdefault(problems, excluded.filter(batches, decimals))

        lengths = itertools.islice(_endless_lengths(task, seed, block_size), num_samples)
        return (next(supply_at(length)) for length in lengths)

    return [records_of(require_dense(task)) for task in tasks]


def checked_decimals(decimals: int | None) -> int | None:
    """How many decimals a task's floats keep, or None for all."""
    if decimals is None:
        return None
    return checks.integer("num_decimals_in_float", decimals, 0, 100) or None


def _endless_lengths(task: Task, seed: int, block_size: int) -> Iterator[int]:
    """The task's one length, or lengths that are picked as a mixed task picks them."""
    if not isinstance(task.length, tuple):
        yield from itertools.repeat(task.length)
    for block in itertools.count():
        with exact_arithmetic():
            problems = task.problems(threefry.seed_key(seed, 0, block), block_size)
        yield from to_host(problems["length"]).tolist()


def _truncate(values: np.ndarray, decimals: int | None) -> np.ndarray:
    """Truncates floats towards zero. 0.57 stays, though a hundred times it is just under 57."""
    if decimals is None:
        return values
    is_short = np.round(values, decimals) == values
    scale = 10.0**decimals
    return np.where(is_short, values, np.trunc(values * scale) / scale)
