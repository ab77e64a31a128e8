"""The interface of a step machine."""

import abc
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Generic, TypeAlias, TypeVar

from clrs_data.samplers.ops import Bool
from clrs_data.samplers.random import Distribution
from clrs_data.specs import SPECS, Spec

Problem = TypeVar("Problem")
State = TypeVar("State")
Probes: TypeAlias = dict[str, Any]


class Algorithm(abc.ABC, Generic[Problem, State]):
    """An algorithm as pure JAX functions of one problem. Each state is one row of hints.

    Problems and states are pytrees of fixed shapes, usually NamedTuples. Batching, padding,
    dtypes and random numbers are left to the drivers.

    `inputs`, `hints` and `outputs` return values by probe name, without a batch axis: `[n]` on
    nodes, `[n, n]` on edges, `[]` on the graph. A `mask_one` is given as its node's index, and a
    `categorical` is one-hot.

    Attributes:
      name: What `make`, `build_sampler` and `trace` call it.
      spec: Its probes.
      distribution: The `Distribution` class that its problems are drawn from.
      problem: Builds one problem from the arguments of `trace`, given as NumPy arrays. Usually
        the problem's class.
      preconditions: Functions of one NumPy problem, each raising a ValueError if `trace` must
        refuse it.
    """

    name: ClassVar[str]
    distribution: ClassVar[type[Distribution]]
    problem: ClassVar[Any]
    preconditions: ClassVar[Sequence[Callable[[Any], None]]] = ()

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other)  # It has no state, so an unpickled copy is the same.

    def __hash__(self) -> int:
        return hash(type(self))

    @property
    def spec(self) -> Spec:
        """The probes. An algorithm that is not built in sets this as a class attribute."""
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

    def inputs(self, problem: Problem) -> Probes:
        """The inputs, and any hints that never change. By default, the problem's fields.

        `pos` and `pred_h` follow the order of the nodes unless they are given.
        """
        return problem._asdict()  # type: ignore[attr-defined]

    @abc.abstractmethod
    def hints(self, problem: Problem, state: State) -> Probes:
        """The hints that a state shows."""

    @abc.abstractmethod
    def outputs(self, problem: Problem, state: State) -> Probes:
        """The outputs, read off the last state."""

    @abc.abstractmethod
    def max_steps(self, n: int) -> int:
        """A proven bound on the number of rows for `n` nodes."""
