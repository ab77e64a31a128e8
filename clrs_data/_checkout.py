"""Finds `specs` and `samplers` in a checkout where Git wrote the links to them as text files.

That is its default on Windows. An installed package has the folders themselves.
"""

import pathlib
import sys

_package = pathlib.Path(__file__).parent
if (_package / "specs").is_file():
    sys.modules["clrs_data"].__path__.append(str(_package.parent))
