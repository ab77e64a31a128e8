"""A reward for any right answer, in the form that TRL's trainers call."""

import contextlib
import itertools
import operator
from collections.abc import Iterable, Sequence

import numpy as np

from clrs_data._batches import pad
from clrs_data._scoring import is_valid
from clrs_data.clrs_text._marking._finding import find_answer, find_steps
from clrs_data.clrs_text._marking._parse import outputs_of
from clrs_data.clrs_text._marking._question import Question, read_question
from clrs_data.clrs_text._marking._turn import opens_reasoning, spoken
from clrs_data.samplers.runtime import bucket, checks, exact_arithmetic, require_cpu, to_host
from clrs_data.specs import DataPoint, Features, Feedback, OutputClass, Stage, Type, names_in

_Probes = dict[str, np.ndarray]
_SMALLEST_CAPACITY = 16  # Sizes are padded to this or a doubling, so that few checks are compiled.


def reward(
    completions: Sequence[object],
    *,
    question: Sequence[str],
    answer: Sequence[str],
    algo_name: Sequence[str],
    partial_credit: float = 0.0,
    reasoning: bool | Sequence[object] = False,
    prompts: Sequence[object] | None = None,
    **others: object,
) -> list[float]:
    """1 for each completion whose final answer is valid, and otherwise 0. No completion raises.

    Only the final answer is marked, even where the question asks for steps. `parse` says how it is
    found. Where the record has -1 for an entry that does not count, the answer must have -1 or 0.

    An answer that differs from the record's compiles a check, once for each algorithm and doubling
    of the size. The check runs on the CPU, unless `JAX_PLATFORMS` leaves that out, so JAX takes no
    share of a GPU's memory. JAX still opens a CUDA context on each GPU that it sees. Beside a
    PyTorch trainer, `JAX_PLATFORMS=cpu` saves those too.

    verl takes a wrapper's file and name as `reward.custom_reward_function.path` and `.name`. It
    passes no prompt, so if the chat template opens the reasoning, add
    `+reward.custom_reward_function.reward_kwargs.reasoning=True`.

    Tunix generates from the column `prompts`, which holds `messages(record)` after the chat
    template. Its rows also need `question`, `answer` and `algo_name`. To set an option there, wrap
    `reward` in a plain function, since Tunix reads a `__name__` that `functools.partial` lacks.

    Args:
      completions: Texts, or lists of chat messages.
      question: The records' questions, one for each completion.
      answer: Their answers.
      algo_name: Their algorithms.
      partial_credit: Below 1. An answer that is well formed but wrong gets this much, times the
        share of the entries that count which equal the record's. With hints, that share is averaged
        with the share of the trace's steps that come before its first mistake.
      reasoning: Whether the prompts open the reasoning themselves, so that a completion which
        never closes it has no answer. In a column, only the entries that are `True` say so.
      prompts: What the model was given. One that ends in an open `<think>` sets `reasoning`.
      **others: Ignored.

    Examples:
      >>> (record,) = cd.clrs_text.clrs_generator({"minimum": [3]}, 1)
      >>> columns = {name: [value] for name, value in record.items()}
      >>> cd.clrs_text.reward([f"The answer is {record['answer']}"], **columns)
      [1.0]
    """
    if checks.real("partial_credit", partial_credit, 0, 1) == 1:
        raise ValueError("partial_credit must be below 1, or a wrong answer could tie a right one.")
    flags = _reasoning_flags(reasoning, len(completions))
    if prompts is None:
        prompts = [None] * len(completions)
    columns = completions, question, answer, algo_name, flags, prompts
    if any(isinstance(column, str) or len(column) != len(completions) for column in columns):
        raise ValueError(
            "completions, question, answer, algo_name and any prompts must be lists of equal "
            "length. For one record, wrap each in a list."
        )
    rewards = []
    for completion, text, reference, name, flag, prompt in zip(*columns, strict=True):
        asked = read_question(name, text)
        said = spoken(completion, flag or opens_reasoning(prompt), text)
        rewards.append(reward_of(said, asked, reference, partial_credit))
    return rewards


def _reasoning_flags(reasoning: object, count: int) -> list[bool]:
    """A flag for each completion. A dataset's column of that name may hold a teacher's text."""
    if hasattr(reasoning, "dtype"):
        reasoning = np.asarray(reasoning).tolist()
    if isinstance(reasoning, Iterable) and not isinstance(reasoning, str):
        return [flag is True or flag is np.True_ for flag in reasoning]
    return [checks.flag("reasoning", reasoning)] * count


def reward_of(said: str, asked: Question, reference: str, partial_credit: float = 0.0) -> float:
    """The reward of a text that has no reasoning in it, where the record has `reference`."""
    form = asked.form
    expected = find_answer(spoken(reference), form)
    truth = None if expected is None else outputs_of(asked, expected.numbers)
    if expected is None or truth is None:
        raise ValueError(f"{reference!r:.80} is no answer to its question. Pass the record's own.")
    given = find_answer(said, form)
    if given is None:
        return 0.0
    if given.numbers == expected.numbers:
        return 1.0
    outputs = outputs_of(asked, given.numbers)
    if outputs is not None and _is_valid(asked, truth, outputs):
        return 1.0
    if not partial_credit:
        return 0.0
    theirs = np.concatenate(given.numbers)
    ours = np.concatenate(expected.numbers)
    is_masked = ours == OutputClass.MASKED
    shares = [np.mean(theirs == ours, where=~is_masked | is_masked.all())]
    true_steps = find_steps(reference, form)
    if true_steps:
        steps = find_steps(said, form)
        agreed = itertools.takewhile(bool, map(operator.eq, steps, true_steps))
        shares.append(sum(agreed) / max(len(steps), len(true_steps)))
    return partial_credit * float(np.mean(shares))


def _is_valid(asked: Question, truth: _Probes, outputs: _Probes) -> bool:
    """Whether the algorithm accepts `outputs` as well as `truth`."""
    n = asked.num_nodes
    inputs = {"pos": np.arange(n) / n} | asked.inputs
    if "A" in inputs:
        inputs.setdefault("adj", (inputs["A"] != 0) | np.eye(n, dtype=bool))
    types = {name: type_ for name, (_, _, type_) in asked.layout.spec.items()}
    for name, values in outputs.items():
        if types[name] in (Type.MASK, Type.CATEGORICAL):
            # `is_valid` skips what the truth masks. A text must leave that blank, and nothing else.
            is_masked = truth[name] == OutputClass.MASKED
            if np.where(is_masked, values > 0, values < 0).any():
                return False
    given = [*inputs.items(), *truth.items(), *outputs.items()]
    highest = [values.max() for name, values in given if types.get(name) == Type.CATEGORICAL]
    classes = bucket(1 + int(max(highest, default=0)), 4)
    features = Features(_probes(asked, Stage.INPUT, inputs, classes), (), np.ones(1, np.int32))
    capacity = bucket(n, _SMALLEST_CAPACITY)
    with _on_the_cpu():
        batch = pad(Feedback(features, _probes(asked, Stage.OUTPUT, truth, classes)), capacity)
        guess = pad(Feedback(features, _probes(asked, Stage.OUTPUT, outputs, classes)), capacity)
        valid = is_valid(asked.layout.name, batch, {probe.name: probe for probe in guess.outputs})
        return bool(to_host(valid)[0])


def _probes(asked: Question, stage: Stage, given: _Probes, classes: int) -> tuple[DataPoint, ...]:
    """A stage's printed values as a batch of one sample, in which indices are one-hots again."""
    probes = []
    for name in names_in(asked.layout.spec, stage):
        _, location, type_ = asked.layout.spec[name]
        values = given[name]
        if type_ in (Type.MASK_ONE, Type.CATEGORICAL):
            width = asked.num_nodes if type_ == Type.MASK_ONE else classes
            one_hot = values[..., None] == np.arange(width)
            values = np.where(values[..., None] < 0, OutputClass.MASKED, one_hot)
        probes.append(DataPoint(name, location, type_, values[None]))
    return tuple(probes)


def _on_the_cpu() -> contextlib.AbstractContextManager[None]:
    """Keeps arrays off a GPU, most of which JAX would take, though a trainer needs it."""
    try:
        require_cpu("reward")
    except ValueError:  # The user has given JAX the accelerator alone.
        return contextlib.nullcontext()
    return exact_arithmetic()
