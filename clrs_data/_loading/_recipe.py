"""The training data of "A Generalist Neural Algorithmic Learner" (Ibarz et al., 2022)."""

from collections.abc import Iterable
from typing import Any

from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.engine import Algorithm
from clrs_data.samplers.runtime import checks
from clrs_data.samplers.sources import Task, is_mapping, make, reorders, setup_of


def training_tasks(
    name: str, *, lengths: Iterable[int] | None = None, mixed: bool = False
) -> tuple[Task, ...]:
    """The tasks on which dm-clrs's training script trains an algorithm, ready for a `Loader`.

    Edge probabilities are 0.1 to 0.9, or half that where trajectories grow with the edges. All use
    `random_pos` and `permutations`, and `pred_as_input` if they can.

    Args:
      name: The algorithm.
      lengths: By default 4, 7, 11, 13 and 16, and for the string matchers 20 alone. Their needles
        have up to 8 symbols, and at lengths under 17 as many as fit. With `mixed`, a dict gives
        each length a weight.
      mixed: Whether to give one task of mixed lengths, in place of a task for each. A model then
        compiles once, but also runs on the padding.
    """
    algorithm = registry.lookup(name)
    if lengths is not None:
        lengths = _checked_lengths(lengths)
    options = training_options(algorithm, lengths)
    usual_lengths = options.pop("length")
    if lengths is None:
        lengths = _checked_lengths(usual_lengths)
    if checks.flag("mixed", mixed):
        tasks = [make(name, lengths, **options)]
    elif isinstance(lengths, dict) and len(set(lengths.values())) > 1:
        raise ValueError(
            f"The lengths {lengths} have weights, which a task for each length cannot hold. List "
            "the lengths and give the Loader weights=, or pass mixed=True."
        )
    else:
        tasks = [make(name, length, **options) for length in lengths]
    if "pred_as_input" in options or reorders(algorithm, setup_of(tasks[-1]).distribution):
        return tuple(tasks)
    return tuple(task.replace(pred_as_input=True) for task in tasks)


def training_options(algorithm: Algorithm, lengths: Iterable[int] | None = None) -> dict[str, Any]:
    """The script's arguments of `make`: its usual ones, the distribution's and the algorithm's."""
    usual = {"length": (4, 7, 11, 13, 16), "random_pos": True, "permutations": True}
    listed = None if lengths is None else list(lengths)
    of_distribution = algorithm.distribution.training_options(listed)
    return usual | of_distribution | dict(algorithm.training_options)


def _checked_lengths(lengths: Any) -> Iterable[int]:
    """At least one length, as a tuple, or as a dict if they have weights."""
    listed = tuple(lengths) if isinstance(lengths, Iterable) else ()
    if not listed:
        raise ValueError(f"lengths must list at least one length, such as (4, 8), got {lengths!r}.")
    return dict(lengths.items()) if is_mapping(lengths) else listed
