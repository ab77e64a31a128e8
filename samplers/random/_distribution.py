"""The interface of a problem distribution."""

import abc
import copy
import dataclasses
from collections.abc import Sequence
from types import ModuleType
from typing import Any, ClassVar, TypeVar

from jax import Array

from clrs_data.samplers.random._protocol import Random
from clrs_data.samplers.runtime import checks, inheritance

Kind = TypeVar("Kind", bound="Distribution")

TRAINING_PROBABILITIES = tuple(0.1 + 0.1 * i for i in range(9))
"""The edge probabilities of dm-clrs's training script, to the last bit."""


@dataclasses.dataclass(frozen=True)
class Distribution(abc.ABC):
    """A distribution of problems, written once for both sources of random numbers.

    A subclass is a frozen dataclass. Its fields after `length` are the options that `make` and
    `build_sampler` accept; check them in `__post_init__`. Samplers run `draw` with NumPy and tasks
    with JAX, so take all randomness from `random`, and all array functions from `random.xp`.

    Attributes:
      takes_padding: Set it if `draw` and `build` make problems of `real_nodes` nodes in arrays of
        `num_nodes`. A task of mixed lengths then compiles them once, and not once per length. A
        subclass that overrides any method must set it again.
      has_capacities: Set it if the graphs' weights are the capacities of a flow. A user's graph is
        then read for `capacity`, and its parallel arcs add up.
      which_string: If the nodes form two strings, the input that is 0 on the first and 1 on the
        second.
    """

    length: int

    takes_padding: ClassVar[bool] = False
    has_capacities: ClassVar[bool] = False
    which_string: ClassVar[str] = ""
    # The options that list values to pick from, and that read one value as a list of one.
    _choice_options: ClassVar[tuple[str, ...]] = ()
    # Whether `draw` is still right if each array from `random` has a last axis of samples, so that
    # a sampler need not call it for each. No bound of an integer may then depend on an earlier
    # draw, every leaf of the result must be drawn, and an `until` must be the whole of the draw.
    _takes_lanes: ClassVar[bool] = False

    def __init_subclass__(cls, **arguments: object) -> None:
        """Withdraws what a base class declared about draws that this class has replaced."""
        super().__init_subclass__(**arguments)
        outside_a_draw = ("training_options", "_hazards")
        inheritance.withdraw_if_outdated(cls, Distribution, "takes_padding", outside_a_draw)
        unrelated = (*outside_a_draw, "build")
        inheritance.withdraw_if_outdated(cls, Distribution, "_takes_lanes", unrelated)
        # It is `build` that gives the draws their signs and directions, whichever `draw` made them.
        all_but_build = set(dir(cls)) - {"build"}
        inheritance.withdraw_if_outdated(cls, Distribution, "_hazards", all_but_build)

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            if field.name not in vars(self):
                continue
            value = checks.plain(getattr(self, field.name))
            if field.type in (bool, "bool"):
                checks.flag(field.name, value)
            self._set(field.name, value)
        self._set("length", checks.integer("length", self.length, 1))

    @property
    def num_nodes(self) -> int:
        """The `n` in the shapes of the probes."""
        return self.length

    @property
    def real_nodes(self) -> Any:
        """How many nodes are not padding: `num_nodes`, or in a mixed task a traced integer."""
        return vars(self).get("_real_nodes", self.num_nodes)

    @abc.abstractmethod
    def draw(self, random: Random) -> Any:
        """Draws one problem: a NamedTuple of arrays whose shapes depend on the options alone."""

    def build(self, draws: Any, xp: ModuleType) -> Any:
        """Turns what `draw` returned, stacked to `[B, ...]`, into problems `[B, ...]`.

        Optional. A `Sampler` calls your `draw` once per sample and this once per batch, so
        arithmetic is cheaper here. `xp` is `numpy` or `jax.numpy`.
        """
        return draws

    @classmethod
    def training_options(cls, lengths: Sequence[int] | None) -> dict[str, Any]:
        """The arguments of `make` for `training_tasks`, at these lengths or else the usual ones.

        dm-clrs's script offers `p` and `length_needle` to every sampler. By default, a distribution
        gets the script's values for those of the two that it has.
        """
        defaults = {field.name: field.default for field in dataclasses.fields(cls)}
        options: dict[str, Any] = {}
        if "p" in defaults and not isinstance(defaults["p"], float):  # It can hold a choice.
            options["p"] = TRAINING_PROBABILITIES
        if "length_needle" in defaults:  # Needles of 1 to 8 symbols supply the variety.
            options |= {"length": (20,), "length_needle": -8}
        return options

    def _hazards(self) -> dict[Any, str]:
        """The ways in which these options can spoil a problem: see `distributions.Hazard`."""
        return {}

    def _set(self, option: str, value: object) -> None:
        """Stores an option in its checked, hashable form."""
        object.__setattr__(self, option, value)


def with_real_nodes(distribution: Kind, n: Array | int) -> Kind:
    """A copy that draws problems of `n` nodes, padded to its own size."""
    padded = copy.copy(distribution)
    vars(padded)["_real_nodes"] = n
    return padded


def option_names(distribution: type[Distribution]) -> list[str]:
    """The names of a distribution's options in order, of which `length` is the first."""
    return [field.name for field in dataclasses.fields(distribution)]
