"""Sorting specs."""

from clrs_data.specs._families.notation import (
    GRAPH_CLASS,
    KEYS,
    NODE_ORDER,
    NODE_POINTER,
    ONE_NODE,
    ORDER,
    Kinds,
    each,
    spec,
)
from clrs_data.specs._vocabulary import Spec


def _sort(hints: Kinds) -> Spec:
    return spec(inputs=KEYS, outputs={"pred": NODE_ORDER}, hints=ORDER | hints)


SPECS = {
    "insertion_sort": _sort(each(ONE_NODE, "i", "j")),
    "bubble_sort": _sort(each(ONE_NODE, "i", "j")),
    "heapsort": _sort(
        {
            "parent": NODE_POINTER,
            **each(ONE_NODE, "i", "j", "largest", "heap_size"),
            "phase": GRAPH_CLASS,
        }
    ),
    "quicksort": _sort(each(ONE_NODE, "p", "r", "i", "j")),
}
