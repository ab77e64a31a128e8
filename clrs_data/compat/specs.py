"""The vocabulary and the specs, as plain strings and numbers that any library can store."""

import types
from collections.abc import Mapping

from clrs_data.specs import (
    ALGO_IDX_INPUT_NAME,
    CLRS_30_ALGS,
    CLRS_30_ALGS_SETTINGS,
    SPECS as _SPECS,
    Location as _Location,
    OutputClass as _OutputClass,
    Spec,
    Stage as _Stage,
    Type as _Type,
)

__all__ = [
    "ALGO_IDX_INPUT_NAME",
    "CLRS_30_ALGS",
    "CLRS_30_ALGS_SETTINGS",
    "SPECS",
    "Location",
    "OutputClass",
    "Spec",
    "Stage",
    "Type",
]


class Stage:
    """When a probe is recorded."""

    INPUT = _Stage.INPUT.value
    OUTPUT = _Stage.OUTPUT.value
    HINT = _Stage.HINT.value


class Location:
    """What a probe has one value for."""

    NODE = _Location.NODE.value
    EDGE = _Location.EDGE.value
    GRAPH = _Location.GRAPH.value


class Type:
    """What a probe's values mean."""

    SCALAR = _Type.SCALAR.value
    CATEGORICAL = _Type.CATEGORICAL.value
    MASK = _Type.MASK.value
    MASK_ONE = _Type.MASK_ONE.value
    POINTER = _Type.POINTER.value
    SHOULD_BE_PERMUTATION = _Type.SHOULD_BE_PERMUTATION.value
    PERMUTATION_POINTER = _Type.PERMUTATION_POINTER.value
    SOFT_POINTER = _Type.SOFT_POINTER.value


class OutputClass:
    """The values of a mask."""

    POSITIVE = _OutputClass.POSITIVE.value
    NEGATIVE = _OutputClass.NEGATIVE.value
    MASKED = _OutputClass.MASKED.value


def plain_spec(spec: Mapping[str, tuple[str, str, str]]) -> Spec:
    """A copy of a spec in which our enums are plain strings."""
    return {
        name: (str(stage), str(location), str(type_))
        for name, (stage, location, type_) in spec.items()
    }


SPECS = types.MappingProxyType({name: plain_spec(spec) for name, spec in _SPECS.items()})
