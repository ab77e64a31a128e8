"""A task's samples as a split to store."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from clrs_data._batches import LENGTHS, Flat, flat
from clrs_data._loading import TaskSource
from clrs_data._storage._splits import Split
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.runtime import uses_x64
from clrs_data.samplers.sources import Task, sample_bytes
from clrs_data.specs import Spec


@dataclasses.dataclass(frozen=True)
class TaskSplit(Split):
    """The items of a `TaskSource`, with hints as long as the longest trajectory."""

    task: Task

    in_order = True

    @classmethod
    def of_task(
        cls, task: Task, name: str, num_samples: int | None, seed: int | None
    ) -> "TaskSplit":
        usual = Split.of(task.name, name, num_samples=num_samples, seed=seed)
        options = task.options | {"source": "task", "x64": uses_x64()}
        return cls(task.name, name, usual.num_samples, usual.seed, options, task)

    @property
    def spec(self) -> Spec | None:
        return None if self.task.spec == registry.lookup(self.algorithm).spec else self.task.spec

    def stored_samples(self, block_bytes: int) -> Iterator[Flat]:
        rows = max(int(block[LENGTHS].max()) for block in self._blocks(block_bytes, rows=None))
        for block in self._blocks(block_bytes, rows):
            yield from flat.unstack(block)

    def _blocks(self, block_bytes: int, rows: int | None) -> Iterator[Flat]:
        count = self.num_samples
        source = TaskSource(self.task, count, self.seed, max_steps=rows, hints=bool(rows))
        size = min(max(block_bytes // sample_bytes(self.task, rows or 0), 1), count)
        for start in range(0, count, size):
            # A short last block is filled up with repeats, so that one size is compiled.
            block = source.batch((np.arange(start, start + size) % count).tolist())
            yield {key: column[: count - start] for key, column in block.items()}
