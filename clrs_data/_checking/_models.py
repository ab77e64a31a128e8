"""Checks that a model's predictions depend on a sample's own problem, and on nothing else."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import jax
import numpy as np

from clrs_data._batches import pad, sample_of, without_hints
from clrs_data._scoring import checked_predictions
from clrs_data.samplers.random import threefry
from clrs_data.samplers.runtime import checks, own_transfers, to_device
from clrs_data.samplers.sources import Task
from clrs_data.specs import NODE_INDEX_TYPES, DataPoint, Feedback

_TOLERANCE = 1e-3  # XLA may add in another order at another shape.
_Samples = list[dict[str, np.ndarray]]


def check_model(
    predict: Callable[[Task, Feedback], Mapping[str, Any]],
    task: Task,
    *,
    batch_size: int = 16,
    seed: int = 0,
    jit: bool = True,
) -> None:
    """Runs `predict(task, batch)`, as `suites.run` takes it, on changed copies of one batch.

    Padding is checked only if the task has mixed lengths, since no other gives a `node_mask`. A
    dependence too weak to change any prediction goes unseen, so check a trained model too.

    Args:
      predict: Gives predictions by name. Those of the outputs are compared.
      task: A small one is enough.
      batch_size: At least 2.
      seed: Of the problems.
      jit: Whether to compile `predict`. Turn it off for NumPy or PyTorch.

    Raises:
      AssertionError: If the predictions are not finite, or depend on the outputs, on hints past
        the first row, on other samples in the batch, or on how much padding there is.
    """
    if not isinstance(task, Task):
        raise TypeError(f"task must be a Task from make(), got {type(task).__name__}.")
    size, seed = checks.integer("batch_size", batch_size, 2), checks.seed(seed)
    with own_transfers():
        batch, other = (
            jax.device_get(task.sample(threefry.seed_key(seed, each), size)) for each in (0, 1)
        )
    ask = functools.partial(_predicted, jax.jit(predict) if jit else predict)
    expected = ask(task, batch)
    _require_finite(expected, batch)

    def require_same(found: _Samples, fault: str, samples: Any = slice(None)) -> None:
        for number in np.arange(size)[samples]:
            for name, values in expected[number].items():
                is_same = np.isclose(found[number][name], values, _TOLERANCE, _TOLERANCE)
                if not is_same.all():
                    raise AssertionError(
                        f"The predictions {fault}: {name!r} of sample {number} changed in "
                        f"{np.sum(~is_same)} of {is_same.size} entries."
                    )

    require_same(ask(task, batch), "differ between equal calls. Turn dropout and noise off")
    for outputs in (jax.tree.map(np.zeros_like, batch.outputs), other.outputs):
        require_same(ask(task, batch._replace(outputs=outputs)), "depend on the outputs")
    first = jax.tree.map(lambda x: x[:1], batch.features.hints)
    altered = jax.tree.map(lambda x, y: np.concatenate([x, y[1:]]), first, other.features.hints)
    for hints, fault in ((altered, "hints"), (first, "the number of rows of hints")):
        changed = batch._replace(features=batch.features._replace(hints=hints))
        require_same(ask(task, changed), f"depend on {fault} past the first row")
    for kept in (slice(0, None, 2), slice(1, None, 2), slice(0, 1)):
        mixed = _mixed(batch, other, np.isin(range(size), range(size)[kept]))
        require_same(ask(task, mixed), "depend on other samples in the batch", kept)
    # Any two batches have about the same longest trajectory, so leave it out of one.
    lengths = np.asarray(batch.features.lengths)
    shorter, shortest = lengths < lengths.max(), _repeated(batch, int(lengths.argmin()))
    fault = "depend on other samples in the batch. Stop each at its own length"
    require_same(ask(task, _mixed(batch, shortest, shorter)), fault, shorter)
    if isinstance(task.length, tuple):
        wider = _wider(task)
        padded = jax.device_get(pad(batch, wider.num_nodes, wider.num_edges))
        require_same(ask(wider, padded), "depend on how much padding there is")


def _predicted(predict: Callable[..., Any], task: Task, batch: Feedback) -> _Samples:
    """For each sample, its predicted outputs with the padding cut off."""
    given = checked_predictions(batch, predict(task, to_device(batch)), hints=False)
    outputs = [
        DataPoint(p.name, p.location, p.type_, np.asarray(jax.device_get(given[p.name]), float))
        for p in batch.outputs
    ]
    answered = Feedback(batch.features._replace(hints=()), tuple(outputs))
    samples = (sample_of(answered, number) for number in range(len(batch.features.lengths)))
    return [{probe.name: probe.data for probe in sample.outputs} for sample in samples]


def _require_finite(samples: _Samples, batch: Feedback) -> None:
    for number, sample in enumerate(samples):
        for name, values in sample.items():
            is_pointer = batch.probe(name).type_ in NODE_INDEX_TYPES
            if not np.isfinite(values).all() or (is_pointer and (values < 0).any()):
                raise AssertionError(
                    f"The predictions are not finite: {name!r} of sample {number} has NaN, "
                    "infinity, or the -1 that NaN logits give a pointer."
                )


def _mixed(batch: Feedback, other: Feedback, kept: np.ndarray) -> Feedback:
    def pick(own: np.ndarray, theirs: np.ndarray, axis: int = 0) -> np.ndarray:
        return np.where(kept.reshape(-1, *[1] * (own.ndim - axis - 1)), own, theirs)

    features = [each.features for each in (batch, other)]
    hints = jax.tree.map(functools.partial(pick, axis=1), *(each.hints for each in features))
    rest = jax.tree.map(pick, *(each._replace(hints=()) for each in features))
    return Feedback(rest._replace(hints=hints), jax.tree.map(pick, batch.outputs, other.outputs))


def _repeated(batch: Feedback, number: int) -> Feedback:
    """One sample, shaped to broadcast over the batch."""
    one = jax.tree.map(lambda x: x[number : number + 1], without_hints(batch))
    hints = jax.tree.map(lambda x: x[:, number : number + 1], batch.features.hints)
    return one._replace(features=one.features._replace(hints=hints))


def _wider(task: Task) -> Task:
    """The task with one more length. Twice a length keeps what a family asks of it: even, say."""
    return task.replace(length=(*task.length, 2 * task.length[-1]))
