"""Puts a finished folder in place, whatever earlier or concurrent builds did.

`filelock` does the locking. The swap is our own: libraries for atomic writes replace single files,
and no portable call replaces a folder that has files in it. So it takes two renames, and the next
build finishes or undoes a swap that was killed between them.
"""

import contextlib
import os
import pathlib
import shutil
import uuid
from collections.abc import Iterator

from clrs_data._files import copy_permissions, sync_folder

# Names beside the folder.
_LOCK = ".lock"
_REPLACED = ".replaced"  # The old folder, during a swap.
_SUCCESSOR = ".successor"  # Shards that will replace the folder. They outlast a killed build.
_SCRATCH = ".scratch-"  # A prefix, for folders that are being written or deleted.


@contextlib.contextmanager
def exclusive(folder: pathlib.Path) -> Iterator[None]:
    """Waits for any other builder of `folder`, then clears up after killed ones."""
    import filelock

    missing = [parent for parent in folder.parents if not parent.exists()]
    folder.parent.mkdir(parents=True, exist_ok=True)
    for created in missing:
        sync_folder(created.parent)
    with filelock.FileLock(folder.with_name(_LOCK)):  # A killed process releases it.
        _settle_swap(folder)
        for leftover in list(folder.parent.glob(f"{_SCRATCH}*")):
            discard(leftover)
        yield


@contextlib.contextmanager
def staged(folder: pathlib.Path, overwrite: bool) -> Iterator[pathlib.Path]:
    """Yields an empty folder that becomes `folder` on success. Until then the old one stays.

    Write its files with `output_file`, which puts them on the disk.
    """
    scratch = _scratch_beside(folder)
    scratch.mkdir(0o700 if folder.is_dir() else 0o777)  # The old one may be private.
    try:
        yield scratch
        publish(scratch, folder, overwrite)
    finally:
        discard(scratch)


def publish(new: pathlib.Path, folder: pathlib.Path, overwrite: bool) -> None:
    """Renames `new`, which lies beside `folder`, to `folder`. On failure the old one stays."""
    try:
        if folder.is_dir():
            _inherit_permissions(folder, new)
        sync_folder(new)
        if overwrite and os.path.lexists(folder):
            folder.rename(folder.with_name(_REPLACED))  # A rename cannot replace a full folder.
        new.replace(folder)
        sync_folder(folder.parent)  # The swap must be on the disk before the old folder goes.
    finally:
        _settle_swap(folder)


def successor(folder: pathlib.Path) -> pathlib.Path:
    """Where many processes build what is to replace `folder`."""
    return folder.with_name(_SUCCESSOR)


def has_leftovers(folder: pathlib.Path) -> bool:
    """Whether a build of `folder` is under way, or was killed and left files behind."""
    return os.path.lexists(folder.with_name(_REPLACED)) or any(folder.parent.glob(f"{_SCRATCH}*"))


def _inherit_permissions(old: pathlib.Path, new: pathlib.Path) -> None:
    """Gives the new folder and its files the permissions of the old ones."""
    # Files are matched by stem, which all shards share however many there are.
    old_files = {path.stem: path for path in sorted(old.iterdir()) if path.is_file()}
    for path in new.iterdir():
        if path.stem in old_files:
            copy_permissions(old_files[path.stem], path)
    copy_permissions(old, new)


def _settle_swap(folder: pathlib.Path) -> None:
    """Drops a replaced folder, or brings it back if its successor never arrived."""
    replaced = folder.with_name(_REPLACED)
    if os.path.lexists(replaced) and not os.path.lexists(folder):
        replaced.rename(folder)
    discard(replaced)


def discard(path: pathlib.Path) -> None:
    """Deletes a folder, a file or a link, if it exists.

    Where locks do not reach other machines, `path` may be a live build's. So it is renamed first,
    and that build fails in place of publishing a half-deleted folder.
    """
    if not os.path.lexists(path):
        return
    doomed = path.rename(_scratch_beside(path))
    if doomed.is_symlink() or not doomed.is_dir():
        doomed.unlink()
        return
    if not os.access(doomed, os.W_OK):
        doomed.chmod(0o700)
    shutil.rmtree(doomed)


def _scratch_beside(path: pathlib.Path) -> pathlib.Path:
    return path.with_name(f"{_SCRATCH}{uuid.uuid4().hex}")
