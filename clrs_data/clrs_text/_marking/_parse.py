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
    r"""The outputs that a completion gives as its final answer, or None if it commits to no answer.

    `reward` and `score` read a completion by the same rules. No completion raises, and the time is
    linear in its length.

    **Reasoning is dropped**, with whatever follows the end of the turn or the start of another
    question. Reasoning stands in `<think>` and its like, in a `think` turn, in the analysis channel
    or in a message's `reasoning_content`.

    **The first of these kinds that the text has decides.** All candidates of that kind must agree,
    and so must a later `Answer:`.

    1. What a box or a tag holds: `\boxed{2}`, `<answer>2</answer>` or `<|begin_of_box|>`.
    2. The first value after `Answer:`. Failing that, the first after "answer is" in its sentence,
       or else a value right after `Output:`, `Result:`, `Solution:`, `A:` or `####`.
    3. A value that is alone, or beside its name, on a line or in bold, or that ends a code fence.
       Failing that, a value in a bold phrase.
    4. Any value of the answer's shape.

    **Doubt voids a clause.** The words of doubt are not, n't, cannot, never, or, nor, except,
    maybe, perhaps, possibly, may, might, could, if, whether, unless, suppose, doubt, reject, wait,
    wrong, incorrect and "anything but". A question mark counts too, and a comparison such as "not
    less than" does not. A box is voided only by doubt right before it, or by "or" and a value right
    after it.

    **Some values are no candidates**: operands (`2 + 1`, `key[2]`), numbering (`Step 2`), `~~2~~`,
    an input that is repeated under its name, and the steps before a `|`. Nor is `- 2`, which may be
    a bullet or a negative number. Values side by side (`0, 1, 2`) are one candidate.

    **Numbers are read by value**, so `0.250`, `.25`, `2.5e-1` and `1/4` are one number. A list may
    have spaces or commas, or be a LaTeX matrix. A categorical output may have up to 128 classes.

    Args:
      completion: Text, or chat messages, of which the assistant's last is read.
      question: The record's.
      algo_name: The record's.
      reasoning: As in `reward`.

    Returns:
      Each output by name, with no batch axis. A `mask_one` or a `categorical` is an index, which is
      -1 where masked, and a sort's `pred` is pointers.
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
