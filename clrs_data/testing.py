"""Checks of your own algorithms and models, for test suites."""

from clrs_data._checking import check_algorithm, check_model

__all__ = ["check_algorithm", "check_model"]
