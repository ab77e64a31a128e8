"""String matching specs."""

from clrs_data.specs._families.notation import (
    GRAPH_MASK,
    NODE_MASK,
    NODE_POINTER,
    ONE_NODE,
    ORDER,
    STRINGS,
    each,
    spec,
)

SPECS = {
    "naive_string_matcher": spec(
        inputs=STRINGS,
        outputs={"match": ONE_NODE},
        hints=ORDER | each(ONE_NODE, "s", "i", "j"),
    ),
    "kmp_matcher": spec(
        inputs=STRINGS,
        outputs={"match": ONE_NODE},
        hints={
            **ORDER,
            "pi": NODE_POINTER,
            "is_reset": NODE_MASK,
            "k": ONE_NODE,
            "k_reset": GRAPH_MASK,
            "q": ONE_NODE,
            "q_reset": GRAPH_MASK,
            **each(ONE_NODE, "s", "i"),
            "phase": GRAPH_MASK,
        },
    ),
}
