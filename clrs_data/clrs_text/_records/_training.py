"""Records as trainers take them: with a prompt and a completion, and within a budget."""

import collections
import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self

from clrs_data.clrs_text._printing import messages, prompt
from clrs_data.clrs_text._records._excluding import Record
from clrs_data.samplers.runtime import checks

PROMPT_FORMS = ("question", "instruction", "chat")
_PATIENCE = 100_000  # More than a preset has of one algorithm.


def with_prompts(records: Iterable[Mapping[str, Any]], form: str = "question") -> Iterator[Record]:
    """The records with `prompt` and `completion`, as TRL's trainers read them, in place of `text`.

    Args:
      records: Any.
      form: The prompt is the bare "question", or has the "instruction" before it. With "chat" both
        columns are lists of messages.
    """
    if form not in PROMPT_FORMS:
        raise ValueError(checks.unknown("form", form, PROMPT_FORMS))

    def columns(record: Mapping[str, Any]) -> Record:
        if form == "chat":
            said = [{"role": "assistant", "content": record["answer"].rstrip()}]
            return {"prompt": messages(record), "completion": said}
        asked = record["question"] if form == "question" else prompt(record)
        return {"prompt": asked, "completion": record["answer"]}

    return ({k: x for k, x in each.items() if k != "text"} | columns(each) for each in records)


class Budget:
    """An iterator over the records that have at most `max_chars` characters.

    It counts a record's prompt and completion, or else its question and answer. At the end it warns
    of any that it dropped, since those are mostly the largest problems.

    Attributes:
      dropped: How many so far, by `(algo_name, length)`. `dropped.total()` is their sum.
    """

    dropped: collections.Counter[tuple[str, int]]

    def __init__(self, records: Iterable[Mapping[str, Any]], max_chars: int) -> None:
        self.dropped = collections.Counter()
        self._kept = self._within(records, checks.integer("max_chars", max_chars, 1))

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Record:
        return next(self._kept)

    def _within(self, records: Iterable[Any], most: int) -> Iterator[Record]:
        misses = 0
        for record in records:
            misses = misses + 1 if _size(record) > most else 0
            if not misses:
                yield record
                continue
            self.dropped[record["algo_name"], record["length"]] += 1
            if misses == _PATIENCE:
                raise ValueError(f"{misses} records in a row were too long. Raise max_chars.")
        if self.dropped:
            names = ", ".join(dict.fromkeys(name for name, _ in self.dropped))
            message = f"max_chars={most} dropped {self.dropped.total()} records, of {names}."
            warnings.warn(message, stacklevel=3)


def _size(record: Mapping[str, Any]) -> int:
    names = ("prompt", "question"), ("completion", "answer")
    parts = (record[name if name in record else plain] for name, plain in names)
    return sum(len(x) if isinstance(x, str) else sum(len(y["content"]) for y in x) for x in parts)
