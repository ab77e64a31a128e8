"""JAX's persistent compilation cache, for as long as one command runs."""

import contextlib
import os
import pathlib
import re
import sys
import warnings
from collections.abc import Iterator, Mapping
from typing import TextIO

import jax
import platformdirs
from jax.experimental.compilation_cache import compilation_cache

_FOLDER = "jax_compilation_cache_dir"
_SIZE = "jax_compilation_cache_max_size"
_THRESHOLD = "jax_persistent_cache_min_compile_time_secs"
_JAX_DEFAULT_SECONDS = 1.0  # Most of our programs compile sooner, and would not be kept.
_OUR_SECONDS = 0.02
_MOST_BYTES = 2**28  # JAX looks at every entry before it saves one, so a large cache is slow.
_FAULT = "Error (reading|writing) persistent compilation cache entry"


@contextlib.contextmanager
def persistent_cache(enabled: bool) -> Iterator[None]:
    """Keeps compiled programs on disk, or forbids it. Settings that the user has made win."""
    current = jax.config.values
    settings: dict[str, object] = {}
    if current[_THRESHOLD] == _JAX_DEFAULT_SECONDS and _THRESHOLD.upper() not in os.environ:
        settings[_THRESHOLD] = _OUR_SECONDS
    if not enabled:
        settings["jax_enable_compilation_cache"] = False
    folder = _private_folder() if enabled and current[_FOLDER] is None else None
    with contextlib.ExitStack() as restore:
        if folder is not None:
            settings[_FOLDER] = str(folder)
            if current[_SIZE] == -1:
                settings[_SIZE] = _MOST_BYTES
            restore.enter_context(_emptied_on_faults(folder))
        restore.callback(_configure, {name: current[name] for name in settings})
        _configure(settings)
        yield


def _private_folder() -> pathlib.Path | None:
    """Our cache folder, if it can be closed to other users, since JAX runs its entries as code."""
    folder = pathlib.Path(platformdirs.user_cache_dir("clrs-data", False))
    try:
        # `mkdir(parents=True)` would leave the parents as open as the umask allows.
        for each in [*reversed(folder.parents), folder]:
            if not each.is_dir():
                each.mkdir(0o700, exist_ok=True)
        if os.name != "posix":
            return folder
        found = folder.stat()
        if found.st_uid != os.geteuid() or (found.st_mode & 0o022 and folder.is_symlink()):
            print(f"{folder} is not yours alone, so no cache is used.", file=sys.stderr)
            return None
        if found.st_mode & 0o077:
            folder.chmod(0o700)
            _empty(folder)  # Others could have written to its entries.
    except OSError:  # A read-only or full disk only costs time.
        return None
    return folder


@contextlib.contextmanager
def _emptied_on_faults(folder: pathlib.Path) -> Iterator[None]:
    """Empties the cache in place of showing JAX's warning that it cannot read or write an entry.

    JAX never recovers by itself: it does not replace a damaged entry, and it saves nothing more
    once an entry lacks the file with its time of use, as after a killed command.
    """
    show_usually = warnings.showwarning

    def show(
        message: Warning | str,
        category: type[Warning],
        filename: str,
        lineno: int,
        file: TextIO | None = None,
        line: str | None = None,
    ) -> None:
        if re.match(_FAULT, str(message)):
            with contextlib.suppress(OSError):
                _empty(folder)
        else:
            show_usually(message, category, filename, lineno, file, line)

    with warnings.catch_warnings():
        warnings.filterwarnings("always", _FAULT)
        warnings.showwarning = show
        yield


def _empty(folder: pathlib.Path) -> None:
    """Deletes JAX's entries and their times of use, and nothing else that the folder holds."""
    for entry in [*folder.glob("*-cache"), *folder.glob("*-atime")]:
        entry.unlink(missing_ok=True)


def _configure(settings: Mapping[str, object]) -> None:
    for name, value in settings.items():
        jax.config.update(name, value)
    compilation_cache.reset_cache()  # JAX reads the folder and the switch only once.
