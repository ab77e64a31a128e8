"""A model's attempt at one sample, decoded as the sample is, with the entries that are wrong."""

import dataclasses
import math
from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from clrs_data._batches import Batch, Frame
from clrs_data._plot._sample import Sample, Snapshot, lone_sample, shown_name
from clrs_data._scoring import Answer, answers, predictions_of_hints
from clrs_data.samplers.runtime import checks, to_host
from clrs_data.samplers.sources import Task
from clrs_data.specs import NODE_AXES, AnyArray, DataPoint, Location, Trajectory, Type


class Mistakes(NamedTuple):
    """What is wrong in one panel.

    Attributes:
      names: The probes that have a wrong entry.
      nodes: Booleans `[n]`: the nodes that have a wrong value, or that a cursor wrongly marks.
      pairs: Booleans `[n, n]`: the pairs of nodes that have a wrong value.
    """

    names: list[str]
    nodes: np.ndarray
    pairs: np.ndarray


class Panel(NamedTuple):
    """The inputs with what a model predicts for one step or for the output, and its mistakes."""

    snapshot: Snapshot
    mistakes: Mistakes


@dataclasses.dataclass(frozen=True)
class Attempt:
    """A model's panels for one sample. They hold only the probes that it predicts.

    Attributes:
      panels: By step, and under `None` the output, if any is predicted. Step 0 is given to a model,
        so it shows the truth.
    """

    panels: dict[int | None, Panel]

    @classmethod
    def of(
        cls,
        sample: Sample,
        batch: Batch,
        name: str | Task,
        index: int,
        predictions: Mapping[str, object],
        atol: float,
    ) -> Self:
        """The attempt at `sample`, which is sample `index` of a batch of the algorithm `name`."""
        atol = checks.real("atol", atol, 0, math.inf)
        given = to_host(predictions_of_hints(batch, predictions))

        def as_predicted(probe: DataPoint, _: tuple[str, ...]) -> AnyArray:
            return given.get(probe.name, probe.data)

        true = lone_sample(batch, name, index)
        predicted = lone_sample(batch.map(as_predicted), name, index)

        def judged(truths: Trajectory, guesses: Trajectory) -> list[Answer]:
            asked = [truth for truth in truths if truth.name in given]
            return list(answers(Frame(None), asked, {p.name: p.data for p in guesses}))

        panels: dict[int | None, Panel] = {}
        for step in range(sample.rows):
            row = true.row(step).hints
            predicted_row = predicted.row(step).hints if step else row
            panels[step] = _panel(sample, step, judged(row, predicted_row), atol)
        outputs = judged(true.outputs, predicted.outputs)
        if outputs:
            panels[None] = _panel(sample, None, outputs, atol)
        return cls(panels)

    @property
    def first_mistake(self) -> int | None:
        """The first step that has a wrong hint, if any has."""
        wrong_steps = (step for step, panel in self.panels.items() if panel.mistakes.names)
        return next(wrong_steps, None)  # The output comes last, and its key is None too.


def _panel(sample: Sample, step: int | None, judged: list[Answer], atol: float) -> Panel:
    """A model's panel. Entries that do not count, such as masked ones, show the truth."""
    n = sample.num_nodes
    truth = sample.snapshot(step)
    snapshot = dict(sample.inputs)
    mistakes = Mistakes([], np.zeros(n, bool), np.zeros((n, n), bool))
    for answer in judged:
        name = shown_name(answer.name, sample.outputs)
        snapshot[name] = np.where(answer.counted, _drawable(answer, sample), truth[name])
        is_wrong = answer.is_wrong(atol)
        if not is_wrong.any():
            continue
        mistakes.names.append(name)
        # A vector is wrong if any of its entries is.
        places = is_wrong.any(axis=tuple(range(NODE_AXES[answer.location], is_wrong.ndim)))
        if answer.type_ == Type.MASK_ONE:
            mistakes.nodes[np.arange(n) == answer.given] = True
        elif answer.location == Location.NODE:
            mistakes.nodes[places] = True
        elif answer.location == Location.EDGE:
            mistakes.pairs[places] = True
    return Panel(snapshot, mistakes)


def _drawable(answer: Answer, sample: Sample) -> np.ndarray:
    """A prediction as a `Sample` holds values. A node that points to no node points to itself."""
    if answer.type_ == Type.MASK:
        return (answer.given > 0.5).astype(int)
    if sample.kinds[shown_name(answer.name, sample.outputs)] == (Location.NODE, Type.POINTER):
        is_node = (answer.given >= 0) & (answer.given < sample.num_nodes)
        return np.where(is_node, answer.given, np.arange(sample.num_nodes))
    return answer.given
