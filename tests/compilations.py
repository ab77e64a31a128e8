"""Counting what JAX compiles."""

import contextlib

import jax.monitoring
from jax.experimental.compilation_cache import compilation_cache


@contextlib.contextmanager
def counted():
    """Yields a list that gets the name of each function compiled, or loaded from the disk."""
    names = []

    def listen(event, duration, **details):
        if event.endswith("backend_compile_duration"):
            names.append(details.get("fun_name"))

    jax.monitoring.register_event_duration_secs_listener(listen)
    try:
        yield names
    finally:
        jax.monitoring.unregister_event_duration_listener(listen)


@contextlib.contextmanager
def uncached():
    """Turns the persistent cache off, as users have it. Only then do programs use stand-ins."""
    jax.config.update("jax_enable_compilation_cache", False)
    try:
        yield
    finally:
        jax.config.update("jax_enable_compilation_cache", True)
        compilation_cache.reset_cache()  # JAX reads the switch only once.
