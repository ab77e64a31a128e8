"""Which algorithm and length each item of a dataset has."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from clrs_data.clrs_text._records._generator import checked_pairs
from clrs_data.clrs_text._tokens import require_dense
from clrs_data.samplers.runtime import checks
from clrs_data.samplers.sources import Task, is_mapping, make, setup_of

Algorithms: TypeAlias = Mapping[str, Iterable[int]] | Task | Sequence[Task]
"""Names with their lengths, or tasks."""

_Lengths: TypeAlias = list[tuple[Task, float]]  # One algorithm at each length, with its weight.

_GOLDEN_STEP = np.uint32(0x9E3779B9)  # 2**32 over the golden ratio.


class Mix(NamedTuple):
    """Tasks of one length each, and the share of the items that each has."""

    tasks: tuple[Task, ...]
    shares: tuple[float, ...]

    @classmethod
    def of(
        cls, algorithms: Algorithms, weights: Sequence[float] | None, options: Mapping[str, object]
    ) -> Self:
        """The mix that the arguments of `TextDataset` give."""
        if is_mapping(algorithms):
            groups = _named_groups(algorithms, options)
            usual_weights = [float(len(group)) for group in groups]
        else:
            groups = [_lengths_of(task, options) for task in _checked_tasks(algorithms)]
            usual_weights = [1.0] * len(groups)
        weights = usual_weights if weights is None else _checked_weights(weights, len(groups))

        parts = []
        for group, weight in zip(groups, weights, strict=True):
            total = sum(own for _, own in group)
            parts += [(task, weight / total * own) for task, own in group if weight and own]
        total = sum(weight for _, weight in parts)
        tasks = tuple(require_dense(task) for task, _ in parts)
        return cls(tasks, tuple(weight / total for _, weight in parts))

    @property
    def is_even(self) -> bool:
        """Whether all shares are equal."""
        return len(set(self.shares)) == 1

    def tasks_of(self, indices: np.ndarray) -> np.ndarray:
        """The number of each item's task. Tasks of equal shares take turns.

        Otherwise item `i` is `i` golden angles round a circle, of which each task has an arc. Any
        run of items then has the shares to within a few items, and none depends on an earlier one.
        """
        if self.is_even:
            return indices % len(self.tasks)
        angles = indices.astype(np.uint32) * _GOLDEN_STEP
        return np.searchsorted(np.cumsum(self.shares[:-1]), angles / 2**32, side="right")


def _named_groups(
    algos_and_lengths: Mapping[str, Iterable[int]], options: Mapping[str, object]
) -> list[_Lengths]:
    """Each name's tasks, with equal weights."""
    groups: dict[str, _Lengths] = {}
    for algorithm, length in checked_pairs(algos_and_lengths):
        task = make(algorithm.name, length, **options)  # type: ignore[arg-type]
        groups.setdefault(algorithm.name, []).append((task, 1.0))
    return list(groups.values())


def _lengths_of(task: Task, options: Mapping[str, object]) -> _Lengths:
    """A task with these options, at each of its lengths."""
    if options:
        task = task.replace(**options)
    mixture = setup_of(task).mixture
    if mixture is None:
        return [(task, 1.0)]
    tasks = [task.replace(length=length) for length in mixture.lengths]
    return list(zip(tasks, mixture.weights, strict=True))


def _checked_tasks(tasks: object) -> list[Task]:
    listed: list[Any] = list(tasks) if isinstance(tasks, Iterable) else [tasks]
    if not listed or not all(isinstance(task, Task) for task in listed):
        raise TypeError(
            "algos_and_lengths must map names to lists of lengths, such as {'bfs': [4, 8]}, or be "
            f"one or more tasks from make(), got {tasks!r:.80}."
        )
    return listed


def _checked_weights(weights: Sequence[float], count: int) -> list[float]:
    if not isinstance(weights, Iterable):
        raise TypeError(f"weights must be a list of numbers, got {weights!r}.")
    checked = [checks.real("Each weight", weight, 0, 1e300) for weight in weights]
    if len(checked) != count:
        raise ValueError(f"weights has {len(checked)} entries. Give {count}: one for each task.")
    if not any(checked):
        raise ValueError("Every task has weight 0. Give at least one a positive weight.")
    return checked
