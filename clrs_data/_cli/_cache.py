"""JAX's persistent compilation cache, for as long as one command runs."""

import contextlib
import os
import warnings
from collections.abc import Iterator
from typing import Any

import jax
import platformdirs
from jax.experimental.compilation_cache import compilation_cache

_THRESHOLD = "jax_persistent_cache_min_compile_time_secs"
_JAX_DEFAULT_SECONDS = 1.0  # Most of our programs compile sooner, and would not be kept.
_OUR_SECONDS = 0.02


@contextlib.contextmanager
def persistent_cache(enabled: bool) -> Iterator[None]:
    """Keeps compiled programs on disk, or forbids it. JAX's settings are restored afterwards."""
    wanted = _settings() if enabled else {"jax_enable_compilation_cache": False}
    previous = {name: getattr(jax.config, name) for name in wanted}
    with warnings.catch_warnings():
        if "jax_compilation_cache_dir" in wanted:
            # A read-only or full disk only costs time, and JAX would warn for every program.
            warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation")
        try:
            _apply(wanted)
            yield
        finally:
            _apply(previous)


def _settings() -> dict[str, Any]:
    """Only those that the user has left open."""
    current, settings = jax.config.values, dict[str, Any]()
    if current["jax_compilation_cache_dir"] is None:
        settings["jax_compilation_cache_dir"] = platformdirs.user_cache_dir("clrs-data", False)
    if current[_THRESHOLD] == _JAX_DEFAULT_SECONDS and _THRESHOLD.upper() not in os.environ:
        settings[_THRESHOLD] = _OUR_SECONDS
    return settings


def _apply(settings: dict[str, Any]) -> None:
    for name, value in settings.items():
        jax.config.update(name, value)
    compilation_cache.reset_cache()  # JAX reads the folder and the switch only once.
