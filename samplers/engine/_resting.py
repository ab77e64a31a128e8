"""The role of an algorithm that needs no driver to hold its last state still."""

from typing import Any, ClassVar


class Resting:
    """Holding a state passes over all of it, which is more than a step on a large graph does.

    Attributes:
      rests: Whether steps from a last state leave `done`, the hints and the outputs as they are. A
        subclass that changes one of those must set it again.
    """

    rests: ClassVar[bool] = False

    def __init_subclass__(cls, **arguments: Any) -> None:
        super().__init_subclass__(**arguments)
        for owner in cls.__mro__:
            if "rests" in vars(owner):
                return
            if {"step", "done", "hints", "outputs"} & vars(owner).keys():
                cls.rests = False
                return
