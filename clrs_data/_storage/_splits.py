"""The benchmark's fixed splits, regenerated from their seeds."""

import dataclasses
import functools
import sys
from collections.abc import Iterator
from typing import Any, ClassVar

import jax
import numpy as np

from clrs_data._batches import Flat, flat
from clrs_data._loading import Dataset, sized_dataset
from clrs_data._storage import _order
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.random import option_names
from clrs_data.samplers.runtime import checks, to_device, to_host
from clrs_data.samplers.sources import (
    Sampler,
    Task,
    as_json,
    build_sampler,
    pool_bytes,
    pool_samples,
)
from clrs_data.specs import CLRS30, Features, Feedback, Spec


def benchmark_split(name: str | Task, split: str, *, hints: bool = True) -> Feedback:
    """A whole CLRS-30 split, in sampler order. Nothing is downloaded or stored.

    Args:
      name: The algorithm. A `Task` stands for its algorithm and its `transform`; the problems are
        still the benchmark's.
      split: "train", "val" or "test".
      hints: If false, `hints` is empty.

    Returns:
      Inputs and outputs `[N, ...]`, hints `[T, N, ...]` padded to the longest, lengths `[N]`.
    """
    return next(iter(benchmark_batches(name, split, sys.maxsize, hints=hints)))


def benchmark_batches(
    name: str | Task, split: str, batch_size: int = 32, *, hints: bool = True
) -> Dataset:
    """`benchmark_split` in batches, made one at a time: each sample once, in the same order.

    Every batch has the split's `T`, and the last may be smaller than `batch_size`.
    """
    batch_size = checks.integer("batch_size", batch_size, 1)
    chosen = Split.of(name.name if isinstance(name, Task) else name, split)
    numbers = np.arange(chosen.num_samples)
    start = functools.partial(host_batches, chosen.sampler(), numbers, batch_size, hints)
    batches = sized_dataset(start, -(-chosen.num_samples // batch_size))
    return batches.map(name.transform if isinstance(name, Task) else to_device)


@dataclasses.dataclass(frozen=True)
class Split:
    """Everything that determines a split's data."""

    algorithm: str
    name: str
    num_samples: int
    seed: int
    options: dict[str, Any]  # For `build_sampler`, with `length` and the defaults filled in.

    in_order: ClassVar[bool] = False  # Whether sample `i` is read back as the `i`th.

    @classmethod
    def of(
        cls,
        algorithm: str,
        name: str,
        /,
        *,
        length: int | None = None,
        num_samples: int | None = None,
        seed: int | None = None,
        truncate_decimals: int | None = None,
        **options: Any,
    ) -> "Split":
        """Checks the settings, and takes the benchmark's for those left out."""
        declared, benchmark = registry.lookup(algorithm), CLRS30[checked_name(name)]
        distribution = declared.distribution
        if length is None:
            length = declared.split_lengths.get(name, benchmark["length"])
        if num_samples is None:
            multiplier = 1 if name == "train" else declared.split_multiplier
            num_samples = benchmark["num_samples"] * multiplier
        known = option_names(distribution)
        for option in options.keys() - known:
            raise TypeError(checks.unknown(f"{algorithm} option", option, known))
        checked = distribution(length, **options)
        return cls(
            algorithm,
            name,
            checks.integer("num_samples", num_samples, 1),
            checks.seed(benchmark["seed"] if seed is None else seed),
            {option: getattr(checked, option) for option in known}
            | {"truncate_decimals": checks.plain(truncate_decimals)},
        )

    @property
    def settings(self) -> dict[str, Any]:
        own = {
            "algorithm": self.algorithm,
            "split": self.name,
            "num_samples": self.num_samples,
            "seed": self.seed,
        }
        return as_json(self.options | own)

    @property
    def spec(self) -> Spec | None:
        """The probes, unless they are the algorithm's own."""
        return None

    def stored_samples(self, block_bytes: int) -> Iterator[Flat]:
        """In the order that dm-clrs stores them."""
        sampler = self.sampler()
        blocks = -(-self.num_samples * pool_bytes(sampler) // block_bytes)
        numbers = _order.stored_order(self.name, self.num_samples)
        for batch in host_batches(sampler, numbers, -(-self.num_samples // blocks)):
            yield from flat.unstack(flat.flatten(batch))

    def sampler(self) -> Sampler:
        return build_sampler(self.algorithm, self.num_samples, seed=self.seed, **self.options)[0]


def checked_name(split: str) -> str:
    if not isinstance(split, str) or split not in CLRS30:
        raise ValueError(checks.unknown("split", split, CLRS30))
    return split


def host_batches(
    sampler: Sampler, numbers: np.ndarray, batch_size: int, hints: bool = True
) -> Iterator[Feedback]:
    """A pool's samples with these numbers, as batches of NumPy arrays."""
    batch_size = min(batch_size, len(numbers))
    for start in range(0, len(numbers), batch_size):
        wanted = numbers[start : start + batch_size]
        # A short last batch is filled up with repeats, so that one size is compiled.
        yield _first_samples(
            pool_samples(sampler, np.resize(wanted, batch_size), hints), len(wanted)
        )


def _first_samples(batch: Feedback, count: int) -> Feedback:
    (inputs, hints, lengths), outputs = to_host(batch)
    inputs, lengths, outputs = jax.tree.map(lambda data: data[:count], (inputs, lengths, outputs))
    hints = jax.tree.map(lambda data: data[:, :count], hints)
    return Feedback(Features(inputs, hints, lengths), outputs)
