"""Strings. Each function gives its result, and then its probes."""

from numpy.typing import ArrayLike

from clrs_data.compat.algorithms._recording import Run
from clrs_data.compat.probing import ProbesDict

__all__ = ["kmp_matcher", "naive_string_matcher"]


def naive_string_matcher(T: ArrayLike, P: ArrayLike) -> tuple[int, ProbesDict]:
    """The search for `P` at every shift. The result is where it first occurs in `T`, as it must."""
    run = Run("naive_string_matcher", text=T, pattern=P)
    return run.marked_node("match"), run.probes


def kmp_matcher(T: ArrayLike, P: ArrayLike) -> tuple[int, ProbesDict]:
    """Knuth, Morris and Pratt's search. The result is where `P` first occurs in `T`, as it must."""
    run = Run("kmp_matcher", text=T, pattern=P)
    return run.marked_node("match"), run.probes
