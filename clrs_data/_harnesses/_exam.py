"""The questions that a harness asks, and the marks that it gives."""

import itertools
from collections.abc import Iterable, Mapping
from typing import Any

from clrs_data.clrs_text import clrs_generator, preset_lengths, prompt, reward, score
from clrs_data.samplers.runtime import bucket, checks
from clrs_data.specs import CLRS_30_ALGS

_SPARE_TOKENS = 32


def questions(
    algorithms: str | Iterable[str],
    lengths: int | Iterable[int] | None = None,
    count: int = 125,
    hints: bool = False,
    shots: int = 0,
    instruction: bool = False,
    seed: int = 3,
    short_floats: bool = False,
) -> list[dict[str, Any]]:
    """Records with a `prompt`, a `group` to report them in, and `room` for any answer of it."""
    names = [algorithms] if isinstance(algorithms, str) else list(dict.fromkeys(algorithms))
    names = list(CLRS_30_ALGS) if names == ["all"] else names
    if not all(isinstance(flag, int) for flag in (hints, instruction, short_floats)):
        raise TypeError("hints, instruction and short_floats must be true or false, not text.")
    if lengths is None:
        pairs = [(name, n) for name, own in preset_lengths("val", names).items() for n in own]
    else:
        listed = dict.fromkeys(lengths if isinstance(lengths, Iterable) else [lengths])
        pairs = list(itertools.product(names, listed))
    style: Any = {"use_hints": hints, "short_floats": short_floats}
    style["num_decimals_in_float"] = None if short_floats else 3
    count, shots, asked = checks.integer("count", count, 1), checks.integer("shots", shots, 0), []
    for name, length in pairs:
        records = list(clrs_generator({name: [length]}, count, seed=seed, **style))
        solved = list(
            clrs_generator({name: [length]}, shots, seed=seed + 1, exclude=records, **style)
        )
        before = "".join(example["text"] for example in solved)
        # No tokenizer needs more than a token for a character.
        room = bucket(max(len(record["answer"]) for record in records) + _SPARE_TOKENS)
        for record in records:
            text = prompt(record, solved) if instruction else before + record["question"]
            del record["text"]
            asked.append(record | {"prompt": text, "group": f"{name} {length}", "room": room})
    if not asked:
        raise ValueError("There is no question. Give at least one algorithm and length.")
    return asked


def marks(record: Mapping[str, Any], completion: str, reasoning: bool) -> dict[str, float]:
    columns: Any = {name: [record[name]] for name in ("question", "answer", "algo_name")}
    return {
        "exact": float(score(completion, record["answer"], reasoning=reasoning).final),
        "valid": reward([completion], **columns, reasoning=reasoning)[0],
    }


def next_question(record: Mapping[str, Any]) -> str:
    """Where a base model goes on. A blank line alone would stop a chat model's first paragraph."""
    return f"\n\n{record['algo_name']}:\n"
