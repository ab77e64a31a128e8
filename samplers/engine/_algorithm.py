"""The interface of a step machine."""

import abc
from typing import Any, ClassVar, Generic, TypeVar

from clrs_data.samplers.engine._declarations import Probes
from clrs_data.samplers.engine._roles import (
    Answers,
    EdgeLists,
    Inputs,
    LastState,
    Padding,
    Presentation,
    Problem,
    Recipe,
)
from clrs_data.samplers.ops import Bool
from clrs_data.samplers.random import Distribution
from clrs_data.specs import EDGE_INPUTS, SPECS, Spec

State = TypeVar("State")

TOLERANCE = 1e-5
"""By what share of its size a sum may miss the best one, and still count as right."""


def at_least(value: Any, best: Any, size: Any = None) -> Any:
    return value >= best - TOLERANCE * (abs(best) if size is None else size)


class Algorithm(
    Inputs[Problem],
    Padding,
    EdgeLists,
    LastState,
    Answers,
    Recipe,
    Presentation,
    abc.ABC,
    Generic[Problem, State],
):
    """An algorithm as pure JAX functions of one problem. Each state is one row of hints.

    Problems and states are pytrees of fixed shapes, usually NamedTuples. Batching, padding,
    dtypes and random numbers are left to the drivers.

    `inputs`, `hints` and `outputs` return values by probe name, without a batch axis: `[n]` on
    nodes, `[n, n]` on edges, `[]` on the graph. A `mask_one` is given as its node's index, and a
    `categorical` is one-hot.

    These ten members are all that an algorithm needs. The base classes hold its optional roles.

    Attributes:
      name: What `make`, `build_sampler` and `trace` call it.
      spec: Its probes.
      distribution: The `Distribution` class that its problems are drawn from.
      problem: Builds one problem from the arguments of `trace`, given as NumPy arrays. Usually
        the problem's class.
    """

    name: ClassVar[str]
    distribution: ClassVar[type[Distribution]]
    problem: ClassVar[Any]

    @property
    def spec(self) -> Spec:
        """The probes. An algorithm that is not dm-clrs's sets this as a class attribute."""
        return SPECS[self.name]

    @abc.abstractmethod
    def init(self, problem: Problem) -> State:
        """The state of the first row. Later states keep its shapes and dtypes."""

    @abc.abstractmethod
    def step(self, problem: Problem, state: State) -> State:
        """The next state. It is also called on a last state, and that result is dropped."""

    @abc.abstractmethod
    def done(self, problem: Problem, state: State) -> Bool:
        """Whether this state is the last row."""

    @abc.abstractmethod
    def hints(self, problem: Problem, state: State) -> Probes:
        """The hints that a state shows."""

    @abc.abstractmethod
    def outputs(self, problem: Problem, state: State) -> Probes:
        """The outputs, read off the last state."""

    @abc.abstractmethod
    def max_steps(self, n: int) -> int:
        """A proven bound on the number of rows for `n` nodes. It never falls as `n` grows."""

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other)  # It has no state, so an unpickled copy is the same.

    def __hash__(self) -> int:
        return hash(type(self))


class Paddable(Algorithm[Problem, State]):
    """An algorithm that takes padding."""

    takes_padding = True


def require_edge_list(algorithm: Algorithm) -> None:
    if not algorithm.takes_edge_list:
        raise ValueError(
            f"{algorithm.name} cannot be sparse: it does not work on a list of edges. Leave out "
            "sparse, or for an algorithm of your own see takes_edge_list."
        )
    for name in EDGE_INPUTS.keys() & algorithm.spec:
        raise ValueError(f"A sparse batch adds the input {name!r}. Rename {algorithm.name}'s.")
