"""A trace, step by step."""

import itertools
import re
from collections.abc import Mapping
from typing import Any

from clrs_data.clrs_text._marking._finding import find_steps
from clrs_data.clrs_text._marking._question import read_question
from clrs_data.clrs_text._marking._reward import reward_of
from clrs_data.clrs_text._marking._turn import spoken
from clrs_data.clrs_text._printing import BAR

_VALUE = r"(?:\[\[.*?\]\]|\[.*?\]|-?(?:inf|nan|[\d.]+(?:e[-+]\d+)?))"


def steps(record: Mapping[str, Any]) -> list[str]:
    """The steps of a record's answer, of which the final answer is the last.

    Examples:
      >>> (record,) = cd.clrs_text.clrs_generator({"binary_search": [8]}, 1, use_hints=True)
      >>> len(cd.clrs_text.steps(record))
      3
    """
    layout = read_question(record["algo_name"], record["question"]).layout
    trace, _, final = record["answer"].rpartition(BAR)
    pattern = "".join(re.escape(x) if isinstance(x, str) else _VALUE for x in layout.one_step)
    working = re.findall(pattern, trace) if layout.trace else []
    return [*working, final.strip()]


def right_steps(
    completion: object, record: Mapping[str, Any], *, reasoning: bool = False
) -> list[bool]:
    """For each of the record's `steps`, whether the completion has it in that place.

    Each step beyond the record's adds a False before the last entry, which says whether the final
    answer earns a `reward`. A completion that is cut off keeps the steps that it has.
    """
    asked = read_question(record["algo_name"], record["question"])
    said = spoken(completion, reasoning, record["question"])
    given = find_steps(said, asked.form)
    expected = find_steps(record["answer"], asked.form)
    pairs = itertools.zip_longest(given, expected, fillvalue=())
    return [
        *(theirs == ours for theirs, ours in pairs),
        reward_of(said, asked, record["answer"]) == 1,
    ]
