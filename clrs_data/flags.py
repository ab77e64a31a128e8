"""A task as an absl flag."""

from collections.abc import Mapping
from typing import Any

from absl import flags

from clrs_data._loading import read_config
from clrs_data.samplers.sources import Task

__all__ = ["DEFINE_task"]

flags.disclaim_key_flags()  # So `--help` lists a flag under the module that defines it.


def DEFINE_task(
    name: str,
    default: Task | str | Mapping[str, object] | None,
    help: str,
    flag_values: flags.FlagValues = flags.FLAGS,
    **options: Any,
) -> flags.FlagHolder[Any]:
    """Defines a flag whose value is a `Task`, given as its text or as a `.json` file.

    The file holds one config, of at most 1 MiB. The flag works with `--flagfile`,
    `append_flags_into_file` and `flagsaver`. As with any flag, `flagsaver.flagsaver` takes a value,
    here a task, and `flagsaver.as_parsed` takes a text.

    Args:
      name: The flag's.
      default: A text such as `"bfs(length=16)"`, a config, a `Task` or None.
      help: What `--help` says.
      flag_values: Where it is registered.
      **options: Those of `absl.flags.DEFINE`, such as `required`.
    """
    return flags.DEFINE(_Parser(), name, default, help, flag_values, _Serializer(), **options)


class _Parser(flags.ArgumentParser[Task]):
    """Reads a flag's text or its default as a task."""

    def parse(self, argument: object) -> Task:
        if isinstance(argument, Task):
            return argument
        try:
            config = read_config(argument) if isinstance(argument, str) else argument
        except OSError as error:  # absl reports only a ValueError or a TypeError as a bad flag.
            raise ValueError(error) from None
        return Task.from_config(config)

    def flag_type(self) -> str:
        return "task"


class _Serializer(flags.ArgumentSerializer[Task]):
    """Writes a task as a text that gives it again."""

    def serialize(self, value: Task) -> str:
        try:
            config = value.to_config()
        except TypeError:
            # A task with a user's code can be a default, which `--help` must show. The brackets
            # keep a flag file from reading it back.
            return f"<{value!r}>"
        name = config.pop("name")
        del config["format_version"]
        keywords = [f"{option}={each!r}" for option, each in config.items()]
        return f"{name}({', '.join(keywords)})"
