"""What callers that do not yet read a `Batch` still ask of a raw `Feedback`."""

from jax.sharding import PartitionSpec

from clrs_data._batches._batch import Batch
from clrs_data.specs import Feedback, Stage


def lanes_of(feedback: Feedback, timed: bool = False) -> PartitionSpec:
    return Batch.of(feedback).sharding(Stage.HINT if timed else Stage.INPUT)


def require_pointers_fit(feedback: Feedback) -> None:
    Batch.of(feedback)


def without_hints(feedback: Feedback) -> Feedback:
    return Feedback(feedback.features._replace(hints=()), feedback.outputs)
