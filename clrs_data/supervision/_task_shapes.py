"""What a task's spec and options settle about a model's arrays, found without drawing a sample."""

import functools
from typing import NamedTuple

import jax
from jax import Array

from clrs_data._batches import Batch
from clrs_data.samplers.random import threefry
from clrs_data.samplers.sources import Task
from clrs_data.specs import Location
from clrs_data.supervision._features import feature_inputs, features_in_order
from clrs_data.supervision._logits import sample_logit_shapes

_FEATURE_LOCATIONS = (Location.NODE, Location.EDGE, Location.GRAPH)


class Channels(NamedTuple):
    """What one probe adds to the features: where, and how many channels."""

    location: Location
    width: int


class TaskShapes(NamedTuple):
    """The shapes between a task and a model, by the probes' names.

    Attributes:
      channels: Those of each input that is a feature, and of each hint.
      logits: The shape of one sample's logits on one row, for each hint and output.
    """

    channels: dict[str, Channels]
    logits: dict[str, tuple[int, ...]]


@functools.lru_cache(maxsize=256)
def shapes_of(task: Task) -> TaskShapes:
    """A task's shapes. They are read off `features` and `logit_shapes`, so they cannot differ."""

    def sample(key: Array) -> Batch:
        return Batch.of(task.sample(key, 1, max_steps=1))

    def features_by_probe(batch: Batch) -> dict[str, tuple[Array, Array, Array]]:
        row = batch.row(0)
        probes = (*feature_inputs(batch), *row.hints)
        return {probe.name: features_in_order(row.problems, (probe,)) for probe in probes}

    batch = jax.eval_shape(sample, threefry.seed_key(0))
    channels = {
        name: Channels(location, values.shape[-1])
        for name, features in jax.eval_shape(features_by_probe, batch).items()
        for location, values in zip(_FEATURE_LOCATIONS, features, strict=True)
        if values.shape[-1]
    }
    return TaskShapes(channels, sample_logit_shapes(batch))
