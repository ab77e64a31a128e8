"""The options `--out` and `--overwrite`."""

import argparse
import gzip
import pathlib
import sys
from collections.abc import Iterable

from clrs_data._files import descriptor_named, local_path, output_file


def add_overwrite(parser: argparse.ArgumentParser) -> None:
    """Adds `--overwrite`, which `checked` reads beside the subcommand's own `--out`."""
    parser.add_argument("--overwrite", action="store_true", help="replace --out if it exists")


def checked(arguments: argparse.Namespace) -> pathlib.Path | None:
    """The path to write, or None for standard output. Call it before the work begins."""
    if arguments.out == "-":
        return None
    out = local_path(arguments.out)
    if out.is_dir():
        raise IsADirectoryError(f"{out} is a folder. Name a file.")
    if out.is_file() and descriptor_named(out) is None and not arguments.overwrite:
        raise FileExistsError(f"{out} exists. Choose another name, or pass --overwrite.")
    return out


def write_lines(out: pathlib.Path | None, lines: Iterable[str]) -> None:
    """Writes to standard output for None, or else to a file, gzipped if its name ends in .gz."""
    if out is None:
        sys.stdout.writelines(lines)
        return
    with output_file(out) as file:
        if out.suffix.lower() == ".gz":
            # With no name or time in the header, the same arguments give the same bytes.
            with gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0) as compressed:
                compressed.writelines(map(str.encode, lines))
        else:
            file.writelines(map(str.encode, lines))
