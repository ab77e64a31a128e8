"""Algorithms that sweep a whole table at each step, until a sweep changes nothing."""

import abc
from typing import Generic, NamedTuple, TypeVar

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.engine import Paddable, Problem

Table = TypeVar("Table")


class Sweep(NamedTuple, Generic[Table]):
    """The table that a row shows, and the table of the next row."""

    shown: Table
    after: Table  # One sweep ahead: it tells whether `shown` is last, and holds the outputs.


class FixedPoint(Paddable[Problem, Sweep[Table]]):
    """An algorithm whose last row is the first one that a further sweep leaves unchanged."""

    @abc.abstractmethod
    def start(self, problem: Problem) -> Table:
        """The table of the first row."""

    @abc.abstractmethod
    def sweep(self, problem: Problem, table: Table) -> Table:
        """The table after each of its entries is updated once."""

    @abc.abstractmethod
    def watched(self, table: Table) -> Array:
        """The values that must stop changing."""

    def init(self, problem: Problem) -> Sweep[Table]:
        table = self.start(problem)
        return Sweep(table, self.sweep(problem, table))

    def step(self, problem: Problem, state: Sweep[Table]) -> Sweep[Table]:
        return Sweep(state.after, self.sweep(problem, state.after))

    def done(self, problem: Problem, state: Sweep[Table]) -> Array:
        return jnp.all(self.watched(state.shown) == self.watched(state.after))
