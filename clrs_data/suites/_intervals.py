"""95% intervals: of one model's score over samples, and of a difference over seeds."""

import math
import statistics
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from clrs_data._scoring import BySample

_Z = 1.959963984540054  # The normal distribution's 97.5th percentile.
_RELATIVE_STEP = 1e-6  # Of the central differences that give the score's gradient.


class Interval(NamedTuple):
    """The ends of a 95% interval."""

    low: float
    high: float


class Spread:
    """The sums from which the variance of a score follows, added up a batch at a time.

    Sample `i` adds a vector `x_i` to the outputs' sums `above` and `below`, and the score is a
    function `f` of the total. The entries of one sample are not independent, but samples are. So,
    by the delta method, with `g` the gradient of `f` and `N` samples:

        variance = N / (N - 1) * sum_i (g . x_i)^2

    No mean is subtracted, because `f` depends on ratios alone, which makes `sum_i g . x_i` zero.
    """

    _example: BySample  # Any batch's. It names the outputs, and its `score` is the function `f`.

    def __init__(self) -> None:
        self._count = 0
        self._total = np.zeros(1)  # sum_i x_i, once the first batch has given it its size
        self._products = np.zeros((1, 1))  # sum_i x_i x_i^T

    def add(self, each: BySample, count: int) -> None:
        """Adds the first `count` samples of a batch."""
        columns = [side[name][:count] for side in (each.above, each.below) for name in each.above]
        vectors = np.array(columns, np.float64)
        self._example = each
        self._count += count
        with np.errstate(all="ignore"):  # A scalar's error may be NaN or infinite.
            self._total = self._total + vectors.sum(axis=1)
            self._products = self._products + vectors @ vectors.T

    def intervals(self, result: Mapping[str, float]) -> dict[str, Interval]:
        """The intervals of "score", "exact" and "valid", whose values are in `result`."""
        return {
            "score": self._score_interval(result["score"]),
            "exact": _wilson(result["exact"], _Z**2 / self._count),
            "valid": _wilson(result["valid"], _Z**2 / self._count),
        }

    def _score_interval(self, score: float) -> Interval:
        """Wilson's interval, at the size of the binomial sample that would vary as much."""
        from scipy import special

        if score in (0, 1):  # No sample differs yet, but the next one may, entirely.
            return _wilson(score, _Z**2 / self._count)
        variance = self._variance() if self._count > 1 else math.nan
        if not math.isfinite(variance):
            return Interval(0.0, 1.0)
        t = float(special.stdtrit(self._count - 1, 0.975))
        return _wilson(score, t**2 * variance / (score * (1 - score)))

    def _variance(self) -> float:
        with np.errstate(all="ignore"):
            gradient = self._gradient()
            squares = np.maximum(gradient @ self._products @ gradient, 0)
        return float(squares) * self._count / (self._count - 1)

    def _gradient(self) -> np.ndarray:
        """The score's slope in each sum. A sum of zero has no spread, and its slope stays 0."""
        gradient = np.zeros_like(self._total)
        for place in np.flatnonzero(self._total):
            step = np.zeros_like(self._total)
            step[place] = _RELATIVE_STEP * self._total[place]
            rise = self._score_at(self._total + step) - self._score_at(self._total - step)
            gradient[place] = rise / (2 * step[place])
        return gradient

    def _score_at(self, total: np.ndarray) -> float:
        names = self._example.above
        above, below = (dict(zip(names, side, strict=True)) for side in total.reshape(2, -1))
        return float(self._example.score(above, below))


def standard_error(values: Sequence[float]) -> float:
    """The standard error of the values' mean. One value has none, and gives NaN."""
    if len(values) < 2:
        return math.nan
    return float(np.std(values, ddof=1)) / math.sqrt(len(values))


def welch(first: Sequence[float], second: Sequence[float]) -> Interval:
    """Welch's interval for the mean of `first` less that of `second`, whose variances may differ.

    Its ends are NaN if no variance can be measured: if a side has one value, or neither varies.
    """
    from scipy import special

    sides = (first, second)
    variances = np.array([standard_error(side) ** 2 for side in sides])
    if np.isnan(variances).any() or all(len(set(side)) == 1 for side in sides):
        return Interval(math.nan, math.nan)
    counts = np.array([len(side) for side in sides])
    degrees_of_freedom = variances.sum() ** 2 / np.sum(variances**2 / (counts - 1))
    half = float(special.stdtrit(degrees_of_freedom, 0.975)) * math.sqrt(variances.sum())
    difference = statistics.fmean(first) - statistics.fmean(second)
    return Interval(difference - half, difference + half)


def _wilson(share: float, width: float) -> Interval:
    """Wilson's interval for a share `p` of `n` trials, which stays within 0 and 1.

    With `width` as `w = z^2 / n`, its ends are `(p + w/2 ± sqrt(w p (1 - p) + w^2/4)) / (1 + w)`.
    """
    centre = (share + width / 2) / (1 + width)
    half = math.sqrt(width * share * (1 - share) + width**2 / 4) / (1 + width)
    low = 0.0 if share == 0 else centre - half  # Rounding would miss the exact ends.
    high = 1.0 if share == 1 else centre + half
    return Interval(low, high)
