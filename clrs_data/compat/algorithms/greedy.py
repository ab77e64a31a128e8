"""Greedy. Each function gives its result, and then its probes."""

from typing import Any

from clrs_data.compat.algorithms._recording import Out, Run

__all__ = ["activity_selector", "task_scheduling"]


def activity_selector(s: Any, f: Any) -> Out:
    """A mask of the chosen activities."""
    return Run("activity_selector", s=s, f=f).giving("selected")


def task_scheduling(d: Any, w: Any) -> Out:
    """A mask of the chosen tasks."""
    return Run("task_scheduling", whole=("t",), d=d, w=w).giving("selected")
