"""Scores a model on every split of a suite."""

import contextlib
import functools
from collections.abc import Callable, Mapping
from typing import TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import multihost_utils
from jax.sharding import NamedSharding, PartitionSpec

from clrs_data._batches import Batch
from clrs_data._loading import Split
from clrs_data._scoring import Scores, scores_by_sample
from clrs_data.samplers.distributions import families
from clrs_data.samplers.engine import Lanes
from clrs_data.samplers.runtime import checks, own_transfers
from clrs_data.samplers.sources import Task, as_json, checked_rows, resolved_options
from clrs_data.specs import AnyArray, Feedback
from clrs_data.suites._intervals import Spread
from clrs_data.suites._report import Report
from clrs_data.suites._retracing import Retraced
from clrs_data.suites._rows import MEASURED_COLUMNS
from clrs_data.suites._suites import Cell, as_cell

Predictions: TypeAlias = Mapping[str, object]
Predict: TypeAlias = Callable[[Task, Feedback], Predictions]
Model: TypeAlias = Callable[[Feedback], Predictions]

_PROBE_OPTIONS = ("pred_as_input", "permutations", "random_pos", "reverse_pointers", "sparse")


def run(
    predict: Predict,
    suite: Mapping[str, Split],
    batch_size: int = 32,
    *,
    hints: bool = True,
    sharding: NamedSharding | None = None,
    jit: bool = True,
    progress: bool = True,
) -> Report:
    """Scores a model on each sample of each split, a batch at a time.

    It holds one batch with one row of hints, whatever the number of samples or steps. The
    benchmark's splits also hold their problems. A split over the memory limit is refused first.

    Each call traces `predict` anew, and compiles only a program that it has not met before. The
    arrays that `predict` closes over are arguments of the program, so new parameters need no new
    one. A Python number is part of the program, and so is an array that is closed over by a `jit`
    inside a loop.

    Args:
      predict: `predict(task, batch)` gives predictions by name, as `Scores.of` takes them. The
        batch has the inputs, the lengths and the first row of hints, and zeros for outputs.
        Predicted hints are ignored.
      suite: Splits by label.
      batch_size: `B`, of every batch. Repeats fill up the last, and are not scored.
      hints: If false, batches have no hints, for a model that was built on such batches.
      sharding: As in `Task.sample`. A batch is drawn on one device, and then split.
      jit: Whether to compile `predict`. Turn it off for NumPy or PyTorch, and for a function that
        calls `nnx.jit` on a module that it closes over.
      progress: Whether to show a progress bar, if standard error is a terminal.
    """
    import tqdm

    splits = list(suite.values()) if isinstance(suite, Mapping) else []
    if not splits or not all(isinstance(split, Split) for split in splits):
        raise TypeError("suite must be a dict of one or more splits by label, as sweep gives.")
    hints = checks.flag("hints", hints)
    jit = checks.flag("jit", jit)
    progress = checks.flag("progress", progress)
    lanes = Lanes(batch_size, sharding)
    # A split that cannot be run or reported is refused now, and not in an hour.
    rows = {label: describe_split(label, split) for label, split in suite.items()}
    problems = {str(label): problem_settings(split) for label, split in suite.items()}
    for split in splits:
        checked_rows(split.task, Lanes(lanes.count, None), 1, hints)

    scores = {}
    total = sum(split.num_samples for split in splits)
    disable = None if progress else True  # With None, tqdm writes only to a terminal.
    with tqdm.tqdm(total=total, unit=" samples", disable=disable, leave=False) as bar:
        for label, split in suite.items():
            bar.set_description(str(label))
            model: Model = functools.partial(_without_answers, predict, split.task)
            if jit:
                model = Retraced(model, lanes.sharding)
            scores[label], spread = _score_split(model, split, lanes, hints, bar.update)
            rows[label] |= _measured_cells(scores[label], spread)
    return Report(list(rows.values()), scores, problems)


def describe_split(label: str, split: Split) -> dict[str, Cell]:
    """The first cells of a split's row, which say what it is."""
    taken = sorted(split.columns.keys() & {"label", "algorithm", "samples", *MEASURED_COLUMNS})
    if taken:
        raise ValueError(f"A report has a column {taken[0]!r} of its own. Rename that option.")
    options = split.task.options
    usual = [name for name in ("length", "graph") if name in options]
    columns: dict[str, object] = {name: options[name] for name in usual}
    columns.update(split.columns)
    return {
        "label": str(label),
        "algorithm": split.task.name,
        **{name: as_cell(value) for name, value in columns.items()},
        "samples": split.num_samples,
    }


def problem_settings(split: Split) -> dict[str, object]:
    """The settings that make a split's problems what they are, whatever their probes and seed."""
    options = resolved_options(split.task)
    settings = {name: value for name, value in options.items() if name not in _PROBE_OPTIONS}
    # One length may be written as a mix, and a sparse task names the default family.
    length = options["length"]
    settings["length"] = (length,) if isinstance(length, int) else length
    if settings.get("graph") == families.DEFAULT:
        del settings["graph"]
    return as_json(settings | {"samples": split.num_samples, "stream": split.stream})


def _without_answers(predict: Predict, task: Task, batch: Feedback) -> Predictions:
    """The predictions for a batch whose outputs are blanked."""
    with own_transfers():
        blank = jax.tree.map(jnp.zeros_like, batch.outputs)
    return predict(task, batch._replace(outputs=blank))


def _score_split(
    model: Model, split: Split, lanes: Lanes, hints: bool, progress: Callable[[int], object]
) -> tuple[Scores, Spread]:
    """A model's scores on a whole split, and how they vary between its samples."""
    read = split.reader(lanes.count, hints, 1)
    total = None
    spread = Spread()
    for numbers, count in split.blocks(lanes.count):
        batch = _split_over_devices(Batch.of(read(numbers)), lanes.sharding)
        scores, each = scores_by_sample(
            batch.replace(hints=()).feedback,
            _predictions(model, batch),
            algorithm=split.task,
            keep=np.arange(lanes.count) < count,
        )
        total = scores if total is None else total + scores
        with own_transfers():
            spread.add(jax.tree.map(_on_host, each), count)
        progress(count)
    assert total is not None  # A split has at least one sample.
    return total, spread


def _predictions(model: Model, batch: Batch) -> Predictions:
    """Calls the model. If it fails because the batch has hints, its error gains the remedy."""
    try:
        return model(batch.feedback)
    except Exception as error:
        if batch.hints:
            with contextlib.suppress(Exception):  # If it fails again, the hints were not the cause.
                model(batch.replace(hints=()).feedback)
                error.add_note(
                    "The model runs on a batch without hints, and this batch has their first row. "
                    "If it was built on hints=False batches, pass hints=False to suites.run."
                )
        raise


def _split_over_devices(batch: Batch, sharding: NamedSharding | None) -> Batch:
    """The batch with its axis "B" split as the first entry of `sharding` says."""
    if sharding is None:
        return batch
    lane_split = tuple(sharding.spec)[:1]

    def put(values: AnyArray, lane_axis: int) -> jax.Array:
        unsplit = (None,) * lane_axis
        spec = PartitionSpec(*unsplit, *lane_split)
        return jax.device_put(values, NamedSharding(sharding.mesh, spec))

    with own_transfers():
        return batch.map(
            lambda probe, axes: put(probe.data, axes.index("B")),
            markers=lambda lengths: put(lengths, 0),
        )


def _on_host(values: jax.Array) -> np.ndarray:
    """An array in NumPy, with the lanes of all processes."""
    if values.is_fully_addressable:
        return np.asarray(values)
    return multihost_utils.process_allgather(values, tiled=True)


def _measured_cells(scores: Scores, spread: Spread) -> dict[str, float]:
    """The last cells of a split's row: each measure, and the ends of its interval."""
    result = scores.result()
    cells = {}
    for name, interval in spread.intervals(result).items():
        cells[name] = result[name]
        cells[f"{name}_low"] = interval.low
        cells[f"{name}_high"] = interval.high
    return cells
