"""Show an algorithm's probes."""

import argparse

from clrs_data._cli._tables import print_table
from clrs_data.samplers.algorithms import registry


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds the arguments of `clrs-data spec`."""
    parser.add_argument("name", metavar="NAME", help="the algorithm")


def run(arguments: argparse.Namespace) -> None:
    """Prints each probe's stage, name, location and type."""
    spec = registry.lookup(arguments.name).spec
    rows = [(stage, name, location, type_) for name, (stage, location, type_) in spec.items()]
    print_table(("stage", "probe", "location", "type"), *rows)
