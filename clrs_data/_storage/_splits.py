"""The benchmark's fixed splits, regenerated from their seeds."""

import dataclasses
import functools
import itertools
import math
import sys
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from clrs_data._batches import Batch, Flat, flat
from clrs_data._loading import TRAINING_STREAM, Dataset, Reader, Split, training_options
from clrs_data._storage import _order
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.random import option_names
from clrs_data.samplers.runtime import checks, full_blocks, memory, to_device, to_host
from clrs_data.samplers.sources import (
    Sampler,
    Task,
    arguments_of,
    build_sampler,
    make,
    pool_samples,
    sample_bytes,
    setup_of,
)
from clrs_data.specs import CLRS30, Feedback

# The flags of `make` that give a problem's probes another form, and leave the problem alone.
_FORM_FLAGS = ("pred_as_input", "permutations", "reverse_pointers", "sparse")


def benchmark_split(name: str | Task, split: str, *, hints: bool = True) -> Feedback:
    """A whole CLRS-30 split, in sampler order. Nothing is downloaded or stored.

    The splits equal the published archive, except that the archive lacks quickselect's `pivot`
    hint. A test holds all 30 algorithms to a third party's digests of the archive, which cover the
    inputs, outputs and lengths, all hints of "train", and the first row of the other splits' hints.

    The string matchers have the archive's 20 and 80 nodes. dm-clrs 2.0.3 builds them with 16 and
    64, which `save_dataset` gives with `length`. An algorithm outside CLRS-30 has the usual sizes.

    Args:
      name: The algorithm. A `Task` stands for its algorithm and its `transform`. One with a family
        or values of its own is refused, since the problems are always the benchmark's. The options
        of `training_tasks` pass, and so do several values of which the benchmark's is one.
      split: "train", "val" or "test".
      hints: If false, `hints` is empty.

    Returns:
      Inputs and outputs `[N, ...]`, hints `[T, N, ...]` padded to the longest, lengths `[N]`.
    """
    (whole,) = benchmark_batches(name, split, sys.maxsize, hints=hints)
    return whole


def benchmark_batches(
    name: str | Task,
    split: str,
    batch_size: int = 32,
    *,
    hints: bool = True,
    max_steps: int | None = None,
) -> Dataset[Feedback]:
    """`benchmark_split` in batches, made one at a time: each sample once, in the same order.

    Every batch has the split's `T`, and the last may be smaller than `batch_size`. With
    `max_steps`, that is `T`, as in `Task.sample`. A sparse task's batches have its own `E` at the
    split's length.
    """
    chosen = SeededSplit.of_benchmark(name, split)
    return chosen.batches(batch_size, hints=hints, max_steps=max_steps)


@dataclasses.dataclass(frozen=True)
class SeededSplit(Split):
    """A split whose problems are a pool of `build_sampler`'s, with the probes of `task`.

    Attributes:
      options: The arguments of `build_sampler`, defaults included.
    """

    options: dict[str, Any] = dataclasses.field(kw_only=True, hash=False)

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
        """The split called `name`, with the benchmark's settings for any that are left out."""
        declared = registry.lookup(algorithm)
        num_samples, seed = size_and_seed(algorithm, name, num_samples, seed)
        if length is None:
            length = declared.split_lengths.get(name, CLRS30[name]["length"])
        known = option_names(declared.distribution)
        unknown = sorted(options.keys() - known)
        if unknown:
            raise TypeError(checks.unknown(f"{algorithm} option", unknown[0], known))
        distribution = declared.distribution(length, **options)
        resolved = {option: getattr(distribution, option) for option in known}
        resolved["truncate_decimals"] = checks.plain(truncate_decimals)
        task = make(algorithm, length, **options)
        columns = {"length": task.length}
        # As in dm-clrs, the seed alone sets these splits apart from training.
        return cls(task, name, num_samples, seed, columns, stream=TRAINING_STREAM, options=resolved)

    @classmethod
    def of_benchmark(cls, given: str | Task, name: str) -> Self:
        """One of the benchmark's splits, for an algorithm's name or with the probes of a task."""
        if not isinstance(given, Task):
            return cls.of(given, name)
        split = cls.of(given.name, name)
        _require_benchmark_problems(given, split)
        length = split.task.length
        if setup_of(given).transforms.node_mask:
            length = (length,)
        return dataclasses.replace(split, task=make(given.name, length, **_form_flags(given)))

    def reader(self, batch_size: int, hints: bool, max_steps: int | None) -> Reader:
        if max_steps is not None:
            max_steps = checks.integer("max_steps", max_steps, 1)
        rows = max_steps if hints else 0
        return functools.partial(_pool_batch, self.task, self._sampler(), rows)

    def stored_samples(self, block_bytes: int) -> Iterator[Flat]:
        """The samples in the order in which dm-clrs stores them."""
        sampler = self._sampler()
        most = memory.samples_within(block_bytes, sample_bytes(self.task, sampler.max_steps))
        num_blocks = math.ceil(self.num_samples / most)
        size = math.ceil(self.num_samples / num_blocks)  # Even blocks need the fewest repeats.
        order = _order.stored_order(self.label, self.num_samples)
        for numbers, count in full_blocks(order, size):
            batch = flat.flatten(_pool_batch(self.task, sampler, None, numbers))
            yield from itertools.islice(flat.unstack(batch), count)

    def _options(self) -> dict[str, object]:
        options = self.options | _form_flags(self.task)
        if setup_of(self.task).transforms.node_mask:
            options["node_mask"] = True
        return options

    def _sampler(self) -> Sampler:
        sampler, _ = build_sampler(self.task.name, self.num_samples, seed=self.seed, **self.options)
        return sampler


def size_and_seed(
    algorithm: str, split: str, num_samples: int | None, seed: int | None
) -> tuple[int, int]:
    """A split's number of samples and its seed. One that is None becomes the benchmark's."""
    benchmark = CLRS30[checked_name(split)]
    if num_samples is None:
        multiplier = 1 if split == "train" else registry.lookup(algorithm).split_multiplier
        num_samples = benchmark["num_samples"] * multiplier
    if seed is None:
        seed = benchmark["seed"]
    return num_samples, seed


def checked_name(split: str) -> str:
    """Returns `split`, if it is one of the benchmark's three names."""
    if not isinstance(split, str) or split not in CLRS30:
        raise ValueError(checks.unknown("split", split, CLRS30))
    return split


def _form_flags(task: Task) -> dict[str, Any]:
    """The flags among `_FORM_FLAGS` that the task has turned on."""
    setup = setup_of(task)
    flags = dataclasses.asdict(setup.transforms) | {"sparse": setup.is_sparse}
    return {flag: True for flag in _FORM_FLAGS if flags[flag]}


def _require_benchmark_problems(task: Task, split: SeededSplit) -> None:
    """Refuses a task that asks for other problems than the benchmark's.

    Tasks that are made to train for the benchmark pass. They may have any lengths, the options of
    `training_tasks`, and several values of an option if the benchmark's is among them.
    """
    setup = setup_of(task)
    recipe = training_options(setup.algorithm, [part.length for part in setup.parts])
    conflicts = [
        option
        for option, value in arguments_of(setup).items()
        if option not in ("length", "random_pos", *_FORM_FLAGS)
        and value != recipe.get(option)
        and not _includes(value, split.options.get(option))
    ]
    if conflicts:
        flags = "".join(f", {flag}=True" for flag in _form_flags(task))
        raise ValueError(
            f"The benchmark's {split.label!r} split has its own problems, so it cannot follow this "
            f"task's {', '.join(conflicts)}. For the task's problems, use suites.sweep(task). For "
            f"the benchmark's, pass make({task.name!r}, {task.length}{flags})."
        )


def _includes(choices: object, usual: object) -> bool:
    """Whether an option is a tuple of choices that has all of the usual ones."""
    if not isinstance(choices, tuple) or not isinstance(usual, tuple):
        return False
    return all(choice in choices for choice in usual)


def _pool_batch(task: Task, sampler: Sampler, rows: int | None, numbers: np.ndarray) -> Feedback:
    """The pool's samples with these numbers, with the probes and the shapes of `task`."""
    batch = task.transform(to_host(pool_samples(sampler, numbers, rows=rows)))
    if task.num_edges is None:
        return batch
    return _cut_spare_edges(batch, task.num_edges)


def _cut_spare_edges(feedback: Feedback, num_edges: int) -> Feedback:
    """A sparse batch with `E = num_edges`. Its real edges must come before its spare ones."""
    batch = Batch.of(to_host(feedback))
    if np.asarray(batch.listed_edges)[:, num_edges:].any():
        raise ValueError(
            f"A graph of this split has more than the {num_edges} edges that its sparse task has "
            "room for. Use a dense task."
        )
    return to_device(batch.take(E=slice(num_edges)).feedback)
