"""The training data of "A Generalist Neural Algorithmic Learner" (Ibarz et al., 2022)."""

from collections.abc import Iterable
from typing import Any

from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.engine import Algorithm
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
        have up to 8 symbols, and at lengths under 17 as many as fit.
      mixed: Whether to give one task of mixed lengths, in place of a task for each.
    """
    algorithm = registry.lookup(name)
    given = None if lengths is None else _checked(lengths)
    options = training_options(algorithm, given)
    usual = options.pop("length")
    chosen = given or _checked(usual)
    tasks = [make(name, length, **options) for length in ([chosen] if mixed else chosen)]
    if "pred_as_input" in options or reorders(algorithm, setup_of(tasks[-1]).distribution):
        return tuple(tasks)
    return tuple(task.replace(pred_as_input=True) for task in tasks)


def training_options(algorithm: Algorithm, lengths: Any = None) -> dict[str, Any]:
    """The script's arguments of `make`: its usual ones, the distribution's and the algorithm's."""
    usual = {"length": (4, 7, 11, 13, 16), "random_pos": True, "permutations": True}
    of_distribution = algorithm.distribution.training_options(lengths and list(lengths))
    return usual | of_distribution | dict(algorithm.training_options)


def _checked(lengths: Any) -> Any:
    """As a tuple, or as a dict of weights."""
    if not isinstance(lengths, Iterable) or not (listed := tuple(lengths)):
        raise ValueError(f"lengths must list at least one length, such as (4, 8), got {lengths!r}.")
    return dict(lengths.items()) if is_mapping(lengths) else listed  # type: ignore[attr-defined]
