"""Users' paths and files."""

from clrs_data._files._atomic import atomic_path
from clrs_data._files._problems import read_problems

__all__ = ["atomic_path", "read_problems"]
