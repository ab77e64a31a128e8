"""Scores as counts, which add across batches and devices."""

import dataclasses
import functools
import textwrap
from collections.abc import Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import ArrayLike

from clrs_data._batches import Batch, Frame, batch_program
from clrs_data._scoring._answers import Answer, answers
from clrs_data._scoring._evaluate import empty_score, ratio
from clrs_data._scoring._predictions import checked_predictions
from clrs_data._scoring._sums import Sum, is_sum, summed
from clrs_data._scoring._validity import validity
from clrs_data.samplers.random import pad_to
from clrs_data.samplers.runtime import to_host
from clrs_data.samplers.sources import Task
from clrs_data.specs import AnyArray, DataPoint, Feedback, Stage, Type


class _Tally(NamedTuple):
    """One probe's numbers: arrays for each sample, their `Sum`s, or the values of those.

    The benchmark's score is `above / below`. Only outputs have the fields after `samples`, only
    masks `node_f1`, and only scalars `mse`.
    """

    above: Any
    below: Any
    samples: Any
    exact: Any = None
    node_accuracy: Any = None
    node_f1: Any = None
    graph_accuracy: Any = None
    mse: Any = None


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class BySample:
    """What each sample adds to the scores of the outputs.

    Attributes:
      above: Each output's numerators, `[B]`.
      below: Its denominators.
      exact: Booleans `[B]`.
      valid: Booleans `[B]`, or None if the algorithm was not named.
      masks: The names of the outputs that are masks.
      scalars: The names of those that are scalars.
    """

    above: dict[str, Array]
    below: dict[str, Array]
    exact: Array
    valid: Array | None
    masks: frozenset[str] = dataclasses.field(metadata={"static": True})
    scalars: frozenset[str] = dataclasses.field(metadata={"static": True})

    def score(self, above: Mapping[str, ArrayLike], below: Mapping[str, ArrayLike]) -> np.ndarray:
        """The headline score for sums of `above` and of `below`, which may be arrays of sums."""
        by_output = {
            name: ratio(above[name], below[name], empty_score(name in self.masks)) for name in above
        }
        return _headline(by_output, self.scalars)


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True, repr=False)
class Scores:
    """A pytree of exact counts. Add them with `+`, or over devices with `lax.psum`.

    Under `+`, which works in `jit`, counts are exact to 2⁵³ and sums of real numbers keep about 14
    digits, without x64. `psum` and `jax.tree.map(jnp.add, ...)` add word by word. Counts then stay
    exact while the total times the number of terms is under 2⁵⁴, and real sums round as float32
    does. So a long loop should use `+`.
    """

    _samples: dict[str, Sum]  # How many there are, and how many are exact or valid.
    _outputs: dict[str, _Tally]
    _hints: dict[str, _Tally]  # [T], or [1] for chunks, whose rows have no common step
    _masks: frozenset[str] = dataclasses.field(metadata={"static": True})

    @classmethod
    def of(
        cls,
        feedback: Feedback,
        predictions: Mapping[str, object],
        *,
        algorithm: str | Task | None = None,
    ) -> "Scores":
        """Counts one batch or chunk. It is pure.

        A NaN that counts is wrong, and makes a scalar's squared error NaN. No prediction is right
        for a sample whose run was stopped. Pointers are refused in a dtype that cannot hold
        `n - 1`: bfloat16 past 257 nodes, and float16 past 2,049.

        Args:
          feedback: Of any kind. Padding, spare edges and dead rows are left out.
          predictions: As for `is_valid`: every output, and any hints. Row `t` of a hint predicts
            row `t`, and a trajectory's first row is not scored. In a chunk, outputs count on the
            `is_last` rows.
          algorithm: Its name or a task, to count the valid answers too.
        """
        scores, _ = scores_by_sample(feedback, predictions, algorithm=algorithm)
        return scores

    def __add__(self, other: "Scores") -> "Scores":
        if len({jax.tree.structure(self), jax.tree.structure(other)}) > 1:
            raise ValueError(
                "These count different things. Add scores of one algorithm and the same probes."
            )
        return _added(self, other)

    def __radd__(self, other: object) -> "Scores":
        return self if isinstance(other, int) and other == 0 else NotImplemented  # For `sum`.

    def __repr__(self) -> str:
        """The result, or the probes' names where the counts are traced, stacked or only shapes."""
        counts = jax.tree.leaves(self._samples)
        if counts and all(map(_is_known_number, counts)):
            samples = _values(self._samples)["all"]
            results = (f"{name}={score:.4f}" for name, score in self.result().items())
            fields = [f"samples={samples:.0f}", *results]
        else:
            fields = [f"{name}=..." for name in (*self._outputs, *self._hints)]
        return textwrap.fill(f"Scores({', '.join(fields)})", 88, subsequent_indent=" " * 7)

    def result(self) -> dict[str, float]:
        """Each probe's score over the joined batches, and three numbers that sum them up.

        A probe's score is the benchmark's: accuracy for pointers and classes, F1 for masks, and
        mean squared error for scalars. A hint is scored at each step, and the steps are weighted by
        the trajectories still running. The rows of chunks are pooled.

        "score" is the mean over the outputs, to which a scalar contributes `1 / (1 + mean squared
        error)`, so that it runs from 0 to 1 and higher is always better. "exact" is the share of
        samples whose outputs all equal the algorithm's. "valid" is the share of right answers, if
        `algorithm` was given.

        A scalar is exact if its relative error is under 10⁻⁵. Where the truth is 0, the error is
        relative to the sample's smallest other entry. A mask's prediction is true over 0.5. As in
        the benchmark, a tied one-hot names its first entry. A tie is not exact, so "exact" never
        exceeds "valid".
        """
        outputs = _values(self._outputs)
        result = {name: float(self._score(name, tally)) for name, tally in outputs.items()}
        result["score"] = float(_headline(result, _scalars_among(outputs)))

        for name, tally in _values(self._hints).items():
            by_row = self._score(name, tally)
            weighted = np.sum(by_row * tally.samples, where=tally.samples > 0)
            result[name] = float(ratio(weighted, tally.samples.sum()))

        samples = _values(self._samples)
        for name in ("exact", "valid"):
            if name in samples:
                result[name] = float(ratio(samples[name], samples["all"]))
        return result

    def per_graph(self) -> dict[str, dict[str, float]]:
        """SALSA-CLRS's scores by output, each worked out for one graph and then averaged.

        They are "node_accuracy", for a mask "node_f1", for a scalar "mse", and "graph_accuracy",
        which needs every node right. "graph_f1" is `2a / (1 + a)` for a graph accuracy of `a`. A
        scalar is right if it is exact, or if a graph's true ones are whole and it rounds to them.
        """
        scores = {}
        for name, tally in _values(self._outputs).items():
            means = {}
            for field in ("node_accuracy", "node_f1", "mse", "graph_accuracy"):
                total = getattr(tally, field)
                if total is not None:
                    means[field] = float(ratio(total, tally.samples))
            accuracy = means["graph_accuracy"]
            scores[name] = means | {"graph_f1": 2 * accuracy / (1 + accuracy)}
        return scores

    def _score(self, name: str, tally: _Tally) -> np.ndarray:
        return ratio(tally.above, tally.below, empty_score(name in self._masks))


def scores_by_sample(
    feedback: Feedback | Batch,
    predictions: Mapping[str, object],
    *,
    algorithm: str | Task | None = None,
    keep: AnyArray | None = None,
) -> tuple[Scores, BySample]:
    """The scores of the samples that `keep` `[B]` marks, or of all, and every sample's share."""
    batch = Batch.of(feedback, algorithm)
    return _counted(batch, checked_predictions(batch, predictions, hints=True), keep)


def _headline(by_output: Mapping[str, ArrayLike], scalars: frozenset[str]) -> np.ndarray:
    """The mean of the outputs' scores, with each squared error `e` as `1 / (1 + e)`."""

    def higher_is_better(name: str) -> np.ndarray:
        score = np.asarray(by_output[name], float)
        return 1 / (1 + score) if name in scalars else score

    return np.mean([higher_is_better(name) for name in by_output], axis=0)


def _scalars_among(outputs: Mapping[str, _Tally]) -> frozenset[str]:
    return frozenset(name for name, tally in outputs.items() if tally.mse is not None)


def _is_known_number(leaf: object) -> bool:
    if isinstance(leaf, jax.core.Tracer):
        return False
    return isinstance(leaf, Array | np.ndarray | np.generic) and leaf.ndim == 0


def _values(sums: Mapping[str, object]) -> dict[str, Any]:
    """The same tree on the host, with each `Sum` as its float64 value."""
    return jax.tree.map(lambda each: each.value(), to_host(sums), is_leaf=is_sum)


@batch_program
def _added(first: Scores, second: Scores) -> Scores:
    def as_long_as(words: Array, other: Array) -> Array:
        return pad_to(words, max(words.shape, other.shape))

    # The hints' sums have an entry for each row, and two batches may differ in their rows.
    left = jax.tree.map(as_long_as, first, second)
    right = jax.tree.map(as_long_as, second, first)
    return jax.tree.map(lambda a, b: a.plus(b), left, right, is_leaf=is_sum)


@batch_program
def _counted(
    batch: Batch, predictions: dict[str, AnyArray], keep: AnyArray | None
) -> tuple[Scores, BySample]:
    def counting(stage: Stage) -> Array:
        supervised = batch.supervised(stage)
        return supervised if keep is None else supervised & jnp.broadcast_to(keep, supervised.shape)

    outputs = _tallies(batch, Stage.OUTPUT, predictions)
    ends = counting(Stage.OUTPUT)
    exact = functools.reduce(jnp.logical_and, (tally.exact for tally in outputs.values()))
    samples = {"all": ends, "exact": exact}
    if batch.algorithm is not None:
        samples["valid"] = validity(batch, predictions, batch.algorithm)

    hints = _tallies(batch, Stage.HINT, predictions)
    rows = counting(Stage.HINT)
    # The rows of a chunk have no common step, so they are pooled.
    pooled_axes = None if batch.layout.chunked else tuple(range(1, rows.ndim))

    def by_step(values: Array) -> Sum:
        return jax.tree.map(jnp.atleast_1d, summed(values, rows, pooled_axes))

    def over_samples(values: Array) -> Sum:
        return summed(values, ends)

    masks = frozenset(
        probe.name
        for probe in (*batch.outputs, *batch.hints)
        if probe.type_ == Type.MASK and probe.name in predictions
    )
    scores = Scores(
        _samples=jax.tree.map(over_samples, samples),
        _outputs=jax.tree.map(over_samples, outputs),
        _hints=jax.tree.map(by_step, hints),
        _masks=masks,
    )
    by_sample = BySample(
        above={name: tally.above for name, tally in outputs.items()},
        below={name: tally.below for name, tally in outputs.items()},
        exact=exact,
        valid=samples.get("valid"),
        masks=masks,
        scalars=_scalars_among(outputs),
    )
    return scores, by_sample


def _tallies(batch: Batch, stage: Stage, predictions: Mapping[str, AnyArray]) -> dict[str, _Tally]:
    """Each predicted probe's tally, with the stage's leading axes."""
    truths = [probe for probe in batch.probes(stage) if probe.name in predictions]
    if not truths:
        return {}
    tally = _output_tally if stage == Stage.OUTPUT else _hint_tally

    def of_sample(
        frame: Frame, truths: list[DataPoint], given: dict[str, Array]
    ) -> dict[str, _Tally]:
        return {answer.name: tally(answer) for answer in answers(frame, truths, given)}

    given = {probe.name: predictions[probe.name] for probe in truths}
    return batch.per_sample(stage, of_sample, truths, given)


def _hint_tally(answer: Answer) -> _Tally:
    above, below = answer.terms()
    return _Tally(_total(above), _total(below), samples=jnp.bool_(True))


def _output_tally(answer: Answer) -> _Tally:
    counted = answer.counted
    is_scalar = answer.type_ == Type.SCALAR
    exact = answer.is_exact()
    right = exact
    if is_scalar:
        truth_is_whole = jnp.all(answer.truth == jnp.round(answer.truth), where=counted)
        right = exact | (truth_is_whole & (jnp.round(answer.given) == answer.truth))
    num_wrong = _total(counted & ~right)

    tally = _hint_tally(answer)
    accuracy = _share(_total(counted & right), _total(counted))
    return tally._replace(
        exact=jnp.all(exact & answer.is_clear, where=counted),
        node_accuracy=jnp.where(num_wrong == 0, 1, accuracy),
        node_f1=_share(tally.above, tally.above + num_wrong) if answer.type_ == Type.MASK else None,
        graph_accuracy=num_wrong == 0,
        mse=_share(tally.above, tally.below) if is_scalar else None,
    )


def _total(values: AnyArray) -> Array:
    return jnp.sum(values, dtype=jnp.float32 if values.dtype.kind == "f" else jnp.uint32)


def _share(part: Array, whole: Array) -> Array:
    return part.astype(jnp.float32) / jnp.maximum(whole, 1).astype(jnp.float32)
