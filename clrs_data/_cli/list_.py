"""List the algorithms."""

import argparse

from clrs_data._cli._tables import print_table
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.random import option_names
from clrs_data.specs import CLRS_30_ALGS, FAMILIES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes none."""


def run(arguments: argparse.Namespace) -> None:
    def row(name: str, family: str) -> tuple[str, ...]:
        options = option_names(registry.lookup(name).distribution)[1:]
        return name, family, "yes" if name in CLRS_30_ALGS else "no", " ".join(options)

    rows = [row(name, family) for family, specs in FAMILIES.items() for name in specs]
    print_table(("algorithm", "family", "CLRS-30", "options"), *rows)
