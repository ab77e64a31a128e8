"""Searching specs."""

from clrs_data.specs._families.notation import GRAPH_SCALAR, KEYS, ONE_NODE, ORDER, each, spec

SPECS = {
    "quickselect": spec(
        inputs=KEYS,
        outputs={"median": ONE_NODE},
        hints={
            **ORDER,
            **each(ONE_NODE, "p", "r", "i", "j"),
            **each(GRAPH_SCALAR, "i_rank", "target"),
            "pivot": ONE_NODE,
        },
    ),
    "minimum": spec(
        inputs=KEYS,
        outputs={"min": ONE_NODE},
        hints=ORDER | each(ONE_NODE, "min_h", "i"),
    ),
    "binary_search": spec(
        inputs=KEYS | {"target": GRAPH_SCALAR},
        outputs={"return": ONE_NODE},
        hints=ORDER | each(ONE_NODE, "low", "high", "mid"),
    ),
}
