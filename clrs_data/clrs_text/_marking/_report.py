"""How well a model's completions do, beside the best constant answer."""

import collections
import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from clrs_data.clrs_text._marking._items import NUMBER
from clrs_data.clrs_text._marking._reward import reward
from clrs_data.clrs_text._marking._score import score
from clrs_data.clrs_text._marking._turn import spoken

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
class _Group:
    asked: list[tuple[str, str]] = dataclasses.field(default_factory=list)
    exact: int = 0
    valid: float = 0


def report(records: Iterable[Mapping[str, Any]], reasoning: bool = False) -> list[Result]:
    """For records that each have a `completion` too."""
    groups = collections.defaultdict[tuple[str, int], _Group](_Group)
    for record in records:
        name, asked = record["algo_name"], (record["question"], record["answer"])
        group = groups[name, record["length"]]
        group.asked.append(asked)
        said = spoken(record["completion"], reasoning)
        group.exact += score(said, record["answer"]).final
        group.valid += _mean_reward(name, [asked], said)
    results = []
    for (name, length), group in sorted(groups.items()):
        finals = collections.Counter(answer.rpartition("|")[2] for _, answer in group.asked)
        commonest = [final for final, _ in finals.most_common(_CONSTANTS)]
        # These can be valid for many questions, and yet be no record's answer.
        uniform = [NUMBER.sub(digit, commonest[0]) for digit in "01"]
        constant = max(_mean_reward(name, group.asked, x) for x in {*commonest, *uniform})
        count = len(group.asked)
        results.append(
            Result(name, length, count, group.exact / count, group.valid / count, constant)
        )
    return results


def _mean_reward(name: str, asked: list[tuple[str, str]], completion: Any) -> float:
    (question, answer), count = zip(*asked, strict=True), len(asked)
    return (
        sum(
            reward([completion] * count, question=question, answer=answer, algo_name=[name] * count)
        )
        / count
    )
