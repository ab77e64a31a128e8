"""Generate a seeded batch or chunk, and show its shapes."""

import argparse
import itertools

from clrs_data._cli._tables import print_summary
from clrs_data._loading import chunkify
from clrs_data.samplers.runtime import checks
from clrs_data.samplers.sources import build_sampler


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the algorithm")
    parser.add_argument("--length", type=int, default=16, help="the problem size (default: 16)")
    parser.add_argument("--batch-size", type=int, default=4, help="(default: 4)")
    parser.add_argument("--seed", type=int, default=0, help="(default: 0)")
    parser.add_argument("--chunk-length", type=int, help="show a first chunk of this many rows")


def run(arguments: argparse.Namespace) -> None:
    batch_size = checks.integer("--batch-size", arguments.batch_size, 1)
    sampler, _ = build_sampler(
        arguments.name, -1, arguments.length, seed=arguments.seed, track_max_steps=False
    )
    batches = map(sampler.next, itertools.repeat(batch_size))
    chunk_length = arguments.chunk_length
    print_summary(next(batches if chunk_length is None else chunkify(batches, chunk_length)))
