"""Comparing data, and checking an algorithm against its spec."""

from clrs_data._checking._compare import compare, compare_trees
from clrs_data._checking._conformance import check_algorithm

__all__ = ["check_algorithm", "compare", "compare_trees"]
