"""The training data of "A Generalist Neural Algorithmic Learner" (Ibarz et al., 2022)."""

import dataclasses
from collections.abc import Iterable
from typing import Any

from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.distributions import TRAINING_PROBABILITIES
from clrs_data.samplers.engine import Algorithm
from clrs_data.samplers.sources import Task, make, parts_of, reorders


def training_tasks(
    name: str, *, lengths: Iterable[int] | None = None, mixed: bool = False
) -> tuple[Task, ...]:
    """The tasks on which dm-clrs's training script trains an algorithm, ready for a `Loader`.

    Edge probabilities are 0.1 to 0.9, or half that where trajectories grow with the edges. All use
    `random_pos` and `permutations`, and `pred_as_input` if they can.

    Args:
      name: The algorithm.
      lengths: By default 4, 7, 11, 13 and 16, and for the string matchers 20 alone.
      mixed: Whether to give one task of mixed lengths, in place of a task for each.
    """
    algorithm = registry.lookup(name)
    options = _usual_options(algorithm) | dict(algorithm.training_options)
    usual = options.pop("length")
    chosen = usual if lengths is None else lengths
    if not isinstance(chosen, Iterable) or not (listed := tuple(chosen)):
        raise ValueError(f"lengths must list at least one length, such as (4, 8), got {chosen!r}.")
    tasks = [
        make(name, length, **options)
        for length in ([chosen if isinstance(chosen, dict) else listed] if mixed else listed)
    ]
    if "pred_as_input" in options or reorders(algorithm, parts_of(tasks[-1])[1]):
        return tuple(tasks)
    return tuple(task.replace(pred_as_input=True) for task in tasks)


def _usual_options(algorithm: Algorithm) -> dict[str, Any]:
    """The script offers the same options to every sampler, and each takes those that it has."""
    defaults = {field.name: field.default for field in dataclasses.fields(algorithm.distribution)}
    options = {"length": (4, 7, 11, 13, 16), "random_pos": True, "permutations": True}
    if "p" in defaults and not isinstance(defaults["p"], float):  # It can hold a choice.
        options["p"] = TRAINING_PROBABILITIES
    if "length_needle" in defaults:  # Needles of 1 to 8 symbols supply the variety.
        options |= {"length": (20,), "length_needle": -8}
    return options
