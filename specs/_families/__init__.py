"""The probes of dm-clrs's 32 algorithms, by family."""

import types

from clrs_data.specs._families import (
    _divide_and_conquer,
    _dynamic_programming,
    _geometry,
    _graphs,
    _greedy,
    _searching,
    _sorting,
    _strings,
)

_FAMILIES = (
    _sorting,
    _searching,
    _divide_and_conquer,
    _dynamic_programming,
    _greedy,
    _graphs,
    _strings,
    _geometry,
)

SPECS = types.MappingProxyType(
    {name: spec for family in _FAMILIES for name, spec in family.SPECS.items()}
)
