"""What each probe does in a picture. Its type decides, unless the algorithm declares otherwise."""

from collections.abc import Container, Sequence
from typing import Any, NamedTuple

from clrs_data._plot._sample import Sample, shown_name
from clrs_data.specs import Location, Type

MAX_LABELLED_NODES = 20  # With more nodes than this, numbers would overlap, and are left out.
_MAX_PER_ROLE = 4  # Cursors, fills or notes in one picture.


class Roles(NamedTuple):
    """The name of a picture's view, and of the probes in each role that `PictureRoles` lists."""

    view: str
    cursors: Sequence[str]
    fills: Sequence[str]
    notes: Sequence[str]
    pointer: str | None
    label: str | None
    height: str | None
    base: str | None = None
    segments: Sequence[tuple[int, int]] = ()
    hull: bool = False
    network: bool = False
    symbols: Sequence[str] = ()
    shift: Sequence[str] = ()


def roles_of(sample: Sample) -> Roles:
    """The roles of a sample's probes. An output that marks one node is always a cursor."""
    declared = {
        role: _with_shown_names(value, sample.outputs)
        for role, value in sample.declared_roles.items()
    }
    roles = _default_roles(sample)._replace(**declared)

    one_hots = sample.computed_names(Location.NODE, Type.MASK_ONE)
    answers = [name for name in one_hots if name in sample.outputs][:_MAX_PER_ROLE]
    cursors = [name for name in dict.fromkeys([*roles.cursors, *answers]) if name in sample.kinds]
    shows_label = roles.label in sample.kinds and sample.num_nodes <= MAX_LABELLED_NODES
    return roles._replace(cursors=cursors, label=roles.label if shows_label else None)


def first_or_none(names: Sequence[str]) -> str | None:
    """The first name, if there is one."""
    return names[0] if names else None


def _default_roles(sample: Sample) -> Roles:
    """The roles that follow from the probes' locations and types."""
    view = _view_name(sample)
    one_hots = sample.computed_names(Location.NODE, Type.MASK_ONE)
    cursors = [name for name in one_hots if name in sample.hints]
    fills = sample.computed_names(Location.NODE, Type.MASK, Type.CATEGORICAL)
    note_types = (Type.SCALAR, Type.MASK, Type.CATEGORICAL)
    notes = sample.input_names(Location.GRAPH, *note_types)
    notes += sample.computed_names(Location.GRAPH, *note_types)
    pointers = sample.computed_names(Location.NODE, Type.POINTER)
    arrows = [name for name in pointers if name != "pred_h"]
    return Roles(
        view,
        cursors=cursors[:_MAX_PER_ROLE],
        fills=fills[:_MAX_PER_ROLE][::-1],  # The first is painted last, over the others.
        notes=notes[:_MAX_PER_ROLE],
        pointer=None if view == "bars" else first_or_none(arrows),
        label=first_or_none(sample.computed_names(Location.NODE, Type.SCALAR)),
        height=first_or_none(sample.input_names(Location.NODE, Type.SCALAR)),
    )


def _view_name(sample: Sample) -> str:
    """The first view that suits the probes, in the order of the table in `plot`."""
    tables = sample.computed_names(Location.EDGE, Type.POINTER, Type.CATEGORICAL, Type.SCALAR)
    node_scalars = sample.input_names(Location.NODE, Type.SCALAR)
    if any(name in sample.outputs for name in tables):
        return "table"
    if sample.input_names(Location.EDGE, Type.SCALAR, Type.MASK):
        return "graph"
    if "x" in node_scalars and "y" in node_scalars:
        return "points"
    if sample.input_names(Location.NODE, Type.CATEGORICAL):
        return "symbols"
    return "bars" if node_scalars else "graph"


def _with_shown_names(declared: object, output_names: Container[str]) -> Any:
    """A declared role's value, with each probe under the name that a `Sample` gives it."""
    if isinstance(declared, tuple | list):
        return tuple(_with_shown_names(item, output_names) for item in declared)
    return shown_name(declared, output_names) if isinstance(declared, str) else declared
