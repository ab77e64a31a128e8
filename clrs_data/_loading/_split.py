"""A fixed, finite set of a task's samples, and the stream of random numbers that it draws from."""

import collections
import dataclasses
import functools
import hashlib
import itertools
import json
import math
from collections.abc import Callable, Iterator, Mapping
from typing import ClassVar, TypeAlias

import numpy as np

from clrs_data._batches import LENGTHS, Batch, Flat, flat
from clrs_data._loading._dataset import Dataset, sized_dataset
from clrs_data._loading._random_access import samples_at
from clrs_data.samplers.engine import Lanes
from clrs_data.samplers.random import threefry
from clrs_data.samplers.runtime import bucket, checks, memory, own_transfers, uses_x64
from clrs_data.samplers.sources import Task, as_json, checked_rows, resolved_options, sample_bytes
from clrs_data.specs import Feedback, Type

Reader: TypeAlias = Callable[[np.ndarray], Feedback]
"""A function from the numbers of some samples, `[B]`, to their batch."""

TRAINING_STREAM = "train"

_FINGERPRINT_BYTES = 2**24


@dataclasses.dataclass(frozen=True)
class Split:
    """A fixed set of samples, which depend on its task, its size, its seed and its stream alone.

    A held-out stream's key is the first 8 bytes of the SHA-256 of `[stream, seed, length]` as JSON,
    where `length` is `task.options["length"]`. Sample `i` folds in `i`. No key that is split or
    folded from a seed's key leads there.

    Attributes:
      task: The task that its batches are of.
      label: The name that `save_dataset` stores it under.
      num_samples: How many samples it has.
      seed: Chooses the samples within the stream.
      columns: What sets it apart in a report, such as its `length` and `graph`.
      stream: The name of its random numbers, by default its first label. "train" is
        `jax.random.key(seed)`, as in a `TaskSource`. Every other name is held out: it shares
        nothing with training, with another name or with another length.
    """

    task: Task
    label: str
    num_samples: int
    seed: int
    columns: Mapping[str, object] = dataclasses.field(default_factory=dict, compare=False)
    stream: str = dataclasses.field(default="", kw_only=True)

    in_order: ClassVar[bool] = True  # Whether a folder gives sample `i` back as the `i`th.

    def __post_init__(self) -> None:
        object.__setattr__(self, "num_samples", checks.integer("num_samples", self.num_samples, 1))
        object.__setattr__(self, "seed", checks.seed(self.seed))
        object.__setattr__(self, "stream", self.stream or self.label)

    @property
    def is_held_out(self) -> bool:
        """Whether it draws from a stream that no source of training data reaches."""
        return self.stream != TRAINING_STREAM

    def batches(
        self, batch_size: int = 32, *, hints: bool = True, max_steps: int | None = None
    ) -> Dataset[Feedback]:
        """Each sample once, in order, made a batch at a time. The last batch may be smaller.

        `hints` and `max_steps` are as in `Task.sample`.
        """
        size = min(checks.integer("batch_size", batch_size, 1), self.num_samples)
        read = self.reader(size, checks.flag("hints", hints), max_steps)
        start = functools.partial(self._read_all, read, size)
        return sized_dataset(start, math.ceil(self.num_samples / size))

    def fingerprint(self) -> str:
        """Sixteen hex digits to quote: a hash of every sample's inputs, outputs and length.

        Processors differ in a float's last bit, so a scalar probe counts only by the sign of each
        entry and by four digits of their total size. It is the same in every process and release,
        unless another processor or x64 changes a graph or an answer. The benchmark's splits are
        drawn in NumPy, so neither changes those.
        """
        spec = self.task.spec
        scalars = {key for key, name in flat.keys_of(spec).items() if Type.SCALAR in spec[name]}
        size = memory.samples_within(_FINGERPRINT_BYTES, sample_bytes(self.task, 0))
        hashes = {}
        totals = collections.defaultdict[str, float](float)
        for batch in self.batches(size, hints=False):
            for key, column in flat.flatten(batch).items():
                if key in scalars:
                    totals[key] += np.abs(column).sum(dtype=np.float64)
                    column = (column > 0).astype(np.int8) - (column < 0)
                if key not in hashes:
                    hashes[key] = hashlib.sha256(f"{key} {column.shape[1:]}".encode())
                hashes[key].update(column.astype("<i4").tobytes())
        summary = "".join(f"{hashes[key].hexdigest()} {totals[key]:.3e} " for key in sorted(hashes))
        return hashlib.sha256(summary.encode()).hexdigest()[:16]

    def reader(self, batch_size: int, hints: bool, max_steps: int | None) -> Reader:
        """The function that makes its batches, once they are known to fit in memory."""
        checks.integer("num_samples", self.num_samples, 1, 2**31 - 1)
        rows = checked_rows(self.task, Lanes(batch_size, None), max_steps, hints)
        return functools.partial(samples_at, self.task, self._key(), rows)

    def blocks(self, size: int, part: range | None = None) -> Iterator[tuple[np.ndarray, int]]:
        """Its samples' numbers, or a part's, `size` at a time, each with how many of them are new.

        Repeats fill up the last block, so that one compiled program serves them all.
        """
        part = range(self.num_samples) if part is None else part
        for start in range(part.start, part.stop, size):
            numbers = np.arange(start, min(start + size, part.stop))
            yield np.resize(numbers, size), len(numbers)

    @property
    def settings(self) -> dict[str, object]:
        """What a folder records, to tell whether it holds this split."""
        identity = {
            "algorithm": self.task.name,
            "split": self.label,
            "num_samples": self.num_samples,
            "seed": self.seed,
        }
        return as_json(self._options() | identity)

    def stored_samples(self, block_bytes: int) -> Iterator[Flat]:
        """The samples in a folder's order, with hints as long as the longest trajectory."""
        whole = range(self.num_samples)
        return self.samples(whole, self.longest(whole, block_bytes), block_bytes)

    def longest(self, part: range, block_bytes: int) -> int:
        """The most steps that a sample in this run of numbers takes. It records no hints."""
        size = self._block_size(part, 0, block_bytes)
        read = self.reader(size, False, None)
        batches = (flat.flatten(read(numbers)) for numbers, _ in self.blocks(size, part))
        return max(int(batch[LENGTHS].max()) for batch in batches)

    def samples(self, part: range, rows: int, block_bytes: int) -> Iterator[Flat]:
        """The samples in this run of numbers, with `rows` rows of hints, made a block at a time."""
        size = self._block_size(part, rows, block_bytes)
        read = self.reader(size, True, rows)
        for numbers, count in self.blocks(size, part):
            batch = flat.flatten(read(numbers))
            if batch[LENGTHS].max() > rows:
                raise ValueError(
                    f"A sample of {self.task.name} takes more than the {rows} steps found for its "
                    "split. Build it anew, with the same code and kind of device everywhere."
                )
            yield from itertools.islice(flat.unstack(batch), count)

    def _block_size(self, part: range, rows: int, block_bytes: int) -> int:
        """Samples to make at once. Rounding lets parts of nearly one size share a program."""
        most = bucket(len(part), fine=True)
        return memory.samples_within(block_bytes, sample_bytes(self.task, rows), most)

    def _options(self) -> dict[str, object]:
        """The settings that say how the problems are drawn."""
        options = resolved_options(self.task) | {"source": "task", "x64": uses_x64()}
        del options["name"]
        if self.is_held_out:
            options["stream"] = self.stream
        return options

    def _key(self) -> np.ndarray:
        """The key whose sample `i` is this split's.

        A held-out key is a hash, and not a `fold_in` of the seed's key, because users, loaders and
        tasks may fold any number into that. The lengths are hashed too, or else a long problem
        would begin with the numbers of a short one.
        """
        if not self.is_held_out:
            return threefry.seed_key(self.seed)
        name = json.dumps([self.stream, self.seed, self.task.options["length"]], default=int)
        digest = hashlib.sha256(name.encode()).digest()
        return np.frombuffer(digest, ">u4", count=2).astype(np.uint32)

    def _read_all(self, read: Reader, size: int) -> Iterator[Feedback]:
        for numbers, count in self.blocks(size):
            batch = read(numbers)
            if count < size:
                with own_transfers():
                    batch = Batch.of(batch).take(B=slice(count)).feedback
            yield batch
