"""What an algorithm's values must look like, for each location and type of probe."""

import numpy as np

from clrs_data.specs._nodes import count_node_axes
from clrs_data.specs._vocabulary import Location, OutputClass, Type

_SOFT = (Type.PERMUTATION_POINTER, Type.SOFT_POINTER)


def probe_fault(value: np.ndarray, location: str, type_: str, n: int) -> str | None:
    """What is wrong with one value as an algorithm returns it, if anything."""
    if type_ == Type.MASK_ONE and location != Location.NODE:
        return f"is a mask_one on the {location}, but only nodes can have one"
    shape = () if type_ == Type.MASK_ONE else (n,) * count_node_axes(location, type_)
    wanted = [str(size) for size in shape]
    if type_ == Type.CATEGORICAL:
        wanted.append("classes")
    if value.shape[: len(shape)] != shape or value.ndim != len(wanted):
        return (
            f"has shape {list(value.shape)}, but a {location} {type_} is given as "
            f"[{', '.join(wanted)}]"
        )
    is_valid, rule = _valid_entries(value, type_, n)
    if is_valid.all():
        return None
    place = np.argwhere(~is_valid)[0].tolist()
    where = f" at {place}" if place else ""
    return f"is {value[*place].tolist()}{where}, which is not {rule}"


def _valid_entries(value: np.ndarray, type_: str, n: int) -> tuple[np.ndarray, str]:
    """Which entries follow the rule of their type, and that rule in words."""
    if type_ == Type.SCALAR:
        return np.abs(value.astype(float)) <= np.finfo(np.float32).max, "a finite float32"
    if type_ == Type.MASK:
        return np.isin(value, list(OutputClass)), "0, 1 or -1 for masked"
    if type_ == Type.CATEGORICAL:
        one_class = np.count_nonzero(value, axis=-1) == 1
        is_masked = (value == OutputClass.MASKED).any(-1)
        known = np.isin(value, list(OutputClass)).all(-1)
        return known & (one_class | is_masked), "one-hot, or masked with -1"
    if type_ in _SOFT:
        return (value >= 0).all(-1) & np.isclose(value.sum(-1), 1), "a distribution over nodes"
    is_node = np.isin(value, range(n))
    if type_ == Type.SHOULD_BE_PERMUTATION and is_node.all():
        return np.array(_is_chain(value.astype(int))), "one chain of predecessors through all nodes"
    return is_node, f"a node from 0 to {n - 1}"


def _is_chain(predecessor: np.ndarray) -> bool:
    """Whether the walk from the node that nothing follows visits all, and ends on a self loop."""
    node = np.bincount(predecessor, minlength=len(predecessor)).argmin()
    seen = set()
    while node not in seen:
        seen.add(node)
        node = predecessor[node]
    return len(seen) == len(predecessor) and predecessor[node] == node
