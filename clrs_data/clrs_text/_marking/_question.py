"""A record's question read back into its problem, and the form that its answer must have."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from clrs_data.clrs_text._marking._items import NUMBER, items_in
from clrs_data.clrs_text._printing import FIRST_STEP, TextForm, text_form_of
from clrs_data.samplers.algorithms import registry
from clrs_data.specs import NODE_AXES, Location, Type


class Part(NamedTuple):
    """One of the probes that an answer or a step gives."""

    name: str
    shape: tuple[int, ...]  # As printed: a one-hot is one number.
    is_integer: bool  # Whether all its numbers are integers.


class AnswerForm(NamedTuple):
    """All that is known of an answer before it is read."""

    parts: Sequence[Part]
    step: Sequence[Part]  # The parts of one step. Empty if no trace is asked for.
    step_words: Sequence[str]  # What a step prints around its values, as `swap` in "swap(1, 2)".
    names: Sequence[str]  # The probes' names, which may stand beside their values.
    inputs: Mapping[str, np.ndarray]  # The question's values, which a completion may repeat.


class Question(NamedTuple):
    """A problem as its text shows it."""

    layout: TextForm
    inputs: dict[str, np.ndarray]  # As printed: a one-hot is its index.
    num_nodes: int

    def parts(self, names: Iterable[str]) -> list[Part]:
        """How the probes of these names are printed."""
        parts = []
        for name in names:
            _, location, type_ = self.layout.spec[name]
            axes = 0 if type_ == Type.MASK_ONE else NODE_AXES[location]
            whole = type_ not in (Type.SCALAR, Type.SHOULD_BE_PERMUTATION)
            parts.append(Part(name, (self.num_nodes,) * axes, whole))
        return parts

    @property
    def form(self) -> AnswerForm:
        """The form of this question's answer."""
        layout = self.layout
        final = layout.trace if layout.ends_on_trace and layout.trace else layout.outputs
        step = self.parts(layout.trace.values())
        literals = " ".join(piece for piece in layout.one_step if isinstance(piece, str))
        words = words_between_values(literals)
        names = [*layout.outputs, *layout.trace]
        return AnswerForm(self.parts(final), step, words, names, self.inputs)


def words_between_values(steps: str) -> list[str]:
    """The words and signs in steps, apart from numbers, brackets and commas."""
    return sorted(set(re.findall(r"[^][(),\s]+", NUMBER.sub(" ", steps))))


def read_question(algo_name: str, question: str) -> Question:
    """The problem that a record's `question` states."""
    if not isinstance(question, str):
        raise TypeError(f"question must be a record's 'question', got {type(question).__name__}.")
    layout = text_form_of(registry.lookup(algo_name), use_hints=f"{FIRST_STEP}:" in question)
    given = {item.name: item for item in items_in(question) if item.values}
    missing = [name for name in layout.inputs if name not in given]
    if missing:
        raise ValueError(
            f"The question lacks {algo_name}'s inputs {missing}. Pass the record's own."
        )
    inputs = {}
    num_nodes = 0
    for name in layout.inputs:
        _, location, type_ = layout.spec[name]
        rows = given[name].row_lengths or []
        is_matrix = location == Location.EDGE or len(rows) > 1
        inputs[name] = np.reshape(given[name].values, (len(rows), -1) if is_matrix else rows)
        if location != Location.GRAPH and type_ != Type.MASK_ONE:
            num_nodes = len(inputs[name])
    return Question(layout, inputs, num_nodes)
