"""Puts a finished folder in place, whatever earlier or concurrent builds did."""

import contextlib
import os
import pathlib
import shutil
import uuid
from collections.abc import Iterator

_LOCK, _REPLACED, _SCRATCH = ".lock", ".replaced", ".scratch-"


@contextlib.contextmanager
def exclusive(folder: pathlib.Path) -> Iterator[None]:
    """Waits for any other builder of `folder`, then clears up after killed ones."""
    import filelock

    folder.parent.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(folder.with_name(_LOCK)):  # It ends with the process that holds it.
        _settle(folder)
        for leftover in list(folder.parent.glob(f"{_SCRATCH}*")):
            _discard(leftover)
        yield


@contextlib.contextmanager
def staged(folder: pathlib.Path, overwrite: bool) -> Iterator[pathlib.Path]:
    """Yields an empty folder that becomes `folder` on success. Until then the old one stays."""
    scratch = _scratch_beside(folder)
    scratch.mkdir()
    try:
        yield scratch
        if overwrite and os.path.lexists(folder):
            folder.rename(folder.with_name(_REPLACED))  # A rename cannot replace a full folder.
        scratch.replace(folder)
    finally:
        _settle(folder)
        _discard(scratch)


def has_leftovers(folder: pathlib.Path) -> bool:
    return os.path.lexists(folder.with_name(_REPLACED)) or any(folder.parent.glob(f"{_SCRATCH}*"))


def _settle(folder: pathlib.Path) -> None:
    """Drops a replaced folder, or brings it back if its successor never arrived."""
    replaced = folder.with_name(_REPLACED)
    if os.path.lexists(replaced) and not os.path.lexists(folder):
        replaced.rename(folder)
    _discard(replaced)


def _discard(path: pathlib.Path) -> None:
    """Renames before deleting, so that a half-deleted folder can never be put in place.

    On a file system whose locks do not reach other machines, `path` may be a live build's.
    """
    if os.path.lexists(path):
        doomed = path.rename(_scratch_beside(path))
        if doomed.is_dir() and not doomed.is_symlink():
            shutil.rmtree(doomed)
        else:
            doomed.unlink()


def _scratch_beside(path: pathlib.Path) -> pathlib.Path:
    return path.with_name(f"{_SCRATCH}{uuid.uuid4().hex}")
