"""Greedy. Each function gives its result, and then its probes."""

import numpy as np
from numpy.typing import ArrayLike

from clrs_data.compat.algorithms._recording import Run
from clrs_data.compat.probing import ProbesDict

__all__ = ["activity_selector", "task_scheduling"]


def activity_selector(s: ArrayLike, f: ArrayLike) -> tuple[np.ndarray, ProbesDict]:
    """The most activities that fit, by starts `s` and finishes `f`. The result is their mask."""
    run = Run("activity_selector", s=s, f=f)
    return run["selected"], run.probes


def task_scheduling(d: ArrayLike, w: ArrayLike) -> tuple[np.ndarray, ProbesDict]:
    """The greedy choice of tasks, by deadlines `d` and penalties `w`. The result is their mask."""
    run = Run("task_scheduling", integer_hints=("t",), d=d, w=w)
    return run["selected"], run.probes
