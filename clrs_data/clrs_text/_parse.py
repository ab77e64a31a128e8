"""A completion's final answer, as probes."""

import collections
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from clrs_data.clrs_text._finding import candidates, spoken, text_of
from clrs_data.clrs_text._items import Item, items_in
from clrs_data.clrs_text._question import FIRST_STEP, Question, read_question
from clrs_data.specs import NODE_AXES, Type

Written = tuple[tuple[float, ...], ...]  # The numbers of each part of an answer.
_MOST_CLASSES = 128


class Part(NamedTuple):
    """One of the probes that an answer gives."""

    type_: str
    shape: tuple[int, ...]  # As printed.


def parse(completion: Any, *, question: str, algo_name: str) -> dict[str, np.ndarray] | None:
    """The outputs that a completion gives as its final answer, or None if it has no one such.

    Each is by name, with no batch axis. A `mask_one` or a `categorical` is an index, which is -1
    where masked, and a sort's `pred` is pointers. No completion raises.

    Args:
      completion: Text, or chat messages.
      question: The record's.
      algo_name: The record's.
    """
    asked = read_question(algo_name, question)
    written = final_answer(asked, completion)
    return None if written is None else outputs_of(asked, written)


def parts_of(asked: Question, names: Any) -> list[Part]:
    kinds = (asked.layout.spec[name] for name in names)
    return [
        Part(type_, () if type_ == Type.MASK_ONE else (asked.num_nodes,) * NODE_AXES[location])
        for _, location, type_ in kinds
    ]


def final_answer(asked: Question, completion: Any) -> Written | None:
    layout = asked.layout
    text = spoken(text_of(completion)).replace(f"{layout.heading}:\n", "\n")
    parts = parts_of(
        asked, layout.trace if layout.ends_on_trace and layout.trace else layout.outputs
    )
    for pieces in candidates(text, one_line=not any(part.shape for part in parts)):
        finals = (
            piece.partition("|")[2] if layout.trace and "|" in piece else piece for piece in pieces
        )
        found = {answer for piece in finals for answer in answers_in(asked, piece, parts)}
        if found:
            return found.pop() if len(found) == 1 else None
    return None


def answers_in(asked: Question, text: str, parts: list[Part]) -> Iterator[Written | None]:
    """Each run of items that has the parts' shapes, and None for one that breaks off."""
    echoes = {*asked.layout.inputs, FIRST_STEP} - {*asked.layout.outputs, *asked.layout.trace}
    items = [item for item in items_in(text) if item.label not in echoes]
    sizes = [math.prod(part.shape) for part in parts]
    if not any(part.shape for part in parts):
        items = [
            Item([x], None, None)
            for item in items
            if len(item.values) <= len(parts)
            for x in item.values
        ]
    elif all(item.rows is None for item in items) and len(items) == sum(sizes):
        bare = (item.values[0] for item in items)
        yield tuple(tuple(next(bare) for _ in range(size)) for size in sizes)
        return
    run: list[Item] = []
    for item in items:
        if _fits(item, parts[len(run)]):
            run.append(item)
        elif item.rows is not None and any(_fits(item, part) for part in parts):
            yield None
        if len(run) == len(parts):
            yield tuple(tuple(each.values) for each in run)
            run = []
    if run:
        yield None


def outputs_of(asked: Question, written: Written) -> dict[str, np.ndarray] | None:
    names = asked.layout.outputs
    if len(written) > len(names):  # The last step is a range, which must have closed on one node.
        if len(set(written)) > 1:
            return None
        written = written[:1]
    outputs = {}
    for name, part, numbers in zip(names, parts_of(asked, names), written, strict=True):
        values: Any = np.reshape(numbers, part.shape)
        if part.type_ == Type.SHOULD_BE_PERMUTATION:
            values = _pointers(numbers, asked.inputs.get("key", np.arange(asked.num_nodes)))
        elif part.type_ != Type.SCALAR:
            least, count = {Type.MASK: (-1, 2), Type.CATEGORICAL: (-1, _MOST_CLASSES)}.get(
                Type(part.type_), (0, asked.num_nodes)
            )
            values = values.astype(np.int32) if np.isin(values, range(least, count)).all() else None
        if values is None or not (abs(values) <= np.finfo(np.float32).max).all():
            return None
        outputs[name] = values
    return outputs


def _fits(item: Item, part: Part) -> bool:
    if not part.shape:
        return item.rows is None and (part.type_ == Type.SCALAR or item.values[0].is_integer())
    return item.rows == [part.shape[-1]] * math.prod(part.shape[:-1])


def _pointers(listed: tuple[float, ...], keys: np.ndarray) -> np.ndarray | None:
    """Of equal keys, the lowest index comes first."""
    if sorted(listed) != sorted(keys.tolist()):
        return None
    nodes = collections.defaultdict[float, list[int]](list)
    for node in reversed(range(len(keys))):
        nodes[keys[node]].append(node)
    order = [nodes[key].pop() for key in listed]
    pointers = np.empty(len(keys), np.int32)
    pointers[order] = [order[0], *order[:-1]]
    return pointers
