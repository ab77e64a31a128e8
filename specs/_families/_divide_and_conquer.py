"""Maximum subarray specs."""

from clrs_data.specs._families.notation import (
    GRAPH_CLASS,
    GRAPH_SCALAR,
    KEYS,
    ONE_NODE,
    ORDER,
    Kinds,
    each,
    spec,
)


def _subarray(prefix: str) -> Kinds:
    return {f"{prefix}_low": ONE_NODE, f"{prefix}_high": ONE_NODE, f"{prefix}_sum": GRAPH_SCALAR}


SPECS = {
    "find_maximum_subarray": spec(
        inputs=KEYS,
        outputs=each(ONE_NODE, "start", "end"),
        hints={
            **ORDER,
            **each(ONE_NODE, "low", "high", "mid"),
            **_subarray("left"),
            **_subarray("right"),
            **_subarray("cross"),
            **_subarray("ret"),
            **each(ONE_NODE, "i", "j"),
            **each(GRAPH_SCALAR, "sum", "left_x_sum", "right_x_sum"),
            "phase": GRAPH_CLASS,
        },
    ),
    "find_maximum_subarray_kadane": spec(
        inputs=KEYS,
        outputs=each(ONE_NODE, "start", "end"),
        hints={**ORDER, **_subarray("best"), **each(ONE_NODE, "i", "j"), "sum": GRAPH_SCALAR},
    ),
}
