"""The candidate answers of the two maximum-subarray algorithms."""

from typing import NamedTuple

from clrs_data.samplers.engine import Probes
from clrs_data.samplers.ops import Int, Real


class Subarray(NamedTuple):
    low: Int
    high: Int  # Inclusive.
    sum: Real

    def hints(self, prefix: str) -> Probes:
        return {f"{prefix}_{field}": value for field, value in self._asdict().items()}

    def outputs(self) -> Probes:
        return {"start": self.low, "end": self.high}
