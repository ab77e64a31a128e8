"""What an algorithm may declare for the text, the pictures and the manual that are made of it."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias, TypedDict

from clrs_data.specs import Spec

Probes: TypeAlias = dict[str, Any]
"""Values by the name of their probe: arrays, numbers, graphs or deferred hints."""


class Description(TypedDict, total=False):
    """An algorithm in plain words, for prompts and for the manual."""

    task: str  # What is asked, as an instruction.
    step: str  # What happens from one row to the next.
    trace: str  # The rule that settles every step of the text: the first, each later one, ties.
    probes: Mapping[str, str]  # What each holds. A hint `x_h` is by default the output `x` so far.


_USUAL_MEANINGS = {
    "pos": "each node's index, divided by the number of nodes",
    "pred_h": "the node before each in the array; the first points to itself",
    "key": "the array's values",
    "A": "the matrix of edge weights, in which A[u][v] is the edge from u to v, and 0 is no edge",
    "adj": "1 on each edge, and on the diagonal",
    "s": "the source node",
}


def meanings_of(spec: Spec, description: Description) -> dict[str, str]:
    """What each probe holds, in words, where the description or a usual name tells."""
    so_far = {f"{name}_h": f"{name} so far" for name in spec}
    known = so_far | _USUAL_MEANINGS | dict(description.get("probes", {}))
    return {name: known[name] for name in spec if name in known}


class TextLayout(TypedDict, total=False):
    """How CLRS-Text departs from printing every input, and tracing each output `x` by `x_h`."""

    integers: Sequence[str]  # Scalar inputs that are printed without a decimal point.
    trace: Sequence[str]  # Hints that are traced in place of the outputs' own.
    ends_on_trace: bool  # The last step of the trace stands in for the outputs.
    step: str  # The form of one step, such as "({})".


class PictureRoles(TypedDict, total=False):
    """What probes do in a picture, where their types do not tell."""

    cursors: Sequence[str]  # Single nodes, each with its own mark.
    fills: Sequence[str]  # Masks and classes that colour nodes; later ones cover earlier ones.
    notes: Sequence[str]  # Graph-level values, written under the title.
    pointer: str | None  # Drawn as arrows.
    label: str | None  # Numbers written beside the nodes.
    height: str | None  # Where bars end.
    base: str | None  # Where bars start, if not at zero.
    segments: Sequence[tuple[int, int]]  # Points that are joined.
    hull: bool  # The filled points are the corners of a convex polygon.
    network: bool  # The nodes are a source, two sides and a sink, and stand in columns.
    symbols: Sequence[str]  # What a table writes for each class.
    shift: Sequence[str]  # How far the second string has slid along the first.
