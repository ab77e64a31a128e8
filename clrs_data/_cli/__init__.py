"""The `clrs-data` command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import os
import sys
from collections.abc import Sequence

from clrs_data._cli import build, diff, list_, sample, show, spec, text, trace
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
}


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one subcommand. The exit status is 2 for bad input, and otherwise the subcommand's."""
    parser = argparse.ArgumentParser(prog="clrs-data", description="CLRS data, made with JAX.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in _COMMANDS.items():
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.add_argument(
            "--memory-limit", type=float, metavar="GIB", help="for one request (default: 8)"
        )
    arguments = parser.parse_args(argv)
    try:
        if arguments.memory_limit is not None:
            gibibytes = checks.real("--memory-limit", arguments.memory_limit, 2**-20, 2**30)
            set_memory_limit(int(gibibytes * 2**30))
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
