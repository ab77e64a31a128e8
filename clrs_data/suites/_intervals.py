"""95% intervals over samples, from sums whose size does not depend on their number."""

import math
from collections.abc import Mapping

import numpy as np

from clrs_data._scoring import BySample

_Z = 1.959963984540054


class Spread:
    """How the samples' counts vary together.

    An output's score is a ratio of sums over samples, `above / below`, and the entries of one
    sample are not independent. So the error is that of the score's linear part, the delta method.
    """

    def __init__(self) -> None:
        self._products: np.ndarray | float = 0.0  # Of the vectors (1, above..., below...).

    def add(self, each: BySample, count: int) -> None:
        columns = [*each.above.values(), *(each.below[name] for name in each.above)]
        vectors = np.array([np.ones(count), *(x[:count] for x in columns)], np.float64)
        with np.errstate(all="ignore"):  # A scalar's error may be NaN or infinite.
            self._products = self._products + vectors @ vectors.T

    def intervals(
        self, result: Mapping[str, float], is_share: bool
    ) -> dict[str, tuple[float, float]]:
        """Of "score", "exact" and "valid". With a scalar output, the score is no share."""
        from scipy import special

        products = np.asarray(self._products)
        count, (above, below) = products[0, 0], products[0, 1:].reshape(2, -1)
        score, t = result["score"], float(special.stdtrit(count - 1, 0.975))
        with np.errstate(all="ignore"):
            slopes = np.where(below > 0, [1 / below, -above / below**2], 0).ravel() / len(above)
            variance = float(
                np.maximum(slopes @ products[1:, 1:] @ slopes, 0) * count / (count - 1)
            )
        if not is_share:
            bounds = max(score - t * variance**0.5, 0), score + t * variance**0.5
        elif score in (0, 1):  # No sample differs yet, but the next one may, entirely.
            bounds = _wilson(score, _Z**2 / count)
        else:  # With the size of the binomial sample that would vary as much.
            bounds = _wilson(score, t**2 * variance / (score * (1 - score)))
        shares = {name: _wilson(result[name], _Z**2 / count) for name in ("exact", "valid")}
        return {"score": bounds} | shares


def _wilson(share: float, width: float) -> tuple[float, float]:
    """Wilson's interval, which stays within 0 and 1. `width` is z² / n."""
    centre, half = share + width / 2, math.sqrt(width * share * (1 - share) + width**2 / 4)
    low, high = (float(x / (1 + width)) for x in (centre - half, centre + half))
    return (0.0 if share == 0 else low), (1.0 if share == 1 else high)
