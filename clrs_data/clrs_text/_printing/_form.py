"""What an algorithm's text shows, and in which words. The host and the device print from it."""

import enum
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

from clrs_data._scoring import opened
from clrs_data.samplers.engine import Algorithm
from clrs_data.specs import Feedback, Spec, Stage, Type, names_in

FIRST_STEP, BAR, COMMA = "initial_trace", " | ", ", "
BETWEEN = " ", COMMA  # The entries of a list, and the rows of a matrix.


class Value(NamedTuple):
    """A probe's place in a text."""

    name: str
    type_: str  # That which it is printed as.
    whole: bool = False  # 1.0 is printed as 1.


class Steps(enum.Enum):
    """The place of some of the trace's steps. The middle ones have a comma between them."""

    FIRST, MIDDLE, LAST = range(3)


Template: TypeAlias = list[str | Value | Steps]


class TextForm(NamedTuple):
    name: str
    spec: Spec
    inputs: list[str]
    outputs: list[str]
    trace: dict[str, str]  # Each traced hint, and the probe whose type it is printed in.
    heading: str  # What the question asks for.
    vectors: Sequence[str] = ()  # The inputs whose last axis is not over nodes.
    integers: Sequence[str] = ()  # This and the next two are as in `TextLayout`.
    ends_on_trace: bool = False
    step: str = "{}"

    @property
    def question(self) -> Template:
        given: list[Template] = [
            [f"{name}: ", Value(name, self.spec[name][2], name in self.integers)]
            for name in self.inputs
        ]
        given += [[f"{FIRST_STEP}: ", Steps.FIRST]] if self.trace else []
        return [f"{self.name}:\n", *_listed(given), f"\n{self.heading}:\n"]

    @property
    def one_step(self) -> Template:
        before, after = self.step.format("\0").split("\0")
        values = ([Value(hint, self.spec[like][2])] for hint, like in self.trace.items())
        return [before, *_listed(values), after]

    @property
    def final(self) -> Template:
        if self.trace and self.ends_on_trace:
            return [Steps.LAST]
        return _listed([Value(name, self.spec[name][2])] for name in self.outputs)

    @property
    def answer(self) -> Template:
        working: Template = [Steps.MIDDLE, BAR] if self.trace else []
        return [*working, *self.final, "\n\n"]

    @property
    def keys(self) -> Value | None:
        """What a permutation lists, if not the nodes' numbers."""
        if "key" in self.inputs and self.spec["key"][2] == Type.SCALAR:
            return Value("key", Type.SCALAR, "key" in self.integers)
        return None


def text_form_of(algorithm: Algorithm, use_hints: bool) -> TextForm:
    spec = algorithm.spec
    declared: dict[str, Any] = dict(algorithm.text_layout)
    traced = declared.pop("trace", ())
    redundant = {"pos", "adj"} if "A" in spec else {"pos"}
    inputs = [name for name in names_in(spec, Stage.INPUT) if name not in redundant]
    outputs = names_in(spec, Stage.OUTPUT)
    trace = {hint: hint for hint in traced} or {
        f"{output}_h": output for output in outputs if f"{output}_h" in names_in(spec, Stage.HINT)
    }
    declared["vectors"] = algorithm.vector_inputs
    plain = TextForm(algorithm.name, spec, inputs, outputs, {}, COMMA.join(outputs), **declared)
    if not (use_hints and trace):
        return plain
    heading = f"trace{BAR}{plain.step.format(COMMA.join(traced or outputs))}"
    return plain._replace(trace=trace, heading=heading)


def data_of(batch: Feedback) -> dict[str, Any]:
    """Each probe's values. A permutation that was made a cycle is pointers again."""
    probes = {p.name: p for p in (*batch.features.inputs, *batch.features.hints, *batch.outputs)}
    return {
        name: opened(probe.data, probes[f"{name}_mask"].data)
        if probe.type_ == Type.PERMUTATION_POINTER and f"{name}_mask" in probes
        else probe.data
        for name, probe in probes.items()
    }


def _listed(items: Iterable[Sequence[str | Value | Steps]]) -> Template:
    return [piece for item in items for piece in (COMMA, *item)][1:]
