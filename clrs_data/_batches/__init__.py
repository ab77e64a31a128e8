"""Reshaping a batch: taking it apart, padding it and joining it to others."""

from clrs_data._batches import flat
from clrs_data._batches._dense import to_dense
from clrs_data._batches._joining import concatenate
from clrs_data._batches._jraph import to_jraph
from clrs_data._batches._linked_lists import in_list_order, pointers_to_order
from clrs_data._batches._padding import dense_sample_of, pad, sample_of, unpad
from clrs_data._batches._salsa_layout import salsa_data
from clrs_data._batches.flat import LENGTHS, Flat, is_hint

__all__ = [
    "LENGTHS",
    "Flat",
    "concatenate",
    "dense_sample_of",
    "flat",
    "in_list_order",
    "is_hint",
    "pad",
    "pointers_to_order",
    "salsa_data",
    "sample_of",
    "to_dense",
    "to_jraph",
    "unpad",
]
