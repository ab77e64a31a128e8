"""Geometry specs."""

from clrs_data.specs._families.notation import (
    GRAPH_CLASS,
    GRAPH_MASK,
    NODE_MASK,
    NODE_POINTER,
    NODE_SCALAR,
    ONE_NODE,
    ORDER,
    each,
    spec,
)

_POINTS = each(NODE_SCALAR, "pos", "x", "y")

SPECS = {
    "segments_intersect": spec(
        inputs=_POINTS,
        outputs={"intersect": GRAPH_MASK},
        hints={**each(ONE_NODE, "i", "j", "k"), "dir": NODE_SCALAR, "on_seg": NODE_MASK},
    ),
    "graham_scan": spec(
        inputs=_POINTS,
        outputs={"in_hull": NODE_MASK},
        hints={
            "best": ONE_NODE,
            "atans": NODE_SCALAR,
            "in_hull_h": NODE_MASK,
            "stack_prev": NODE_POINTER,
            **each(ONE_NODE, "last_stack", "i"),
            "phase": GRAPH_CLASS,
        },
    ),
    "jarvis_march": spec(
        inputs=_POINTS,
        outputs={"in_hull": NODE_MASK},
        hints={
            **ORDER,
            "in_hull_h": NODE_MASK,
            **each(ONE_NODE, "best", "last_point", "endpoint", "i"),
            "phase": GRAPH_CLASS,
        },
    ),
}
