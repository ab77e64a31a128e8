"""The row at which a model's hints first part from the algorithm's."""

import math
from collections.abc import Mapping

import jax.numpy as jnp
from jax import Array

from clrs_data._batches import Batch, Frame, batch_program
from clrs_data._scoring import answers, predictions_of_hints
from clrs_data.samplers.runtime import checks
from clrs_data.specs import AnyArray, DataPoint, Feedback, Stage


def first_mistake(
    feedback: Feedback, predictions: Mapping[str, object], *, atol: float = 0.0
) -> Array:
    """Each sample's first row with a wrong hint, `[B]`, or its length if it has none. It is pure.

    Rows and entries count as in `Scores`: row 0 is given to the model, and padding, spare edges and
    masked entries are left out. A NaN is wrong. A trajectory that `max_steps` has cut gets the
    number of rows at most, so the result equals `lengths` only where every row is seen to be right.

    Args:
      feedback: A batch of whole trajectories.
      predictions: Hints `[T, B, ...]` by name, as `predictions` gives them. A hint that is left out
        is not judged, and neither are outputs.
      atol: By how much a scalar may miss. Within a share of 1e-5 of its size it is right anyway.

    Examples:
      >>> batch = cd.trace("insertion_sort", key=[5, 2, 4, 1])
      >>> pred_h = batch.probe("pred_h").data
      >>> cd.supervision.first_mistake(batch, {"pred_h": pred_h.at[2].set(0)}).tolist()
      [2]
    """
    batch = Batch.of_whole(feedback, "first_mistake")
    atol = checks.real("atol", atol, 0, math.inf)
    return _first_mistake(batch, predictions_of_hints(batch, predictions), atol)


@batch_program
def _first_mistake(batch: Batch, predictions: dict[str, AnyArray], atol: float) -> Array:
    def is_row_wrong(frame: Frame, truths: list[DataPoint], given: dict[str, Array]) -> Array:
        by_hint = [jnp.any(answer.is_wrong(atol)) for answer in answers(frame, truths, given)]
        return jnp.stack(by_hint).any()

    truths = [hint for hint in batch.hints if hint.name in predictions]
    given = {hint.name: predictions[hint.name] for hint in truths}
    is_wrong = batch.per_sample(Stage.HINT, is_row_wrong, truths, given)
    is_wrong &= batch.supervised(Stage.HINT)
    rows_seen = jnp.minimum(batch.lengths, batch.layout.rows)
    return jnp.where(is_wrong.any(axis=0), is_wrong.argmax(axis=0), rows_seen).astype(jnp.int32)
