"""A reward for any right answer, in the form that TRL's trainers call."""

import contextlib
import itertools
import operator
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from clrs_data._batches import pad
from clrs_data._scoring import is_valid
from clrs_data.clrs_text._marking._parse import outputs_of
from clrs_data.clrs_text._marking._question import Question, read_question
from clrs_data.clrs_text._marking._reading import Reader
from clrs_data.clrs_text._marking._turn import spoken
from clrs_data.samplers.runtime import bucket, checks, exact_arithmetic, require_cpu, to_host
from clrs_data.specs import DataPoint, Features, Feedback, OutputClass, Stage, Type, names_in

_SMALLEST_CAPACITY = 16  # Sizes are padded to this or a doubling, so that few checks are compiled.


def reward(
    completions: Sequence[Any],
    *,
    question: Sequence[str],
    answer: Sequence[str],
    algo_name: Sequence[str],
    partial_credit: float = 0.0,
    reasoning: bool | Sequence[Any] = False,
    **others: Any,
) -> list[float]:
    """1 for each completion whose final answer is valid, and otherwise 0. No completion raises.

    Args:
      completions: Texts, or lists of chat messages.
      question: The records' questions, one for each completion.
      answer: Their answers.
      algo_name: Their algorithms.
      partial_credit: Below 1. An answer that is well formed but wrong gets this much, times the
        share of its entries that equal the record's. With hints, that share is averaged with the
        share of the trace's steps that come before its first mistake.
      reasoning: Whether the prompts open the reasoning themselves, so that a completion which
        never closes it has no answer. In a column, only the entries that are `True` say so.
      **others: Ignored.

    Examples:
      >>> (record,) = cd.clrs_text.clrs_generator({"minimum": [3]}, 1)
      >>> columns = {name: [value] for name, value in record.items()}
      >>> cd.clrs_text.reward([f"The answer is {record['answer']}"], **columns)
      [1.0]
    """
    if checks.real("partial_credit", partial_credit, 0, 1) == 1:
        raise ValueError("partial_credit must be below 1, or a wrong answer could tie a right one.")
    reasoning = np.asarray(reasoning).tolist() if hasattr(reasoning, "dtype") else reasoning
    opened = (
        [flag is True or flag is np.True_ for flag in reasoning]
        if isinstance(reasoning, Iterable) and not isinstance(reasoning, str)
        else [checks.flag("reasoning", reasoning)] * len(completions)
    )
    columns = completions, question, answer, algo_name, opened
    if any(isinstance(column, str) or len(column) != len(completions) for column in columns):
        raise ValueError(
            "completions, question, answer and algo_name must be lists of equal length. For one "
            "record, wrap each in a list."
        )
    return [
        _reward(read_question(name, asked), spoken(completion, inside), reference, partial_credit)
        for completion, asked, reference, name, inside in zip(*columns, strict=True)
    ]


def _reward(asked: Question, said: str, reference: str, partial_credit: float) -> float:
    reader = Reader(asked)
    expected, given = reader.answer(spoken(reference)), reader.answer(said)
    if expected is None or (truth := outputs_of(asked, expected.final)) is None:
        raise ValueError(f"{reference!r:.80} is no answer to its question. Pass the record's own.")
    if given is None:
        return 0.0
    outputs = outputs_of(asked, given.final)
    if outputs is not None and (given.final == expected.final or _is_valid(asked, truth, outputs)):
        return 1.0
    theirs, ours = np.concatenate(given.final), np.concatenate(expected.final)
    shares = [np.mean(theirs == ours, where=(ours != -1) | (ours == -1).all())]
    if expected.steps:
        agreed = itertools.takewhile(bool, map(operator.eq, given.steps, expected.steps))
        shares.append(sum(agreed) / max(len(given.steps), len(expected.steps)))
    return partial_credit * float(np.mean(shares))


def _is_valid(
    asked: Question, truth: dict[str, np.ndarray], outputs: dict[str, np.ndarray]
) -> bool:
    spec, n = asked.layout.spec, asked.num_nodes
    inputs = {"pos": np.arange(n) / n} | asked.inputs
    if "A" in inputs:
        inputs.setdefault("adj", (inputs["A"] != 0) | np.eye(n, dtype=bool))
    for name, values in outputs.items():
        if spec[name][2] in (Type.MASK, Type.CATEGORICAL):
            # `is_valid` skips what the truth masks. A text must leave that blank, and nothing else.
            masked = truth[name] == OutputClass.MASKED
            if np.where(masked, values > 0, values < 0).any():
                return False
    categories = (
        x
        for each in (inputs, truth, outputs)
        for k, x in each.items()
        if spec.get(k, "???")[2] == Type.CATEGORICAL
    )
    classes = bucket(1 + int(max((x.max() for x in categories), default=0)), 4)

    def probes(stage: Stage, given: dict[str, np.ndarray]) -> tuple[DataPoint, ...]:
        return tuple(
            DataPoint(
                name, *spec[name][1:], _as_probe(given[name], spec[name][2], n, classes)[None]
            )
            for name in names_in(spec, stage)
        )

    features = Features(probes(Stage.INPUT, inputs), (), np.ones(1, np.int32))
    with _on_the_cpu():
        batch, predicted = (
            pad(Feedback(features, probes(Stage.OUTPUT, x)), bucket(n, _SMALLEST_CAPACITY))
            for x in (truth, outputs)
        )
        valid = is_valid(asked.layout.name, batch, {p.name: p for p in predicted.outputs})
        return bool(to_host(valid)[0])


def _on_the_cpu() -> contextlib.AbstractContextManager[None]:
    """JAX takes most of a GPU's memory for the first array there, and a trainer needs it."""
    try:
        require_cpu("reward")
    except ValueError:  # The user has given JAX the accelerator alone.
        return contextlib.nullcontext()
    return exact_arithmetic()


def _as_probe(values: np.ndarray, type_: str, n: int, classes: int) -> np.ndarray:
    if type_ not in (Type.MASK_ONE, Type.CATEGORICAL):
        return values
    one_hot = values[..., None] == np.arange(n if type_ == Type.MASK_ONE else classes)
    return np.where(values[..., None] < 0, OutputClass.MASKED, one_hot)
