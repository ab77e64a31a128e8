"""Helpers for writing step machines. Ties go to the lowest index."""

from clrs_data.samplers.adjacency import as_graph
from clrs_data.samplers.ops import (
    Deferred,
    fill_past,
    first_case,
    first_min,
    first_true,
    put,
    rounded,
    select,
)

__all__ = [
    "Deferred",
    "as_graph",
    "fill_past",
    "first_case",
    "first_min",
    "first_true",
    "put",
    "rounded",
    "select",
]
