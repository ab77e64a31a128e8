"""Reads a task as a flag or a command gives it: as its text, or as the name of a JSON file."""

from typing import Any

from clrs_data._files import local_path, read_problems, read_text
from clrs_data.samplers.sources import parsed

_LARGEST_FILE = 2**20


def read_config(argument: str) -> dict[str, Any]:
    """The config in text such as `bfs(length=8)`, or in a file whose name ends in .json."""
    if not argument.lower().endswith(".json"):
        return parsed(argument)
    if local_path(argument).stat().st_size > _LARGEST_FILE:
        raise ValueError(f"{argument} is over 1 MiB, too large for a task. Name a config's file.")
    configs = [config for _, config in read_problems(argument, read_text(argument))]
    if len(configs) > 1:
        raise ValueError(f"{argument} holds {len(configs)} configs. Give each its own file.")
    return configs[0]
