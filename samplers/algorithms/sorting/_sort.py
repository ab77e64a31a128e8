"""What the sorts share."""

from typing import Protocol, TypeVar

import jax.numpy as jnp

from clrs_data.samplers.algorithms import _growth
from clrs_data.samplers.algorithms._arrangement import Arrangement
from clrs_data.samplers.algorithms._forests import chain_places
from clrs_data.samplers.distributions import Keys, UniformKeys
from clrs_data.samplers.engine import Augmentation, Paddable, Probes
from clrs_data.samplers.ops import Bool

SORTED = {"pred": "the node before each in ascending order; the first points to itself"}


class _HasArray(Protocol):
    @property
    def array(self) -> Arrangement: ...


SortState = TypeVar("SortState", bound=_HasArray)


class Sort(Paddable[Keys, SortState]):
    """A sort, whose state has an `Arrangement` named `array`."""

    problem = Keys
    distribution = UniformKeys
    unordered = True
    augmentation = Augmentation(("pred_h",), _growth.more_keys)

    def outputs(self, problem: Keys, state: SortState) -> Probes:
        return {"pred": state.array.predecessors()}

    def accepts(self, inputs: Probes, answer: Probes, truth: Probes) -> Bool:
        key = inputs["key"]
        pred = answer["pred"]
        _, is_one_list = chain_places(pred, self.n)
        return is_one_list & jnp.all(key[pred] <= key)
