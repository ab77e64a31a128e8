"""The probes of the 32 built-in algorithms, by family."""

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

FAMILIES = {
    "sorting": _sorting.SPECS,
    "searching": _searching.SPECS,
    "divide_and_conquer": _divide_and_conquer.SPECS,
    "dynamic_programming": _dynamic_programming.SPECS,
    "greedy": _greedy.SPECS,
    "graphs": _graphs.SPECS,
    "strings": _strings.SPECS,
    "geometry": _geometry.SPECS,
}

SPECS = types.MappingProxyType(
    {name: spec for family in FAMILIES.values() for name, spec in family.items()}
)
