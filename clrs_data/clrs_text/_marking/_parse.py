"""A completion's final answer, as probes."""

import collections
from typing import Any

import numpy as np

from clrs_data.clrs_text._marking._question import Question, read_question
from clrs_data.clrs_text._marking._reading import Reader, Written, answer_parts
from clrs_data.clrs_text._marking._turn import spoken
from clrs_data.specs import Type

_MOST_CLASSES = 128


def parse(
    completion: Any, *, question: str, algo_name: str, reasoning: bool = False
) -> dict[str, np.ndarray] | None:
    """The outputs that a completion gives as its final answer, or None if it has no one such.

    Each is by name, with no batch axis. A `mask_one` or a `categorical` is an index, which is -1
    where masked, and a sort's `pred` is pointers. No completion raises.

    Args:
      completion: Text, or chat messages.
      question: The record's.
      algo_name: The record's.
      reasoning: As in `reward`.
    """
    asked = read_question(algo_name, question)
    answer = Reader(asked).answer(spoken(completion, reasoning))
    return None if answer is None else outputs_of(asked, answer.final)


def outputs_of(asked: Question, written: Written) -> dict[str, np.ndarray] | None:
    names = asked.layout.outputs
    if len(written) > len(names):  # The last step is a range, which must have closed on one node.
        if len(set(written)) > 1:
            return None
        written = written[:1]
    outputs = {}
    for name, part, numbers in zip(names, answer_parts(asked, names), written, strict=True):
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
