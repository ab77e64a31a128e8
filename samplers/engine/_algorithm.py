"""The interface of a step machine."""

import abc
import types
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Generic, TypeAlias, TypeVar

from clrs_data.samplers.engine._declarations import Description, PictureRoles, TextLayout
from clrs_data.samplers.ops import Bool, Int
from clrs_data.samplers.random import Distribution
from clrs_data.specs import (
    CLRS_30_ALGS_SETTINGS,
    EDGE_INPUTS,
    SPECS,
    Spec,
    Stage,
    Type,
    count_node_axes,
)

Problem = TypeVar("Problem")
State = TypeVar("State")
Probes: TypeAlias = dict[str, Any]

TOLERANCE = 1e-5
"""By what share of its size a sum may miss the best one, and still count as right."""


def at_least(value: Any, best: Any, size: Any = None) -> Any:
    return value >= best - TOLERANCE * (abs(best) if size is None else size)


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
      vector_inputs: The scalar inputs that have one more axis at the end.
      takes_padding: Set it if the methods read the size from `n`, and ignore the nodes past it. A
        task of mixed lengths then compiles them once, and not once per length.
      n: With `takes_padding`, the number of real nodes, which come first. It may be traced.
      capacity: With `takes_padding`, the number of nodes in the arrays, padding included.
      padding_value: What a problem's fields hold on the padding.
      takes_edge_list: Set it if the methods reach the problem's graph `A` through `ops.as_graph`
        alone. It can then be sparse.
      two_way: Set it if they use `column` or `reversed`. An edge list then has each edge's reverse.
      undirected_only: Set it to refuse `directed=True`.
      masked_off_edges: The edge probes that are -1, not 0, between nodes that have no edge.
      unordered: Set it if renumbering a problem's nodes leaves it the same problem.
      training_options: Arguments of `make` that `training_tasks` uses in place of its own.
      split_lengths: The `length` of each split that does not have the benchmark's usual one.
      description: Its `task`, one `step` and its `probes` in plain words, for prompts.
      text_layout: How CLRS-Text prints it, where the spec does not tell.
      picture_roles: What its probes do in a picture, where the spec does not tell.
    """

    name: ClassVar[str]
    distribution: ClassVar[type[Distribution]]
    problem: ClassVar[Any]
    preconditions: ClassVar[Sequence[Callable[[Any], None]]] = ()

    vector_inputs: ClassVar[Sequence[str]] = ()

    takes_padding: ClassVar[bool] = False
    n: Int
    capacity: int
    padding_value: ClassVar[int] = 0

    takes_edge_list: ClassVar[bool] = False
    two_way: ClassVar[bool] = False
    undirected_only: ClassVar[bool] = False
    masked_off_edges: ClassVar[Sequence[str]] = ()

    unordered: ClassVar[bool] = False

    training_options: ClassVar[Mapping[str, Any]] = types.MappingProxyType({})
    split_lengths: ClassVar[Mapping[str, int]] = types.MappingProxyType({})
    description: ClassVar[Description] = {}
    text_layout: ClassVar[TextLayout] = {}
    picture_roles: ClassVar[PictureRoles] = {}

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other)  # It has no state, so an unpickled copy is the same.

    def __hash__(self) -> int:
        return hash(type(self))

    @property
    def spec(self) -> Spec:
        """The probes. An algorithm that is not dm-clrs's sets this as a class attribute."""
        return SPECS[self.name]

    @property
    def split_multiplier(self) -> int:
        """How many times larger than usual its "val" and "test" splits are."""
        return CLRS_30_ALGS_SETTINGS.get(self.name, {}).get("num_samples_multiplier", 1)

    @property
    def padded_fields(self) -> Mapping[str, int]:
        """How many node axes each field of a problem has. By default, as the input of its name."""
        return {
            name: count_node_axes(location, type_)
            for name, (stage, location, type_) in self.spec.items()
            if stage == Stage.INPUT and type_ != Type.MASK_ONE
        }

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

    def fields(self, inputs: Probes, like: Problem) -> Probes:
        """The inverse of `inputs`: a problem's fields by name. By default, the inputs.

        `like` has the shapes and dtypes of a problem.
        """
        return inputs

    @abc.abstractmethod
    def hints(self, problem: Problem, state: State) -> Probes:
        """The hints that a state shows."""

    @abc.abstractmethod
    def outputs(self, problem: Problem, state: State) -> Probes:
        """The outputs, read off the last state."""

    def accepts(self, inputs: Probes, answer: Probes, truth: Probes) -> Bool:
        """Whether outputs that differ from the algorithm's own, `truth`, are right all the same.

        A mask is boolean here, and a `mask_one` or a `categorical` is an index. Pointers are in
        range, and the padding points to itself. In a sparse batch, edge inputs are graphs.
        """
        return False

    @abc.abstractmethod
    def max_steps(self, n: int) -> int:
        """A proven bound on the number of rows for `n` nodes. It never falls as `n` grows."""


def require_edge_list(algorithm: Algorithm) -> None:
    if not algorithm.takes_edge_list:
        raise ValueError(
            f"{algorithm.name} cannot be sparse: it does not work on a list of edges. Leave out "
            "sparse, or for an algorithm of your own see takes_edge_list."
        )
    for name in EDGE_INPUTS.keys() & algorithm.spec:
        raise ValueError(f"A sparse batch adds the input {name!r}. Rename {algorithm.name}'s.")
