"""Scores as counts, which add across batches and devices."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from clrs_data._scoring._frames import Frame, arrays_of, paired, per_sample, supervised_rows
from clrs_data._scoring._validity import agrees, scored, validity, without_hints
from clrs_data.samplers.engine import Algorithm
from clrs_data.samplers.random import pad_to
from clrs_data.samplers.runtime import own_transfers, program, to_host
from clrs_data.samplers.sources import Task, algorithm_of
from clrs_data.specs import DataPoint, Feedback, Stage, Type, is_chunk


class _Tally(NamedTuple):
    """Sums over samples. The benchmark's score is `above / below`."""

    above: Array
    below: Array
    samples: Array
    exact: Array
    node_accuracy: Array
    node_f1: Array
    graph_accuracy: Array


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Scores:
    """A pytree of float32 counts. Add them with `+`, or over devices with `lax.psum`."""

    _samples: dict[str, Array]  # How many there are, and how many are exact or valid.
    _outputs: dict[str, _Tally]
    _hints: dict[str, _Tally]  # [T], or [1] for chunks, whose rows have no common step
    _masks: frozenset[str] = dataclasses.field(metadata={"static": True})

    @classmethod
    def of(
        cls,
        feedback: Feedback,
        predictions: Mapping[str, Any],
        *,
        algorithm: str | Task | None = None,
    ) -> "Scores":
        """Counts one batch or chunk. It is pure.

        Args:
          feedback: Of any kind. Padding, spare edges and dead rows are left out.
          predictions: As for `is_valid`: every output, and any hints. Row `t` of a hint predicts
            row `t`, and a trajectory's first row is not scored. In a chunk, outputs count on the
            `is_last` rows.
          algorithm: Its name or a task, to count the valid answers too.
        """
        predictions = arrays_of(feedback, predictions, "predictions")
        with own_transfers():
            return _counted(
                feedback,
                predictions,
                algorithm=None if algorithm is None else algorithm_of(algorithm),
            )

    def __add__(self, other: "Scores") -> "Scores":
        if len({jax.tree.structure(self), jax.tree.structure(other)}) > 1:
            raise ValueError(
                "These count different things. Add scores of one algorithm and the same probes."
            )
        return _added(self, other)

    def __radd__(self, other: Any) -> "Scores":
        return self if isinstance(other, int) and other == 0 else NotImplemented  # For `sum`.

    def result(self) -> dict[str, float]:
        """What `evaluate` and `evaluate_hints` give for the joined batches, and two shares.

        "exact" is the share of samples whose outputs all equal the algorithm's. "valid" is that of
        right answers, if `algorithm` was given.
        """
        samples, outputs, hints = to_host((self._samples, self._outputs, self._hints))
        scores = {name: float(self._score(name, tally)) for name, tally in outputs.items()}
        scores["score"] = float(np.mean(list(scores.values())))
        for name, tally in hints.items():
            weighted = np.sum(self._score(name, tally) * tally.samples, where=tally.samples > 0)
            scores[name] = float(_ratio(weighted, tally.samples.sum()))
        shares = (name for name in ("exact", "valid") if name in samples)
        return scores | {name: float(_ratio(samples[name], samples["all"])) for name in shares}

    def per_graph(self) -> dict[str, dict[str, float]]:
        """SALSA-CLRS's scores by output, each worked out for one graph and then averaged.

        They are "node_accuracy", "graph_accuracy", which needs every node right, and for a mask
        "node_f1". A scalar is right if it rounds to the truth.
        """
        return {
            name: {
                field: float(_ratio(getattr(tally, field), tally.samples))
                for field in (
                    "node_accuracy",
                    *["node_f1"] * (name in self._masks),
                    "graph_accuracy",
                )
            }
            for name, tally in to_host(self._outputs).items()
        }

    def _score(self, name: str, tally: _Tally) -> np.ndarray:
        return _ratio(tally.above, tally.below, empty=1 if name in self._masks else np.nan)


def _ratio(above: Any, below: Any, empty: float = np.nan) -> np.ndarray:
    return np.divide(
        above, below, np.full(np.shape(above), float(empty)), where=below > 0, dtype=float
    )


@program()
def _added(first: Scores, second: Scores) -> Scores:
    def add(a: Array, b: Array) -> Array:
        return pad_to(a, max(a.shape, b.shape)) + pad_to(b, max(a.shape, b.shape))

    return jax.tree.map(add, first, second)


@program()
def _counted(
    feedback: Feedback, predictions: dict[str, Array], *, algorithm: Algorithm | None
) -> Scores:
    tallies: dict[str, dict[str, _Tally]] = {Stage.OUTPUT: {}, Stage.HINT: {}}
    masks = set()
    for stage, found in tallies.items():
        for truth, predicted in paired(feedback, stage, predictions):
            found[truth.name] = per_sample(feedback, stage, _tally, truth, predicted)
            masks |= {truth.name} if truth.type_ == Type.MASK else set()
    ends, outputs = supervised_rows(feedback, Stage.OUTPUT), tallies[Stage.OUTPUT]
    samples = {
        "all": ends,
        "exact": functools.reduce(jnp.logical_and, (x.exact for x in outputs.values())),
    }
    if algorithm is not None:
        samples["valid"] = validity(without_hints(feedback), predictions, algorithm=algorithm)

    def over_samples(values: Array) -> Array:
        return jnp.sum(values, where=ends, dtype=jnp.float32)

    def by_step(values: Array) -> Array:
        sums = jnp.sum(
            values, axis=1, where=supervised_rows(feedback, Stage.HINT), dtype=jnp.float32
        )
        return sums.sum(keepdims=True) if is_chunk(feedback) else sums

    hints = jax.tree.map(by_step, tallies[Stage.HINT])
    return Scores(*jax.tree.map(over_samples, (samples, outputs)), hints, frozenset(masks))  # type: ignore[call-arg]


def _tally(frame: Frame, probe: DataPoint, predicted: Array) -> _Tally:
    truth, counted = probe.data, scored(frame, probe)

    def count(values: Array) -> Array:
        return jnp.sum(values, where=counted, dtype=jnp.float32)

    if probe.type_ in (Type.MASK_ONE, Type.CATEGORICAL):
        predicted = frame.among_real(predicted) if probe.type_ == Type.MASK_ONE else predicted
        predicted, truth = predicted.argmax(-1), truth.argmax(-1)
    right = exact = predicted == truth
    above, below = count(right), count(counted)
    if probe.type_ == Type.SCALAR:
        right, exact = jnp.round(predicted) == truth, agrees(probe, predicted, truth)
        above = count(jnp.square(predicted - truth))
    elif probe.type_ == Type.MASK:
        right = exact = jnp.where(truth > 0.5, predicted > 0.5, predicted <= 0.5)
        # As in the benchmark, a prediction of exactly 0.5 counts neither way.
        above = 2 * count((truth > 0.5) & (predicted > 0.5))
        below = above + count(jnp.where(truth > 0.5, predicted < 0.5, predicted > 0.5))
    return _Tally(
        above,
        below,
        samples=jnp.bool_(True),
        exact=count(~exact) == 0,
        node_accuracy=count(right) / jnp.maximum(count(counted), 1),
        node_f1=above / jnp.maximum(above + count(~right), 1),
        graph_accuracy=count(~right) == 0,
    )
