"""Where and in what precision data is computed, and how it reaches the default device."""

import contextlib
import math
from collections.abc import Iterator
from typing import TypeVar

import jax
import numpy as np

Tree = TypeVar("Tree")


@contextlib.contextmanager
def exact_arithmetic() -> Iterator[None]:
    """Computes in float64 on the CPU, as dm-clrs does, so that every machine gets its data."""
    with jax.enable_x64(True), jax.default_device(jax.local_devices(backend="cpu")[0]):
        yield


def to_device(tree: Tree) -> Tree:
    """Puts NumPy leaves on the default device, uncommitted. No shape causes a compilation."""
    return jax.device_put(tree)


def aligned_empty(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """An empty array on a 64-byte boundary, which JAX's CPU back end takes without a copy."""
    size = math.prod(shape) * dtype.itemsize
    buffer = np.empty(size + 64, np.uint8)
    start = -buffer.ctypes.data % 64
    return buffer[start : start + size].view(dtype).reshape(shape)


def from_cpu(tree: Tree) -> Tree:
    """Moves what `exact_arithmetic` computed to the default device."""
    return tree if jax.default_backend() == "cpu" else to_device(jax.tree.map(np.asarray, tree))
