"""What the two string matchers share."""

from typing import Any

import numpy as np

from clrs_data.samplers.algorithms import _preconditions
from clrs_data.samplers.algorithms._strings import encode, string_inputs
from clrs_data.samplers.distributions import NeedleInHaystack, TextAndPattern
from clrs_data.samplers.engine import Algorithm, Probes, State


def _pose(text: Any, pattern: Any) -> TextAndPattern:
    text, pattern = encode(text=text, pattern=pattern)
    symbols, split = np.concatenate([text, pattern]), np.int32(len(text))
    return TextAndPattern(symbols, split)  # type: ignore[arg-type]


class Matcher(Algorithm[TextAndPattern, State]):
    """Finds the first occurrence, which must exist. Its state has the `shift` being tried."""

    problem = staticmethod(_pose)
    distribution = NeedleInHaystack
    preconditions = (_preconditions.pattern_occurs,)

    def inputs(self, problem: TextAndPattern) -> Probes:
        return string_inputs(*problem)

    def outputs(self, problem: TextAndPattern, state: Any) -> Probes:
        return {"match": state.shift}
