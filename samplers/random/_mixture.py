"""A distribution at several lengths, drawn in the shapes of the longest."""

import dataclasses
import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from clrs_data.samplers.random._distribution import Distribution, option_names, with_real_nodes
from clrs_data.samplers.random._keyed import draw_keyed


@dataclasses.dataclass(frozen=True)
class Mixture:
    """One distribution at several lengths, with a weight for each.

    A part is the distribution at one length. A sample's length is given as the index of its part.
    """

    parts: tuple[Distribution, ...]  # Shortest first.
    weights: tuple[float, ...]

    @property
    def lengths(self) -> tuple[int, ...]:
        """Each part's `length`."""
        return tuple(part.length for part in self.parts)

    @property
    def sizes(self) -> tuple[int, ...]:
        """Each part's number of nodes."""
        return tuple(part.num_nodes for part in self.parts)

    @property
    def is_one_program(self) -> bool:
        """Whether the longest part can draw for all: it pads, and no option follows the length."""
        longest = self.parts[-1]
        return longest.takes_padding and all(
            _options(part) == _options(longest) for part in self.parts
        )

    def pick(self, word: Array) -> Array:
        """A part, by the weights, from a random uint32."""
        shares = np.cumsum(self.weights)[:-1] / sum(self.weights)
        ends = np.round(shares * 2**31).astype(np.uint32)
        return jnp.sum((word >> 1) >= ends, dtype=jnp.int32)

    def part_of(self, length: Array) -> Array:
        """The longest part that is no longer than this, or else the first."""
        return jnp.sum(length >= np.array(self.lengths[1:], np.int32), dtype=jnp.int32)

    def draw(self, key: Array, part: Array, padding: ArrayLike) -> Any:
        """One problem of this part, in the shapes of the longest.

        Its padding is arbitrary where the distribution pads for itself, and otherwise is `padding`.
        """
        if self.is_one_program:
            n = jnp.asarray(self.sizes, jnp.int32)[part]
            return _draw_one(with_real_nodes(self.parts[-1], n), key)
        largest = jax.eval_shape(functools.partial(_draw_one, self.parts[-1]), key)

        def padded(distribution: Distribution, key: Array) -> object:
            problem = _draw_one(distribution, key)
            return jax.tree.map(lambda a, b: pad_to(a, b.shape, padding), problem, largest)

        return lax.switch(part, [functools.partial(padded, each) for each in self.parts], key)


def pad_to(values: ArrayLike, shape: tuple[int, ...], padding: ArrayLike = 0) -> Array:
    """`values` in the first corner of a larger array."""
    values = jnp.asarray(values)
    widths = [(0, wanted - size, 0) for size, wanted in zip(values.shape, shape, strict=True)]
    if any(width < 0 for _, width, _ in widths):
        raise ValueError(
            f"An array is {list(values.shape)} at one length but {list(shape)} at the longest, so "
            "the lengths cannot be mixed. Make a task for each."
        )
    return lax.pad(values, jnp.asarray(padding).astype(values.dtype), widths)


def _draw_one(distribution: Distribution, key: Array) -> object:
    return jax.tree.map(lambda leaf: leaf[0], draw_keyed(distribution, key[None]))


def _options(distribution: Distribution) -> list[object]:
    """The values of the options other than `length`, also of any distribution among them."""
    names = [name for name in option_names(type(distribution)) if name != "length"]
    values = [getattr(distribution, name) for name in names]
    return jax.tree.map(lambda x: _options(x) if isinstance(x, Distribution) else x, values)
