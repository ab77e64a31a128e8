"""Links, modes and syncs, which not every system has."""

import contextlib
import os
import stat
import unittest
from unittest import mock

posix_only = unittest.skipUnless(os.name == "posix", "It needs a POSIX system.")


def link(path, target):
    """Makes a symbolic link, or skips the calling test where that takes a privilege."""
    try:
        path.symlink_to(target, target.is_dir())
    except OSError as error:
        if isinstance(error, FileExistsError | FileNotFoundError):
            raise
        raise unittest.SkipTest(f"Links cannot be made here: {error}") from None


def tree(folder):
    """All that is under a folder, hidden or not: each file's bytes, and None for a folder."""
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() if path.is_file() else None
        for path in folder.rglob("*")
    }


def files(folder):
    """`tree` without the folders and the empty locks, as a folder is kept in tests/stored."""
    return {name: data for name, data in tree(folder).items() if data}


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def state(file, moment):
    """What `syncs` records: which file or folder it is, a file's size, and the moment."""
    status = os.stat(file)  # noqa: PTH116  It may be a descriptor.
    return status.st_ino, stat.S_ISREG(status.st_mode) and status.st_size, moment


@contextlib.contextmanager
def syncs(moment):
    """Yields a list that gets the `state` of each thing synced, with what `moment()` then gives."""
    synced = []
    with mock.patch.object(os, "fsync", lambda file: synced.append(state(file, moment()))):
        yield synced
