"""The interface of a step machine."""

import abc
from typing import Any, ClassVar, Generic, TypeVar

from jax import Array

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
from clrs_data.samplers.runtime import inheritance
from clrs_data.specs import EDGE_INPUTS, SPECS, Spec

State = TypeVar("State")

TOLERANCE = 1e-5
"""By what share of its size a sum may miss the best one, and still count as right."""


# The methods of the interface that take part in a run. An algorithm's own helpers do too.
_IN_A_RUN = frozenset({"inputs", "init", "step", "done", "hints", "outputs"})
# The roles that speak of how an algorithm runs, and those that speak only of its answer.
_ABOUT_THE_RUN = (
    *("takes_padding", "takes_edge_list", "pointers_along_edges"),
    *("rests", "unordered", "augmentation"),
)
_ABOUT_THE_ANSWER = ("accepts", "description")


def at_least(value: Array, best: Array, size: Array | None = None) -> Array:
    """Whether `value >= best - TOLERANCE * size`. The size is by default that of `best`."""
    if size is None:
        size = abs(best)
    return value >= best - TOLERANCE * size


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

    Recursion becomes index arithmetic or a small stack. A run that passes `max_steps` is an error
    from a sampler, a `Loader` or a source. Inside `jit` it is void, and a chunk drops it.

    These ten members are all that an algorithm needs. Its optional roles are those of its base
    classes: `Inputs`, `Padding`, `EdgeLists`, `LastState`, `Answers`, `Recipe` and `Presentation`.

    A subclass that replaces `inputs`, `init`, `step`, `done`, `hints`, `outputs` or a helper of a
    finished algorithm loses the roles that vouched for that code: `takes_padding`,
    `takes_edge_list`, `pointers_along_edges`, `rests`, `unordered` and `augmentation`. Unless it
    replaces `hints` alone, it loses `accepts` and `description` too. Declare again those that
    still hold, as in `accepts = Parent.accepts`.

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

    def __init_subclass__(cls, **arguments: object) -> None:
        super().__init_subclass__(**arguments)
        interface = {*dir(Algorithm), "name", "distribution", "problem"}
        outside_a_run = interface - _IN_A_RUN
        for role in _ABOUT_THE_RUN:
            inheritance.withdraw_if_outdated(cls, Algorithm, role, outside_a_run)
        for role in _ABOUT_THE_ANSWER:
            inheritance.withdraw_if_outdated(cls, Algorithm, role, outside_a_run | {"hints"})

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
        # An algorithm holds no state, so an unpickled copy equals the original.
        return type(self) is type(other)

    def __hash__(self) -> int:
        return hash(type(self))


class Paddable(Algorithm[Problem, State]):
    """A base for algorithms that take padding."""

    takes_padding = True


def require_edge_list(algorithm: Algorithm) -> None:
    """Refuses `sparse=True` for an algorithm that cannot run on a list of edges."""
    if not algorithm.takes_edge_list:
        raise ValueError(
            f"{algorithm.name} cannot be sparse: it does not work on a list of edges. Leave out "
            "sparse, or for an algorithm of your own set takes_edge_list. A subclass that replaces "
            "a method must set it again."
        )
    taken = sorted(EDGE_INPUTS.keys() & algorithm.spec)
    if taken:
        raise ValueError(f"A sparse batch adds the input {taken[0]!r}. Rename {algorithm.name}'s.")
