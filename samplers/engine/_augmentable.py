"""The role of an algorithm that tells the augmentations what is particular to it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from jax import Array

from clrs_data.samplers.engine._algorithm import Algorithm
from clrs_data.samplers.engine._roles import Probes
from clrs_data.samplers.random import Random


class Growing(NamedTuple):
    """One problem that is to get more nodes."""

    algorithm: Algorithm  # It knows the problem's size.
    options: Mapping[str, Any]  # Its task's.
    problem: Any
    fields: Mapping[str, Array]  # The problem, as its user holds it.
    extra: int


class Grown(NamedTuple):
    fields: dict[str, Array]  # Those that change.
    # Whether a row of hints is the last that Hint-ReLIC contrasts. None for the whole run.
    is_last: Callable[[Probes], Array] | None = None


class Augmentation(NamedTuple):
    """Renumbering decides every tie between nodes. The others take noise, shaped as `A` is."""

    contrasted_hints: Sequence[str] = ()  # Those that Hint-ReLIC holds equal on a larger problem.
    grow: Callable[[Random, Growing], Grown] | None = None
    noisy_problem: Callable[[Any, Array], Any] | None = None  # With ties between edges decided.
    noisy_outputs: Callable[[Any, Probes, Array], Probes] | None = None  # Each node picks anew.


class Augmentable:
    augmentation: ClassVar[Augmentation] = Augmentation()


def augmentation_of(algorithm: Algorithm) -> Augmentation:
    return algorithm.augmentation if isinstance(algorithm, Augmentable) else Augmentation()
