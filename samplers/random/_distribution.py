"""The interface of a problem distribution, and of the random sources that it draws from."""

import abc
import dataclasses
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any, Protocol, TypeAlias

from clrs_data.samplers.runtime import checks

Shape: TypeAlias = tuple[int, ...]


class Random(Protocol):
    """A source of random numbers: NumPy's for a `Sampler`, a JAX key's for a `Task`.

    `xp` is the namespace of the arrays that it returns: `numpy` or `jax.numpy`.
    """

    xp: ModuleType

    def uniform(self, shape: Shape = ()) -> Any:
        """Floats of the given shape in [0, 1)."""

    def bernoulli(self, p: Any, shape: Shape = ()) -> Any:
        """Booleans of the given shape, each true with probability `p`, which is broadcast."""

    def integers(self, high: Any, shape: Shape = ()) -> Any:
        """Integers of the given shape in [0, high), where `high` is broadcast."""

    def choice(self, options: Sequence[float]) -> Any:
        """One of the options."""

    def permutation(self, n: int) -> Any:
        """The integers below `n` in random order, `[n]`."""

    def until(
        self, draw: Callable[["Random"], Any], accept: Callable[[Any], Any], attempts: int
    ) -> Any:
        """The first `draw(random)` that is accepted.

        After `attempts` refusals a `Sampler` raises. A `Task` cannot, and keeps the last draw.
        """

    def truncate(self, values: Any) -> Any:
        """The values as `truncate_decimals` will leave them."""


@dataclasses.dataclass(frozen=True)
class Distribution(abc.ABC):
    """A distribution of problems, written once for both sources of random numbers.

    A subclass is a frozen dataclass. Its fields after `length` are the options that `make` and
    `build_sampler` accept; check them in `__post_init__`.
    """

    length: int

    def __post_init__(self) -> None:
        self._set("length", checks.integer("length", self.length, 1))

    @property
    def num_nodes(self) -> int:
        """The `n` in the shapes of the probes."""
        return self.length

    @abc.abstractmethod
    def draw(self, random: Random) -> Any:
        """Draws one problem: a NamedTuple of arrays whose shapes depend on the options alone."""

    def build(self, draws: Any, xp: ModuleType) -> Any:
        """Turns what `draw` returned, stacked to `[B, ...]`, into problems `[B, ...]`.

        Optional. A `Sampler` calls `draw` once per sample and this once per batch, so arithmetic
        is cheaper here. `xp` is `numpy` or `jax.numpy`.
        """
        return draws

    def _set(self, option: str, value: Any) -> None:
        """Stores an option in its checked, hashable form."""
        object.__setattr__(self, option, value)


def option_names(distribution: type[Distribution]) -> list[str]:
    return [field.name for field in dataclasses.fields(distribution)]
