"""The interface of a source of random numbers."""

from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any, Protocol, TypeAlias, TypeVar

from jax.typing import ArrayLike

from clrs_data.samplers.ops import Bool, Int

Shape: TypeAlias = tuple[int, ...]
Draw = TypeVar("Draw")


class Random(Protocol):
    """A source of random numbers: NumPy's for a `Sampler`, a JAX key's for a `Task`.

    `xp` is the namespace of the arrays that it returns: `numpy` or `jax.numpy`.
    """

    xp: ModuleType

    def uniform(self, shape: Shape = ()) -> Any:
        """Floats of the given shape in [0, 1)."""

    def bernoulli(self, p: ArrayLike, shape: Shape = ()) -> Any:
        """Booleans of the given shape, each true with probability `p`, which is broadcast."""

    def integers(self, high: ArrayLike, shape: Shape = ()) -> Any:
        """Integers of the given shape in [0, high), where `high` is broadcast."""

    def choice(self, options: Sequence[float]) -> Any:
        """One of the options."""

    def permutation(self, n: int, moved: Int | None = None) -> Any:
        """The integers below `n` in random order, `[n]`. Those from `moved` on stay in place."""

    def until(
        self, draw: Callable[["Random"], Draw], accept: Callable[[Draw], Bool], attempts: int
    ) -> Draw:
        """The first `draw(random)` that is accepted.

        After `attempts` refusals a `Sampler` raises. A `Task` cannot, and keeps the last draw.
        """

    def truncate(self, values: Any) -> Any:
        """The values as `truncate_decimals` will leave them."""
