"""The vocabulary and the specs, as plain strings and numbers that any library can store."""

import types
from collections.abc import Mapping
from typing import Any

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


def _constants(members: Any) -> Any:
    values = {member.name: member.value for member in members}
    return type(members.__name__, (), values | {"__doc__": members.__doc__, "__module__": __name__})


def plain(spec: Mapping[str, Any]) -> Spec:
    return {
        name: (str(stage), str(location), str(type_))
        for name, (stage, location, type_) in spec.items()
    }


Stage, Location, Type, OutputClass = map(_constants, (_Stage, _Location, _Type, _OutputClass))
SPECS = types.MappingProxyType({name: plain(spec) for name, spec in _SPECS.items()})
