"""The role of an algorithm that truncation can give a problem which it gets wrong."""

import abc
from typing import Any

from jax import Array


class HasDegenerateProblems(abc.ABC):
    @abc.abstractmethod
    def is_degenerate(self, problem: Any) -> Array:
        """Whether one problem is to be drawn again. Unlike a precondition, it runs under `jit`."""
