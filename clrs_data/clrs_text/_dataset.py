"""Records by index."""

import itertools
import operator
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import jax

from clrs_data.clrs_text._excluding import Exclusion, Record
from clrs_data.clrs_text._generator import Printer, checked_decimals, checked_pairs
from clrs_data.clrs_text._reward import reward
from clrs_data.samplers.engine import abstract_problem
from clrs_data.samplers.random import SeededRandom, threefry
from clrs_data.samplers.runtime import checks, exact_arithmetic, to_host
from clrs_data.samplers.sources import Task, algorithm_of, make, parts_of

_PATIENCE = 1000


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
            make(x.name, length, **options) for x, length in checked_pairs(algos_and_lengths)
        ]
        if any(task.num_edges for task in self._tasks):
            raise ValueError("CLRS-Text prints matrices, so it cannot be sparse. Leave sparse out.")
        self._size, self._seed = checks.integer("size", size, 1, 2**31 - 1), checks.seed(seed)
        self._use_hints, self._decimals = bool(use_hints), checked_decimals(num_decimals_in_float)
        self._excluded = Exclusion(exclude)

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, index: int) -> Record:
        if not -self._size <= (index := operator.index(index)) < self._size:
            raise IndexError(f"Index {index} is out of range for {self._size} records.")
        index %= self._size
        task = self._tasks[index % len(self._tasks)]
        record = next(self._excluded.others(self._draws(task, index), _PATIENCE))
        metadata = {"source_dataset": task.name, "source_index": index, "length": task.length}
        return record | {"metadata": metadata}

    def __iter__(self) -> Iterator[Record]:
        return map(self.__getitem__, range(self._size))

    def score_answer(self, answer: Any, entry: Mapping[str, Any]) -> float:
        """The `reward` of one completion, for one of the items."""
        columns: Any = {name: [entry[name]] for name in ("question", "answer", "algo_name")}
        return reward([answer], **columns)[0]

    def _draws(self, task: Task, index: int) -> Iterator[Record]:
        algorithm, distribution = algorithm_of(task), parts_of(task)[1]
        printer, rounding = (
            Printer(algorithm, distribution, task.length, self._use_hints),
            SeededRandom(0, self._decimals),
        )
        broken = 0
        for attempt in itertools.count():
            with exact_arithmetic():
                fields = to_host(
                    list(task.problems(threefry.seed_key(self._seed, index, attempt), 1).values())
                )
                structure: Any = jax.tree.structure(abstract_problem(distribution))
            problems = jax.tree.unflatten(
                structure, map(rounding.truncate, fields[: structure.num_leaves])
            )
            try:
                for precondition in algorithm.preconditions:  # Truncation may have broken one.
                    precondition(jax.tree.map(lambda leaf: leaf[0], problems))
            except ValueError as error:
                if (broken := broken + 1) == _PATIENCE:
                    raise ValueError(
                        f"No sound {task.name} problem came up. Keep more decimals. {error}"
                    ) from None
            else:
                yield from printer.records(problems)
