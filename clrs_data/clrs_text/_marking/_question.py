"""A record's question, read back into its problem."""

from typing import NamedTuple

import numpy as np

from clrs_data.clrs_text._marking._items import items_in
from clrs_data.clrs_text._printing import FIRST_STEP, TextForm, text_form_of
from clrs_data.samplers.algorithms import registry
from clrs_data.specs import Location, Type


class Question(NamedTuple):
    layout: TextForm
    inputs: dict[str, np.ndarray]  # As printed: a one-hot is its index.
    num_nodes: int


def read_question(algo_name: str, question: str) -> Question:
    if not isinstance(question, str):
        raise TypeError(f"question must be a record's 'question', got {type(question).__name__}.")
    layout = text_form_of(registry.lookup(algo_name), use_hints=f"{FIRST_STEP}:" in question)
    given = {item.label: item for item in items_in(question) if item.values}
    if missing := [name for name in layout.inputs if name not in given]:
        raise ValueError(
            f"The question lacks {algo_name}'s inputs {missing}. Pass the record's own."
        )
    inputs, num_nodes = {}, 0
    for name in layout.inputs:
        (_, location, type_), (values, rows, *_) = layout.spec[name], given[name]
        is_matrix = location == Location.EDGE or len(rows or ()) > 1
        inputs[name] = np.reshape(values, (len(rows), -1) if rows and is_matrix else rows or ())
        if location != Location.GRAPH and type_ != Type.MASK_ONE:
            num_nodes = len(inputs[name])
    return Question(layout, inputs, num_nodes)


def problem_text(question: str) -> str:
    """The algorithm and its inputs, which are the same with hints and without."""
    return question.rstrip().rpartition("\n")[0].partition(f", {FIRST_STEP}:")[0]
