"""A fixed, finite set of a task's samples."""

import collections
import dataclasses
import functools
import hashlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar, TypeAlias, cast

import jax
import numpy as np

from clrs_data._batches import LENGTHS, Flat, flat
from clrs_data._loading._dataset import Dataset, sized_dataset
from clrs_data._loading._random_access import samples_at
from clrs_data.samplers.engine import Lanes
from clrs_data.samplers.runtime import checks, full_blocks, own_transfers, uses_x64
from clrs_data.samplers.sources import Task, as_json, checked_rows, resolved_options, sample_bytes
from clrs_data.specs import Features, Feedback, Spec, Type

Reader: TypeAlias = Callable[[np.ndarray], Feedback]  # From samples' numbers to their batch.

_FINGERPRINT_BYTES = 2**24


@dataclasses.dataclass(frozen=True)
class Split:
    """A fixed test set. Its samples depend on its task, its size and its seed alone.

    Attributes:
      task: What its batches are like.
      label: What `save_dataset` stores it as.
      num_samples: How many it has.
      seed: Sample `i` is item `i` of a `TaskSource` with this seed. The benchmark's splits are
        drawn as `build_sampler` draws.
      columns: What sets it apart in a report, such as its `length` and `graph`.
    """

    task: Task
    label: str
    num_samples: int
    seed: int
    columns: Mapping[str, Any] = dataclasses.field(default_factory=dict, compare=False)

    in_order: ClassVar[bool] = True  # Whether a folder gives sample `i` back as the `i`th.

    def __post_init__(self) -> None:
        count = checks.integer("num_samples", self.num_samples, 1)
        vars(self).update(num_samples=count, seed=checks.seed(self.seed))

    def batches(
        self, batch_size: int = 32, *, hints: bool = True, max_steps: int | None = None
    ) -> Dataset:
        """Each sample once, in order, made a batch at a time. The last batch may be smaller.

        `hints` and `max_steps` are as in `Task.sample`.
        """
        size = min(checks.integer("batch_size", batch_size, 1), self.num_samples)
        read = self.reader(size, checks.flag("hints", hints), max_steps)
        start = functools.partial(_batches, read, self.num_samples, size)
        return sized_dataset(start, -(-self.num_samples // size))

    def fingerprint(self) -> str:
        """Sixteen hex digits to quote: a hash of every sample's inputs, outputs and length.

        Processors differ in a float's last bit, so a scalar probe counts only by the sign of each
        entry and by four digits of their total size.
        """
        hashes: dict[str, Any] = {}
        totals = collections.defaultdict[str, float](float)
        spec, size = self.task.spec, max(_FINGERPRINT_BYTES // sample_bytes(self.task, 0), 1)
        scalars = {key for key, name in flat.keys_of(spec).items() if spec[name][2] == Type.SCALAR}
        for batch in map(flat.flatten, self.batches(size, hints=False)):
            for key, column in batch.items():
                if key in scalars:
                    totals[key] += np.abs(column).sum(dtype=np.float64)
                    column = (column > 0).astype(np.int8) - (column < 0)
                head = f"{key} {column.shape[1:]}".encode()
                hashes.setdefault(key, hashlib.sha256(head)).update(column.astype("<i4").tobytes())
        parts = (f"{hashes[key].hexdigest()} {totals[key]:.3e} " for key in sorted(hashes))
        return hashlib.sha256("".join(parts).encode()).hexdigest()[:16]

    def reader(self, batch_size: int, hints: bool, max_steps: int | None) -> Reader:
        checks.integer("num_samples", self.num_samples, 1, 2**31 - 1)
        rows = checked_rows(self.task, Lanes(batch_size, None), max_steps, hints)
        return functools.partial(samples_at, self.task, self.seed, rows)

    @property
    def settings(self) -> dict[str, Any]:
        # What a folder records, to tell whether it holds this split.
        options = self._options()
        own = {"algorithm": self.task.name, "split": self.label}
        return as_json(options | own | {"num_samples": self.num_samples, "seed": self.seed})

    @property
    def stored_spec(self) -> Spec:
        return self.task.spec

    def stored_samples(self, block_bytes: int) -> Iterator[Flat]:
        def blocks(rows: int) -> Iterator[Flat]:
            size = max(block_bytes // sample_bytes(self.task, rows), 1)
            return map(flat.flatten, self.batches(size, hints=rows > 0, max_steps=rows or None))

        for block in blocks(max(int(block[LENGTHS].max()) for block in blocks(0))):
            yield from flat.unstack(block)

    def _options(self) -> dict[str, Any]:
        options = resolved_options(self.task) | {"source": "task", "x64": uses_x64()}
        del options["name"]
        return options


def _batches(read: Reader, num_samples: int, size: int) -> Iterator[Feedback]:
    for block, count in full_blocks(cast(np.ndarray, range(num_samples)), size):
        yield read(block) if count == size else _first(read(block), count)


def _first(batch: Feedback, count: int) -> Feedback:
    (inputs, hints, lengths), outputs = batch
    with own_transfers():
        inputs, lengths, outputs = jax.tree.map(lambda x: x[:count], (inputs, lengths, outputs))
        hints = jax.tree.map(lambda x: x[:, :count], hints)
    return Feedback(Features(inputs, hints, lengths), outputs)
