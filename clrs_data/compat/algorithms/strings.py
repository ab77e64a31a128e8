"""Strings. Each function gives its result, and then its probes."""

from typing import Any

from clrs_data.compat.algorithms._recording import Out, Run

__all__ = ["kmp_matcher", "naive_string_matcher"]


def naive_string_matcher(T: Any, P: Any) -> Out:
    """Where `P` first occurs in `T`, as it must."""
    return Run("naive_string_matcher", text=T, pattern=P).giving("match")


def kmp_matcher(T: Any, P: Any) -> Out:
    """Where `P` first occurs in `T`, as it must."""
    return Run("kmp_matcher", text=T, pattern=P).giving("match")
