"""Records of tasks, by index."""

import itertools
import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, SupportsIndex, overload

import numpy as np

from clrs_data.clrs_text._marking import reward
from clrs_data.clrs_text._records._excluding import (
    PATIENCE,
    Excludable,
    Exclusion,
    Record,
    nothing_left,
)
from clrs_data.clrs_text._records._mix import Algorithms, Mix
from clrs_data.clrs_text._records._presets import validation_problems
from clrs_data.clrs_text._records._tasks import TaskPrinter, checked_decimals
from clrs_data.samplers.runtime import checks
from clrs_data.samplers.sources import Task

_ITEMS_PER_TASK = 2048  # Planned at a time, so that few batches are left partly empty.


class TextDataset:
    """A seeded sequence of records, each made on demand, as reasoning-gym's datasets are.

    Item `i` depends on the arguments and on `i`, but not on `size`. Besides `clrs_generator`'s
    fields it has `metadata`. Iteration, a slice and a list of indices give the same items as single
    indices do, and are many times as fast.

    An item whose problem is left out is drawn again, with the same algorithm and length. So small
    sizes repeat the problems that remain. If none comes up in 10,000 draws, a ValueError says so.

    Args:
      algos_and_lengths: Such as `{"bfs": [4, 8]}`, whose pairs of algorithm and length take turns.
        Or tasks from `make`, which have equal shares, and divide them by their lengths' weights.
      size: The number of items.
      use_hints: Whether answers show the steps.
      seed: Chooses the problems.
      num_decimals_in_float: How many decimals float inputs keep. `None` or 0 keeps all. An edge
        that is too light for them gets the smallest weight that they can show.
      weights: One for each name or task, which then has that share of the items, evenly spread.
      exclude: As in `clrs_generator`.
      exclude_validation: Whether to leave out the problems of `preset_records("val")`.
      exclude_trivial: Whether to leave out the problems whose final answer is their
        `initial_trace`, even where `use_hints` does not show it.
      **options: Those of `make`, such as `p` or `graph`, for every algorithm.
    """

    def __init__(
        self,
        algos_and_lengths: Algorithms,
        size: int,
        use_hints: bool = False,
        seed: int = 0,
        num_decimals_in_float: int | None = 3,
        *,
        weights: Sequence[float] | None = None,
        exclude: Iterable[Excludable] = (),
        exclude_validation: bool = True,
        exclude_trivial: bool = False,
        **options: Any,
    ) -> None:
        self._mix = Mix.of(algos_and_lengths, weights, options)
        self._size = checks.integer("size", size, 1, 2**31 - 1)
        self._use_hints = checks.flag("use_hints", use_hints)
        self._seed = checks.seed(seed)
        self._decimals = checked_decimals(num_decimals_in_float)
        self._excluded = Exclusion(exclude)
        self._exclude_validation = checks.flag("exclude_validation", exclude_validation)
        self._exclude_trivial = checks.flag("exclude_trivial", exclude_trivial)

    def __len__(self) -> int:
        return self._size

    @overload
    def __getitem__(self, index: SupportsIndex) -> Record: ...

    @overload
    def __getitem__(self, index: slice | Sequence[int]) -> list[Record]: ...

    def __getitem__(self, index: SupportsIndex | slice | Sequence[int]) -> Record | list[Record]:
        if isinstance(index, slice):
            return list(self._items(range(self._size)[index]))
        if np.ndim(index) > 0:  # type: ignore[arg-type]
            return self.__getitems__(index)  # type: ignore[arg-type]
        return self.__getitems__([index])[0]  # type: ignore[list-item]

    def __getitems__(self, indices: Sequence[int]) -> list[Record]:
        """These items, made in one call. PyTorch's `DataLoader` calls it."""
        numbers = [operator.index(index) for index in indices]
        for number in numbers:
            if not -self._size <= number < self._size:
                raise IndexError(f"Index {number} is out of range for {self._size} records.")
        return list(self._items([number % self._size for number in numbers]))

    _getitems = __getitems__  # Grain's name for PyTorch's method.

    def __iter__(self) -> Iterator[Record]:
        return self._items(range(self._size))

    def __repr__(self) -> str:
        """All that decides the items. Grain compares it when it resumes from a checkpoint."""
        parts = [
            repr(list(self._mix.tasks)),
            f"size={self._size}",
            f"use_hints={self._use_hints}",
            f"seed={self._seed}",
            f"num_decimals_in_float={self._decimals}",
            f"exclude={self._excluded or ()!r}",
        ]
        # The rest is shown only where it changes the items, so that more checkpoints can resume.
        if not self._mix.is_even:
            parts.append(f"weights={list(self._mix.shares)}")
        if self._exclude_validation:
            parts.append("exclude_validation=True")
        if self._exclude_trivial:
            parts.append("exclude_trivial=True")
        return f"TextDataset({', '.join(parts)})"

    def score_answer(self, answer: object, entry: Mapping[str, Any]) -> float:
        """The `reward` of one completion, for one of the items."""
        (value,) = reward(
            [answer],
            question=[entry["question"]],
            answer=[entry["answer"]],
            algo_name=[entry["algo_name"]],
        )
        return value

    def _items(self, indices: Sequence[int]) -> Iterator[Record]:
        """The items at indices that are in range. It holds about one batch of each task."""
        tasks = self._mix.tasks
        step = _ITEMS_PER_TASK * len(tasks)
        for start in range(0, len(indices), step):
            planned = np.array(indices[start : start + step])
            turns = self._mix.tasks_of(planned)
            streams = {
                turn: self._items_of(tasks[turn], planned[turns == turn].tolist())
                for turn in np.unique(turns).tolist()
            }
            for turn in turns.tolist():
                yield next(streams[turn])

    def _items_of(self, task: Task, indices: list[int]) -> Iterator[Record]:
        """The items at some of one task's indices. Each is its first draw that is not left out."""
        printer = TaskPrinter(task, self._use_hints, self._decimals)
        failures = dict.fromkeys(range(len(indices)), 0)  # By place, for the items still to find.
        found: dict[int, Record] = {}

        def draw_a_batch() -> None:
            # An item's draws double as it fails, and the first items come first. So batches stay
            # full where few problems remain, and where none does, that is soon known.
            wanted = (
                (place, attempt)
                for place, failed in failures.items()
                for attempt in range(failed, 2 * failed + 1)
            )
            draws = list(itertools.islice(wanted, printer.largest_batch))
            paths = [(self._seed, indices[place], attempt, 0) for place, attempt in draws]
            problems = printer.problems(paths)
            records = printer.records(problems)
            left_out = self._find_left_out(task, problems, records).tolist()
            for (place, _), record, is_left_out in zip(draws, records, left_out, strict=True):
                if place not in failures:
                    continue
                if not is_left_out:
                    found[place] = record
                    del failures[place]
                    continue
                failures[place] += 1
                if failures[place] == PATIENCE:
                    raise nothing_left(record, self._remedy())

        for place, index in enumerate(indices):
            while place not in found:
                draw_a_batch()
            metadata = {"source_dataset": task.name, "source_index": index, "length": task.length}
            yield found.pop(place) | {"metadata": metadata}

    def _find_left_out(self, task: Task, problems: object, records: list[Record]) -> np.ndarray:
        """Booleans `[B]`: whether each of a task's problems, with its record, is left out."""
        left_out = self._excluded.holds(records, self._decimals)
        if self._exclude_validation:
            validation = validation_problems(task.name, task.num_nodes, self._use_hints)
            left_out |= validation.holds(records, self._decimals)
        if self._exclude_trivial:
            left_out |= TaskPrinter(task, True, self._decimals).find_trivial(problems)
        return left_out

    def _remedy(self) -> str:
        """The ways to have fewer problems left out."""
        ways = []
        if self._excluded:
            ways.append("more decimals in both sets")
        if self._exclude_validation:
            ways.append("exclude_validation=False")
        if self._exclude_trivial:
            ways.append("exclude_trivial=False")
        return ", or ".join(ways)
