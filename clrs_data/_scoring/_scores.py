"""Scores as counts, which add across batches and devices."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from clrs_data._batches import Frame, batch_program, per_sample, probes_of, supervised_rows
from clrs_data._scoring._answers import Answer, answers, checked_predictions
from clrs_data._scoring._evaluate import if_empty, ratio
from clrs_data._scoring._sums import is_sum, summed
from clrs_data._scoring._validity import validity
from clrs_data.samplers.engine import Algorithm
from clrs_data.samplers.random import pad_to
from clrs_data.samplers.runtime import to_host
from clrs_data.samplers.sources import Task, algorithm_of
from clrs_data.specs import DataPoint, Feedback, Stage, Type, is_chunk


class _Tally(NamedTuple):
    """One probe's numbers for a sample, or their sums. The benchmark's score is `above / below`."""

    above: Any
    below: Any
    samples: Any
    exact: Any = None  # From here on, only outputs have them.
    node_accuracy: Any = None
    node_f1: Any = None
    graph_accuracy: Any = None
    mse: Any = None


class BySample(NamedTuple):
    """What each sample adds to the scores of the outputs, `[B]`."""

    above: dict[str, Array]
    below: dict[str, Array]
    if_empty: dict[str, float]  # The score where the sum of `below` is 0.
    exact: Array
    valid: Array | None


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Scores:
    """A pytree of exact counts. Add them with `+`, or over devices with `lax.psum`."""

    _samples: dict[str, Any]  # How many there are, and how many are exact or valid.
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
        return scores_by_sample(feedback, predictions, algorithm=algorithm)[0]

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
        samples, outputs, hints = _values((self._samples, self._outputs, self._hints))
        scores = {name: float(self._score(name, tally)) for name, tally in outputs.items()}
        scores["score"] = float(np.mean(list(scores.values())))
        for name, tally in hints.items():
            weighted = np.sum(self._score(name, tally) * tally.samples, where=tally.samples > 0)
            scores[name] = float(ratio(weighted, tally.samples.sum()))
        shares = (name for name in ("exact", "valid") if name in samples)
        return scores | {name: float(ratio(samples[name], samples["all"])) for name in shares}

    def per_graph(self) -> dict[str, dict[str, float]]:
        """SALSA-CLRS's scores by output, each worked out for one graph and then averaged.

        They are "node_accuracy", for a mask "node_f1", for a scalar "mse", and "graph_accuracy",
        which needs every node right. "graph_f1" is `2a / (1 + a)` for a graph accuracy of `a`. A
        scalar is right if it is exact, or if a graph's true ones are whole and it rounds to them.
        """
        scores = {}
        for name, tally in _values(self._outputs).items():
            fields = "node_accuracy", *["node_f1"] * (name in self._masks), "mse", "graph_accuracy"
            sums = {field: getattr(tally, field) for field in fields}
            own = {k: float(ratio(x, tally.samples)) for k, x in sums.items() if x is not None}
            accuracy = own["graph_accuracy"]
            scores[name] = own | {"graph_f1": 2 * accuracy / (1 + accuracy)}
        return scores

    def _score(self, name: str, tally: _Tally) -> np.ndarray:
        return ratio(tally.above, tally.below, if_empty(name in self._masks))


def scores_by_sample(
    feedback: Feedback,
    predictions: Mapping[str, Any],
    *,
    algorithm: str | Task | None = None,
    keep: Any = None,
) -> tuple[Scores, BySample]:
    """The scores of the samples that `keep` `[B]` marks, or of all, and every sample's share."""
    predictions = checked_predictions(feedback, predictions, hints=True)
    solver = None if algorithm is None else algorithm_of(algorithm)
    scores, each = _counted(feedback, predictions, keep, algorithm=solver)
    return scores, each._replace(if_empty={k: if_empty(k in scores._masks) for k in each.above})


def _values(sums: Any) -> Any:
    """In float64. A pickle from release 0.2.0 has plain arrays."""
    return jax.tree.map(lambda x: x.value() if is_sum(x) else x, to_host(sums), is_leaf=is_sum)


@batch_program
def _added(first: Scores, second: Scores) -> Scores:
    def as_long(a: Array, b: Array) -> Array:
        return pad_to(a, max(a.shape, b.shape))

    both = jax.tree.map(as_long, first, second), jax.tree.map(as_long, second, first)
    return jax.tree.map(lambda a, b: a.plus(b) if is_sum(a) else a + b, *both, is_leaf=is_sum)


@batch_program
def _counted(
    feedback: Feedback, predictions: dict[str, Array], keep: Any, *, algorithm: Algorithm | None
) -> tuple[Scores, BySample]:
    def tallied(stage: Stage) -> tuple[dict[str, _Tally], Array]:
        def one(frame: Frame, truths: list[DataPoint], given: dict[str, Array]) -> dict[str, Any]:
            return {x.name: _tally(x, stage) for x in answers(frame, truths, given)}

        truths = [probe for probe in probes_of(feedback, stage) if probe.name in predictions]
        given = {probe.name: predictions[probe.name] for probe in truths}
        rows = supervised_rows(feedback, stage)
        rows = rows if keep is None else rows & jnp.broadcast_to(keep, rows.shape)
        return per_sample(feedback, stage, one, truths, given) if truths else {}, rows

    (outputs, ends), (hints, rows) = tallied(Stage.OUTPUT), tallied(Stage.HINT)
    exact = functools.reduce(jnp.logical_and, (tally.exact for tally in outputs.values()))
    samples = {"all": ends, "exact": exact}
    if algorithm is not None:
        samples["valid"] = validity(feedback, predictions, algorithm)

    def by_step(values: Array) -> Any:
        axis = None if is_chunk(feedback) else tuple(range(1, rows.ndim))
        return jax.tree.map(jnp.atleast_1d, summed(values, rows, axis))

    types = {probe.name: probe.type_ for probe in (*feedback.outputs, *feedback.features.hints)}
    masks = frozenset(name for name in (*outputs, *hints) if types[name] == Type.MASK)
    sums = jax.tree.map(lambda values: summed(values, ends), (samples, outputs))
    above, below = ({name: tally[side] for name, tally in outputs.items()} for side in (0, 1))
    return (
        Scores(*sums, jax.tree.map(by_step, hints), masks),  # type: ignore[call-arg]
        BySample(above, below, {}, exact, samples.get("valid")),
    )


def _tally(answer: Answer, stage: Stage) -> _Tally:
    def total(values: Array) -> Array:
        return jnp.sum(values, dtype=jnp.float32 if values.dtype.kind == "f" else jnp.uint32)

    def share(part: Array, whole: Array) -> Array:
        return part.astype(jnp.float32) / jnp.maximum(whole, 1).astype(jnp.float32)

    above, below = map(total, answer.terms())
    if stage == Stage.HINT:
        return _Tally(above, below, samples=jnp.bool_(True))
    counted, is_scalar = answer.counted, answer.type_ == Type.SCALAR
    right = exact = answer.is_exact()
    if is_scalar:
        are_whole = jnp.all(answer.truth == jnp.round(answer.truth), where=counted)
        right |= are_whole & (jnp.round(answer.given) == answer.truth)
    wrong = total(counted & ~right)
    return _Tally(
        above,
        below,
        samples=jnp.bool_(True),
        exact=jnp.all(exact & answer.is_clear, where=counted),
        node_accuracy=jnp.where(wrong == 0, 1, share(total(counted & right), total(counted))),
        node_f1=share(above, above + wrong) if answer.type_ == Type.MASK else None,
        graph_accuracy=wrong == 0,
        mse=share(above, below) if is_scalar else None,
    )
