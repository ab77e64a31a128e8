"""The candidate answers of the two maximum-subarray algorithms."""

from typing import NamedTuple

from jax import Array

from clrs_data.samplers.algorithms._selections import as_heavy
from clrs_data.samplers.engine import Probes
from clrs_data.samplers.ops import Bool, Int, Real, indices

ENDS = {"start": "the subarray's first index", "end": "its last index"}


class Subarray(NamedTuple):
    """A run of consecutive keys, with their sum."""

    low: Int
    high: Int  # Inclusive.
    sum: Real

    def hints(self, prefix: str) -> Probes:
        return {f"{prefix}_{field}": value for field, value in self._asdict().items()}

    def outputs(self) -> Probes:
        return {"start": self.low, "end": self.high}


def is_largest(key: Array, answer: Probes, truth: Probes) -> Bool:
    """Whether an answer's subarray is not empty, and has as large a sum as the algorithm's."""
    node = indices(len(key))
    theirs = (answer["start"] <= node) & (node <= answer["end"])
    ours = (truth["start"] <= node) & (node <= truth["end"])
    return theirs.any() & as_heavy(key, theirs, ours)
