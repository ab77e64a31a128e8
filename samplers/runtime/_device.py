"""Where and in what precision data is computed, and how it reaches the default device."""

import contextlib
import contextvars
import math
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import TypeVar

import jax
import numpy as np

from clrs_data.samplers.runtime._process import require_unforked

Tree = TypeVar("Tree")

_is_exact = contextvars.ContextVar("is_exact", default=False)
_GUARDS = [
    f"jax_transfer_guard_{way}" for way in ("host_to_device", "device_to_host", "device_to_device")
]


def require_cpu(user: str) -> None:
    """Raises if JAX has no CPU back end, naming `user` as what needs one. It starts no back end."""
    platforms = jax.config.jax_platforms  # type: ignore[attr-defined]
    if platforms and "cpu" not in platforms.split(","):
        raise ValueError(
            f"{user} needs JAX's CPU back end, but JAX_PLATFORMS is {platforms!r}. "
            f"Set it to '{platforms},cpu'."
        )


@contextlib.contextmanager
def exact_arithmetic() -> Iterator[None]:
    """Computes in float64 on the CPU, as dm-clrs does, so that every machine gets its data."""
    require_unforked()
    if _is_exact.get():  # Entering again takes a tenth of a small batch's time.
        yield
        return
    require_cpu("Seeded or traced data")
    cpu = jax.local_devices(backend="cpu")[0]
    try:
        no_mesh = jax.set_mesh(None)  # The caller's mesh would outrank the default device.
    except ValueError:
        raise TypeError(
            "Samplers and trace run on the host, not under jit. Use a Task there."
        ) from None
    with no_mesh, jax.enable_x64(True), jax.default_device(cpu), own_transfers():
        entered = _is_exact.set(True)
        try:
            yield
        finally:
            _is_exact.reset(entered)


def uses_x64() -> bool:
    """Whether JAX's floats are 64 bits wide at this moment."""
    return jax.dtypes.canonicalize_dtype(float) == np.float64


def own_transfers() -> contextlib.AbstractContextManager[object]:
    """Lifts the caller's transfer guard, for code whose job is to go between host and device."""
    if all(getattr(jax.config, guard) in (None, "allow") for guard in _GUARDS):
        return contextlib.nullcontext()  # Entering one takes a tenth of a small batch's time.
    return jax.transfer_guard("allow")


def to_device(tree: Tree) -> Tree:
    """Puts NumPy leaves on the default device, uncommitted. No shape causes a compilation."""
    require_unforked()
    return jax.device_put(tree)


def to_host(tree: Tree) -> Tree:
    """NumPy leaves, which may be read-only views."""
    with own_transfers():
        return jax.tree.map(np.asarray, tree)


def from_cpu(tree: Tree) -> Tree:
    """Moves NumPy arrays, or what `exact_arithmetic` computed, to the default device."""
    if jax.default_backend() != "cpu":
        return to_device(to_host(tree))
    leaves, structure = jax.tree.flatten(tree)
    on_host = [leaf for leaf in leaves if isinstance(leaf, np.ndarray)]
    if not on_host:
        return tree
    moved = iter(to_device(on_host))
    return jax.tree.unflatten(
        structure, [next(moved) if isinstance(leaf, np.ndarray) else leaf for leaf in leaves]
    )


def aligned(
    shape: tuple[int, ...], dtype: np.dtype, allocate: Callable[..., np.ndarray] = np.empty
) -> np.ndarray:
    """A new array on a 64-byte boundary, which JAX's CPU back end takes without a copy."""
    size = math.prod(shape) * dtype.itemsize
    buffer = allocate(size + 64, np.uint8)
    start = -buffer.ctypes.data % 64
    return buffer[start : start + size].view(dtype).reshape(shape)


def namespace_of(tree: object) -> ModuleType:
    """The array library to work on a pytree with: JAX if it is traced or sharded, else NumPy.

    NumPy is preferred because no new shape causes a compilation there.
    """
    needs_jax = any(
        isinstance(leaf, jax.core.Tracer)
        or (isinstance(leaf, jax.Array) and len(leaf.sharding.device_set) > 1)
        for leaf in jax.tree.leaves(tree)
    )
    return jax.numpy if needs_jax else np
