"""A task as a flag or a command gives it: its text, or the name of a JSON file."""

from typing import Any

from clrs_data._files import local_path, read_problems, read_text
from clrs_data.samplers.sources import parsed

_LARGEST_FILE = 2**20


def read_config(argument: str) -> dict[str, Any]:
    if not argument.lower().endswith(".json"):
        return parsed(argument)
    if local_path(argument).stat().st_size > _LARGEST_FILE:
        raise ValueError(f"{argument} is over 1 MiB, too large for a task. Name a config's file.")
    (_, config), *others = read_problems(argument, read_text(argument))
    if others:
        raise ValueError(f"{argument} holds {len(others) + 1} configs. Give each its own file.")
    return config
