"""A task as an absl flag."""

from typing import Any

from absl import flags

from clrs_data._loading import read_config
from clrs_data.samplers.sources import Task

__all__ = ["DEFINE_task"]

flags.disclaim_key_flags()  # So `--help` lists a flag under the module that defines it.


def DEFINE_task(
    name: str, default: Any, help: str, flag_values: flags.FlagValues = flags.FLAGS, **options: Any
) -> flags.FlagHolder[Any]:
    """Defines a flag whose value is a `Task`, given as its text or as a `.json` file.

    Args:
      name: The flag's.
      default: A text such as `"bfs(length=16)"`, a config, a `Task` or None.
      help: What `--help` says.
      flag_values: Where it is registered.
      **options: Those of `absl.flags.DEFINE`, such as `required`.
    """
    return flags.DEFINE(_Parser(), name, default, help, flag_values, _Serializer(), **options)


class _Parser(flags.ArgumentParser[Task]):
    def parse(self, argument: Any) -> Task:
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
    def serialize(self, value: Task) -> str:
        try:
            config = value.to_config()
        except TypeError:  # It can be a default, and `--help` must show that.
            return f"<{value!r}>"  # Not to be read back: its function may be named as a family is.
        name, _ = config.pop("name"), config.pop("format_version")
        return f"{name}({', '.join(f'{option}={each!r}' for option, each in config.items())})"
