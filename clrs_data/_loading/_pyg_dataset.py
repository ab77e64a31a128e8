"""Fresh samples of a task, as a dataset for PyTorch Geometric's `DataLoader`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from clrs_data._graph_libraries import hints_change_pairs, to_edge_list
from clrs_data._loading._random_access import in_range, samples_in_bucket
from clrs_data.samplers.engine import Lanes
from clrs_data.samplers.random import threefry
from clrs_data.samplers.runtime import checks, memory
from clrs_data.samplers.sources import Task, checked_rows, require_task

# Neither library is a dependency, so they are imported only once a dataset is made.
if TYPE_CHECKING:
    from torch_geometric.data import Data

_MOST_SAMPLES = 2**31 - 1


class PygDataset:
    """A task's graphs as PyTorch Geometric's `Data`, each of which is given only once.

    Every reading of an index gives a new sample, so each epoch of a `DataLoader` is fresh. The
    `k`th reading of index `i` is sample `k * size + i` of the seed's stream, whatever the batch
    size, the order and the number of workers. That stream is the first batch of a `Loader` with
    this seed, continued, so no test set draws from it. A batch is drawn in one call.

    An item has the attributes that `EdgeList.pyg_graphs` gives. Worker processes must be spawned.

    Args:
      task: What to sample.
      size: The number of graphs in an epoch.
      seed: Chooses the stream. Each rank of a distributed run takes a seed of its own.
      max_steps: `T`, as in `Task.sample`.
      hints: Whether items have hints. The edges are the same either way.
      first_epoch: How many epochs to skip, for a run that resumes.
    """

    def __init__(
        self,
        task: Task,
        size: int,
        seed: int = 0,
        *,
        max_steps: int | None = None,
        hints: bool = True,
        first_epoch: int = 0,
    ) -> None:
        import torch

        require_task(task)
        size = checks.integer("size", size, 1, _MOST_SAMPLES)
        first_epoch = checks.integer("first_epoch", first_epoch, 0, _MOST_SAMPLES // size - 1)
        memory.require(8 * size, f"An epoch of {size} graphs", "Use more epochs of a smaller size")
        self._task = task
        self._rows = checked_rows(task, Lanes(1, None), max_steps, hints)
        if not hints and hints_change_pairs(task.signature(1).shape_dtype_structs()):
            raise ValueError(
                f"The hints of this task of {task.name} add edges to its graphs, so suites.run "
                "would score a model on other graphs. Leave out reverse_pointers if the task has "
                "it, or pass max_steps=1 in place of hints=False."
            )
        # The seed's own key would be that of one of SALSA-CLRS's test sets.
        self._key = threefry.seed_key(checks.seed(seed), 0, 0)
        # Each index's next sample. A worker has only a copy of the dataset, and may last for only
        # one epoch, so this count is in memory that all of them share.
        self._next_numbers = (first_epoch * size + torch.arange(size)).share_memory_()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._next_numbers.share_memory_()  # A plain pickle or a deep copy has its own memory.

    def __len__(self) -> int:
        return len(self._next_numbers)

    def __getitem__(self, index: int) -> "Data":
        return self.__getitems__([index])[0]

    def __getitems__(self, indices: Sequence[int]) -> list["Data"]:
        """New graphs for these indices, drawn in one call. A `DataLoader` calls it."""
        import torch
        from torch_geometric.data import Data

        numbers = self._take_numbers(indices)
        if not numbers:
            return []
        batch = samples_in_bucket(self._task, self._key, self._rows, numbers)
        graphs = to_edge_list(batch).pyg_graphs(torch.from_numpy)
        return [Data(**graph) for graph in graphs[: len(numbers)]]

    def _take_numbers(self, indices: Sequence[int]) -> list[int]:
        """The next sample of each index, which then moves on by an epoch."""
        size = len(self)
        next_numbers = self._next_numbers.numpy()
        numbers = []
        for index in in_range(indices, size):
            if next_numbers[index] >= _MOST_SAMPLES:
                raise ValueError(f"A seed has {_MOST_SAMPLES} samples. Go on with another seed.")
            numbers.append(int(next_numbers[index]))
            next_numbers[index] += size
        return numbers
