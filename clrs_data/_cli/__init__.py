"""The `clrs-data` command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import contextlib
import io
import os
import sys
from collections.abc import Iterator, Sequence

from clrs_data._cli import build, diff, harness, list_, sample, score, show, spec, text, trace
from clrs_data._cli._cache import persistent_cache
from clrs_data.samplers.runtime import checks, set_memory_limit

__all__ = ["main"]

_COMMANDS = {
    "list": list_,
    "spec": spec,
    "sample": sample,
    "trace": trace,
    "show": show,
    "build": build,
    "diff": diff,
    "text": text,
    "score": score,
    "harness": harness,
}


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one subcommand. The exit status is 2 for bad input, and otherwise the subcommand's."""
    arguments = _parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A pipe's encoding may lack a letter.
    try:
        with _memory_limit(arguments.memory_limit), persistent_cache(not arguments.no_cache):
            status = _COMMANDS[arguments.command].run(arguments) or 0
        sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ImportError, OSError, TypeError, ValueError) as error:
        message = str(error).replace("set_memory_limit()", "--memory-limit")
        print(f"clrs-data {arguments.command}: {message}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return status


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="clrs-data", description="CLRS data, made with JAX.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in _COMMANDS.items():
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.add_argument(
            "--memory-limit", type=float, metavar="GIB", help="for one request (default: 8)"
        )
        command.add_argument(
            "--no-cache",
            action="store_true",
            help="neither read nor save compiled programs on disk",
        )
    return parser


@contextlib.contextmanager
def _memory_limit(gibibytes: float | None) -> Iterator[None]:
    """Sets the memory limit for the length of the block, if one is given."""
    with contextlib.ExitStack() as restore:
        if gibibytes is not None:
            limit = int(checks.real("--memory-limit", gibibytes, 2**-20, 2**30) * 2**30)
            previous = set_memory_limit(limit)
            restore.callback(set_memory_limit, previous)
        yield
