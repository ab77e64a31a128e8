"""Whose turn it is, among tasks that are taken in proportion to their weights."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np


class Turns(NamedTuple):
    """A task's turn k is due at (k + 1/2) / weight, so equal weights take the tasks in order."""

    weights: tuple[float, ...]
    taken: tuple[int, ...]  # How many turns each task has had.

    @classmethod
    def at(cls, weights: Sequence[float], step: int) -> Self:
        """After `step` turns. It starts a little short for every task, and takes the rest."""
        shares = np.array(weights) / sum(weights)
        short = np.maximum((step - len(weights)) * shares - 1, 0)
        turns = cls(tuple(weights), tuple(map(int, short)))
        for _ in range(step - turns.step):
            turns = turns.after()
        return turns

    @property
    def step(self) -> int:
        return sum(self.taken)

    @property
    def task(self) -> int:
        pairs = zip(self.taken, self.weights, strict=True)
        due = [(taken + 0.5) / weight if weight else np.inf for taken, weight in pairs]
        return due.index(min(due))

    def after(self) -> Self:
        taken = [*self.taken]
        taken[self.task] += 1
        return self._replace(taken=tuple(taken))
