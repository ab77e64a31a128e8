"""Writes a file or a folder so that it appears whole or not at all."""

import contextlib
import os
import pathlib
import shutil
import uuid
from collections.abc import Iterator


@contextlib.contextmanager
def atomic_path(destination: str | os.PathLike[str]) -> Iterator[pathlib.Path]:
    """Yields an unused path beside `destination`, at which to create a file or a folder.

    Success renames it to `destination`, replacing a file or an empty folder; failure removes it.
    A killed process leaves only a hidden `.NAME.*.tmp`.
    """
    final = pathlib.Path(destination).resolve()  # Write through a link; do not replace it.
    if not final.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {destination}: create the folder {final.parent}.")
    if final.exists() and not (final.is_file() or final.is_dir()):
        raise ValueError(f"Cannot write {destination}, a device or a pipe: name a regular file.")
    temporary = final.with_name(f".{final.name[:50]}.{uuid.uuid4().hex}.tmp")
    try:
        yield temporary
        temporary.replace(final)
    finally:
        if temporary.is_dir():
            shutil.rmtree(temporary)
        else:
            temporary.unlink(missing_ok=True)
