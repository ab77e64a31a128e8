"""The questions that a harness asks, and the marks that it gives."""

import functools
import itertools
import re
from collections.abc import Iterable, Mapping
from typing import Any

from clrs_data.clrs_text import clrs_generator, preset_lengths, prompt, reward, score
from clrs_data.samplers.runtime import bucket, checks
from clrs_data.specs import CLRS_30_ALGS

MARKS = ("exact", "valid")

# Tokens beyond the answer's own: for any model, for one that may show working, and for reasoning.
_SPARE_TOKENS = 32
_WORKING_TOKENS = 1024
_REASONING_TOKENS = 8192


def questions(
    algorithms: str | Iterable[str],
    lengths: int | Iterable[int] | None = None,
    count: int = 125,
    hints: bool = False,
    shots: int = 0,
    instruction: bool = False,
    seed: int = 3,
    short_floats: bool = False,
    reasoning: bool = False,
) -> list[dict[str, Any]]:
    """Distinct records, each with a `prompt`, a `group` to be reported in, and `room` to answer."""
    if not all(isinstance(flag, int) for flag in (hints, instruction, short_floats, reasoning)):
        raise TypeError(
            "hints, instruction, short_floats and reasoning must be true or false, not text."
        )
    count = checks.integer("count", count, 1)
    shots = checks.integer("shots", shots, 0)
    generate = functools.partial(
        clrs_generator,
        use_hints=hints,
        short_floats=short_floats,
        num_decimals_in_float=None if short_floats else 3,
    )
    extra_room = _WORKING_TOKENS if instruction else 0
    extra_room += _REASONING_TOKENS if reasoning else 0
    asked: dict[str, dict[str, Any]] = {}  # By question, since small problems recur.
    for name, length in _pairs(algorithms, lengths):
        records = list(generate({name: [length]}, count, seed=seed))
        solved = list(generate({name: [length]}, shots, seed=seed + 1, exclude=records))
        examples = "".join(example["text"] for example in solved)
        # No tokenizer needs more than a token for a character.
        room = bucket(max(len(record["answer"]) for record in records) + _SPARE_TOKENS) + extra_room
        for record in records:
            text = prompt(record, solved) if instruction else examples + record["question"]
            del record["text"]
            added = {"prompt": text, "group": f"{name} {length}", "room": room}
            asked.setdefault(record["question"], record | added)
    if not asked:
        raise ValueError("There is no question. Give at least one algorithm and length.")
    return list(asked.values())


def _pairs(
    algorithms: str | Iterable[str], lengths: int | Iterable[int] | None
) -> list[tuple[str, int]]:
    """Each algorithm with each length, or with its own lengths in the paper's validation set."""
    names = [algorithms] if isinstance(algorithms, str) else list(dict.fromkeys(algorithms))
    if names == ["all"]:
        names = list(CLRS_30_ALGS)
    if lengths is None:
        return [(name, n) for name, own in preset_lengths("val", names).items() for n in own]
    listed = lengths if isinstance(lengths, Iterable) else [lengths]
    return list(itertools.product(names, dict.fromkeys(listed)))


def room_within(room: int, context: int | None, prompt_tokens: int) -> int:
    """As much of `room` as a prompt leaves of a model's context, where that is known."""
    if context is None:
        return room
    return min(room, max(context - prompt_tokens, _SPARE_TOKENS))


def ends_on_a_value(completion: str) -> bool:
    """Whether a reply ends as an answer does, and not as reasoning that is cut off does.

    A server may strip the reasoning with its closing tag, and then nothing else tells them apart.
    """
    return bool(re.search(r"\d(?:</answer>|[]\\)}$*`.\s])*\Z", completion[-40:]))


def marks(record: Mapping[str, Any], completion: str, reasoning: bool) -> dict[str, float]:
    """Each of `MARKS` for one completion. With `reasoning`, it begins inside its reasoning."""
    exact = score(completion, record["answer"], reasoning=reasoning, question=record["question"])
    (valid,) = reward(
        [completion],
        question=[record["question"]],
        answer=[record["answer"]],
        algo_name=[record["algo_name"]],
        reasoning=reasoning,
    )
    return {"exact": float(exact.final), "valid": valid}
