"""One task's items of a dataset. Each is the first of its draws that is not left out."""

import functools
import hashlib
import itertools
import math
import operator
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import jax
import numpy as np

from clrs_data.clrs_text._records._excluding import PATIENCE, Exclusion, Record, nothing_left
from clrs_data.clrs_text._records._presets import validation_problems
from clrs_data.clrs_text._records._tasks import TaskPrinter
from clrs_data.samplers.sources import Task

_LANES = 32  # The solver runs this many problems at a time in any case.

# A size is refused if validation leaves fewer than this share of so many trial draws.
_LEAST_SHARE_LEFT = 0.02
_TRIAL_DRAWS = 1024


class Rules(NamedTuple):
    """The checked arguments of `TextDataset` that hold for all its tasks."""

    use_hints: bool
    seed: int
    decimals: int | None
    excluded: Exclusion
    exclude_validation: bool
    exclude_trivial: bool

    @property
    def remedy(self) -> str:
        """The ways to have fewer problems left out."""
        ways = []
        if self.excluded:
            ways.append("more decimals in both sets")
        if self.exclude_validation:
            ways.append("exclude_validation=False")
        if self.exclude_trivial:
            ways.append("exclude_trivial=False")
        return ", or ".join(ways)


def items_of(task: Task, indices: Sequence[int], rules: Rules) -> Iterator[Record]:
    """The items at these indices of a task of one length, made a batch at a time."""
    sieve = _Sieve(task, rules)
    failures = dict.fromkeys(range(len(indices)), 0)  # By place, for the items still to be found.
    found: dict[int, Record] = {}

    def draw_a_batch() -> None:
        # An item gets more draws as it fails, and the first items come first. So batches stay full
        # where few problems remain, and where none does, that is soon known.
        wanted = (
            (place, attempt)
            for place, failed in failures.items()
            for attempt in range(failed, failed + failed // 2 + 1)
        )
        draws = list(itertools.islice(wanted, sieve.largest_batch))
        kept = sieve.kept([(rules.seed, indices[place], attempt, 0) for place, attempt in draws])
        for lane, (place, attempt) in enumerate(draws):
            if place not in failures:
                continue
            if attempt == PATIENCE:
                raise nothing_left(task.name, task.length, rules.remedy)
            if lane in kept:
                found[place] = kept[lane]
                del failures[place]
            else:
                failures[place] += 1

    for place, index in enumerate(indices):
        while place not in found:
            draw_a_batch()
        metadata = {"source_dataset": task.name, "source_index": index, "length": task.length}
        yield found.pop(place) | {"metadata": metadata}


class _Sieve:
    """Draws a task's problems, and prints those that the rules do not leave out.

    It remembers those that they do. At a small size these are most of the draws, and recur so often
    that solving and printing them again would be most of the work.
    """

    def __init__(self, task: Task, rules: Rules) -> None:
        self._task = task
        self._rules = rules
        self._printer = TaskPrinter(task, rules.use_hints, rules.decimals)
        self._left_out: set[bytes] = set()
        self.largest_batch = self._printer.largest_batch

    def kept(self, paths: Sequence[Sequence[int]]) -> dict[int, Record]:
        """The records that are kept of the problems of these keys, by their place among them."""
        drawn = self._printer.problems(paths)
        digests = _digests_of(drawn)
        lanes = [lane for lane, digest in enumerate(digests) if digest not in self._left_out]
        if not lanes:
            return {}
        if len(paths) > 1:  # Repeats round the count up, since the solver plans anew for each.
            count = min(math.ceil(len(lanes) / _LANES) * _LANES, self.largest_batch)
            lanes = np.resize(lanes, count).tolist()
        problems = jax.tree.map(operator.itemgetter(np.array(lanes)), drawn)
        records = self._printer.records(problems)
        is_left_out = self._find_left_out(problems, records)
        self._left_out.update(digests[lane] for lane in itertools.compress(lanes, is_left_out))
        return dict(itertools.compress(zip(lanes, records, strict=True), ~is_left_out))

    def _find_left_out(self, problems: object, records: list[Record]) -> np.ndarray:
        """Booleans `[B]`: whether each problem, which has this record, is left out."""
        task = self._task
        rules = self._rules
        is_left_out = rules.excluded.holds(records, rules.decimals)
        if rules.exclude_validation:
            validation = validation_problems(task.name, task.num_nodes, rules.use_hints)
            is_validation = validation.holds(records, rules.decimals)
            if is_validation.any():
                _require_enough_beyond_validation(task, rules.use_hints, rules.decimals)
            is_left_out |= is_validation
        if rules.exclude_trivial:
            with_hints = TaskPrinter(task, use_hints=True, decimals=rules.decimals)
            is_left_out |= with_hints.find_trivial(problems)
        return is_left_out


@functools.lru_cache(256)
def _require_enough_beyond_validation(task: Task, use_hints: bool, decimals: int | None) -> None:
    """Refuses a task whose draws are nearly all validation's, since the few others would recur.

    The trial's keys are fixed, so that the verdict is the same for every seed and in every worker.
    """
    printer = TaskPrinter(task, use_hints, decimals)
    validation = validation_problems(task.name, task.num_nodes, use_hints)
    batch_size = min(_LANES, printer.largest_batch)
    left = 0
    for start in range(0, _TRIAL_DRAWS, batch_size):
        paths = [(0, index, 0, 0) for index in range(start, start + batch_size)]
        records = printer.records(printer.problems(paths))
        left += int(np.count_nonzero(~validation.holds(records, decimals)))
        if left >= _LEAST_SHARE_LEFT * _TRIAL_DRAWS:
            return
    raise ValueError(
        f"The paper's validation sets hold over {1 - _LEAST_SHARE_LEFT:.0%} of {task.name}'s draws "
        f"at length {task.length}, so the records would repeat the few other problems. Use a "
        "larger length. To train on validation's problems too, pass exclude_validation=False, or "
        "--keep-validation to the command."
    )


def _digests_of(problems: object) -> list[bytes]:
    """A digest of each problem in a tree of NumPy arrays `[B, ...]`."""
    fields = [field.reshape(len(field), -1) for field in jax.tree.leaves(problems)]
    rows = np.concatenate(fields, axis=1, dtype=float)
    return [hashlib.sha256(row.tobytes()).digest() for row in rows]
