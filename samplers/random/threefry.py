"""Threefry-2x32 (Salmon et al., 2011), the hash behind `jax.random`, on keys of two words.

`jax.random` runs its rounds as a loop on the CPU, which is slow to run and to compile, and its
bits depend on JAX's version and flags. A stored `Loader` state must give the same data for good.
"""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

_ROTATIONS = ((13, 15, 26, 6), (17, 29, 16, 24))
_PARITY = 0x1BD11BDA
# The first counter of each use of the hash, so that no folded key equals a random word.
_FOLD_IN = 0
_WORDS = 1


@jax.jit
def hash_pair(key: Array, left: Array, right: Array) -> tuple[Array, Array]:
    """Encrypts each pair of uint32 counters."""
    schedule = (key[0], key[1], key[0] ^ key[1] ^ _PARITY)
    left = left + schedule[0]
    right = right + schedule[1]
    for group in range(1, 6):
        for rotation in _ROTATIONS[(group - 1) % 2]:
            left = left + right
            right = (right << rotation | right >> (32 - rotation)) ^ left
        left = left + schedule[group % 3]
        right = right + schedule[(group + 1) % 3] + group
    return left, right


def seed_key(seed: int, *path: int) -> Any:
    """Stands for Threefry's `jax.random.key(seed)` with each number of the path folded in."""
    return np.array([0, seed, *path], np.uint32)


def from_jax_key(key: Array) -> Array:
    """The two words that stand for a typed or raw JAX key of any implementation."""
    data = jax.random.key_data(key) if jnp.issubdtype(key.dtype, jax.dtypes.prng_key) else key
    if data.dtype != jnp.uint32 or data.ndim == 0:
        raise TypeError(f"key must be a JAX key, got {jax.typeof(key)}. Use jax.random.key(seed).")
    if data.ndim != 1:
        raise ValueError(f"key must be one key, got {data.shape[:-1]} of them. Use jax.vmap.")
    return functools.reduce(fold_in, data[2:], jnp.resize(data, (2,)))


def fold_in(key: Array, index: ArrayLike) -> Array:
    """An independent key for each index."""
    return jnp.stack(hash_pair(key, jnp.uint32(_FOLD_IN), jnp.asarray(index, jnp.uint32)))


def words(key: Array, count: int) -> Array:
    """`[count]` random uint32s."""
    left, right = hash_pair(key, jnp.uint32(_WORDS), jnp.arange(count, dtype=jnp.uint32))
    return left ^ right
