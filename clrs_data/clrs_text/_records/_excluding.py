"""Keeps the problems of other sets out of this one."""

import hashlib
import re
import traceback
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from clrs_data.clrs_text._marking import problem_text

Record = dict[str, Any]
_QUESTION = re.compile(r"\w+:\n.*\n.*:\s*")  # The algorithm, its inputs, and what is asked for.


class Exclusion:
    """It keeps a digest of each problem, and so not the texts."""

    def __init__(self, records: Iterable[str | Mapping[str, Any]]) -> None:
        if isinstance(records, str | Mapping):
            raise TypeError("exclude takes several records or questions. Put this one in a tuple.")
        if isinstance(records, list) and len(records) == 1 and _is_called_by_datasets():
            raise ValueError(
                "datasets takes a list in gen_kwargs for shards, and would make all the records "
                "again for each excluded one. Pass exclude as a tuple."
            )
        self._digests = {_digest(_question_of(record)) for record in records}

    def __bool__(self) -> bool:
        return bool(self._digests)

    def others(self, records: Iterator[Record], patience: int) -> Iterator[Record]:
        """Of one algorithm's endless records, those that are not excluded."""
        misses = 0
        for record in records:
            misses = misses + 1 if self and _digest(record["question"]) in self._digests else 0
            if not misses:
                yield record
            elif misses == patience:
                raise ValueError(
                    f"{record['algo_name']} at length {record['length']} has no new question left, "
                    f"or hardly any: {patience} in a row were excluded. Use a larger length."
                )


def _question_of(record: str | Mapping[str, Any]) -> str:
    question = record if isinstance(record, str) else record["question"]
    if not _QUESTION.fullmatch(question):  # It would exclude nothing.
        raise ValueError(
            f"exclude has {question[:60]!r}, which is no question. Give records, or their "
            '"question" without the answer.'
        )
    return question


def _is_called_by_datasets() -> bool:
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(None))
    return any(module.startswith("datasets.") for module in modules)


def _digest(question: str) -> bytes:
    return hashlib.blake2b(problem_text(question).encode(), digest_size=12).digest()
