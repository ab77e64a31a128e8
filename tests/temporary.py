"""A scratch folder for a test. absltest's own needs parsed flags, which pytest does not give."""

import pathlib
import tempfile


def folder(test):
    """A new, empty folder that is removed when `test` ends."""
    return pathlib.Path(test.enterContext(tempfile.TemporaryDirectory()))
