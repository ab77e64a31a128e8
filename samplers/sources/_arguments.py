"""The one record of a task's arguments."""

import dataclasses
from collections.abc import Mapping
from typing import Any, TypeAlias, TypeGuard

import jax

from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.distributions import Options
from clrs_data.samplers.engine import Algorithm
from clrs_data.samplers.random import Distribution

FLAGS = ("random_pos", "pred_as_input", "permutations", "reverse_pointers")
"""The arguments of `make` that turn on a transform."""

Length: TypeAlias = int | tuple[int, ...] | dict[int, float]
"""One length; a sorted tuple of lengths, which are equally likely; or lengths with weights."""


@dataclasses.dataclass(frozen=True)
class Arguments:
    """The arguments of `make` in a canonical form, without defaults, which equal tasks share.

    A task's config and its pickle hold these, and `Task.replace` starts from them.

    Attributes:
      algorithm: What the argument `name` stood for when the task was made.
      length: The size of the problems, or the sizes of a mixed task.
      distribution: The class that replaces the algorithm's own distribution, if any does.
      options: The family of graphs, as `graph`, and the distribution's options.
      flags: Those of `FLAGS` that are set.
    """

    algorithm: Algorithm
    length: Length
    distribution: type[Distribution] | None
    options: Options
    flags: tuple[str, ...]

    @property
    def has_own_code(self) -> bool:
        """Whether the data depends on a user's class or function, which no name identifies."""
        if self.distribution is not None or not registry.is_built_in(self.algorithm):
            return True
        return any(callable(value) for value in jax.tree.leaves(self.options))

    def keywords(self) -> Options:
        """The keywords of `make` other than `name`, in a copy that the caller may change."""
        keywords: Options = {"length": self.length}
        if self.distribution is not None:
            keywords["distribution"] = self.distribution
        keywords |= self.options
        keywords |= dict.fromkeys(self.flags, True)
        return _copy_containers(keywords)


def is_mapping(value: object) -> TypeGuard[Mapping[Any, Any]]:
    """Whether a value acts as a dict, as a `ConfigDict` does without being a `Mapping`.

    A pandas `Series` has `items` too, but stands for the list of its values.
    """
    return hasattr(value, "items") and not hasattr(value, "__array__")


def _copy_containers(value: Any) -> Any:
    """A copy of nested dicts and lists, which shares all that they hold."""
    if type(value) is dict:
        return {key: _copy_containers(each) for key, each in value.items()}
    if type(value) is list:
        return [_copy_containers(each) for each in value]
    return value
