"""What an algorithm may add to its core, a role at a time. Every member has a default.

`Algorithm` inherits all of them, so shared code reads a role as a plain attribute.
"""

import types
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Generic, Protocol, TypeVar

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.engine._augmentation import Augmentation
from clrs_data.samplers.engine._declarations import Description, PictureRoles, Probes, TextLayout
from clrs_data.samplers.ops import Bool, Int
from clrs_data.specs import CLRS_30_ALGS_SETTINGS, Spec, Stage, Type, count_node_axes

Problem = TypeVar("Problem")


class _Core(Protocol):
    """The members of the core that the defaults of roles read."""

    name: ClassVar[str]

    @property
    def spec(self) -> Spec: ...


class Inputs(Generic[Problem]):
    """How a problem is shown, read back and checked.

    Attributes:
      preconditions: Functions of one NumPy problem, each raising a ValueError if `trace` must
        refuse it. In a sparse `trace` they get `A` as a SciPy CSR array.
      vector_inputs: The scalar inputs that have one more axis at the end.
    """

    preconditions: ClassVar[Sequence[Callable[[Any], None]]] = ()
    vector_inputs: ClassVar[Sequence[str]] = ()

    def inputs(self, problem: Problem) -> Probes:
        """The inputs, and any hints that never change. By default, the problem's fields.

        Unless they are given, `pos` and `pred_h` follow the order of the nodes, and `adj` marks the
        edges of `A` and the diagonal.
        """
        return problem._asdict()  # type: ignore[attr-defined]

    def fields(self, inputs: Probes, like: Problem) -> Probes:
        """The inverse of `inputs`: a problem's fields by name. By default, the inputs.

        `like` has the shapes and dtypes of a problem.
        """
        return inputs

    def is_degenerate(self, problem: Problem) -> Array:
        """Whether a problem that text has truncated must be drawn again.

        It runs under `jit`. Tokens need it of an algorithm that has preconditions on floats.
        """
        return jnp.bool_(False)

    @property
    def has_degenerate_problems(self) -> bool:
        """Whether the algorithm has an `is_degenerate` of its own."""
        return type(self).is_degenerate is not Inputs.is_degenerate


class Padding:
    """Running on arrays that are larger than the problem.

    Attributes:
      takes_padding: Set it if the methods read the size from `n`, and ignore the nodes past it. A
        task of mixed lengths then compiles them once, and not once per length. Samplers and
        `trace` then pad too.
      n: The number of real nodes, which come first. With `takes_padding` it may be traced.
      capacity: The number of nodes in the arrays, padding included.
      padding_value: What a problem's fields hold on the padding.
    """

    takes_padding: ClassVar[bool] = False
    n: Int
    capacity: int
    padding_value: ClassVar[int] = 0

    @property
    def padded_fields(self: _Core) -> Mapping[str, int]:
        """How many node axes each field of a problem has. By default, as the input of its name."""
        return {
            name: count_node_axes(location, type_)
            for name, (stage, location, type_) in self.spec.items()
            if stage == Stage.INPUT and type_ != Type.MASK_ONE
        }


class EdgeLists:
    """Running on a sparse graph.

    Attributes:
      takes_edge_list: Set it if the methods reach the problem's graph `A` through `ops.as_graph`
        alone. It can then be sparse.
      two_way: Set it if they use `column` or `reversed`. An edge list then has each edge's reverse.
      undirected_only: Set it to refuse `directed=True`.
      masked_off_edges: The edge probes that are -1, not 0, between nodes that have no edge.
      pointers_along_edges: The node pointers that always name the node itself, or the sender of
        an edge to it. In a sparse batch they need one logit for each edge, not `n` for each node.
    """

    takes_edge_list: ClassVar[bool] = False
    two_way: ClassVar[bool] = False
    undirected_only: ClassVar[bool] = False
    masked_off_edges: ClassVar[Sequence[str]] = ()
    pointers_along_edges: ClassVar[Sequence[str]] = ()


class LastState:
    """What becomes of a run that has ended while others in its batch go on.

    Attributes:
      rests: Set it if steps from a last state leave `done`, the hints and the outputs as they are.
        The drivers then need not hold the state still, which on a large graph costs more than a
        step does.
    """

    rests: ClassVar[bool] = False


class Answers:
    """Which other answers are right.

    Attributes:
      unordered: Set it if renumbering a problem's nodes leaves it the same problem.
      augmentation: How `clrs_data.augment` enlarges a problem, and decides ties between edges.
    """

    unordered: ClassVar[bool] = False
    augmentation: ClassVar[Augmentation] = Augmentation()

    def accepts(self, inputs: Probes, answer: Probes, truth: Probes) -> Bool:
        """Whether outputs that differ from the algorithm's own, `truth`, are right all the same.

        A mask is boolean here, and a `mask_one` or a `categorical` is an index. Pointers are in
        range, and the padding points to itself. In a sparse batch, edge inputs are graphs.
        """
        return False


class Recipe:
    """How its training tasks and its splits depart from the usual ones.

    Attributes:
      training_options: Arguments of `make` that `training_tasks` uses in place of its own.
      split_lengths: The `length` of each split that does not have the benchmark's usual one.
    """

    training_options: ClassVar[Mapping[str, Any]] = types.MappingProxyType({})
    split_lengths: ClassVar[Mapping[str, int]] = types.MappingProxyType({})

    @property
    def split_multiplier(self: _Core) -> int:
        """How many times larger than usual its "val" and "test" splits are."""
        return CLRS_30_ALGS_SETTINGS.get(self.name, {}).get("num_samples_multiplier", 1)


class Presentation:
    """How prompts, text and pictures show it.

    Attributes:
      description: Its `task`, one `step` and its `probes` in plain words, for prompts.
      text_layout: How CLRS-Text prints it, where the spec does not tell.
      picture_roles: What its probes do in a picture, where the spec does not tell.
    """

    description: ClassVar[Description] = {}
    text_layout: ClassVar[TextLayout] = {}
    picture_roles: ClassVar[PictureRoles] = {}
