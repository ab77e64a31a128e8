"""Records of tasks: by index, or as a stream."""

import functools
import itertools
import operator
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import jax
import numpy as np

from clrs_data.clrs_text._marking import reward
from clrs_data.clrs_text._records._excluding import Exclusion, Record
from clrs_data.clrs_text._records._generator import Printer, checked_decimals, checked_pairs
from clrs_data.clrs_text._tokens import require_dense
from clrs_data.samplers.engine import abstract_problem
from clrs_data.samplers.random import SeededRandom, threefry
from clrs_data.samplers.runtime import checks, exact_arithmetic, full_blocks, to_host
from clrs_data.samplers.sources import Task, algorithm_of, make, setup_of

_PATIENCE = 1000
_MOST_DRAWN, _MOST_PAIRS = 64, 2**16  # A stream draws so many problems, or node pairs, at once.


class TextDataset:
    """A seeded sequence of records, each made on demand, as reasoning-gym's datasets are.

    Item `i` depends on the arguments and on `i`, but not on `size`. It takes the pairs of algorithm
    and length in turn. Besides `clrs_generator`'s fields it has `metadata`.

    Args:
      algos_and_lengths: Such as `{"bfs": [4, 8]}`.
      size: The number of items.
      use_hints: Whether answers show the steps.
      seed: Chooses the problems.
      num_decimals_in_float: How many decimals float inputs keep. `None` or 0 keeps all.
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
        exclude: Iterable[str | Mapping[str, Any]] = (),
        **options: Any,
    ) -> None:
        self._tasks = [
            require_dense(make(x.name, length, **options))
            for x, length in checked_pairs(algos_and_lengths)
        ]
        self._size, self._seed = checks.integer("size", size, 1, 2**31 - 1), checks.seed(seed)
        self._use_hints = checks.flag("use_hints", use_hints)
        self._decimals = checked_decimals(num_decimals_in_float)
        self._excluded = Exclusion(exclude)

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, index: int) -> Record:
        if not -self._size <= (index := operator.index(index)) < self._size:
            raise IndexError(f"Index {index} is out of range for {self._size} records.")
        index %= self._size
        task = self._tasks[index % len(self._tasks)]
        draws = _records(task, self._use_hints, self._decimals, (self._seed, index), 1)
        record = next(self._excluded.others(draws, _PATIENCE))
        metadata = {"source_dataset": task.name, "source_index": index, "length": task.length}
        return record | {"metadata": metadata}

    def __iter__(self) -> Iterator[Record]:
        return map(self.__getitem__, range(self._size))

    def score_answer(self, answer: Any, entry: Mapping[str, Any]) -> float:
        """The `reward` of one completion, for one of the items."""
        columns: Any = {name: [entry[name]] for name in ("question", "answer", "algo_name")}
        return reward([answer], **columns)[0]


def task_records(
    tasks: Iterable[Task],
    num_samples: int,
    use_hints: bool,
    seed: int,
    decimals: int | None,
    excluded: Exclusion,
) -> list[Iterator[Record]]:
    """For each task, records of its problems, each at its own length. More only extend fewer."""
    seed, decimals = checks.seed(seed), checked_decimals(decimals)
    streams: dict[Task, Iterator[Record]] = {}  # Shared, or two tasks of one length would repeat.

    def records_of(task: Task) -> Iterator[Record]:
        count = max(1, min(_MOST_DRAWN, _MOST_PAIRS // task.num_nodes**2))
        is_mixed = isinstance(task.length, tuple)

        @functools.cache
        def stream(length: int) -> Iterator[Record]:
            own = task.replace(length=length) if is_mixed else task
            drawn = _records(own, use_hints, decimals, (seed, length), count)
            return streams.setdefault(own, excluded.others(drawn, _PATIENCE))

        lengths: Iterator[int] = itertools.repeat(task.length)
        if is_mixed:
            drawn = (_drawn(task, (seed, 0, block), count) for block in itertools.count())
            lengths = (length for fields in drawn for length in fields["length"].tolist())
        return (next(stream(length)) for length in itertools.islice(lengths, num_samples))

    return [records_of(require_dense(task)) for task in tasks]


def _drawn(task: Task, seeds: tuple[int, ...], count: int) -> dict[str, Any]:
    with exact_arithmetic():
        fields = task.problems(threefry.seed_key(*seeds), count)
    return {name: to_host(values) for name, values in fields.items()}  # In their own order.


def _truncated(decimals: int | None, values: np.ndarray) -> np.ndarray:
    """As the generator does, except that 0.57 stays: a hundred times it is just under 57."""
    is_short = values.dtype.kind == "f" and np.round(values, decimals or 0) == values
    return np.where(is_short, values, SeededRandom(0, decimals).truncate(values))


def _records(
    task: Task, use_hints: bool, decimals: int | None, seeds: tuple[int, ...], count: int
) -> Iterator[Record]:
    """Endless records of one length, from `count` problems at a time. They are truncated first."""
    algorithm, distribution = algorithm_of(task), setup_of(task).distribution
    printer = Printer(algorithm, distribution, task.length, use_hints)
    with exact_arithmetic():
        structure: Any = jax.tree.structure(abstract_problem(distribution))
    truncate, broken = functools.partial(_truncated, decimals), 0
    for block in itertools.count():
        fields = [*map(truncate, _drawn(task, (*seeds, block), count).values())]
        problems = jax.tree.unflatten(structure, fields[: structure.num_leaves])
        sound = []
        for number in range(count):
            try:
                for precondition in algorithm.preconditions:  # Truncation may have broken one.
                    precondition(_picked(problems, number))
            except ValueError as error:
                if (broken := broken + 1) == _PATIENCE:
                    raise ValueError(
                        f"No sound {task.name} problem came up. Keep more decimals. {error}"
                    ) from None
            else:
                sound.append(number)
                broken = 0
        for numbers, own in full_blocks(np.array(sound, int), min(count, printer.largest_batch)):
            yield from printer.records(_picked(problems, numbers))[:own]


def _picked(problems: Any, numbers: int | np.ndarray) -> Any:
    return jax.tree.map(lambda leaf: leaf[numbers], problems)
