"""Geometry. Each function gives its result, and then its probes."""

import numpy as np
from numpy.typing import ArrayLike

from clrs_data.compat.algorithms._recording import Run
from clrs_data.compat.probing import ProbesDict

__all__ = ["graham_scan", "jarvis_march", "segments_intersect"]


def segments_intersect(xs: ArrayLike, ys: ArrayLike) -> tuple[int, ProbesDict]:
    """Whether two segments meet. The result is 1 if they do, and 0 if not."""
    run = Run("segments_intersect", x=xs, y=ys)
    return int(run["intersect"]), run.probes


def graham_scan(xs: ArrayLike, ys: ArrayLike) -> tuple[np.ndarray, ProbesDict]:
    """The convex hull, by Graham's scan. The result is a mask of its corners."""
    run = Run("graham_scan", x=xs, y=ys)
    return run["in_hull"], run.probes


def jarvis_march(xs: ArrayLike, ys: ArrayLike) -> tuple[np.ndarray, ProbesDict]:
    """The convex hull, by Jarvis's march. The result is a mask of its corners."""
    run = Run("jarvis_march", x=xs, y=ys)
    return run["in_hull"], run.probes
