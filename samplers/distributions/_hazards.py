"""Ways in which a distribution's options can spoil its problems, found before any is drawn.

A distribution lists the hazards that its options bring, and a precondition names the hazard that
it rules out. A task or a sampler is refused where the two meet.
"""

import enum
from collections.abc import Callable
from typing import TypeAlias, TypeVar

from clrs_data.samplers.engine import Algorithm
from clrs_data.samplers.random import Distribution

Check = TypeVar("Check", bound=Callable[..., None])


class Hazard(enum.Enum):
    """Something that a drawn problem may have. Its value is its name in an error."""

    NEGATIVE_VALUES = "negative values"
    NEGATIVE_CYCLES = "negative cycles"
    CYCLES = "cycles"
    ONE_WAY_EDGES = "one-way edges"
    ARBITRARY_EDGES = "arbitrary edges"
    COLLINEAR_POINTS = "collinear points"
    UNFIT_NUMBERS = "numbers that float32 cannot hold"


Hazards: TypeAlias = dict[Hazard, str]
"""Each hazard of a distribution, with its cause and its remedy as sentences."""


def rules_out(hazard: Hazard) -> Callable[[Check], Check]:
    """A decorator for a precondition that a problem with this hazard would fail."""

    def mark(precondition: Check) -> Check:
        vars(precondition)["hazard"] = hazard
        return precondition

    return mark


def require_no_hazard(algorithm: Algorithm, distribution: Distribution) -> None:
    """Refuses a distribution whose options can give the algorithm a problem that it cannot take."""
    # A user's precondition is a plain function, and names no hazard.
    ruled_out = {getattr(check, "hazard", None) for check in algorithm.preconditions}
    ruled_out.add(Hazard.UNFIT_NUMBERS)
    if algorithm.undirected_only:
        ruled_out.add(Hazard.ONE_WAY_EDGES)
    for hazard, explanation in distribution._hazards().items():
        if hazard in ruled_out:
            raise ValueError(f"{algorithm.name} cannot take {hazard.value}. {explanation}")
