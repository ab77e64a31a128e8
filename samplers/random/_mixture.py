"""A distribution at several lengths, drawn in the shapes of the longest."""

import dataclasses
import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from clrs_data.samplers.random._distribution import Distribution, option_names, with_real_nodes
from clrs_data.samplers.random._keyed import draw_keyed


@dataclasses.dataclass(frozen=True)
class Mixture:
    """A sample's length is given as the index of its part."""

    parts: tuple[Distribution, ...]  # Shortest first.
    weights: tuple[float, ...]

    @property
    def lengths(self) -> tuple[int, ...]:
        return tuple(part.length for part in self.parts)

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(part.num_nodes for part in self.parts)

    @property
    def is_one_program(self) -> bool:
        """Whether the longest part can stand for all: no option may follow from the length."""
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

    def draw(self, key: Array, part: Array, padding: Any) -> Any:
        """One problem. Its padding is arbitrary, or is `padding` where we must add it."""
        if self.is_one_program:
            n = jnp.asarray(self.sizes, jnp.int32)[part]
            return _draw_one(with_real_nodes(self.parts[-1], n), key)
        largest = jax.eval_shape(functools.partial(_draw_one, self.parts[-1]), key)

        def padded(distribution: Distribution, key: Array) -> Any:
            problem = _draw_one(distribution, key)
            return jax.tree.map(lambda a, b: pad_to(a, b.shape, padding), problem, largest)

        return lax.switch(part, [functools.partial(padded, each) for each in self.parts], key)


def pad_to(values: Any, shape: tuple[int, ...], padding: Any = 0) -> Array:
    """`values` in the first corner of a larger array."""
    values = jnp.asarray(values)
    widths = [(0, wanted - size, 0) for size, wanted in zip(values.shape, shape, strict=True)]
    if any(width < 0 for _, width, _ in widths):
        raise ValueError(
            f"An array is {list(values.shape)} at one length but {list(shape)} at the longest, so "
            "the lengths cannot be mixed. Make a task for each."
        )
    return lax.pad(values, jnp.asarray(padding).astype(values.dtype), widths)


def _draw_one(distribution: Distribution, key: Array) -> Any:
    return jax.tree.map(lambda leaf: leaf[0], draw_keyed(distribution, key[None]))


def _options(distribution: Distribution) -> list[Any]:
    values = (getattr(distribution, name) for name in option_names(type(distribution))[1:])
    return jax.tree.map(lambda x: _options(x) if isinstance(x, Distribution) else x, list(values))
