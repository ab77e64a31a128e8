"""The words that describe a probe. Their values are dm-clrs's, so the two compare equal."""

import enum
from typing import TypeAlias

import numpy as np


class Stage(enum.StrEnum):
    """When a probe is read: inputs and outputs are `[B, ...]`, hints `[T, B, ...]`."""

    INPUT = "input"
    OUTPUT = "output"
    HINT = "hint"


class Location(enum.StrEnum):
    """What holds a probe's values: each node `[n]`, each pair of nodes `[n, n]`, the graph `[]`."""

    NODE = "node"
    EDGE = "edge"
    GRAPH = "graph"


class Type(enum.StrEnum):
    """What a probe's values mean.

    A `categorical` adds a one-hot axis of classes to its location's shape, and a
    `permutation_pointer` or `soft_pointer` adds an axis of `n` nodes. The others add none.
    """

    SCALAR = "scalar"
    CATEGORICAL = "categorical"
    MASK = "mask"
    MASK_ONE = "mask_one"
    POINTER = "pointer"
    SHOULD_BE_PERMUTATION = "should_be_permutation"
    PERMUTATION_POINTER = "permutation_pointer"
    SOFT_POINTER = "soft_pointer"


class OutputClass(enum.IntEnum):
    """The values in a mask or a categorical. Losses and metrics skip `MASKED` entries."""

    POSITIVE = 1
    NEGATIVE = 0
    MASKED = -1


Spec: TypeAlias = dict[str, tuple[str, str, str]]
"""An algorithm's probes, in order: name to `(Stage, Location, Type)`."""

NODE_AXES: dict[str, int] = {Location.GRAPH: 0, Location.NODE: 1, Location.EDGE: 2}
NODE_INDEX_TYPES = (Type.POINTER, Type.SHOULD_BE_PERMUTATION)


def dtype_of(type_: str) -> np.dtype:
    """The dtype in which probes of this type are delivered."""
    return np.dtype(np.int32 if type_ in NODE_INDEX_TYPES else np.float32)


def names_in(spec: Spec, stage: str) -> list[str]:
    """The names of one stage's probes, in order."""
    return [name for name, (probe_stage, _, _) in spec.items() if probe_stage == stage]
