"""What the four sorts share."""

from typing import Any

import jax.numpy as jnp

from clrs_data.samplers.algorithms import _growth
from clrs_data.samplers.algorithms._forests import chain_places
from clrs_data.samplers.distributions import Keys, UniformKeys
from clrs_data.samplers.engine import Augmentation, Paddable, Probes, State
from clrs_data.samplers.ops import Bool

SORTED = {"pred": "the node before each in ascending order; the first points to itself"}


class Sort(Paddable[Keys, State]):
    """A sort, whose state has an `Arrangement` named `array`."""

    problem = Keys
    distribution = UniformKeys
    unordered = True
    augmentation = Augmentation(("pred_h",), _growth.more_keys)

    def outputs(self, problem: Keys, state: Any) -> Probes:
        return {"pred": state.array.predecessors()}

    def accepts(self, inputs: Probes, answer: Probes, truth: Probes) -> Bool:
        key, pred = inputs["key"], answer["pred"]
        return chain_places(pred, self.n)[1] & jnp.all(key[pred] <= key)
