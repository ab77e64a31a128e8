"""Samples by index, for loaders that do their own shuffling and batching: Grain and PyTorch."""

import abc
import contextlib
import functools
import operator
import os
from collections.abc import Mapping, Sequence
from typing import Any

import jax
import numpy as np

from clrs_data._batches import Flat, flat
from clrs_data._storage import metadata, reading
from clrs_data.records import read_record_at, record_offsets
from clrs_data.samplers.engine import Lanes
from clrs_data.samplers.random import threefry
from clrs_data.samplers.runtime import checks
from clrs_data.samplers.sources import Source, Task, checked_rows
from clrs_data.specs import Feedback, Spec, Stage


class _RandomAccess(abc.ABC):
    spec: Spec

    @abc.abstractmethod
    def __len__(self) -> int: ...

    @abc.abstractmethod
    def _samples(self, numbers: list[int]) -> Sequence[Flat]:
        """The samples with these numbers, which are in range. They may be read-only views."""

    def __getitem__(self, index: int) -> dict[str, np.ndarray]:
        return self.__getitems__([index])[0]

    def __getitems__(self, indices: Sequence[int]) -> list[dict[str, np.ndarray]]:
        dtypes = self._dtypes()
        return [
            {key: np.array(sample[key], dtype, order="C") for key, dtype in dtypes.items()}
            for sample in (self._samples(self._numbers(indices)) if len(indices) else ())
        ]

    _getitems = __getitems__  # Grain's name for PyTorch's method.

    def batch(self, indices: Sequence[int]) -> dict[str, np.ndarray]:
        """These items, made in one call and stacked: `[B, ...]`, with hints `[B, T, ...]`."""
        if not len(indices):
            raise ValueError("A batch needs at least one index.")
        samples = self._samples(self._numbers(indices))
        return {
            key: np.array([sample[key] for sample in samples], dtype)
            for key, dtype in self._dtypes().items()
        }

    def to_feedback(self, batch: Mapping[str, Any]) -> Feedback:
        """Stacked items, as arrays or CPU tensors, copied to Feedback with hints `[T, B, ...]`."""
        copies = {key: np.asarray(batch[key]).copy() for key in self._dtypes()}
        if copies[flat.LENGTHS].ndim != 1:
            raise ValueError("to_feedback takes a batch, with lengths [B]. Stack the items first.")
        return flat.unflatten(copies, self.spec)

    def _dtypes(self) -> dict[str, Any]:
        """PyTorch's losses refuse int32 targets."""
        return {
            key: np.int64 if dtype.kind == "i" else dtype
            for key, dtype in flat.dtypes_of(self.spec).items()
        }

    def _numbers(self, indices: Sequence[int]) -> list[int]:
        size, numbers = len(self), list(map(operator.index, indices))
        for number in numbers:
            if not -size <= number < size:
                raise IndexError(f"Index {number} is out of range for {size} samples.")
        return [number % size for number in numbers]


class TaskSource(_RandomAccess):
    """A task's samples by index, generated on demand. Grain and PyTorch take it as it is.

    Item `i` is sample `i` of `task.sample(jax.random.key(seed), ...)`, as a dict of writable NumPy
    arrays: `input_NAME` and `output_NAME` `[...]`, `hint_NAME` `[T, ...]`, `lengths` `[]`.
    Pointers and lengths are int64, and the rest float32. Worker processes must be spawned.

    Args:
      task: What to sample.
      size: The number of items.
      seed: Chooses the samples.
      max_steps: `T`, as in `Task.sample`.
      hints: Whether items have hints.

    Attributes:
      spec: The probes that an item holds.
    """

    def __init__(
        self,
        task: Task,
        size: int,
        seed: int = 0,
        *,
        max_steps: int | None = None,
        hints: bool = True,
    ) -> None:
        if not isinstance(task, Task):
            raise TypeError(f"task must be a Task, got {task!r}. Build one with make().")
        self._task = task
        self._size = checks.integer("size", size, 1, 2**31 - 1)
        self._seed = checks.seed(seed)
        self._rows = checked_rows(task, Lanes(1, None), max_steps, hints)
        self._process = os.getpid()
        self.spec = {
            name: kind for name, kind in task.spec.items() if hints or kind[0] != Stage.HINT
        }

    def __len__(self) -> int:
        return self._size

    def __repr__(self) -> str:
        rows = f"max_steps={self._rows}" if self._rows else "hints=False"
        return f"TaskSource({self._task}, size={self._size}, seed={self._seed}, {rows})"

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _process=os.getpid())

    def _samples(self, numbers: list[int]) -> list[Flat]:
        if os.getpid() != self._process:
            raise RuntimeError(
                "JAX can hang in a forked process. Start the workers of a TaskSource with "
                "multiprocessing_context='spawn'."
            )
        # Rounded up to one of four sizes per doubling, so that few sizes are ever compiled.
        spacing = 1 << max(len(numbers).bit_length() - 3, 0)
        padded = np.resize(np.array(numbers, np.int32), -(-len(numbers) // spacing) * spacing)
        checked_rows(self._task, Lanes(len(padded), None), self._rows, bool(self._rows))
        batch = _task_samples(self._task._source, np.uint32(self._seed), padded, self._rows)
        return list(flat.unstack(flat.flatten(batch)))[: len(numbers)]


class FolderSource(_RandomAccess):
    """A stored split's samples by index, read on demand. Grain and PyTorch take it as it is.

    Item `i` is sample `i` of `create_dataset`, as a dict like those of `TaskSource`. Reading does
    not call JAX, so worker processes may be forked. If the split is overwritten with other data,
    reading is a ValueError.

    Args:
      folder: The root, which holds `clrs_dataset/`.
      algorithm: The algorithm's name.
      split: "train", "val" or "test". It must have been built.

    Attributes:
      spec: The probes that an item holds, sorted by name.
    """

    def __init__(self, folder: str | os.PathLike[str], algorithm: str, split: str) -> None:
        path = metadata.split_folder(folder, algorithm, split)
        if not metadata.is_built(path):
            raise FileNotFoundError(f"{path} is missing. Build it with save_dataset.")
        self._arguments = os.fspath(folder), algorithm, split
        self._stored = metadata.read(path)
        self.spec = reading.by_name(reading.spec_of(self._stored, algorithm))
        places = []
        for number, shard in enumerate(self._stored.shards):
            with metadata.unchanged(self._stored, shard):
                offsets = record_offsets(shard.path)
            if len(offsets) != shard.length:
                raise reading.miscounted(shard)
            places.append(np.stack(np.broadcast_arrays(number, offsets), axis=1))
        ordered = reading.in_reading_order(self._stored, places)
        self._places = np.fromiter(ordered, (np.int64, 2))  # [N, 2] shard and offset

    def __len__(self) -> int:
        return len(self._places)

    def __repr__(self) -> str:
        return f"FolderSource{self._arguments}"

    def _samples(self, numbers: list[int]) -> list[Flat]:
        reading.require_batch(self._stored, len(numbers))
        stored, places = self._stored, self._places[numbers].tolist()
        with contextlib.ExitStack() as checks_at_exit:
            for number in {number for number, _ in places}:
                checks_at_exit.enter_context(metadata.unchanged(stored, stored.shards[number]))
            shards = ((stored.shards[number], offset) for number, offset in places)
            return [
                reading.decode(stored, shard, read_record_at(shard.path, offset))
                for shard, offset in shards
            ]


@functools.partial(jax.jit, static_argnames=("source", "rows"))
def _task_samples(source: Source, seed: Any, numbers: Any, rows: int | None) -> Feedback:
    return source.samples(threefry.from_jax_key(jax.random.key(seed)), numbers, rows)
