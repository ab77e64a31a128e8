"""Problems drawn inside `jit`, each a pure function of its key."""

import functools
import math
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from clrs_data.samplers.ops import Bool, Int, argsort, fill_past, varying_like
from clrs_data.samplers.random import threefry
from clrs_data.samplers.random._distribution import Distribution
from clrs_data.samplers.random._protocol import Draw, Shape

_LAST_WORD = np.uint32(2**32 - 1)


class KeyedRandom:
    """A `Random` that deals out a supply of 32-bit words."""

    xp: ModuleType = jnp

    def __init__(self, supply: Array | None, like: Array | None = None) -> None:
        self._supply = supply  # None during the dry run that counts the words.
        self._like = like  # Under `shard_map`, a dry run's words must vary as the key does.
        self.used = 0

    def words(self, shape: Shape) -> Array:
        """The supply's next uint32s, in this shape."""
        start = self.used
        self.used = self.used + math.prod(shape)
        if self._supply is None:
            blank = jnp.zeros(shape, jnp.uint32)
            return blank if self._like is None else varying_like(self._like, blank)
        return self._supply[start : self.used].reshape(shape)

    def uniform(self, shape: Shape = ()) -> Array:
        # 24 bits are exact in float32, so x64 does not change what is drawn.
        return (self.words(shape) >> 8).astype(jnp.int32).astype(float) * 2.0**-24

    def bernoulli(self, p: ArrayLike, shape: Shape = ()) -> Array:
        return self.uniform(shape).astype(jnp.float32) < jnp.full(shape, p, jnp.float32)

    def integers(self, high: ArrayLike, shape: Shape = ()) -> Array:
        return (self.words(shape) % jnp.full(shape, high, jnp.uint32)).astype(jnp.int32)

    def choice(self, options: Sequence[float]) -> Array | float:
        if len(options) == 1:
            return options[0]
        return jnp.asarray(options)[self.integers(len(options))]

    def permutation(self, n: int, moved: Int | None = None) -> Array:
        return argsort(fill_past(self.words((n,)), n if moved is None else moved, _LAST_WORD))

    def until(
        self, draw: Callable[["KeyedRandom"], Draw], accept: Callable[[Draw], Bool], attempts: int
    ) -> Draw:
        key = self.words((2,))

        def goes_on(carry: tuple[Array, Bool, Draw]) -> Array:
            count, accepted, _ = carry
            return (count < attempts) & ~accepted

        def attempt(carry: tuple[Array, Bool, Draw]) -> tuple[Array, Bool, Draw]:
            count, _, _ = carry
            candidate = draw_with(draw, threefry.fold_in(key, count))
            accepted, candidate = varying_like(key, (accept(candidate), candidate))
            return count + 1, accepted, candidate

        shapes = jax.eval_shape(lambda: draw(KeyedRandom(None, key)))
        blank = jax.tree.map(jnp.zeros_like, shapes)
        start = varying_like(key, (jnp.int32(0), jnp.bool_(False), blank))
        _, _, last = lax.while_loop(goes_on, attempt, start)
        return last

    def truncate(self, values: Array) -> Array:
        return values


def count_words(draw: Callable[[KeyedRandom], object], key: Array | None = None) -> int:
    """How many random words `draw` uses, found by tracing it once."""
    dry_run = KeyedRandom(None, key)
    with jax.numpy_dtype_promotion("standard"):
        jax.eval_shape(lambda: draw(dry_run))
    return dry_run.used


def draw_with(draw: Callable[[KeyedRandom], Draw], key: Array) -> Draw:
    """Runs `draw` on words that are hashed in one call, which keeps compilation short."""
    return draw(KeyedRandom(threefry.words(key, count_words(draw, key))))


def draw_keyed(distribution: Distribution, keys: Array) -> Any:
    """One problem per key: `[B, 2]` words give problems `[B, ...]`."""
    with jax.numpy_dtype_promotion("standard"):
        draws = jax.vmap(functools.partial(draw_with, distribution.draw))(keys)
        return distribution.build(draws, jnp)
