"""Records of tasks: by index, or as a stream."""

import functools
import itertools
import operator
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any

import jax
import numpy as np

from clrs_data.clrs_text._marking import reward
from clrs_data.clrs_text._records._excluding import Excludable, Exclusion, Record
from clrs_data.clrs_text._records._generator import checked_pairs
from clrs_data.clrs_text._records._printer import Printer
from clrs_data.clrs_text._tokens import require_dense
from clrs_data.samplers.random import threefry
from clrs_data.samplers.runtime import checks, exact_arithmetic, full_blocks, memory, to_host
from clrs_data.samplers.sources import Task, Truncation, make, setup_of, truncated_problems

_PATIENCE = 1000  # So many excluded records in a row mean that no other is left.
_NEGLIGIBLE = 1e-9  # As a share of the last decimal: float64's rounding errors are smaller.

# A stream draws a block of at most so many problems and pairs of nodes. Its records depend on both.
_BLOCK_PROBLEMS = 64
_BLOCK_NODE_PAIRS = 2**16


class TextDataset:
    """A seeded sequence of records, each made on demand, as reasoning-gym's datasets are.

    Item `i` depends on the arguments and on `i`, but not on `size`. It takes the pairs of algorithm
    and length in turn. Besides `clrs_generator`'s fields it has `metadata`.

    Args:
      algos_and_lengths: Such as `{"bfs": [4, 8]}`.
      size: The number of items.
      use_hints: Whether answers show the steps.
      seed: Chooses the problems.
      num_decimals_in_float: How many decimals float inputs keep. `None` or 0 keeps all. An edge
        that is too light for them gets the smallest weight that they can show.
      exclude: As in `clrs_generator`.
      **options: Those of `make`, such as `p` or `graph`, for every algorithm.
    """

    def __init__(
        self,
        algos_and_lengths: Mapping[str, Iterable[int]],
        size: int,
        use_hints: bool = False,
        seed: int = 0,
        num_decimals_in_float: int | None = 3,
        *,
        exclude: Iterable[Excludable] = (),
        **options: Any,
    ) -> None:
        self._tasks = [
            require_dense(make(algorithm.name, length, **options))
            for algorithm, length in checked_pairs(algos_and_lengths)
        ]
        self._size = checks.integer("size", size, 1, 2**31 - 1)
        self._use_hints = checks.flag("use_hints", use_hints)
        self._seed = checks.seed(seed)
        self._decimals = _checked_decimals(num_decimals_in_float)
        self._excluded = Exclusion(exclude)

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, index: int) -> Record:
        index = operator.index(index)
        if not -self._size <= index < self._size:
            raise IndexError(f"Index {index} is out of range for {self._size} records.")
        index %= self._size
        task = self._tasks[index % len(self._tasks)]
        records = _endless_records(
            task, self._use_hints, self._decimals, key_path=(self._seed, index), block_size=1
        )
        record = next(self._excluded.filter(records, _PATIENCE, self._decimals))
        metadata = {"source_dataset": task.name, "source_index": index, "length": task.length}
        return record | {"metadata": metadata}

    def __iter__(self) -> Iterator[Record]:
        return (self[index] for index in range(self._size))

    def __repr__(self) -> str:
        """All that decides the items. Grain compares it when it resumes from a checkpoint."""
        exclude = repr(self._excluded) if self._excluded else "()"
        return (
            f"TextDataset({self._tasks}, size={self._size}, use_hints={self._use_hints}, "
            f"seed={self._seed}, num_decimals_in_float={self._decimals}, exclude={exclude})"
        )

    def score_answer(self, answer: object, entry: Mapping[str, Any]) -> float:
        """The `reward` of one completion, for one of the items."""
        (value,) = reward(
            [answer],
            question=[entry["question"]],
            answer=[entry["answer"]],
            algo_name=[entry["algo_name"]],
        )
        return value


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
    decimals = _checked_decimals(decimals)
    supplies: dict[Hashable, Iterator[Record]] = {}

    def records_of(task: Task) -> Iterator[Record]:
        block_size = memory.samples_within(_BLOCK_NODE_PAIRS, task.num_nodes**2, _BLOCK_PROBLEMS)

        @functools.cache
        def supply_at(length: int) -> Iterator[Record]:
            at_length = task.replace(length=length) if isinstance(task.length, tuple) else task
            records = _endless_records(at_length, use_hints, decimals, (seed, length), block_size)
            problems = (task.name, setup_of(at_length).distribution)
            return supplies.setdefault(problems, excluded.filter(records, _PATIENCE, decimals))

        lengths = itertools.islice(_endless_lengths(task, seed, block_size), num_samples)
        return (next(supply_at(length)) for length in lengths)

    return [records_of(require_dense(task)) for task in tasks]


def _checked_decimals(decimals: int | None) -> int | None:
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


def _endless_records(
    task: Task, use_hints: bool, decimals: int | None, key_path: tuple[int, int], block_size: int
) -> Iterator[Record]:
    """Records of a task of one length. Block `i` is drawn from `seed_key(*key_path, i)`."""
    setup = setup_of(task)
    printer = Printer(setup.algorithm, setup.distribution, task.length, use_hints)
    batch_size = min(block_size, printer.largest_batch)
    smallest = 1 / 10**decimals if decimals else 0.0
    truncation = Truncation(functools.partial(_truncate, decimals=decimals), smallest)
    for block in itertools.count():
        key = threefry.seed_key(*key_path, block)
        problems = truncated_problems(setup, key, block_size, truncation)
        for lanes, count in full_blocks(np.arange(block_size), batch_size):
            batch = jax.tree.map(operator.itemgetter(lanes), problems)
            yield from printer.records(batch, negligible=_NEGLIGIBLE * smallest)[:count]


def _truncate(values: np.ndarray, decimals: int | None) -> np.ndarray:
    """Truncates floats towards zero. 0.57 stays, though a hundred times it is just under 57."""
    if decimals is None:
        return values
    is_short = np.round(values, decimals) == values
    scale = 10.0**decimals
    return np.where(is_short, values, np.trunc(values * scale) / scale)
