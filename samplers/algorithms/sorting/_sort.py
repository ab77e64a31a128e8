"""What the four sorts share."""

from typing import Any

from clrs_data.samplers._algorithm import Algorithm, Probes, State
from clrs_data.samplers._problems import Keys
from clrs_data.samplers.distributions.sequences import UniformKeys


class Sort(Algorithm[Keys, State]):
    """A sort, whose state has an `Arrangement` named `array`."""

    problem = Keys
    distribution = UniformKeys

    def outputs(self, problem: Keys, state: Any) -> Probes:
        return {"pred": state.array.predecessors()}
