"""The conformance check for your own algorithms, which the built-in ones also pass."""

from clrs_data._checking import check_algorithm

__all__ = ["check_algorithm"]
