"""Dynamic programming specs."""

from clrs_data.specs._families.notation import (
    EDGE_CLASS,
    EDGE_MASK,
    EDGE_POINTER,
    EDGE_SCALAR,
    NODE_SCALAR,
    ORDER,
    STRINGS,
    each,
    spec,
)

SPECS = {
    "matrix_chain_order": spec(
        inputs=each(NODE_SCALAR, "pos", "p"),
        outputs={"s": EDGE_POINTER},
        hints={**ORDER, "m": EDGE_SCALAR, "s_h": EDGE_POINTER, "msk": EDGE_MASK},
    ),
    "lcs_length": spec(
        inputs=STRINGS,
        outputs={"b": EDGE_CLASS},
        hints={**ORDER, "b_h": EDGE_CLASS, "c": EDGE_SCALAR},
    ),
    "optimal_bst": spec(
        inputs=each(NODE_SCALAR, "pos", "p", "q"),
        outputs={"root": EDGE_POINTER},
        hints={**ORDER, "root_h": EDGE_POINTER, **each(EDGE_SCALAR, "e", "w"), "msk": EDGE_MASK},
    ),
}
