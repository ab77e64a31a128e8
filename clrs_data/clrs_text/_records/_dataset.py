"""Records of tasks, by index."""

import functools
import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, SupportsIndex, overload

import numpy as np

from clrs_data._loading import sketch_digest, sketch_of
from clrs_data.clrs_text._marking import reward
from clrs_data.clrs_text._records._excluding import Excludable, Exclusion, Record
from clrs_data.clrs_text._records._items import Rules, items_of
from clrs_data.clrs_text._records._mix import Algorithms, Mix
from clrs_data.clrs_text._records._tasks import checked_decimals
from clrs_data.samplers.runtime import checks
from clrs_data.samplers.sources import Task

_ITEMS_PER_TASK = 2048  # Planned at a time, so that few batches are left partly empty.


class TextDataset:
    """A seeded sequence of records, each made on demand, as reasoning-gym's datasets are.

    An item is a dict of `question`, `answer`, `text` (the two joined), `algo_name`, `length`,
    `use_hints` and `metadata`. Item `i` depends on the arguments and on `i`, but not on `size`.
    Iteration, a slice and a list of indices give the same items as single indices do, and are many
    times as fast.

    An item whose problem is left out is drawn again, with the same algorithm and length. So small
    sizes repeat the problems that remain. Making an item is a ValueError if validation holds over
    98% of its size's draws, or if 10,000 draws in a row are left out. A problem that truncation
    spoils, as with three points on a line, is drawn again too.

    Your own algorithm works too. Unless its `text_layout` says otherwise, its trace is the hint
    `x_h` of each output `x`, and a permutation is printed as a list of all the nodes.

    Args:
      algos_and_lengths: Such as `{"bfs": [4, 8]}`, whose pairs of algorithm and length take turns.
        Or tasks from `make`, which have equal shares, and divide them by their lengths' weights.
      size: The number of items.
      use_hints: Whether answers show the steps.
      seed: Chooses the problems.
      num_decimals_in_float: How many decimals float inputs keep. `None` or 0 keeps all. An edge
        that is too light for them gets the smallest weight that they can show.
      weights: One for each name or task, which then has that share of the items, evenly spread.
      exclude: Records, questions, prompts or chat messages, whose problems are left out. Problems
        match however their floats are printed, so at one or two decimals near neighbours go too.
      exclude_validation: Whether to leave out the problems of `preset_records("val")`.
      exclude_trivial: Whether to leave out the problems whose final answer is their
        `initial_trace`, even where `use_hints` does not show it. Most of articulation_points's
        problems at length 8 are such.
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
        self._rules = Rules(
            use_hints=checks.flag("use_hints", use_hints),
            seed=checks.seed(seed),
            decimals=checked_decimals(num_decimals_in_float),
            excluded=Exclusion(exclude),
            exclude_validation=checks.flag("exclude_validation", exclude_validation),
            exclude_trivial=checks.flag("exclude_trivial", exclude_trivial),
        )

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
        keywords = (f"{name}={value!r}" for name, value in self._settings.items())
        return f"TextDataset({', '.join(keywords)})"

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
                turn: items_of(tasks[turn], planned[turns == turn].tolist(), self._rules)
                for turn in np.unique(turns).tolist()
            }
            for turn in turns.tolist():
                yield next(streams[turn])

    @functools.cached_property
    def _settings(self) -> dict[str, object]:
        """All that decides the items, as plain data."""
        rules = self._rules
        return {
            "tasks": [_config_of(task) for task in self._mix.tasks],
            "weights": list(self._mix.shares),
            "size": self._size,
            "use_hints": rules.use_hints,
            "seed": rules.seed,
            "num_decimals_in_float": rules.decimals,
            "exclude": repr(rules.excluded) if rules.excluded else None,
            "exclude_validation": rules.exclude_validation,
            "exclude_trivial": rules.exclude_trivial,
        }


def _config_of(task: Task) -> dict[str, object]:
    """A task's config. No config holds a user's code, so a digest of its draws stands for that."""
    sketch = sketch_of(task)
    if sketch is None:
        return task.to_config()
    return {"task": repr(task), "draws": sketch_digest(sketch)}
