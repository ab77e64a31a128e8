"""Solves problems on the host, and prints them as records."""

import dataclasses
import math

import jax
import numpy as np

from clrs_data.clrs_text._printing import Steps, fill_templates, format_batch, text_form_of
from clrs_data.clrs_text._records._excluding import Record
from clrs_data.samplers.engine import (
    Algorithm,
    Machine,
    Runner,
    SizedProblem,
    abstract_problem,
    sizes_of,
)
from clrs_data.samplers.random import Distribution
from clrs_data.samplers.runtime import checks, exact_arithmetic, memory, to_host
from clrs_data.specs import DataPoint, Feedback, Type

LARGEST_BATCH = 256

_BATCH_BYTES = 2**22
_ROWS_PER_NODE = 8  # Enough for most trajectories.
_PRINTING_COST = 8  # Indices, words and text take about this many times a probe's own bytes.


class Printer:
    """Turns problems of one algorithm and size into records.

    Attributes:
      largest_batch: The most problems to give it at once.
    """

    def __init__(
        self, algorithm: Algorithm, distribution: Distribution, length: int, use_hints: bool
    ) -> None:
        use_hints = checks.flag("use_hints", use_hints)
        self._columns = {"algo_name": algorithm.name, "length": length, "use_hints": use_hints}
        self._form = text_form_of(algorithm, use_hints)

        n = distribution.num_nodes
        machine = Machine(algorithm, n, printed=frozenset([*self._form.inputs, *self._form.trace]))
        with exact_arithmetic():
            sizes = sizes_of(machine, SizedProblem(abstract_problem(distribution)))
        rows = min(machine.max_steps, _ROWS_PER_NODE * n) if self._form.trace else 0
        self.largest_batch = memory.samples_within(
            _BATCH_BYTES, sizes.of_batch(1, rows), LARGEST_BATCH
        )

        sizes_as_text = sizes._replace(
            inputs_and_outputs=_PRINTING_COST * sizes.inputs_and_outputs,
            row=_PRINTING_COST * sizes.row,
        )
        remedy = "Use a smaller length or no hints" if rows else "Use a smaller length"
        self._runner = Runner(sizes_as_text, remedy)
        self._runner.require(1, 0)
        if rows:
            self._runner.require_plausible()

    def records(
        self, problems: object, *, short_floats: bool = False, negligible: float = 0.0
    ) -> list[Record]:
        """The record of each problem.

        Args:
          problems: A tree of NumPy arrays `[B, ...]`.
          short_floats: Whether to print three significant digits.
          negligible: A computed scalar that is smaller than this is printed as 0.
        """
        most_rows = math.inf if self._form.trace else 0
        batch = to_host(self._runner.run(problems, most=most_rows))
        if negligible:
            batch = _zero_negligible_scalars(batch, negligible)
        return [
            {"text": question + answer, "question": question, "answer": answer, **self._columns}
            for question, answer in format_batch(self._form, batch, short_floats)
        ]

    def find_trivial(self, problems: object) -> np.ndarray:
        """Booleans `[B]`: whether each final answer is the first step. Without a trace, none is."""
        if not self._form.trace:
            return np.zeros(len(jax.tree.leaves(problems)[0]), bool)
        most_rows = math.inf if self._form.ends_on_trace else 1
        features, outputs = to_host(self._runner.run(problems, most=most_rows))
        lengths = np.minimum(features.lengths, len(features.hints[0].data))
        batch = Feedback(features._replace(lengths=lengths), outputs)
        firsts, finals = fill_templates(self._form, [[Steps.FIRST], self._form.final], batch, False)
        return np.array([first == final for first, final in zip(firsts, finals, strict=True)])


def _zero_negligible_scalars(feedback: Feedback, negligible: float) -> Feedback:
    """Clears what rounding leaves of a sum that is 0, such as the flow 0.3 - 0.1 - 0.2."""

    def cleared(probe: DataPoint) -> DataPoint:
        if probe.type_ != Type.SCALAR:
            return probe
        is_rounding = (probe.data != 0) & (np.abs(probe.data) < negligible)
        return dataclasses.replace(probe, data=np.where(is_rounding, 0, probe.data))

    features = feedback.features._replace(hints=tuple(map(cleared, feedback.features.hints)))
    return Feedback(features, tuple(map(cleared, feedback.outputs)))
