"""Reads the order of the nodes off their predecessors, on the host."""

import numpy as np


def in_list_order(predecessors: np.ndarray) -> np.ndarray:
    """The nodes of each list from first to last, `[N, n]`. The first node points to itself."""
    count, n = predecessors.shape
    lists = np.arange(count)
    is_last = np.ones((count, n), bool)
    is_last[lists[:, None], predecessors] = False
    order = np.empty((count, n), int)
    node = is_last.argmax(axis=1)
    for place in reversed(range(n)):
        order[:, place] = node
        node = predecessors[lists, node]
    return order
