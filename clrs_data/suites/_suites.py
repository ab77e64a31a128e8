"""The suites: a sweep of a task's options, the benchmark's splits, and SALSA-CLRS's."""

import dataclasses
import itertools
import math
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from clrs_data._loading import SALSA_SPLITS, Split, salsa_split
from clrs_data._storage import SeededSplit
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.distributions import families
from clrs_data.samplers.runtime import checks
from clrs_data.samplers.sources import Task, argument, format_option, is_mapping
from clrs_data.specs import CLRS_30_ALGS
from clrs_data.suites import _published

Cell: TypeAlias = int | float | str
"""What a report holds for one split in one column."""

_MOST_SPLITS = 4096
_SWEEP_STREAM = "sweep"


class _Suite(dict[str, Split]):
    """A dict whose `|` refuses to drop a split, as it would for two sweeps with the same labels."""

    def __or__(self, other: Mapping[str, Split]) -> "_Suite":  # type: ignore[override]
        joined = _Suite(self)
        joined |= other
        return joined

    def __ror__(self, other: Mapping[str, Split]) -> "_Suite":  # type: ignore[override]
        return _Suite(other) | self

    def __ior__(self, other: Mapping[str, Split]) -> Self:  # type: ignore[override]
        added = dict(other)
        for label, split in added.items():
            if label in self and self[label] != split:
                raise ValueError(
                    f"Both suites have a split {label!r}. Sweep name=[...] too, or relabel one, "
                    'as in {f"other {label}": split for label, split in suite.items()}.'
                )
        self.update(added)
        return self


class _Choice(NamedTuple):
    """One value of a swept option."""

    option: str
    label: Cell
    value: object


def sweep(
    task: Task | str | Mapping[str, object], num_samples: int = 256, seed: int = 0, **choices: Any
) -> dict[str, Split]:
    """A split for each combination of the choices, labelled as in "length=16,graph=tree".

    Sweeps have a stream of random numbers to themselves. Whatever the seeds, they draw nothing that
    training or a task's stored splits draw, and each length draws apart from the others.

    Two sweeps of one task and seed are the same set, and the smaller is the start of the larger. A
    split's samples depend on neither its label nor the other splits.

    Every option takes a list. So `p=[0.1, 0.5]` gives two splits, and `p=[(0.1, 0.5)]` gives one
    that mixes both values.

    Args:
      task: A `Task`, its config or its text.
      num_samples: In each split.
      seed: Of each split.
      **choices: For any argument of `task.replace`, `name` included, a list of its values, as in
        Python or in a config. A dict gives each value a label, as functions and long values need.
        A label that reads as another number, family or algorithm than its value is refused. Giving
        `graph` drops the options of the old family, such as `p`. There are at most 4,096 splits.

    Examples:
      >>> list(cd.suites.sweep("bfs(length=16)", length=[16, 64], graph=["tree"]))
      ['length=16,graph=tree', 'length=64,graph=tree']
    """
    if not isinstance(task, Task):
        task = Task.from_config(task)
    axes = [_choices_of(option, values) for option, values in choices.items()]
    if not 1 <= math.prod(map(len, axes)) <= _MOST_SPLITS:
        raise ValueError(f"A sweep must have from 1 to {_MOST_SPLITS} splits. Change the choices.")
    suite = _Suite()
    for combination in itertools.product(*axes):
        label = ",".join(f"{choice.option}={choice.label}" for choice in combination) or task.name
        if label in suite:
            raise ValueError(f"Two splits would be {label!r}. Drop one, or label them with a dict.")
        try:
            changed = task.replace(**{choice.option: choice.value for choice in combination})
        except (TypeError, ValueError) as error:
            raise type(error)(f"There is no split {label!r}: {error}") from None
        columns = {choice.option: choice.label for choice in combination if choice.option != "name"}
        suite[label] = Split(changed, label, num_samples, seed, columns, stream=_SWEEP_STREAM)
    return suite


def clrs30(
    tasks: str | Task | Iterable[str | Task] = tuple(CLRS_30_ALGS), split: str = "test"
) -> dict[str, Split]:
    """One of the benchmark's splits for each algorithm, by the algorithm's name.

    In a report on "test", each row also has its "category" and "triplet_gmpnn". The second is the
    single-task score of Ibarz et al., A Generalist Neural Algorithmic Learner (LoG 2022), as
    reprinted by Bohde et al. (ICLR 2024, table 3). Its mean is 0.7598 over the 30 algorithms, and
    0.7414 over the categories.

    Args:
      tasks: Names, or tasks that lend their transforms as in `benchmark_batches`.
      split: "train", "val" or "test". A report on "test" has the published scores too.
    """
    if isinstance(tasks, str | Task):
        tasks = [tasks]
    suite = _Suite()
    for given in tasks:
        chosen = SeededSplit.of_benchmark(given, split)
        name = chosen.task.name
        if name in suite and suite[name] != chosen:
            raise ValueError(f"Two tasks of {name} have different transforms. Keep one.")
        if split == "test" and name in _published.TRIPLET_GMPNN:
            chosen = _with_published_score(chosen)
        suite[name] = chosen
    return suite


def salsa(name: str, splits: str | Iterable[str] | None = None) -> dict[str, Split]:
    """SALSA-CLRS's splits, with the samples of `salsa_batches`.

    Each test split has 1,000 connected graphs of N = 16, 80, 160, 800 or 1600 nodes.

    | Split | Graphs |
    |---|---|
    | "er_N" | Erdős-Rényi, with `p` from ln(N)/N to 3 ln(N)/N |
    | "ws_N" | Watts-Strogatz in ring order, with `k` of 4, 6 or 8 and `p` from 0.05 to 0.2 |
    | "delaunay_N" | Delaunay |
    | "val" | As "er_16" |
    | "train" | 10,000 graphs of 4, 7, 11, 13 or 16 nodes, with the `p` of "er_16" |

    The splits draw from `jax.random.key(seed)`, with the seeds 1 to 17 for "train", "val", and then
    "er_16" to "delaunay_1600". A `Loader` never draws those samples.

    Args:
      name: As in `salsa_task`.
      splits: Which, by default the fifteen test splits, "er_16" to "delaunay_1600".
    """
    if splits is None:
        splits = [split for split in SALSA_SPLITS if split not in ("train", "val")]
    labels = [splits] if isinstance(splits, str) else splits
    return _Suite({label: salsa_split(name, label) for label in labels})


def as_cell(value: object) -> Cell:
    """A value as a report shows it: a number, or else text."""
    value = value.item() if isinstance(value, np.generic) else checks.plain(value)
    return value if isinstance(value, int | float | str) else format_option(value)


def _with_published_score(split: SeededSplit) -> SeededSplit:
    name = split.task.name
    categories = {
        algorithm.name: category
        for category, algorithms in registry.built_in().items()
        for algorithm in algorithms
    }
    published = {"category": categories[name], _published.COLUMN: _published.TRIPLET_GMPNN[name]}
    return dataclasses.replace(split, columns={**split.columns, **published})


def _choices_of(option: str, values: Any) -> list[_Choice]:
    """The choices in a list of an option's values, or in a dict of them by label."""
    if is_mapping(values):
        values = argument(None, values)  # A config writes a range as a dict.
    if is_mapping(values):
        return _labelled_choices(option, values)
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise TypeError(f"{option} must list the values to sweep, such as {option}=[{values!r}].")
    choices = []
    for value in itertools.islice(values, _MOST_SPLITS + 1):
        if not isinstance(value, range):
            value = argument(option, value)
        choices.append(_Choice(option, as_cell(value), value))
    return choices


def _labelled_choices(option: str, values: Mapping[object, object]) -> list[_Choice]:
    choices = []
    for label, given in values.items():
        value = argument(option, given)
        if _is_another_name(option, label, value) or _is_another_number(label, value):
            raise ValueError(
                f"A dict labels the choices, so {option}={value} would be reported as {label}. "
                f"Use another label. For one choice that is a dict, write {option}=[{values}]."
            )
        choices.append(_Choice(option, as_cell(label), value))
    return choices


def _is_another_name(option: str, label: object, value: object) -> bool:
    """Whether the label names a family or an algorithm that the value is not."""
    names = {"graph": [families.DEFAULT, *families.FAMILIES], "name": registry.algorithm_names()}
    return label in names.get(option, ()) and label != value


def _is_another_number(label: object, value: object) -> bool:
    """Whether the value is a number or a flag, and its label reads as a different one."""
    value = as_cell(value)
    if not isinstance(value, Real):
        return False
    text = str(label).strip().lower()  # JSON's keys are text, so a label counts as it prints.
    if text in ("true", "false"):
        return value != (text == "true")
    try:
        return float(text) != float(value)
    except ValueError:
        return False
