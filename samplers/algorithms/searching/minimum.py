"""The minimum of an array (CLRS 9.1). The first of equal keys wins."""

import functools
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.algorithms import _growth
from clrs_data.samplers.distributions import Keys, UniformKeys
from clrs_data.samplers.engine import (
    Augmentation,
    Description,
    Growing,
    Paddable,
    Probes,
)
from clrs_data.samplers.ops import Bool, Int, fill_past


class State(NamedTuple):
    """The smallest of the keys up to node `i`."""

    i: Int
    smallest: Int  # A node.


def _none_smaller(old: Growing, keys: Array) -> Array:
    """New keys that leave the minimum as it is: those below it are mirrored to above it."""
    least = fill_past(old.problem.key, old.algorithm.n, jnp.inf).min()
    return least + abs(keys - least)


class Minimum(Paddable[Keys, State]):
    """Scans the keys from left to right."""

    name = "minimum"
    problem = Keys
    distribution = UniformKeys
    unordered = True
    augmentation = Augmentation(
        ("pred_h",), functools.partial(_growth.more_keys, adapt=_none_smaller)
    )
    description = Description(
        task="Find the smallest key.",
        step="One key is compared with the smallest so far.",
        trace="The first step takes index 0. Each later key has one step, and takes over only if "
        "it is strictly smaller.",
        probes={
            "min": "its index",
            "i": "the node just compared",
        },
    )

    def init(self, problem: Keys) -> State:
        return State(i=0, smallest=0)

    def step(self, problem: Keys, state: State) -> State:
        i = state.i + 1
        return State(i, jnp.where(problem.key[i] < problem.key[state.smallest], i, state.smallest))

    def done(self, problem: Keys, state: State) -> Bool:
        return state.i == self.n - 1

    def hints(self, problem: Keys, state: State) -> Probes:
        return {"min_h": state.smallest, "i": state.i}

    def outputs(self, problem: Keys, state: State) -> Probes:
        return {"min": state.smallest}

    def accepts(self, inputs: Probes, answer: Probes, truth: Probes) -> Bool:
        return inputs["key"][answer["min"]] == inputs["key"][truth["min"]]

    def max_steps(self, n: int) -> int:
        return n
