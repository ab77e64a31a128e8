"""The benchmark's fixed splits, regenerated from their seeds."""

import dataclasses
import functools
from collections.abc import Iterator
from typing import Any

import jax
import numpy as np

from clrs_data._loading import Dataset, sized_dataset
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.random import option_names
from clrs_data.samplers.runtime import checks, to_device
from clrs_data.samplers.sources import Sampler, build_sampler, pool_samples
from clrs_data.specs import CLRS30, CLRS_30_ALGS_SETTINGS, Features, Feedback

# When the splits were published, `length` was the text alone and the pattern a quarter more.
_MATCHERS = ("kmp_matcher", "naive_string_matcher")


def benchmark_split(name: str, split: str) -> Feedback:
    """A whole CLRS-30 split, in sampler order. Nothing is downloaded or stored.

    Args:
      name: The algorithm.
      split: "train", "val" or "test".

    Returns:
      Inputs and outputs `[N, ...]`, hints `[T, N, ...]` padded to the longest, lengths `[N]`.
    """
    return Split.of(name, split).sampler().next()


def benchmark_batches(name: str, split: str, batch_size: int = 32) -> Dataset:
    """`benchmark_split` in batches, made one at a time: each sample once, in the same order.

    Every batch has the split's `T`, and the last may be smaller than `batch_size`.
    """
    batch_size = checks.integer("batch_size", batch_size, 1)
    chosen = Split.of(name, split)
    start = functools.partial(
        host_batches, chosen.sampler(), np.arange(chosen.num_samples), batch_size
    )
    return sized_dataset(start, -(-chosen.num_samples // batch_size)).map(to_device)


@dataclasses.dataclass(frozen=True)
class Split:
    """Everything that determines a split's data."""

    algorithm: str
    name: str
    num_samples: int
    seed: int
    options: dict[str, Any]  # For `build_sampler`, with `length` and the defaults filled in.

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
        distribution = registry.lookup(algorithm).distribution
        benchmark = CLRS30[checked_name(name)]
        if length is None:
            length = benchmark["length"] * 5 // 4 if algorithm in _MATCHERS else benchmark["length"]
        if num_samples is None:
            num_samples = benchmark["num_samples"]
            if name != "train" and algorithm in CLRS_30_ALGS_SETTINGS:
                num_samples *= CLRS_30_ALGS_SETTINGS[algorithm]["num_samples_multiplier"]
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
            | {"truncate_decimals": truncate_decimals},
        )

    def sampler(self) -> Sampler:
        return build_sampler(self.algorithm, self.num_samples, seed=self.seed, **self.options)[0]


def checked_name(split: str) -> str:
    if not isinstance(split, str) or split not in CLRS30:
        raise ValueError(checks.unknown("split", split, CLRS30))
    return split


def host_batches(sampler: Sampler, numbers: np.ndarray, batch_size: int) -> Iterator[Feedback]:
    """A pool's samples with these numbers, as batches of NumPy arrays."""
    batch_size = min(batch_size, len(numbers))
    for start in range(0, len(numbers), batch_size):
        wanted = numbers[start : start + batch_size]
        # A short last batch is filled up with repeats, so that one size is compiled.
        yield _first_samples(pool_samples(sampler, np.resize(wanted, batch_size)), len(wanted))


def _first_samples(batch: Feedback, count: int) -> Feedback:
    (inputs, hints, lengths), outputs = jax.tree.map(np.asarray, batch)
    inputs, lengths, outputs = jax.tree.map(lambda data: data[:count], (inputs, lengths, outputs))
    hints = jax.tree.map(lambda data: data[:, :count], hints)
    return Feedback(Features(inputs, hints, lengths), outputs)
