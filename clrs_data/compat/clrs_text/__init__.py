"""CLRS-Text, under dm-clrs's names."""

from clrs_data.compat.clrs_text import clrs_utils, huggingface_generators

__all__ = ["clrs_utils", "huggingface_generators"]
