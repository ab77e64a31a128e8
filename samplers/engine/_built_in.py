"""The base of the built-in algorithms."""

from collections.abc import Sequence
from typing import ClassVar

from jax import Array

from clrs_data.samplers.engine._algorithm import Algorithm, Probes, Problem, State


class Paddable(Algorithm[Problem, State]):
    """They all take padding, and may tell the augmentations what is particular to them.

    Attributes:
      contrasted_hints: Those that Hint-ReLIC holds equal on a larger problem, if it treats this
        one.
      grows_from_a_node: Whether the nodes that it adds are joined to the graph.
    """

    takes_padding = True
    contrasted_hints: ClassVar[Sequence[str]] = ()
    grows_from_a_node: ClassVar[bool] = False

    def appendable(self, problem: Problem, keys: Array) -> Array:
        """Random keys, changed so that they can follow the problem's own."""
        return keys

    def with_ties_broken(self, problem: Problem, noise: Array) -> Problem:
        """The problem, with ties between edges decided by `noise`, which is shaped as they are."""
        return problem

    def repicked(self, problem: Problem, outputs: Probes, noise: Array) -> Probes:
        """The outputs, with each choice that a node makes on its own decided by `noise`."""
        return outputs
