"""Which probes an algorithm's text shows."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from clrs_data.samplers.engine import Algorithm
from clrs_data.specs import Spec, Stage, names_in


class Layout(NamedTuple):
    name: str
    spec: Spec
    inputs: list[str]
    outputs: list[str]
    trace: dict[str, str]  # Each traced hint, and the probe whose type it is printed in.
    heading: str  # What the question asks for.
    integers: Sequence[str] = ()  # This and the next two are as in `TextLayout`.
    ends_on_trace: bool = False
    step: str = "{}"


def layout_of(algorithm: Algorithm, use_hints: bool) -> Layout:
    spec = algorithm.spec
    declared: dict[str, Any] = dict(algorithm.text_layout)
    traced = declared.pop("trace", ())
    redundant = {"pos", "adj"} if "A" in spec else {"pos"}
    inputs = [name for name in names_in(spec, Stage.INPUT) if name not in redundant]
    outputs = names_in(spec, Stage.OUTPUT)
    trace = {hint: hint for hint in traced} or {
        f"{output}_h": output for output in outputs if f"{output}_h" in names_in(spec, Stage.HINT)
    }
    plain = Layout(algorithm.name, spec, inputs, outputs, {}, ", ".join(outputs), **declared)
    if not (use_hints and trace):
        return plain
    heading = "trace | " + plain.step.format(", ".join(traced or outputs))
    return plain._replace(trace=trace, heading=heading)
