"""Algorithms as users write them, with nothing declared about padding."""

from unittest import mock

import jax.numpy as jnp

import clrs_data as cd
from clrs_data.samplers.algorithms import registry


class Countdown(cd.Algorithm):
    """Walks from the last key to the first. It never ends if the first is above a half."""

    name = "countdown"
    problem = cd.distributions.Keys
    distribution = cd.distributions.RandomKeys
    spec = {  # noqa: RUF012
        "pos": ("input", "node", "scalar"),
        "key": ("input", "node", "scalar"),
        "pred_h": ("hint", "node", "pointer"),
        "at": ("hint", "node", "mask_one"),
        "order_h": ("hint", "node", "should_be_permutation"),
        "mean": ("output", "graph", "scalar"),
    }

    def init(self, problem):
        return len(problem.key) - 1

    def step(self, problem, state):
        return jnp.maximum(state - 1, 0)

    def done(self, problem, state):
        return (state == 0) & (problem.key[0] <= 0.5)

    def hints(self, problem, state):
        last = len(problem.key) - 1
        return {"at": state, "order_h": jnp.minimum(jnp.arange(last + 1) + 1, last)}

    def outputs(self, problem, state):
        return {"mean": problem.key.mean()}

    def max_steps(self, n):
        return n


def register(test, algorithm=Countdown):
    """For the length of one test."""
    test.enterContext(mock.patch.dict(registry._algorithms))
    return cd.register(algorithm).name
