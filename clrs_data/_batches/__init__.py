"""Reshaping a batch: taking it apart, padding it and joining it to others."""

from clrs_data._batches import flat
from clrs_data._batches._linked_lists import in_list_order
from clrs_data._batches._sample import sample_of
from clrs_data._batches.flat import LENGTHS, Flat, is_hint

__all__ = ["LENGTHS", "Flat", "flat", "in_list_order", "is_hint", "sample_of"]
