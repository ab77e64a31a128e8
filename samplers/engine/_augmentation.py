"""What an algorithm tells `clrs_data.augment` about itself."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from jax import Array

from clrs_data.samplers.engine._declarations import Probes
from clrs_data.samplers.random import Random


class Growing(NamedTuple):
    """One problem that is to get more nodes."""

    algorithm: Any  # The `Algorithm`, which knows the problem's size.
    options: Mapping[str, Any]  # The options of the problem's task.
    problem: Any
    fields: Mapping[str, Array]  # The problem, as its user holds it.
    extra: int  # How many nodes to add.


class Grown(NamedTuple):
    """The larger problem that `Augmentation.grow` makes."""

    fields: dict[str, Array]  # Only the fields that change.
    # Whether a row of hints is the last that Hint-ReLIC contrasts. None for the whole run.
    is_last: Callable[[Probes], Array] | None = None


class Augmentation(NamedTuple):
    """How to enlarge an algorithm's problem, and how to reach its other right answers.

    Renumbering the nodes decides every tie between nodes. Ties between edges are decided by
    noise, which has one number for each entry of `A`.

    Attributes:
      contrasted_hints: The hints that Hint-ReLIC holds equal on a larger problem.
      grow: Makes that larger problem.
      noisy_problem: Maps a problem and noise to a problem in which no edges tie.
      noisy_outputs: Maps a problem, its outputs and noise to other outputs that are as right.
    """

    contrasted_hints: Sequence[str] = ()
    grow: Callable[[Random, Growing], Grown] | None = None
    noisy_problem: Callable[[Any, Array], Any] | None = None
    noisy_outputs: Callable[[Any, Probes, Array], Probes] | None = None
