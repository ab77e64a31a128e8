"""Samples by index, for loaders that do their own shuffling and batching: Grain and PyTorch."""

import abc
import functools
import operator
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from clrs_data._batches import Flat, flat
from clrs_data._loading._sketch import sketch_digest, sketch_of
from clrs_data.samplers.engine import Lanes, overrun
from clrs_data.samplers.random import threefry
from clrs_data.samplers.runtime import bucket, checks, own_transfers
from clrs_data.samplers.sources import Task, checked_rows, numbered_samples, require_task, setup_of
from clrs_data.specs import Feedback, Spec, Stage, names_in


class RandomAccess(abc.ABC):
    """A sequence of samples, each a dict of arrays. A subclass says where they come from."""

    spec: Spec

    @abc.abstractmethod
    def __len__(self) -> int: ...

    @abc.abstractmethod
    def _samples(self, numbers: list[int]) -> Sequence[Flat]:
        """The samples with these numbers, which are in range. They may be read-only views."""

    def __getitem__(self, index: int) -> dict[str, np.ndarray]:
        return self.__getitems__([index])[0]

    def __getitems__(self, indices: Sequence[int]) -> list[dict[str, np.ndarray]]:
        """These items, made in one call. PyTorch's `DataLoader` calls it."""
        if not len(indices):
            return []
        dtypes = self._dtypes()
        return [
            {key: np.array(sample[key], dtype, order="C") for key, dtype in dtypes.items()}
            for sample in self._samples(in_range(indices, len(self)))
        ]

    _getitems = __getitems__  # Grain's name for PyTorch's method.

    def batch(self, indices: Sequence[int]) -> dict[str, np.ndarray]:
        """These items, made in one call and stacked: `[B, ...]`, with hints `[B, T, ...]`."""
        if not len(indices):
            raise ValueError("A batch needs at least one index.")
        samples = self._samples(in_range(indices, len(self)))
        return {
            key: np.array([sample[key] for sample in samples], dtype)
            for key, dtype in self._dtypes().items()
        }

    def to_feedback(self, batch: Mapping[str, ArrayLike]) -> Feedback:
        """Stacked items, as arrays or CPU tensors, copied to Feedback with hints `[T, B, ...]`."""
        copies = {key: np.asarray(batch[key]).copy() for key in self._dtypes()}
        if copies[flat.LENGTHS].ndim != 1:
            raise ValueError("to_feedback takes a batch, with lengths [B]. Stack the items first.")
        return flat.unflatten(copies, self.spec)

    def _dtypes(self) -> dict[str, np.dtype]:
        """The dtype of each key. Integers are int64, since PyTorch's losses refuse int32."""
        return {
            key: np.dtype(np.int64) if dtype.kind == "i" else dtype
            for key, dtype in flat.dtypes_of(self.spec).items()
        }


class TaskSource(RandomAccess):
    """A task's samples by index, generated on demand. Grain and PyTorch take it as it is.

    Item `i` is sample `i` of `task.sample(jax.random.key(seed), ...)` with JAX's default generator,
    as a dict of writable NumPy arrays:
    `input_NAME` and `output_NAME` `[...]`, `hint_NAME` `[T, ...]`, `lengths` `[]`.
    Pointers and lengths are int64, and the rest float32.

    Worker processes must be spawned. Each starts JAX and compiles the task once, and
    `JAX_PLATFORMS=cpu` keeps them off an accelerator. A checkpoint of Grain's `DataLoader` holds
    the source's `repr`, which has a digest of what your own function or class draws.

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
        require_task(task)
        self._task = task
        self._size = checks.integer("size", size, 1, 2**31 - 1)
        self._seed = checks.seed(seed)
        self._rows = checked_rows(task, Lanes(1, None), max_steps, hints)
        left_out = () if hints else names_in(task.spec, Stage.HINT)
        self.spec = {name: kind for name, kind in task.spec.items() if name not in left_out}

    def __len__(self) -> int:
        return self._size

    def __repr__(self) -> str:
        return self._description

    @functools.cached_property
    def _description(self) -> str:
        """Text that differs between sources of different data. Grain's checkpoints compare it."""
        parts = [repr(self._task), f"size={self._size}", f"seed={self._seed}"]
        parts.append(f"max_steps={self._rows}" if self._rows else "hints=False")
        sketch = sketch_of(self._task)
        if sketch is not None:
            parts.append(f"draws={sketch_digest(sketch)}")
        return f"TaskSource({', '.join(parts)})"

    def _samples(self, numbers: list[int]) -> list[Flat]:
        batch = samples_in_bucket(self._task, threefry.seed_key(self._seed), self._rows, numbers)
        return list(flat.unstack(flat.flatten(batch)))[: len(numbers)]


def in_range(indices: Sequence[int], size: int) -> list[int]:
    """The places that indices stand for in a sequence. A negative index counts from the end."""
    places = [operator.index(index) for index in indices]
    for place in places:
        if not -size <= place < size:
            raise IndexError(f"Index {place} is out of range for {size} samples.")
    return [place % size for place in places]


def samples_in_bucket(
    task: Task, key: np.ndarray, rows: int | None, numbers: list[int]
) -> Feedback:
    """As `samples_at`, followed by repeats that round the count up, so that few shapes compile."""
    lanes = bucket(len(numbers), fine=True)
    checked_rows(task, Lanes(lanes, None), rows, hints=bool(rows))
    return samples_at(task, key, rows, np.resize(numbers, lanes))


def samples_at(task: Task, key: np.ndarray, rows: int | None, numbers: np.ndarray) -> Feedback:
    """The samples of `task.sample(key, ...)` that have these numbers, `[B]`."""
    setup = setup_of(task)
    with own_transfers():
        indices = numbers.astype(np.int32)
        batch = numbered_samples(key, indices, setup=setup, rows=rows)  # type: ignore[arg-type]
        if np.asarray(batch.features.lengths).max() > task.max_steps:
            raise overrun(setup.machine)
    return batch
