"""Greedy specs."""

from clrs_data.specs._families.notation import (
    GRAPH_SCALAR,
    NODE_MASK,
    NODE_SCALAR,
    ONE_NODE,
    ORDER,
    each,
    spec,
)

SPECS = {
    "activity_selector": spec(
        inputs=each(NODE_SCALAR, "pos", "s", "f"),
        outputs={"selected": NODE_MASK},
        hints={**ORDER, "selected_h": NODE_MASK, **each(ONE_NODE, "m", "k")},
    ),
    "task_scheduling": spec(
        inputs=each(NODE_SCALAR, "pos", "d", "w"),
        outputs={"selected": NODE_MASK},
        hints={**ORDER, "selected_h": NODE_MASK, "i": ONE_NODE, "t": GRAPH_SCALAR},
    ),
}
