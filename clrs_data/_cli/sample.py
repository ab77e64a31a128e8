"""Generate a seeded batch or chunk, and show its shapes."""

import argparse

from clrs_data._batches import Batch
from clrs_data._cli import _tasks
from clrs_data._cli._tables import print_summary
from clrs_data.samplers.runtime import checks


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds the arguments of `clrs-data sample`."""
    parser.add_argument("name", metavar="NAME", help=_tasks.HELP)
    parser.add_argument("--length", type=int, help="the problem size (default: the task's, or 16)")
    parser.add_argument("--batch-size", type=int, default=4, help="(default: 4)")
    parser.add_argument("--seed", type=int, default=0, help="(default: 0)")
    parser.add_argument("--chunk-length", type=int, help="show a first chunk of this many rows")


def run(arguments: argparse.Namespace) -> None:
    """Prints the summary of the seed's first batch or chunk."""
    batch_size = checks.integer("--batch-size", arguments.batch_size, 1)
    task = _tasks.task_of(arguments.name, arguments.length, 16)
    feedback = _tasks.first_batch(arguments, task, arguments.seed, batch_size)
    print_summary(Batch.of(feedback))
