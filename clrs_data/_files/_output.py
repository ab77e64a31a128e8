"""Writes a file so that it appears whole or not at all, even if the power fails."""

import contextlib
import errno
import os
import pathlib
import stat
import uuid
from collections.abc import Iterator
from typing import BinaryIO

from clrs_data._files._paths import descriptor_named


def output_file(path: pathlib.Path) -> contextlib.AbstractContextManager[BinaryIO]:
    """A file that takes the place and the permissions of `path` if the block succeeds.

    A killed process leaves only a hidden `.NAME.*.tmp`. A name such as /dev/stdout is a stream that
    someone else has opened, so it is continued and never replaced.
    """
    descriptor = descriptor_named(path)
    if descriptor is None:
        return _replacement(path)
    return _open_stream(path, descriptor)


def copy_permissions(old: pathlib.Path, new: pathlib.Path) -> None:
    """Gives `new` the mode of `old`, and its group and owner as far as this user may."""
    wanted = old.stat()
    found = new.stat()
    if (wanted.st_uid, wanted.st_gid) != (found.st_uid, found.st_gid):
        with contextlib.suppress(OSError):
            os.chown(new, -1, wanted.st_gid)
            os.chown(new, wanted.st_uid, -1)
    if wanted.st_mode != found.st_mode:  # A file system without modes refuses any change.
        new.chmod(stat.S_IMODE(wanted.st_mode))


def sync_folder(folder: pathlib.Path) -> None:
    """Flushes a folder's list of names to the disk, so that a rename in it survives a crash."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        # Windows cannot open a folder, and some network file systems cannot sync one.
        if error.errno not in (errno.EACCES, errno.EINVAL):
            raise


def _open_stream(path: pathlib.Path, descriptor: int) -> BinaryIO:
    """A writer on an open descriptor, which keeps the position that its other writers share."""
    try:
        os.write(descriptor, b"")
    except OSError:
        raise OSError(f"Cannot write {path}: it is not open for writing. Name a file.") from None
    return os.fdopen(descriptor, "wb", closefd=False)


@contextlib.contextmanager
def _replacement(path: pathlib.Path) -> Iterator[BinaryIO]:
    """A temporary file beside `path`, which is synced and renamed to it if the block succeeds."""
    # No library does this whole: `safer` never syncs, and boltons' `atomic_save` neither syncs the
    # folder nor keeps the owner, and leaves its temporary file behind when the disk is full.
    if os.path.realpath(path.parent).startswith("/proc/"):
        raise ValueError(f"Cannot write {path}, a process's open file: name a file or /dev/fd/N.")
    final = pathlib.Path(os.path.realpath(path))  # Write through a link; do not replace it.
    if not final.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: create the folder {final.parent}.")
    if final.is_dir():
        raise IsADirectoryError(f"{path} is a folder: name a file in it.")
    if os.path.lexists(final) and not final.is_file():
        raise ValueError(
            f"Cannot write {path}, a device, a pipe or a loop of links: name a regular file."
        )
    temporary = final.with_name(f".{final.name[:50]}.{uuid.uuid4().hex}.tmp")
    try:
        # What replaces a private file must not be open to others meanwhile.
        temporary.touch(0o600 if final.exists() else 0o666, exist_ok=False)
        with temporary.open("wb") as file:
            yield file
            file.flush()
            if final.exists():
                copy_permissions(final, temporary)
            os.fsync(file.fileno())
        temporary.replace(final)
        sync_folder(final.parent)
    finally:
        temporary.unlink(missing_ok=True)
