"""Checks that a model's predictions depend on a sample's own problem, and on nothing else."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias

import jax
import numpy as np

from clrs_data._batches import Batch, pad, sample_of
from clrs_data._scoring import checked_predictions
from clrs_data.samplers.random import threefry
from clrs_data.samplers.runtime import checks, own_transfers, to_device, to_host
from clrs_data.samplers.sources import Task, require_task
from clrs_data.specs import NODE_INDEX_TYPES, DataPoint, Feedback, Trajectory

Predict: TypeAlias = Callable[[Task, Feedback], Mapping[str, object]]

_TOLERANCE = 1e-3  # XLA may add in another order at another shape.
_OTHER_SAMPLES = "depend on other samples in the batch"


def check_model(
    predict: Predict,
    task: Task,
    *,
    batch_size: int = 16,
    seed: int = 0,
    jit: bool = True,
    hints: bool = True,
) -> None:
    """Checks that a model does not cheat, by running it on changed copies of one batch.

    Padding is checked only if the task has mixed lengths, since no other gives a `node_mask`. A
    dependence too weak to change any prediction goes unseen, so check a trained model too.

    Args:
      predict: `predict(task, batch)` gives predictions by name, as for `suites.run`. Those of the
        outputs are compared.
      task: The source of the batch. A small one is enough.
      batch_size: The number of samples, at least 2.
      seed: The seed of the problems.
      jit: Whether to compile `predict`. Turn it off for NumPy or PyTorch.
      hints: Whether the batches have hints. Turn it off for a model that was built without them.

    Raises:
      AssertionError: If the predictions are not finite, or depend on the outputs, on hints past
        the first row, on other samples in the batch, or on how much padding there is.
    """
    require_task(task)
    batch_size = checks.integer("batch_size", batch_size, 2)
    seed = checks.seed(seed)
    hints = checks.flag("hints", hints)
    if checks.flag("jit", jit):
        predict = jax.jit(predict)

    def draw(number: int) -> Batch:
        with own_transfers():
            feedback = task.sample(threefry.seed_key(seed, number), batch_size, hints=hints)
        return Batch.of(to_host(feedback))

    batch = draw(0)
    other = draw(1)
    try:
        predictions = predict(task, to_device(batch.feedback))
    except Exception as error:
        if batch.hints:
            error.add_note("If the model was built on batches without hints, pass hints=False.")
        raise
    expected = _outputs_by_sample(batch, predictions)
    _require_finite(expected)

    check = _Check(predict, task, batch, expected)
    check.require_same(batch, "differ between equal calls. Turn dropout and noise off")
    check.vary_outputs(other)
    if batch.hints:
        check.vary_later_hints(other)
    check.vary_other_samples(other)
    check.vary_longest_trajectory()
    check.vary_padding()


@dataclasses.dataclass(frozen=True)
class _Check:
    """A model's predictions on one batch, which each change to that batch must leave alone."""

    predict: Predict
    task: Task
    batch: Batch
    expected: list[Trajectory]  # Each sample's predicted outputs.

    def vary_outputs(self, other: Batch) -> None:
        """Replaces the outputs by zeros, and then by those of another batch."""
        zeros = jax.tree.map(np.zeros_like, self.batch.outputs)
        for outputs in (zeros, other.outputs):
            self.require_same(self.batch.replace(outputs=outputs), "depend on the outputs")

    def vary_later_hints(self, other: Batch) -> None:
        """Replaces the hints past the first row by those of another batch, and then drops them."""
        first_row = self.batch.take(T=slice(1))
        later_rows = other.take(T=slice(1, None))
        hints = jax.tree.map(lambda *rows: np.concatenate(rows), first_row.hints, later_rows.hints)
        self.require_same(self.batch.replace(hints=hints), "depend on hints past the first row")
        self.require_same(first_row, "depend on the number of rows of hints past the first row")

    def vary_other_samples(self, other: Batch) -> None:
        """Keeps the even samples, the odd ones or only the first, and replaces the rest."""
        lane = np.arange(len(self.expected))
        for kept in (lane % 2 == 0, lane % 2 == 1, lane == 0):
            changed = _select_lanes(kept, self.batch, other)
            self.require_same(changed, _OTHER_SAMPLES, lanes=np.flatnonzero(kept))

    def vary_longest_trajectory(self) -> None:
        """Replaces the longest trajectories by the shortest.

        Any two batches have about the same longest one, so a model that runs every sample for that
        many steps would pass `vary_other_samples`.
        """
        lengths = np.asarray(self.batch.lengths)
        kept = lengths < lengths.max()
        changed = self.batch.take(B=np.where(kept, np.arange(len(lengths)), lengths.argmin()))
        fault = f"{_OTHER_SAMPLES}. Stop each at its own length"
        self.require_same(changed, fault, lanes=np.flatnonzero(kept))

    def vary_padding(self) -> None:
        """Pads the batch of a mixed task to twice its largest length."""
        lengths = self.task.length
        if not isinstance(lengths, tuple):
            return
        # Doubling keeps what a family of graphs asks of a length, such as that it be even.
        wider = self.task.replace(length=(*lengths, 2 * lengths[-1]))
        padded = Batch.of(to_host(pad(self.batch.feedback, wider.num_nodes, wider.num_edges)))
        check = dataclasses.replace(self, task=wider)
        check.require_same(padded, "depend on how much padding there is")

    def require_same(self, changed: Batch, fault: str, lanes: Iterable[int] | None = None) -> None:
        """Fails unless the predictions in `lanes`, by default all, are the expected ones."""
        found = _outputs_by_sample(changed, self.predict(self.task, to_device(changed.feedback)))
        for lane in range(len(found)) if lanes is None else lanes:
            for probe, expected in zip(found[lane], self.expected[lane], strict=True):
                is_same = np.isclose(probe.data, expected.data, _TOLERANCE, _TOLERANCE)
                if not is_same.all():
                    raise AssertionError(
                        f"The predictions {fault}: {probe.name!r} of sample {lane} changed in "
                        f"{np.sum(~is_same)} of {is_same.size} entries."
                    )


def _outputs_by_sample(batch: Batch, predictions: Mapping[str, object]) -> list[Trajectory]:
    """Each sample's predicted outputs, in float64 and with the padding cut off."""
    arrays = checked_predictions(batch, predictions, hints=False)
    outputs = tuple(
        dataclasses.replace(probe, data=to_host(arrays[probe.name]).astype(float))
        for probe in batch.outputs
    )
    predicted = batch.replace(hints=(), outputs=outputs).feedback
    return [sample_of(predicted, lane).outputs for lane in range(len(batch.lengths))]


def _require_finite(samples: list[Trajectory]) -> None:
    for lane, outputs in enumerate(samples):
        for probe in outputs:
            points_nowhere = probe.type_ in NODE_INDEX_TYPES and (probe.data < 0).any()
            if points_nowhere or not np.isfinite(probe.data).all():
                raise AssertionError(
                    f"The predictions are not finite: {probe.name!r} of sample {lane} has NaN, "
                    "infinity, or the -1 that NaN logits give a pointer."
                )


def _select_lanes(kept: np.ndarray, batch: Batch, other: Batch) -> Batch:
    """The samples of `batch` where `kept` `[B]` is true, and those of `other` elsewhere."""

    def select(probe: DataPoint, axes: tuple[str, ...]) -> np.ndarray:
        condition = kept.reshape([-1 if axis == "B" else 1 for axis in axes])
        return np.where(condition, probe.data, other.feedback.probe(probe.name).data)

    return batch.map(select, markers=lambda lengths: np.where(kept, lengths, other.lengths))
