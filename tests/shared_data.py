"""Finds the outside test files, which are kept beside the repository and not in it."""

import pathlib
import unittest

_FOLDER = pathlib.Path(__file__).resolve().parents[2] / "shared" / "data"


def path(*parts):
    """A path under `../shared/data`. Skips the calling test if that folder is absent."""
    if not _FOLDER.is_dir():
        raise unittest.SkipTest(f"{_FOLDER} is absent")
    return _FOLDER.joinpath(*parts)
