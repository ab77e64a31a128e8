"""Whose turn it is, among tasks that are taken in proportion to their weights."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np


class Turns(NamedTuple):
    """A place in the schedule of tasks.

    A task's turn `k` is due at `(k + 1/2) / weight`, and the earliest that is due comes next. So
    turns are evenly spread, and equal weights take the tasks in order.
    """

    weights: tuple[float, ...]
    taken: tuple[int, ...]  # How many turns each task has had.

    @classmethod
    def at(cls, weights: Sequence[float], step: int) -> Self:
        """The place after `step` turns, found in a time that does not grow with `step`."""
        shares = np.array(weights) / sum(weights)
        # Each task has had at least so many turns. The few that remain are taken one by one.
        at_least = np.maximum((step - len(weights)) * shares - 1, 0)
        turns = cls(tuple(weights), tuple(map(int, at_least)))
        for _ in range(step - turns.step):
            turns = turns.after()
        return turns

    @property
    def step(self) -> int:
        """How many turns have been taken in all."""
        return sum(self.taken)

    @property
    def task(self) -> int:
        """The number of the task whose turn is next."""
        due = self._due()
        return due.index(min(due))

    def upcoming(self) -> list[int]:
        """The numbers of the tasks that have a weight, in the order of their next turns."""
        weighted = [task for task, weight in enumerate(self.weights) if weight]
        return sorted(weighted, key=self._due().__getitem__)

    def after(self) -> Self:
        """The place one turn later."""
        taken = list(self.taken)
        taken[self.task] += 1
        return self._replace(taken=tuple(taken))

    def _due(self) -> list[float]:
        pairs = zip(self.taken, self.weights, strict=True)
        return [(taken + 0.5) / weight if weight else np.inf for taken, weight in pairs]
