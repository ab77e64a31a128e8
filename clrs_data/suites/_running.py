"""Scores a model on every split of a suite."""

from collections.abc import Callable, Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import multihost_utils
from jax.sharding import NamedSharding, PartitionSpec
from jax.tree_util import Partial

from clrs_data._loading import Split
from clrs_data._scoring import Scores, scores_by_sample
from clrs_data.samplers.engine import Lanes
from clrs_data.samplers.runtime import full_blocks, own_transfers
from clrs_data.samplers.sources import Task, checked_rows
from clrs_data.specs import Features, Feedback, Stage, Type
from clrs_data.suites._intervals import Spread
from clrs_data.suites._report import MEASURES, Report
from clrs_data.suites._suites import cell

Predict = Callable[[Task, Feedback], Mapping[str, Any]]


def run(
    predict: Predict,
    suite: Mapping[str, Split],
    batch_size: int = 32,
    *,
    sharding: NamedSharding | None = None,
    jit: bool = True,
    progress: bool = True,
) -> Report:
    """Scores a model on each sample of each split, a batch at a time.

    Args:
      predict: `predict(task, batch)` gives predictions by name, as `Scores.of` takes them. The
        batch has the inputs, the lengths and the first row of hints, and zeros for outputs. In a
        `jax.tree_util.Partial`, its parameters are arguments of the program and not constants.
      suite: Splits by label.
      batch_size: `B`, of every batch. Repeats fill up the last, and are not scored.
      sharding: As in `Task.sample`.
      jit: Whether to compile `predict`, once for each split. Turn it off for NumPy or PyTorch.
      progress: Whether to show a progress bar on standard error.
    """
    import tqdm

    if not (
        isinstance(suite, Mapping) and suite and all(isinstance(x, Split) for x in suite.values())
    ):
        raise TypeError("suite must be a dict of one or more splits by label, as sweep gives.")
    lanes, rows, scores = Lanes(batch_size, sharding), [], {}
    heads = {label: _head(label, split) for label, split in suite.items()}
    for split in suite.values():  # A split that is too large is refused now, and not in an hour.
        checked_rows(split.task, Lanes(lanes.count, None), 1)
    total = sum(split.num_samples for split in suite.values())
    with tqdm.tqdm(total=total, unit=" samples", disable=not progress, leave=False) as bar:
        for label, split in suite.items():
            bar.set_description(str(label))
            ask = _asking(predict, split.task, jit)
            scores[label], spread = _scored(ask, split, lanes, bar.update)
            rows.append(heads[label] | _measures(split.task, scores[label], spread))
    return Report(rows, scores)


def _scored(
    ask: Callable[[Feedback], Any], split: Split, lanes: Lanes, progress: Callable[[int], object]
) -> tuple[Scores, Spread]:
    read, spread = split.reader(lanes.count, True, 1), Spread()
    total: Any = 0
    for numbers, count in full_blocks(range(split.num_samples), lanes.count):  # type: ignore[arg-type]
        batch = _placed(read(numbers), lanes.sharding)
        scores, each = scores_by_sample(
            batch._replace(features=batch.features._replace(hints=())),
            ask(batch),
            algorithm=split.task,
            keep=np.arange(lanes.count) < count,
        )
        total += scores
        with own_transfers():
            spread.add(jax.tree.map(_on_host, each), count)
        progress(count)
    return total, spread


def _head(label: Any, split: Split) -> dict[str, Any]:
    """The columns that say which split a row is of."""
    own = {"label": str(label), "algorithm": split.task.name}
    for name in split.columns.keys() & {*own, "samples", *MEASURES}:
        raise ValueError(f"A report has a column {name!r} of its own. Rename that option.")
    options = split.task.options
    usual = {name: options[name] for name in ("length", "graph") if name in options}
    columns = {name: cell(value) for name, value in (usual | dict(split.columns)).items()}
    return own | columns | {"samples": split.num_samples}


def _asking(predict: Predict, task: Task, jit: bool) -> Callable[[Feedback], Any]:
    def ask(model: Predict, batch: Feedback) -> Any:
        with own_transfers():
            blank = jax.tree.map(jnp.zeros_like, batch.outputs)
        return model(task, batch._replace(outputs=blank))

    model = predict if isinstance(predict, Partial) else Partial(lambda *given: predict(*given))
    # The arguments tell the program its devices, even where a baseline reads none of them.
    return Partial(jax.jit(ask, keep_unused=True) if jit else ask, model)


def _placed(batch: Feedback, sharding: NamedSharding | None) -> Feedback:
    if sharding is None:
        return batch
    timed = NamedSharding(sharding.mesh, PartitionSpec(None, *tuple(sharding.spec)[:1]))
    whole: Any = NamedSharding(sharding.mesh, PartitionSpec(*tuple(sharding.spec)[:1]))
    with own_transfers():
        return jax.device_put(batch, Feedback(Features(whole, timed, whole), whole))  # type: ignore[arg-type]


def _on_host(values: Any) -> np.ndarray:
    if getattr(values, "is_fully_addressable", True):
        return np.asarray(values)
    return multihost_utils.process_allgather(values, tiled=True)


def _measures(task: Task, scores: Scores, spread: Spread) -> dict[str, float]:
    result, measures = scores.result(), dict[str, float]()
    is_share = all(kind[::2] != (Stage.OUTPUT, Type.SCALAR) for kind in task.spec.values())
    for name, (low, high) in spread.intervals(result, is_share).items():
        measures |= {name: result[name], f"{name}_low": low, f"{name}_high": high}
    return measures
