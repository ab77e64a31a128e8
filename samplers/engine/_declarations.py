"""What an algorithm may declare for the text and the pictures that are made of it."""

from collections.abc import Sequence
from typing import TypedDict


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
