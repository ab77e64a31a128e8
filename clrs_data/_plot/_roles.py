"""What each probe does in a picture. An algorithm may declare otherwise."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from clrs_data._plot._story import Story
from clrs_data.specs import Location, Type

MOST_LABELS = 20  # With more nodes than this, numbers would overlap, and are left out.
_MOST = 4  # Cursors, fills or notes in one picture.


class Roles(NamedTuple):
    """Names of probes, as `PictureRoles` describes them. A frame shows those that it has."""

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


def roles_of(story: Story) -> Roles:
    node, view = Location.NODE, _view(story)
    pointers = [name for name in story.computed(node, Type.POINTER) if name != "pred_h"]
    ones = story.computed(node, Type.MASK_ONE)
    graph_level = Location.GRAPH, Type.SCALAR, Type.MASK, Type.CATEGORICAL
    roles = Roles(
        view,
        cursors=[name for name in ones if name in story.hints][:_MOST],
        fills=story.computed(node, Type.MASK, Type.CATEGORICAL)[:_MOST][::-1],
        notes=[*story.given(*graph_level), *story.computed(*graph_level)][:_MOST],
        pointer=first(pointers) if view != "bars" else None,
        label=first(story.computed(node, Type.SCALAR)),
        height=first(story.given(node, Type.SCALAR)),
    )._replace(**{role: _as_shown(x, story) for role, x in story.algorithm.picture_roles.items()})
    answers = [name for name in ones if name in story.outputs][:_MOST]
    return roles._replace(
        cursors=[name for name in dict.fromkeys([*roles.cursors, *answers]) if name in story.kinds],
        label=roles.label
        if roles.label in story.kinds and story.num_nodes <= MOST_LABELS
        else None,
    )


def first(names: Sequence[str]) -> str | None:
    return names[0] if names else None


def _as_shown(declared: Any, story: Story) -> Any:
    """A role may name the hint `x_h`, which a story knows by its output's name."""
    if isinstance(declared, tuple | list):
        return tuple(_as_shown(each, story) for each in declared)
    stem = declared.removesuffix("_h") if isinstance(declared, str) else declared
    return stem if stem in story.outputs else declared


def _view(story: Story) -> str:
    edge_outputs = story.computed(Location.EDGE, Type.POINTER, Type.CATEGORICAL, Type.SCALAR)
    scalars = story.given(Location.NODE, Type.SCALAR)
    if story.outputs.keys() & edge_outputs:
        return "table"
    if story.given(Location.EDGE, Type.SCALAR, Type.MASK):
        return "graph"
    if {"x", "y"} <= set(scalars):
        return "points"
    if story.given(Location.NODE, Type.CATEGORICAL):
        return "symbols"
    return "bars" if scalars else "graph"
