"""A completion's final answer, as probes."""

import numpy as np

from clrs_data.clrs_text._marking._finding import find_answer
from clrs_data.clrs_text._marking._passage import Numbers
from clrs_data.clrs_text._marking._question import Question, read_question
from clrs_data.clrs_text._marking._turn import spoken
from clrs_data.specs import Type

# The numbers that these types may hold. Any other type of integers holds nodes.
_ALLOWED: dict[str, range] = {Type.MASK: range(-1, 2), Type.CATEGORICAL: range(-1, 128)}


def parse(
    completion: object, *, question: str, algo_name: str, reasoning: bool = False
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
    answer = find_answer(spoken(completion, reasoning, question), asked.form)
    return None if answer is None else outputs_of(asked, answer.numbers)


def outputs_of(asked: Question, written: Numbers) -> dict[str, np.ndarray] | None:
    """An answer's numbers as outputs, or None if their types cannot hold them."""
    parts = asked.parts(asked.layout.outputs)
    if len(written) > len(parts):  # The last step is a range, which must have closed on one node.
        if len(set(written)) > 1:
            return None
        written = written[:1]
    outputs = {}
    for part, numbers in zip(parts, written, strict=True):
        _, _, type_ = asked.layout.spec[part.name]
        values = np.reshape(numbers, part.shape)
        if type_ == Type.SHOULD_BE_PERMUTATION:
            keys = asked.inputs.get("key", np.arange(asked.num_nodes))
            if not np.array_equal(np.sort(values), np.sort(keys)):
                return None
            values = _pointers(values, keys)
        elif part.is_integer:
            if not np.isin(values, _ALLOWED.get(type_, range(asked.num_nodes))).all():
                return None
            values = values.astype(np.int32)
        elif not (abs(values) <= np.finfo(np.float32).max).all():
            return None
        outputs[part.name] = values
    return outputs


def _pointers(listed: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Each node's predecessor in a list of the keys. Of equal keys, the lowest index is first."""
    order = np.empty(len(keys), np.int32)
    order[np.argsort(listed, kind="stable")] = np.argsort(keys, kind="stable")
    pointers = np.empty_like(order)
    pointers[order] = [order[0], *order[:-1]]
    return pointers
