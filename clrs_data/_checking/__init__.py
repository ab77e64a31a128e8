"""Comparing data, and checking algorithms and models."""

from clrs_data._checking._compare import compare, compare_trees
from clrs_data._checking._conformance import check_algorithm
from clrs_data._checking._models import check_model
