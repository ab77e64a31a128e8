"""Binary search (CLRS exercise 2.3-5) for the first key that is not below the target."""

import functools
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.algorithms import _growth, _preconditions
from clrs_data.samplers.distributions import Search, SortedKeys
from clrs_data.samplers.engine import (
    Augmentation,
    Description,
    Growing,
    Paddable,
    Probes,
    TextLayout,
)
from clrs_data.samplers.ops import Bool, Int, select


class State(NamedTuple):
    """The range of keys that holds the answer, with both ends included."""

    low: Int
    high: Int

    @property
    def mid(self) -> Int:
        return (self.low + self.high) >> 1


def _ascending(old: Growing, keys: Array) -> Array:
    """New keys that ascend from the last old one, at gaps on the scale of the old gaps."""
    last = old.problem.key[old.algorithm.n - 1]
    return last + jnp.cumsum(abs(keys - last)) / old.algorithm.n


class BinarySearch(Paddable[Search, State]):
    """Keeps the left half if the target is at most the middle key, and otherwise the right."""

    name = "binary_search"
    problem = Search
    distribution = SortedKeys
    preconditions = (_preconditions.sorted_keys,)
    augmentation = Augmentation(("pred_h",), functools.partial(_growth.more_keys, adapt=_ascending))
    text_layout = TextLayout(trace=("low", "high"), ends_on_trace=True, step="({})")
    description = Description(
        task="Find the first of the sorted keys that is not below the target, or else the last "
        "key.",
        step="The range is halved.",
        trace="The first step is the whole range. While low < high, let mid be (low + high) // 2. "
        "If the target is at most key[mid], high becomes mid, and otherwise low becomes mid + 1. "
        "Each such change is one step.",
        probes={
            "target": "the value sought",
            "return": "that key's index",
            "low": "the range's first node",
            "high": "its last node",
            "mid": "its middle",
        },
    )

    def init(self, problem: Search) -> State:
        # In the benchmark, a target above every key gives the last node.
        return State(low=0, high=self.n - 1)

    def step(self, problem: Search, state: State) -> State:
        go_left = problem.target <= problem.key[state.mid]
        return select(go_left, state._replace(high=state.mid), state._replace(low=state.mid + 1))

    def done(self, problem: Search, state: State) -> Bool:
        return state.low == state.high

    def hints(self, problem: Search, state: State) -> Probes:
        return {"low": state.low, "high": state.high, "mid": state.mid}

    def outputs(self, problem: Search, state: State) -> Probes:
        return {"return": state.high}

    def accepts(self, inputs: Probes, answer: Probes, truth: Probes) -> Bool:
        return inputs["key"][answer["return"]] == inputs["target"]

    def max_steps(self, n: int) -> int:
        return 1 + (n - 1).bit_length()
