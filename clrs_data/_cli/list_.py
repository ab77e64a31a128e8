"""List the algorithms."""

import argparse

from clrs_data._cli._tables import print_table
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.engine import Algorithm
from clrs_data.samplers.random import option_names
from clrs_data.specs import CLRS_30_ALGS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes none."""


def run(arguments: argparse.Namespace) -> None:
    def row(algorithm: Algorithm, family: str) -> tuple[str, ...]:
        name, options = algorithm.name, option_names(algorithm.distribution)[1:]
        return name, family, "yes" if name in CLRS_30_ALGS else "no", " ".join(options)

    rows = [
        row(each, family) for family, members in registry.built_in().items() for each in members
    ]
    print_table(("algorithm", "family", "CLRS-30", "options"), *rows)
