"""Measures clrs-data, dm-clrs and the memory limit in one run, and writes a report."""

import argparse
import json
import os
import pathlib
from collections.abc import Callable, Iterable

from tqdm import tqdm

from benchmarks import (
    cold,
    compiling,
    generation,
    kernels,
    mixed,
    report,
    salsa,
    sizes,
    sparse,
    startup,
    storage,
    text,
    timing,
    tokens,
    totals,
    training,
)
from benchmarks.timing import Row
from clrs_data import CLRS_30_ALGS

_SECTIONS: dict[str, Callable[[argparse.Namespace], Iterable[Row]]] = {
    "generation": lambda given: generation.measure(
        given.algorithms, given.large_batches, given.beside, given.quick
    ),
    "mixed": lambda given: mixed.measure(given.algorithms),
    "cold": lambda given: cold.measure(given.algorithms),
    "totals": lambda given: totals.measure(given.algorithms, given.beside),
    "medium": lambda given: sizes.measure_medium(given.algorithms),
    "large": lambda given: sizes.measure_large(given.algorithms),
    "sparse": lambda given: sparse.measure(given.algorithms),
    "sparse10": lambda given: sparse.measure_largest(),
    "salsa": lambda given: salsa.measure(),
    "startup": lambda given: startup.measure(given.algorithms),
    "text": lambda given: text.measure(given.algorithms),
    "tokens": lambda given: tokens.measure(given.algorithms),
    "storage": lambda given: storage.measure(given.algorithms),
    "training": lambda given: training.measure(given.algorithms),
    "compiling": lambda given: compiling.measure(given.algorithms),
    "kernels": lambda given: kernels.measure(given.algorithms, given.target),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--sections", nargs="+", choices=list(_SECTIONS))
    parser.add_argument("--quick", action="store_true", help="only the README's figures")
    parser.add_argument(
        "--algorithms", nargs="+", choices=CLRS_30_ALGS, default=CLRS_30_ALGS, metavar="NAME"
    )
    parser.add_argument("--large-batches", nargs="*", type=int, default=[1024], metavar="SIZE")
    parser.add_argument(
        "--out", type=pathlib.Path, default=pathlib.Path("build/benchmark"), metavar="FOLDER"
    )
    parser.add_argument(
        "--beside", type=pathlib.Path, metavar="FOLDER", help="another checkout, to time as well"
    )
    parser.add_argument(
        "--target", type=pathlib.Path, metavar="FILE", help="a GPU's description, for `kernels`"
    )
    arguments = parser.parse_args()
    if arguments.sections is None:
        possible = [name for name in _SECTIONS if name != "kernels" or arguments.target]
        arguments.sections = ["generation"] if arguments.quick else possible
    if "kernels" in arguments.sections and not arguments.target:
        parser.error("The section kernels needs --target. See docs/performance.md.")
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # Processes share a GPU.
    arguments.out.mkdir(parents=True, exist_ok=True)
    print(report.table([timing.isolated(report.machine)]))
    for section in arguments.sections:
        rows = list(tqdm(_SECTIONS[section](arguments), section, unit=" rows", disable=None))
        (arguments.out / f"{section}.json").write_text(json.dumps(rows, indent=1))
        print(f"\n## {section}\n\n{report.table(rows)}", flush=True)
        if section == "generation":
            print(f"\n{report.table(report.summary(rows, 'path'))}", flush=True)
            report.plot(rows).savefig(arguments.out / "speed.png", dpi=110)
        elif section == "text":
            print(f"\n{report.table(report.summary(rows, 'hints'))}", flush=True)


if __name__ == "__main__":
    main()
