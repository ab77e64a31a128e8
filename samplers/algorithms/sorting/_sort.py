"""What the four sorts share."""

from typing import Any

from clrs_data.samplers.distributions import Keys, UniformKeys
from clrs_data.samplers.engine import Paddable, Probes, State


class Sort(Paddable[Keys, State]):
    """A sort, whose state has an `Arrangement` named `array`."""

    problem = Keys
    distribution = UniformKeys

    def outputs(self, problem: Keys, state: Any) -> Probes:
        return {"pred": state.array.predecessors()}
