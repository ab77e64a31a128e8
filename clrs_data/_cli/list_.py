"""List the algorithms."""

import argparse

from clrs_data._cli._tables import print_table
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.random import option_names
from clrs_data.specs import CLRS_30_ALGS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """`clrs-data list` has no arguments of its own."""


def run(arguments: argparse.Namespace) -> None:
    """Prints each built-in algorithm with its family and its distribution's options."""
    rows = []
    for family, algorithms in registry.built_in().items():
        for algorithm in algorithms:
            _length, *options = option_names(algorithm.distribution)
            in_benchmark = "yes" if algorithm.name in CLRS_30_ALGS else "no"
            rows.append((algorithm.name, family, in_benchmark, " ".join(options)))
    print_table(("algorithm", "family", "CLRS-30", "options"), *rows)
