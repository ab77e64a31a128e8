"""A reward for any right answer, in the form that TRL's trainers call."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from clrs_data._batches import pad
from clrs_data._scoring import is_valid
from clrs_data.clrs_text._finding import spoken, text_of
from clrs_data.clrs_text._parse import Written, answers_in, final_answer, outputs_of, parts_of
from clrs_data.clrs_text._question import Question, read_question
from clrs_data.samplers.runtime import checks, to_host
from clrs_data.specs import DataPoint, Features, Feedback, OutputClass, Stage, Type, names_in

_SMALLEST_CAPACITY = 16  # Sizes are padded to this or a doubling, so that few checks are compiled.


def reward(
    completions: Sequence[Any],
    *,
    question: Sequence[str],
    answer: Sequence[str],
    algo_name: Sequence[str],
    partial_credit: float = 0.0,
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
      **others: Ignored.

    Examples:
      >>> (record,) = cd.clrs_text.clrs_generator({"minimum": [3]}, 1)
      >>> columns = {name: [value] for name, value in record.items()}
      >>> cd.clrs_text.reward([f"The answer is {record['answer']}"], **columns)
      [1.0]
    """
    if checks.real("partial_credit", partial_credit, 0, 1) == 1:
        raise ValueError("partial_credit must be below 1, or a wrong answer could tie a right one.")
    columns = completions, question, answer, algo_name
    if any(isinstance(column, str) or len(column) != len(completions) for column in columns):
        raise ValueError("completions, question, answer and algo_name must be lists of one length.")
    return [
        _reward(read_question(name, asked), completion, reference, partial_credit)
        for completion, asked, reference, name in zip(*columns, strict=True)
    ]


def _reward(asked: Question, completion: Any, reference: str, partial_credit: float) -> float:
    expected, written = final_answer(asked, reference), final_answer(asked, completion)
    if expected is None or (truth := outputs_of(asked, expected)) is None:
        raise ValueError(f"{reference!r:.80} is no answer to its question. Pass the record's own.")
    if written is None:
        return 0.0
    outputs = outputs_of(asked, written)
    if outputs is not None and (written == expected or _is_valid(asked, truth, outputs)):
        return 1.0
    if not partial_credit:
        return 0.0
    theirs, ours = np.concatenate(written), np.concatenate(expected)
    shares = [np.mean(theirs == ours, where=(ours != -1) | (ours == -1).all())]
    if steps := _steps(asked, reference):
        given = _steps(asked, completion)
        agreed = itertools.takewhile(
            lambda pair: pair[0] == pair[1], zip(given, steps, strict=False)
        )
        shares.append(sum(1 for _ in agreed) / max(len(given), len(steps)))
    return partial_credit * float(np.mean(shares))


def _steps(asked: Question, completion: Any) -> list[Written | None]:
    layout = asked.layout
    trace, bar, _ = spoken(text_of(completion)).replace(f"{layout.heading}:\n", "\n").partition("|")
    return (
        list(answers_in(asked, trace, parts_of(asked, layout.trace.values())))
        if bar and layout.trace
        else []
    )


def _is_valid(
    asked: Question, truth: dict[str, np.ndarray], outputs: dict[str, np.ndarray]
) -> bool:
    spec, n = asked.layout.spec, asked.num_nodes
    inputs = {"pos": np.arange(n) / n} | asked.inputs
    if "A" in inputs:
        inputs.setdefault("adj", (inputs["A"] != 0) | np.eye(n, dtype=bool))
    for name, values in outputs.items():
        if (
            spec[name][2] == Type.MASK
            and ((values == OutputClass.MASKED) > (truth[name] < 0)).any()
        ):
            return False
    categories = (
        x
        for each in (inputs, truth, outputs)
        for k, x in each.items()
        if spec.get(k, "???")[2] == Type.CATEGORICAL
    )
    classes = 1 << max(int(max((x.max() for x in categories), default=0)), 3).bit_length()

    def probes(stage: Stage, given: dict[str, np.ndarray]) -> tuple[DataPoint, ...]:
        return tuple(
            DataPoint(
                name, *spec[name][1:], _as_probe(given[name], spec[name][2], n, classes)[None]
            )
            for name in names_in(spec, stage)
        )

    features = Features(probes(Stage.INPUT, inputs), (), np.ones(1, np.int32))
    capacity = max(1 << (n - 1).bit_length(), _SMALLEST_CAPACITY)
    batch, predicted = (
        pad(Feedback(features, probes(Stage.OUTPUT, x)), capacity) for x in (truth, outputs)
    )
    return bool(
        to_host(is_valid(asked.layout.name, batch, {p.name: p for p in predicted.outputs}))[0]
    )


def _as_probe(values: np.ndarray, type_: str, n: int, classes: int) -> np.ndarray:
    if type_ not in (Type.MASK_ONE, Type.CATEGORICAL):
        return values
    one_hot = values[..., None] == np.arange(n if type_ == Type.MASK_ONE else classes)
    return np.where(values[..., None] < 0, OutputClass.MASKED, one_hot)
