"""What an algorithm's text shows, and in which words. The host and the device print from it."""

import enum
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from clrs_data._scoring import opened
from clrs_data.samplers.engine import Algorithm
from clrs_data.specs import AnyArray, Feedback, Spec, Stage, Type, names_in

FIRST_STEP = "initial_trace"
BAR = " | "  # Between the trace and the final answer.
COMMA = ", "  # Between inputs, outputs, steps, and the rows of a matrix.
SPACE = " "  # Between the entries of a list.


class Value(NamedTuple):
    """A probe's place in a template.

    Attributes:
      name: The probe's name.
      type_: The type that it is printed as. A traced hint takes that of its output.
      whole: Whether 1.0 is printed as 1.
    """

    name: str
    type_: str
    whole: bool = False


class Steps(enum.Enum):
    """The place of some of the trace's steps. The middle ones have a comma between them."""

    FIRST = enum.auto()
    MIDDLE = enum.auto()
    LAST = enum.auto()


Piece: TypeAlias = str | Value | Steps
Template: TypeAlias = list[Piece]
"""A text with holes: fixed words, and the places of probes and of steps."""


class TextForm(NamedTuple):
    """The templates of an algorithm's question and answer, with hints or without.

    Attributes:
      name: The algorithm's name.
      spec: Its probes.
      inputs: The inputs that the question shows.
      outputs: The outputs that the answer shows.
      trace: Each hint that a step shows, and the probe whose type it is printed in.
      heading: The question's last line, which names what is asked for.
      vectors: The inputs whose last axis is not over nodes.
      integers: The scalar inputs that are printed without a decimal point.
      ends_on_trace: Whether the last step stands in for the outputs.
      step: The words around one step's values, such as "({})".
    """

    name: str
    spec: Spec
    inputs: list[str]
    outputs: list[str]
    trace: dict[str, str]
    heading: str
    vectors: Sequence[str] = ()
    integers: Sequence[str] = ()
    ends_on_trace: bool = False
    step: str = "{}"

    @property
    def question(self) -> Template:
        """The algorithm's name, a line of inputs and any first step, and the heading."""
        given: list[Template] = [
            [f"{name}: ", Value(name, self.type_of(name), whole=name in self.integers)]
            for name in self.inputs
        ]
        if self.trace:
            given.append([f"{FIRST_STEP}: ", Steps.FIRST])
        return [f"{self.name}:\n", *_join_with_commas(given), f"\n{self.heading}:\n"]

    @property
    def one_step(self) -> Template:
        """One row of the traced hints."""
        before, after = self.step.format("\0").split("\0")
        values = ([Value(hint, self.type_of(like))] for hint, like in self.trace.items())
        return [before, *_join_with_commas(values), after]

    @property
    def final(self) -> Template:
        """The answer without the steps that lead to it."""
        if self.trace and self.ends_on_trace:
            return [Steps.LAST]
        return _join_with_commas([Value(name, self.type_of(name))] for name in self.outputs)

    @property
    def answer(self) -> Template:
        """Any middle steps and a bar, then the final answer and a blank line."""
        working: Template = [Steps.MIDDLE, BAR] if self.trace else []
        return [*working, *self.final, "\n\n"]

    @property
    def keys(self) -> Value | None:
        """The input whose values a permutation lists, or None if it lists the nodes' numbers."""
        if "key" in self.inputs and self.type_of("key") == Type.SCALAR:
            return Value("key", Type.SCALAR, whole="key" in self.integers)
        return None

    def type_of(self, name: str) -> str:
        """A probe's type in the spec."""
        _, _, type_ = self.spec[name]
        return type_


def text_form_of(algorithm: Algorithm, use_hints: bool) -> TextForm:
    """The form of an algorithm's text, from its spec and its `text_layout`.

    The question shows each input but `pos`, and `adj` only where there is no `A`. Unless the
    algorithm names other hints, the trace is the hint `x_h` of each output `x`.
    """
    spec = algorithm.spec
    declared = algorithm.text_layout
    redundant = {"pos", "adj"} if "A" in spec else {"pos"}
    outputs = names_in(spec, Stage.OUTPUT)
    without_trace = TextForm(
        name=algorithm.name,
        spec=spec,
        inputs=[name for name in names_in(spec, Stage.INPUT) if name not in redundant],
        outputs=outputs,
        trace={},
        heading=COMMA.join(outputs),
        vectors=algorithm.vector_inputs,
        integers=declared.get("integers", ()),
        ends_on_trace=declared.get("ends_on_trace", False),
        step=declared.get("step", "{}"),
    )

    if declared.get("trace"):
        trace = {hint: hint for hint in declared["trace"]}
        asked_for = list(trace)
    else:
        hints = names_in(spec, Stage.HINT)
        trace = {f"{output}_h": output for output in outputs if f"{output}_h" in hints}
        asked_for = outputs
    if not use_hints or not trace:
        return without_trace
    heading = f"trace{BAR}{without_trace.step.format(COMMA.join(asked_for))}"
    return without_trace._replace(trace=trace, heading=heading)


def data_of(batch: Feedback) -> dict[str, AnyArray]:
    """Each probe's values, by name. A permutation that was made a cycle is pointers again."""
    probes = (*batch.features.inputs, *batch.features.hints, *batch.outputs)
    data = {probe.name: probe.data for probe in probes}
    for probe in probes:
        first_node = f"{probe.name}_mask"
        if probe.type_ == Type.PERMUTATION_POINTER and first_node in data:
            data[probe.name] = opened(probe.data, data[first_node])
    return data


def _join_with_commas(items: Iterable[Sequence[Piece]]) -> Template:
    template: Template = []
    for item in items:
        if template:
            template.append(COMMA)
        template.extend(item)
    return template
