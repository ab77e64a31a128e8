"""Geometry. Each function gives its result, and then its probes."""

from typing import Any

from clrs_data.compat.algorithms._recording import Out, Run

__all__ = ["graham_scan", "jarvis_march", "segments_intersect"]


def segments_intersect(xs: Any, ys: Any) -> Out:
    """1 if the segments meet, and 0 if not."""
    return Run("segments_intersect", x=xs, y=ys).giving("intersect")


def graham_scan(xs: Any, ys: Any) -> Out:
    """A mask of the hull's corners."""
    return Run("graham_scan", x=xs, y=ys).giving("in_hull")


def jarvis_march(xs: Any, ys: Any) -> Out:
    """A mask of the hull's corners."""
    return Run("jarvis_march", x=xs, y=ys).giving("in_hull")
