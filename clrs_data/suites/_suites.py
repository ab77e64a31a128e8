"""The suites: a sweep of a task's options, the benchmark's splits, and SALSA-CLRS's."""

import dataclasses
import itertools
import math
import re
from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np

from clrs_data._loading import SALSA_SPLITS, Split, salsa_split
from clrs_data._storage import SeededSplit
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.runtime import checks
from clrs_data.samplers.sources import Task, argument, format_option, is_mapping
from clrs_data.specs import CLRS_30_ALGS
from clrs_data.suites import _published

_MOST_SPLITS = 4096


class _Suite(dict[str, Split]):
    """A dict whose `|` loses no split. Two algorithms' sweeps have the same labels."""

    def __or__(self, other: Any) -> Any:
        return _Suite(self).__ior__(other)

    def __ror__(self, other: Any) -> Any:
        return _Suite(other).__ior__(self)

    def __ior__(self, other: Any) -> Any:
        for label, split in dict(other).items():
            if self.get(label, split) != split:
                raise ValueError(
                    f"Both suites have a split {label!r}. Sweep name=[...] too, or relabel one, "
                    'as in {f"other {label}": split for label, split in suite.items()}.'
                )
        return super().__ior__(other)


def sweep(task: Any, num_samples: int = 256, seed: int = 0, **choices: Any) -> dict[str, Split]:
    """A split for each combination of the choices, labelled as in "length=16,graph=tree".

    Args:
      task: A `Task`, its config or its text.
      num_samples: In each split.
      seed: Of each split.
      **choices: For any argument of `task.replace`, `name` included, a list of its values, as in
        Python or in a config. A dict gives each value a label, as functions and long values need.

    Examples:
      >>> list(cd.suites.sweep("bfs(length=16)", length=[16, 64], graph=["tree"]))
      ['length=16,graph=tree', 'length=64,graph=tree']
    """
    task = task if isinstance(task, Task) else Task.from_config(task)
    axes = [_labelled(option, values) for option, values in choices.items()]
    if not 1 <= math.prod(map(len, axes)) <= _MOST_SPLITS:
        raise ValueError(f"A sweep must have from 1 to {_MOST_SPLITS} splits. Change the choices.")
    suite = _Suite()
    for combination in itertools.product(*axes):
        cells, changes = (
            dict(zip(choices, (x[i] for x in combination), strict=True)) for i in (0, 1)
        )
        label = ",".join(f"{option}={cell}" for option, cell in cells.items()) or task.name
        if label in suite:
            raise ValueError(f"Two splits would be {label!r}. Drop one, or label them with a dict.")
        try:
            own = task.replace(**changes)
        except (TypeError, ValueError) as error:
            raise type(error)(f"There is no split {label!r}: {error}") from None
        suite[label] = Split(
            own, label, num_samples, seed, {k: cells[k] for k in cells if k != "name"}
        )
    return suite


def clrs30(
    tasks: str | Task | Iterable[str | Task] = tuple(CLRS_30_ALGS), split: str = "test"
) -> dict[str, Split]:
    """One of the benchmark's splits for each algorithm, by the algorithm's name.

    Args:
      tasks: Names, or tasks that lend their transforms as in `benchmark_batches`.
      split: "train", "val" or "test". A report on "test" has the published scores too.
    """
    categories = {x.name: family for family, own in registry.built_in().items() for x in own}
    suite = _Suite()
    for given in [tasks] if isinstance(tasks, str | Task) else tasks:
        chosen = SeededSplit.of_benchmark(given, split)
        name, columns = chosen.task.name, dict(chosen.columns)
        if split == "test" and name in _published.TRIPLET_GMPNN:
            columns["category"] = categories[name]
            columns[_published.COLUMN] = _published.TRIPLET_GMPNN[name]
        if suite.setdefault(name, dataclasses.replace(chosen, columns=columns)) != chosen:
            raise ValueError(f"Two tasks of {name} have different transforms. Keep one.")
    return suite


def salsa(name: str, splits: str | Iterable[str] | None = None) -> dict[str, Split]:
    """SALSA-CLRS's splits, with the samples of `salsa_batches`.

    Args:
      name: As in `salsa_task`.
      splits: Which, by default the fifteen test splits, "er_16" to "delaunay_1600".
    """
    if splits is None:
        splits = [split for split in SALSA_SPLITS if split not in ("train", "val")]
    labels = [splits] if isinstance(splits, str) else splits
    return _Suite({label: salsa_split(name, label) for label in labels})


def cell(value: Any) -> Any:
    """A value as a report shows it: a number, or else text."""
    value = value.item() if isinstance(value, np.generic) else checks.plain(value)
    return value if isinstance(value, int | float | str) else format_option(value)


def _labelled(option: str, values: Any) -> list[tuple[Any, Any]]:
    values = argument(None, values) if is_mapping(values) else values  # It may be a range.
    if is_mapping(values):
        for label, value in values.items():
            is_number = re.fullmatch(r"-?\d*\.?\d+(e-?\d+)?", str(label))  # JSON's keys are text.
            if is_number and isinstance(value, Real) and float(label) != value:
                raise ValueError(
                    f"A dict labels the choices, so {option}={value} would be reported as {label}. "
                    f"For one choice that is a dict, write {option}=[{values}]."
                )
        return [(cell(label), argument(option, value)) for label, value in values.items()]
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise TypeError(f"{option} must list the values to sweep, such as {option}=[{values!r}].")
    listed = itertools.islice(values, _MOST_SPLITS + 1)
    return [
        (cell(x), x) for x in (x if isinstance(x, range) else argument(option, x) for x in listed)
    ]
