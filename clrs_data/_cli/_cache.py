"""JAX's persistent compilation cache, for as long as one command runs."""

import contextlib
import glob
import os
import pathlib
import re
import sys
import warnings
from collections.abc import Iterator
from typing import Any

import jax
import platformdirs
from jax.experimental.compilation_cache import compilation_cache

_FOLDER = "jax_compilation_cache_dir"
_THRESHOLD = "jax_persistent_cache_min_compile_time_secs"
_JAX_DEFAULT_SECONDS = 1.0  # Most of our programs compile sooner, and would not be kept.
_OUR_SECONDS = 0.02
_MOST_BYTES = 2**30
_ENTRIES = "*-cache"  # JAX names each PROGRAM-DIGEST-cache.
_FAULT = r"Error (reading|writing) persistent compilation cache entry for '(.*?)'"


@contextlib.contextmanager
def persistent_cache(enabled: bool) -> Iterator[None]:
    """Keeps compiled programs on disk, or forbids it. JAX's settings are restored afterwards."""
    current, wanted = jax.config.values, dict[str, Any]()  # Only what the user has left open.
    with contextlib.ExitStack() as restore:
        if not enabled:
            wanted["jax_enable_compilation_cache"] = False
        elif current[_FOLDER] is None and (folder := _private_folder()):
            wanted[_FOLDER] = str(folder)
            restore.enter_context(_mending(folder))
            restore.callback(_trim, folder)
        if current[_THRESHOLD] == _JAX_DEFAULT_SECONDS and _THRESHOLD.upper() not in os.environ:
            wanted[_THRESHOLD] = _OUR_SECONDS
        restore.callback(_apply, {name: current[name] for name in wanted})
        _apply(wanted)
        yield


def _private_folder() -> pathlib.Path | None:
    """Our folder, if it can be closed to others. Its entries are code, and are run as they are."""
    folder = pathlib.Path(platformdirs.user_cache_dir("clrs-data", False))
    try:
        for each in [*reversed(folder.parents), folder]:
            if not each.is_dir():
                each.mkdir(0o700, exist_ok=True)
        if os.name == "posix":
            found = folder.stat()
            if found.st_uid != os.geteuid() or (found.st_mode & 0o022 and folder.is_symlink()):
                print(f"{folder} is not yours alone, so no cache is used.", file=sys.stderr)
                return None
            if found.st_mode & 0o077:
                folder.chmod(0o700)
                for entry in folder.glob(_ENTRIES):  # Whatever others could have written goes.
                    if (found.st_mode | entry.lstat().st_mode) & 0o022:
                        entry.unlink()
    except OSError:  # A read-only or full disk only costs time.
        return None
    return folder


@contextlib.contextmanager
def _mending(folder: pathlib.Path) -> Iterator[None]:
    """JAX warns of an entry that it cannot read, compiles again, and saves only where none is."""

    def show(message: Warning | str, *rest: Any, **named: Any) -> None:
        if not (fault := re.match(_FAULT, str(message))):
            usual(message, *rest, **named)
        elif fault[1] == "reading":  # It names the program and not the digest.
            for entry in folder.glob(glob.escape(fault[2]) + "-" + _ENTRIES):
                with contextlib.suppress(OSError):
                    entry.unlink()

    with warnings.catch_warnings():
        warnings.filterwarnings("always", _FAULT)
        usual, warnings.showwarning = warnings.showwarning, show
        yield


def _trim(folder: pathlib.Path) -> None:
    """Keeps those last used. JAX's own limit stops all saving once an entry lacks its time file."""
    with contextlib.suppress(OSError):  # Another command may be trimming too.
        found = {entry: entry.stat() for entry in folder.glob(_ENTRIES)}
        total = 0
        for entry in sorted(found, key=lambda x: -max(found[x].st_atime, found[x].st_mtime)):
            if (total := total + found[entry].st_size) > _MOST_BYTES:
                entry.unlink()
            elif found[entry].st_mode & 0o077:
                entry.chmod(0o600)


def _apply(settings: dict[str, Any]) -> None:
    for name, value in settings.items():
        jax.config.update(name, value)
    compilation_cache.reset_cache()  # JAX reads the folder and the switch only once.
