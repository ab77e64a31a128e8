"""Counting what JAX compiles."""

import contextlib

import jax.monitoring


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
