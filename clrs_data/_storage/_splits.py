"""The benchmark's fixed splits, regenerated from their seeds."""

import dataclasses
import functools
import itertools
import sys
import warnings
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from clrs_data._batches import Flat, flat
from clrs_data._loading import Dataset, Reader, Split, training_options
from clrs_data._storage import _order
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.random import option_names
from clrs_data.samplers.runtime import checks, full_blocks, to_host
from clrs_data.samplers.sources import (
    Sampler,
    Task,
    algorithm_of,
    arguments_of,
    build_sampler,
    make,
    pool_bytes,
    pool_samples,
    setup_of,
)
from clrs_data.specs import CLRS30, Feedback, Spec


def benchmark_split(name: str | Task, split: str, *, hints: bool = True) -> Feedback:
    """A whole CLRS-30 split, in sampler order. Nothing is downloaded or stored.

    Args:
      name: The algorithm. A `Task` stands for its algorithm and its `transform`; the problems are
        still the benchmark's, and a warning names its family or values if they would differ.
      split: "train", "val" or "test".
      hints: If false, `hints` is empty.

    Returns:
      Inputs and outputs `[N, ...]`, hints `[T, N, ...]` padded to the longest, lengths `[N]`.
    """
    return next(iter(SeededSplit.of_benchmark(name, split).batches(sys.maxsize, hints=hints)))


def benchmark_batches(
    name: str | Task,
    split: str,
    batch_size: int = 32,
    *,
    hints: bool = True,
    max_steps: int | None = None,
) -> Dataset:
    """`benchmark_split` in batches, made one at a time: each sample once, in the same order.

    Every batch has the split's `T`, and the last may be smaller than `batch_size`. With
    `max_steps`, that is `T`, as in `Task.sample`.
    """
    return SeededSplit.of_benchmark(name, split).batches(
        batch_size, hints=hints, max_steps=max_steps
    )


@dataclasses.dataclass(frozen=True)
class SeededSplit(Split):
    """A pool of `build_sampler`'s, with the probes of `task`. A folder holds them untransformed."""

    options: dict[str, Any] = dataclasses.field(kw_only=True, hash=False)  # With the defaults.

    in_order = False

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
    ) -> Self:
        """Checks the settings, and takes the benchmark's for those left out."""
        declared = registry.lookup(algorithm)
        count, seed = size_and_seed(algorithm, name, num_samples, seed)
        if length is None:
            length = declared.split_lengths.get(name, CLRS30[name]["length"])
        known = option_names(declared.distribution)
        for option in options.keys() - known:
            raise TypeError(checks.unknown(f"{algorithm} option", option, known))
        checked = declared.distribution(length, **options)
        filled = {option: getattr(checked, option) for option in known}
        filled["truncate_decimals"] = checks.plain(truncate_decimals)
        task = make(algorithm, length, **options)
        return cls(task, name, count, seed, {"length": task.length}, options=filled)

    @classmethod
    def of_benchmark(cls, given: str | Task, name: str) -> Self:
        """A task lends its transforms, and nothing else."""
        if not isinstance(given, Task):
            return cls.of(given, name)
        split, setup = cls.of(given.name, name), setup_of(given)
        forms: dict[str, Any] = dataclasses.asdict(setup.transforms) | {"random_pos": False}
        forms |= {"sparse": True} if setup.is_sparse else {}
        length = (split.task.length,) if forms.pop("node_mask") else split.task.length
        task = make(given.name, length, **forms)
        # The recipe's options are for training on, ahead of a test on these very splits.
        recipe = training_options(setup.algorithm, [part.length for part in setup.parts])
        if ignored := [
            option
            for option, value in arguments_of(setup).items()
            if option not in ("length", *forms) and value != recipe.get(option)
        ]:
            warnings.warn(
                f"The benchmark's {name!r} split has its own problems, so this {given.name} task's "
                f"{', '.join(ignored)} is ignored. For the task's problems, use suites.sweep.",
                stacklevel=3,
            )
        return dataclasses.replace(split, task=task)

    def reader(self, batch_size: int, hints: bool, max_steps: int | None) -> Reader:
        rows = max_steps if max_steps is None else checks.integer("max_steps", max_steps, 1)
        return functools.partial(_samples_at, self.task, self._sampler(), rows if hints else 0)

    @property
    def stored_spec(self) -> Spec:
        return algorithm_of(self.task).spec

    def stored_samples(self, block_bytes: int) -> Iterator[Flat]:
        """In the order that dm-clrs stores them."""
        sampler = self._sampler()
        blocks = -(-self.num_samples * pool_bytes(sampler) // block_bytes)
        numbers = _order.stored_order(self.label, self.num_samples)
        for block, count in full_blocks(numbers, -(-self.num_samples // blocks)):
            batch = flat.flatten(pool_samples(sampler, block))
            yield from itertools.islice(flat.unstack(batch), count)

    def _options(self) -> dict[str, Any]:
        return self.options

    def _sampler(self) -> Sampler:
        return build_sampler(self.task.name, self.num_samples, seed=self.seed, **self.options)[0]


def size_and_seed(
    algorithm: str, split: str, num_samples: int | None, seed: int | None
) -> tuple[int, int]:
    """As given, or else the benchmark's."""
    benchmark = CLRS30[checked_name(split)]
    multiplier = 1 if split == "train" else registry.lookup(algorithm).split_multiplier
    return (
        benchmark["num_samples"] * multiplier if num_samples is None else num_samples,
        benchmark["seed"] if seed is None else seed,
    )


def checked_name(split: str) -> str:
    if not isinstance(split, str) or split not in CLRS30:
        raise ValueError(checks.unknown("split", split, CLRS30))
    return split


def _samples_at(task: Task, sampler: Sampler, rows: int | None, numbers: np.ndarray) -> Feedback:
    return task.transform(to_host(pool_samples(sampler, numbers, rows=rows)))
