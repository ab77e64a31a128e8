"""How well a model's completions do, beside the best constant answer."""

import collections
import dataclasses
import statistics
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from clrs_data.clrs_text._marking._items import NUMBER
from clrs_data.clrs_text._marking._question import Question, read_question
from clrs_data.clrs_text._marking._reward import reward_of
from clrs_data.clrs_text._marking._score import score
from clrs_data.clrs_text._marking._turn import opens_reasoning, spoken

_CONSTANTS = 3  # How many of the commonest answers are tried.


class Result(NamedTuple):
    """Shares of one algorithm's records at one length."""

    algo_name: str
    length: int
    records: int
    exact: float
    valid: float
    constant: float


@dataclasses.dataclass
class _Tally:
    """One algorithm and length: its questions with their answers, and the marks so far."""

    solved: list[tuple[Question, str]] = dataclasses.field(default_factory=list)
    exact: int = 0
    valid: float = 0


def report(records: Iterable[Mapping[str, Any]], reasoning: bool = False) -> list[Result]:
    """The results of records that each have a `completion`, and may have its `prompt`."""
    tallies = collections.defaultdict[tuple[str, int], _Tally](_Tally)
    for record in records:
        asked = read_question(record["algo_name"], record["question"])
        is_open = reasoning or opens_reasoning(record.get("prompt"))
        said = spoken(record["completion"], is_open, record["question"])
        tally = tallies[record["algo_name"], record["length"]]
        tally.solved.append((asked, record["answer"]))
        tally.exact += score(said, record["answer"], question=record["question"]).final
        tally.valid += reward_of(said, asked, record["answer"])
    results = []
    for (name, length), tally in sorted(tallies.items()):
        count = len(tally.solved)
        constant = _best_constant(tally.solved)
        results.append(
            Result(name, length, count, tally.exact / count, tally.valid / count, constant)
        )
    return results


def _best_constant(solved: list[tuple[Question, str]]) -> float:
    """The most that one answer to every question earns, of the few that are tried."""
    finals = collections.Counter(answer.rpartition("|")[2] for _, answer in solved)
    commonest = [final for final, _ in finals.most_common(_CONSTANTS)]
    # All zeros or all ones can be valid for many questions, and yet be no record's answer.
    uniform = [NUMBER.sub(digit, commonest[0]) for digit in "01"]
    return max(
        statistics.fmean(reward_of(constant, asked, answer) for asked, answer in solved)
        for constant in {*commonest, *uniform}
    )
