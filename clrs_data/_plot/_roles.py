"""What each probe does in a picture. All that varies by algorithm is in `_CHOICES`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from clrs_data._plot._story import Story
from clrs_data.specs import Location, Type

MOST_LABELS = 20  # With more nodes than this, numbers would overlap, and are left out.
_MOST = 4  # Cursors, fills or notes in one picture.


class Roles(NamedTuple):
    """Names of probes. A frame shows those that it has."""

    view: str
    cursors: Sequence[str]  # Single nodes, each with its own mark.
    fills: Sequence[str]  # Masks and classes that colour nodes; later ones cover earlier ones.
    notes: Sequence[str]  # Graph-level values, written under the title.
    pointer: str | None  # Drawn as arrows.
    label: str | None  # Numbers written beside the nodes.
    height: str | None  # Where bars end.
    base: str | None = None  # Where bars start, if not at zero.
    segments: Sequence[tuple[int, int]] = ()  # Points that are joined.
    hull: bool = False  # The filled points are the corners of a convex polygon.
    network: bool = False  # The nodes are a source, two sides and a sink, and stand in columns.
    symbols: Sequence[str] = ()  # What a table writes for each class.
    shift: Sequence[str] = ()  # How far the second string has slid along the first.


_ONE_EDGE = {"cursors": ("u", "v")}
_MATCHER = {"shift": ("s", "match")}
_CHOICES: dict[str, dict[str, Any]] = {
    "activity_selector": {"base": "s", "height": "f"},
    "articulation_points": _ONE_EDGE | {"label": "low"},
    "bipartite_matching": {"network": True, "label": None},
    "bridges": _ONE_EDGE | {"label": "low"},
    "dag_shortest_paths": _ONE_EDGE,
    "dfs": _ONE_EDGE,
    "find_maximum_subarray": {"cursors": ("low", "mid", "high"), "notes": ("phase", "ret_sum")},
    "graham_scan": {"hull": True, "label": None, "pointer": None},
    "jarvis_march": {"hull": True},
    "kmp_matcher": _MATCHER,
    "lcs_length": {"symbols": "↖↑←"},
    "mst_kruskal": _ONE_EDGE,
    "naive_string_matcher": _MATCHER,
    "quickselect": {"cursors": ("p", "r", "j", "pivot"), "notes": ()},
    "segments_intersect": {"segments": ((0, 1), (2, 3))},
    "strongly_connected_components": _ONE_EDGE,
    "task_scheduling": {"height": "w", "label": "d"},
    "topological_sort": _ONE_EDGE,
}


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
    )._replace(**_CHOICES.get(story.name, {}))
    answers = [name for name in ones if name in story.outputs][:_MOST]
    return roles._replace(
        cursors=[name for name in dict.fromkeys([*roles.cursors, *answers]) if name in story.kinds],
        label=roles.label
        if roles.label in story.kinds and story.num_nodes <= MOST_LABELS
        else None,
    )


def first(names: Sequence[str]) -> str | None:
    return names[0] if names else None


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
