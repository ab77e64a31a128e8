"""Dynamic programming. Each function gives its result, and then its probes."""

from typing import Any

from clrs_data.compat.algorithms._recording import Out, Run

__all__ = ["lcs_length", "matrix_chain_order", "optimal_bst"]


def matrix_chain_order(p: Any) -> Out:
    """Each chain's split, with matrices counted from 0 and splits from 1."""
    run = Run("matrix_chain_order", p=p)
    return run["s"][1:, 1:], run.probes


def lcs_length(x: Any, y: Any) -> Out:
    """The table of arrows."""
    run = Run("lcs_length", x=x, y=y)
    return run["b"][: len(x), len(x) :].argmax(-1).astype(float), run.probes


def optimal_bst(p: Any, q: Any) -> Out:
    """Each range's root."""
    return Run("optimal_bst", p=p, q=q).giving("root")
