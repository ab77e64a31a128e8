"""Records as trainers take them: with a prompt and a completion, and within a budget."""

import collections
import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self

from clrs_data.clrs_text._printing import messages, prompt
from clrs_data.clrs_text._records._excluding import Record
from clrs_data.samplers.runtime import checks

PROMPT_FORMS = ("question", "instruction", "chat")
_PATIENCE = 10_000  # An endless stream has lost a length if none of its first so many records fits.


def with_prompts(records: Iterable[Mapping[str, Any]], form: str = "question") -> Iterator[Record]:
    """The records with `prompt` and `completion`, as TRL's trainers read them, in place of `text`.

    The `completion` is the record's own answer. Replace it by a model's before scoring the records.

    Args:
      records: A `TextDataset`, or any other records with its fields.
      form: The prompt is the bare "question", or has the "instruction" before it. With "chat" both
        columns are lists of messages.
    """
    if form not in PROMPT_FORMS:
        raise ValueError(checks.unknown("form", form, PROMPT_FORMS))

    def with_prompt(record: Mapping[str, Any]) -> Record:
        columns = {name: value for name, value in record.items() if name != "text"}
        if form == "chat":
            reply = {"role": "assistant", "content": record["answer"].rstrip()}
            return columns | {"prompt": messages(record), "completion": [reply]}
        text = record["question"] if form == "question" else prompt(record)
        return columns | {"prompt": text, "completion": record["answer"]}

    return (with_prompt(record) for record in records)


class Budget:
    """An iterator over the records that have at most `max_chars` characters.

    It counts a record's prompt and completion, or else its question and answer. At the end it warns
    of any that it dropped.

    Attributes:
      dropped: How many so far, by `(algo_name, length)`. `dropped.total()` is their sum.

    Raises:
      ValueError: If it drops every record of some algorithm and length. That is raised at the end,
        or once 10,000 such records are dropped.
    """

    dropped: collections.Counter[tuple[str, int]]

    def __init__(self, records: Iterable[Mapping[str, Any]], max_chars: int) -> None:
        self.dropped = collections.Counter()
        self._max_chars = checks.integer("max_chars", max_chars, 1)
        self._records = self._filter(records)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Record:
        return next(self._records)

    def _filter(self, records: Iterable[Any]) -> Iterator[Record]:
        kept_pairs = set()
        longest: collections.Counter[tuple[str, int]] = collections.Counter()
        for record in records:
            pair = (record.get("algo_name"), record.get("length"))
            size = _count_characters(record)
            if size <= self._max_chars:
                kept_pairs.add(pair)
                yield record
                continue
            self.dropped[pair] += 1
            longest[pair] = max(longest[pair], size)
            if self.dropped[pair] == _PATIENCE and pair not in kept_pairs:
                raise self._lost_lengths_error({pair: longest[pair]})

        lost = {pair: size for pair, size in longest.items() if pair not in kept_pairs}
        if lost:
            raise self._lost_lengths_error(lost)
        if self.dropped:
            names = ", ".join(dict.fromkeys(str(name) for name, _ in self.dropped))
            warnings.warn(
                f"max_chars={self._max_chars} dropped {self.dropped.total()} records, of {names}.",
                stacklevel=3,
            )

    def _lost_lengths_error(self, longest: Mapping[tuple[str, int], int]) -> ValueError:
        pairs = ", ".join(f"{name} at length {length}" for name, length in longest)
        return ValueError(
            f"max_chars={self._max_chars} drops every record of {pairs}. The longest has "
            f"{max(longest.values())} characters. Raise max_chars, or leave those lengths out."
        )


def _count_characters(record: Mapping[str, Any]) -> int:
    """The characters that a trainer reads of a record, whose columns are texts or messages."""
    asked = record["prompt"] if "prompt" in record else record["question"]
    answered = record["completion"] if "completion" in record else record["answer"]
    count = 0
    for column in (asked, answered):
        if isinstance(column, str):
            count += len(column)
        else:
            count += sum(len(message["content"]) for message in column)
    return count
