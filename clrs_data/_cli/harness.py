"""Print the folder that lm-eval takes as --include_path."""

import argparse

from clrs_data._harnesses import LM_EVAL_FOLDER


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The command takes no arguments."""


def run(arguments: argparse.Namespace) -> None:
    """Prints the folder."""
    print(LM_EVAL_FOLDER)
