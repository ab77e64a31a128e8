"""The refusal to run in a fork of a process that had started JAX, and a lock that pickles."""

import os
import threading

_jax_has_started = False
_forked_from_jax = False


def require_unforked() -> None:
    """Raises in a fork of a process that had started JAX.

    A fork copies JAX's state but not its threads, so its next computation would never end.
    """
    if _forked_from_jax:
        raise RuntimeError(
            "This process is a fork of one that had started JAX, which would hang here. Start "
            "workers with 'spawn': multiprocessing.get_context('spawn'), or in PyTorch "
            "multiprocessing_context='spawn'."
        )


class Lock:
    """A lock for an object that pickles. A copy has a lock of its own."""

    def __init__(self) -> None:
        self._lock = threading.Lock()

    def __enter__(self) -> None:
        require_unforked()  # A thread that the fork left behind may hold the lock.
        self._lock.acquire()

    def __exit__(self, *exception: object) -> None:
        self._lock.release()

    def __reduce__(self) -> tuple[type["Lock"], tuple[()]]:
        return Lock, ()


def _before_fork() -> None:
    from jax._src import xla_bridge  # Every public way to ask would start a back end.

    global _jax_has_started
    _jax_has_started = xla_bridge.backends_are_initialized()


def _after_fork() -> None:
    global _forked_from_jax
    _forked_from_jax = _jax_has_started


if hasattr(os, "register_at_fork"):  # Windows has no forks.
    os.register_at_fork(before=_before_fork, after_in_child=_after_fork)
