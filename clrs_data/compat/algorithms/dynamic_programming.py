"""Dynamic programming. Each function gives its result, and then its probes."""

import numpy as np
from numpy.typing import ArrayLike

from clrs_data.compat.algorithms._recording import Run
from clrs_data.compat.probing import ProbesDict

__all__ = ["lcs_length", "matrix_chain_order", "optimal_bst"]


def matrix_chain_order(p: ArrayLike) -> tuple[np.ndarray, ProbesDict]:
    """The cheapest way to multiply matrices of the dimensions `p`.

    The result is each chain's split, with matrices counted from 0 and splits from 1.
    """
    run = Run("matrix_chain_order", p=p)
    return run["s"][1:, 1:], run.probes


def lcs_length(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, ProbesDict]:
    """The longest common subsequence of two strings. The result is the table of arrows."""
    run = Run("lcs_length", x=x, y=y)
    arrows = run["b"][: len(x), len(x) :].argmax(-1)
    return arrows.astype(float), run.probes


def optimal_bst(p: ArrayLike, q: ArrayLike) -> tuple[np.ndarray, ProbesDict]:
    """The best search tree for keys' and gaps' probabilities. The result is each range's root."""
    run = Run("optimal_bst", p=p, q=q)
    return run["root"], run.probes
