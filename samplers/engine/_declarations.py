"""What an algorithm may declare for the text, the pictures and the manual that are made of it."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias, TypedDict

from clrs_data.specs import Spec

Probes: TypeAlias = dict[str, Any]
"""Values by the name of their probe: arrays, numbers, graphs or deferred hints."""


class Description(TypedDict, total=False):
    """An algorithm in plain words, for prompts and for the manual.

    Attributes:
      task: What is asked, as an instruction.
      step: What happens from one row to the next.
      trace: The rule that settles every step of the text: the first, each later one, ties.
      probes: What each holds. A hint `x_h` is by default the output `x` so far.
    """

    task: str
    step: str
    trace: str
    probes: Mapping[str, str]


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
    """How CLRS-Text departs from printing every input, and tracing each output `x` by `x_h`.

    Attributes:
      integers: Scalar inputs that are printed without a decimal point.
      trace: Hints that are traced in place of the outputs' own.
      ends_on_trace: The last step of the trace stands in for the outputs.
      step: The form of one step, such as "({})".
    """

    integers: Sequence[str]
    trace: Sequence[str]
    ends_on_trace: bool
    step: str


class PictureRoles(TypedDict, total=False):
    """What probes do in a picture, where their types do not tell.

    Attributes:
      cursors: Single nodes, each with its own mark.
      fills: Masks and classes that colour nodes; later ones cover earlier ones.
      notes: Graph-level values, written under the title.
      pointer: Drawn as arrows.
      label: Numbers written beside the nodes.
      height: Where bars end.
      base: Where bars start, if not at zero.
      segments: Points that are joined.
      hull: The filled points are the corners of a convex polygon.
      network: The nodes are a source, two sides and a sink, and stand in columns.
      symbols: What a table writes for each class.
      shift: How far the second string has slid along the first.
    """

    cursors: Sequence[str]
    fills: Sequence[str]
    notes: Sequence[str]
    pointer: str | None
    label: str | None
    height: str | None
    base: str | None
    segments: Sequence[tuple[int, int]]
    hull: bool
    network: bool
    symbols: Sequence[str]
    shift: Sequence[str]
