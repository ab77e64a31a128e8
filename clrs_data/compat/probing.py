"""Recording an algorithm's probes in plain Python, and reading them back.

A record is nested dicts: `probes[stage][location][name]` holds a `type_` and its `data`.
"""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

import jax
import numpy as np
from numpy.typing import ArrayLike

from clrs_data._batches import in_list_order
from clrs_data.compat.specs import Location, OutputClass, Spec, Stage, Type
from clrs_data.samplers.transforms import (
    predecessor_to_cyclic_predecessor_and_first as our_cycle_and_first,
)

__all__ = [
    "DataPoint",
    "ProbeError",
    "ProbesDict",
    "array",
    "array_cat",
    "finalize",
    "graph",
    "heap",
    "initialize",
    "mask_one",
    "permutation_matrix_to_predecessor_pointers",
    "predecessor_pointers_to_permutation_matrix",
    "predecessor_to_cyclic_predecessor_and_first",
    "push",
    "split_stages",
    "strings_id",
    "strings_pair",
    "strings_pair_cat",
    "strings_pi",
    "strings_pos",
    "strings_pred",
]

ProbesDict: TypeAlias = dict[str, dict[str, dict[str, dict[str, Any]]]]
_STAGES = (Stage.INPUT, Stage.OUTPUT, Stage.HINT)
_LOCATIONS = (Location.NODE, Location.EDGE, Location.GRAPH)


@jax.tree_util.register_dataclass
@dataclasses.dataclass(repr=False)
class DataPoint:
    """One probe of a batch. Its `data` may be assigned."""

    name: str = dataclasses.field(metadata={"static": True})
    location: str = dataclasses.field(metadata={"static": True})
    type_: str = dataclasses.field(metadata={"static": True})
    data: np.ndarray

    def __repr__(self) -> str:
        return f"DataPoint({self.name!r}, {self.location}, {self.type_}, {np.shape(self.data)})"


class ProbeError(Exception):
    """A record that does not fit its spec, or is used in the wrong order."""


def initialize(spec: Spec) -> ProbesDict:
    """An empty record, with an entry for each probe of the spec."""
    probes: ProbesDict = {stage: {location: {} for location in _LOCATIONS} for stage in _STAGES}
    for name, (stage, location, type_) in spec.items():
        probes[stage][location][name] = {"data": [], "type_": type_}
    return probes


def push(probes: ProbesDict, stage: str, next_probe: Mapping[str, ArrayLike]) -> None:
    """Records the inputs, the outputs or one row of hints."""
    entries = dict(_open_entries(probes, stage))
    missing = sorted(entries.keys() - next_probe.keys())
    if missing:
        raise ProbeError(f"There is no value for {missing}. Push every {stage} together.")
    for name, entry in entries.items():
        entry["data"].append(next_probe[name])


def finalize(probes: ProbesDict) -> None:
    """Turns what was pushed into arrays. Inputs and outputs lose their axes of size one."""
    for stage in _STAGES:
        for _, entry in _open_entries(probes, stage):
            pushed = np.array(entry["data"])
            entry["data"] = pushed if stage == Stage.HINT else pushed.squeeze()


def split_stages(
    probes: ProbesDict, spec: Spec
) -> tuple[list[DataPoint], list[DataPoint], list[DataPoint]]:
    """A finalized record's inputs, outputs and hints, as a batch of one."""
    stages: dict[str, list[DataPoint]] = {stage: [] for stage in _STAGES}
    for name, (stage, location, type_) in spec.items():
        entry = probes.get(stage, {}).get(location, {}).get(name, {})
        if entry.get("type_") != type_:
            raise ProbeError(f"The record has no {location} {type_} {name!r}. Is it this spec's?")
        data = entry.get("data")
        if not isinstance(data, np.ndarray | jax.Array):
            raise ProbeError(f"{name!r} is not an array yet. Call finalize first.")
        _check_values(name, type_, np.asarray(data))
        batched = np.expand_dims(data, axis=1 if stage == Stage.HINT else 0)
        stages[stage].append(DataPoint(name, location, type_, batched))
    return stages[Stage.INPUT], stages[Stage.OUTPUT], stages[Stage.HINT]


def _check_values(name: str, type_: str, data: np.ndarray) -> None:
    """Refuses a mask or a one-hot that holds other values than its type allows."""
    is_one_hot = type_ in (Type.MASK_ONE, Type.CATEGORICAL)
    if (is_one_hot or type_ == Type.MASK) and not np.isin(data, (-1, 0, 1)).all():
        raise ProbeError(f"{name!r} is a {type_}. Give it only 0, 1 and -1.")
    if is_one_hot and (np.count_nonzero(data, axis=-1) != 1).any():
        raise ProbeError(f"{name!r} is a {type_}. Give it one entry that is not 0.")


def _open_entries(probes: ProbesDict, stage: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """The name and entry of each probe of a stage, which must not have been finalized."""
    for entries in probes[stage].values():
        for name, entry in entries.items():
            if not isinstance(entry["data"], list):
                raise ProbeError("The record has been finalized. Start another with initialize.")
            yield name, entry


def array(A_pos: np.ndarray) -> np.ndarray:
    """Each node's predecessor in the order `A_pos`. The first node points to itself."""
    pointers = np.arange(len(A_pos))
    pointers[A_pos[1:]] = A_pos[:-1]
    return pointers


def array_cat(A: np.ndarray, n: int) -> np.ndarray:
    """The classes `A` as one-hots of width `n`."""
    return np.eye(n)[A]


def heap(A_pos: np.ndarray, heap_size: int) -> np.ndarray:
    """Each node's parent in the heap that fills the first `heap_size` slots of `A_pos`."""
    pointers = np.arange(len(A_pos))
    slot = np.arange(1, heap_size)
    pointers[A_pos[slot]] = A_pos[(slot - 1) // 2]
    return pointers


def graph(A: np.ndarray) -> np.ndarray:
    """The edges and the diagonal, as a mask."""
    return np.maximum(A != 0, np.eye(len(A)))


def mask_one(i: int, n: int) -> np.ndarray:
    """The one-hot that marks node `i` of `n`."""
    mask = np.zeros(n)
    mask[i] = 1
    return mask


def strings_id(T_pos: np.ndarray, P_pos: np.ndarray) -> np.ndarray:
    """A mask that is 0 on the first string's nodes, and 1 on the second's."""
    return np.repeat([0.0, 1.0], [len(T_pos), len(P_pos)])


def strings_pair(pair_probe: np.ndarray) -> np.ndarray:
    """A table of two strings as an edge probe, on the edges from the first to the second."""
    rows, columns = pair_probe.shape
    return np.pad(pair_probe.astype(float), ((0, columns), (rows, 0)))


def strings_pair_cat(pair_probe: np.ndarray, nb_classes: int) -> np.ndarray:
    """A table of classes as a one-hot edge probe. One more class masks the other edges."""
    outside = OutputClass.MASKED * (1 - strings_pair(np.ones(pair_probe.shape)))
    classes = [strings_pair(pair_probe == value) for value in range(nb_classes)]
    return np.dstack([*classes, outside])


def strings_pi(T_pos: np.ndarray, P_pos: np.ndarray, pi: np.ndarray) -> np.ndarray:
    """The pointers `pi` within the second string. The first's nodes point to themselves."""
    return np.append(np.arange(len(T_pos)), len(T_pos) + pi)


def strings_pos(T_pos: np.ndarray, P_pos: np.ndarray) -> np.ndarray:
    """Positions, each divided by its string's length."""
    return np.append(T_pos / len(T_pos), P_pos / len(P_pos))


def strings_pred(T_pos: np.ndarray, P_pos: np.ndarray) -> np.ndarray:
    """Each node's predecessor within its string."""
    return np.append(array(T_pos), len(T_pos) + array(P_pos))


def predecessor_pointers_to_permutation_matrix(pointers: ArrayLike) -> np.ndarray:
    """The matrix whose row i marks the i-th node of the list that `pointers` `[..., n]` link."""
    order = in_list_order(np.asarray(pointers).astype(int))
    return np.eye(order.shape[-1], dtype=np.float32)[order]


def permutation_matrix_to_predecessor_pointers(perm: ArrayLike) -> np.ndarray:
    """The inverse of `predecessor_pointers_to_permutation_matrix`."""
    order = np.asarray(perm).argmax(-1)
    return np.apply_along_axis(array, -1, order).astype(np.float32)


def predecessor_to_cyclic_predecessor_and_first(
    pointers: Any,
) -> tuple[np.ndarray, np.ndarray]:
    """A list `[..., n]` as a one-hot cycle `[..., n, n]`, and a mask of its first node."""
    cycle, first = our_cycle_and_first(pointers)
    return np.array(cycle), np.array(first)
