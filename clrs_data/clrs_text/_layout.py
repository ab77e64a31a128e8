"""Which probes an algorithm's text shows. All that varies by algorithm is in `_QUIRKS`."""

from typing import NamedTuple

from clrs_data.samplers.engine import Algorithm
from clrs_data.specs import Spec, Stage, names_in


class _Quirks(NamedTuple):
    integers: tuple[str, ...] = ()  # Scalar inputs that are printed without a decimal point.
    trace: tuple[str, ...] = ()  # Hints that are traced in place of the outputs' own.
    ends_on_trace: bool = False  # The last step of the trace stands in for the outputs.
    step: str = "{}"


_UNWEIGHTED = _Quirks(integers=("A",))
_QUIRKS = {
    "articulation_points": _UNWEIGHTED,
    "bfs": _UNWEIGHTED,
    "binary_search": _Quirks(trace=("low", "high"), ends_on_trace=True, step="({})"),
    "bridges": _UNWEIGHTED,
    "dfs": _UNWEIGHTED,
    "find_maximum_subarray_kadane": _Quirks(
        trace=("best_low", "best_high"), ends_on_trace=True, step="({})"
    ),
    "kmp_matcher": _Quirks(trace=("s",)),
    "naive_string_matcher": _Quirks(trace=("s",)),
    "quickselect": _Quirks(trace=("pivot",), ends_on_trace=True),
    "task_scheduling": _Quirks(integers=("d",)),
    "topological_sort": _UNWEIGHTED,
}


class Layout(NamedTuple):
    name: str
    spec: Spec
    inputs: list[str]
    outputs: list[str]
    trace: dict[str, str]  # Each traced hint, and the probe whose type it is printed in.
    heading: str  # What the question asks for.
    quirks: _Quirks


def layout_of(algorithm: Algorithm, use_hints: bool) -> Layout:
    spec, quirks = algorithm.spec, _QUIRKS.get(algorithm.name, _Quirks())
    redundant = {"pos", "adj"} if "A" in spec else {"pos"}
    inputs = [name for name in names_in(spec, Stage.INPUT) if name not in redundant]
    outputs = names_in(spec, Stage.OUTPUT)
    trace = {hint: hint for hint in quirks.trace} or {
        f"{output}_h": output for output in outputs if f"{output}_h" in names_in(spec, Stage.HINT)
    }
    if not (use_hints and trace):
        return Layout(algorithm.name, spec, inputs, outputs, {}, ", ".join(outputs), quirks)
    heading = "trace | " + quirks.step.format(", ".join(quirks.trace or outputs))
    return Layout(algorithm.name, spec, inputs, outputs, trace, heading, quirks)
