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
    corpus,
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
    unrolling,
    validating,
)
from benchmarks.timing import Row
from clrs_data import CLRS_30_ALGS

_SECTIONS: dict[str, Callable[[argparse.Namespace], Iterable[Row]]] = {
    "generation": lambda flags: generation.measure(
        flags.algorithms, flags.large_batches, flags.beside, flags.quick
    ),
    "mixed": lambda flags: mixed.measure(flags.algorithms),
    "cold": lambda flags: cold.measure(flags.algorithms),
    "first": lambda flags: cold.measure_first_batches(flags.algorithms, flags.beside),
    "totals": lambda flags: totals.measure(flags.algorithms, flags.beside),
    "medium": lambda flags: sizes.measure_medium(flags.algorithms),
    "large": lambda flags: sizes.measure_large(flags.algorithms),
    "sparse": lambda flags: sparse.measure(flags.algorithms),
    "sparse10": lambda flags: sparse.measure_largest(),
    "growth": lambda flags: sparse.measure_growth(flags.algorithms, flags.beside),
    "salsa": lambda flags: salsa.measure(),
    "startup": lambda flags: startup.measure(),
    "text": lambda flags: text.measure(flags.algorithms),
    "corpus": lambda flags: corpus.measure(flags.algorithms, flags.beside),
    "tokens": lambda flags: tokens.measure(flags.algorithms),
    "storage": lambda flags: storage.measure(flags.algorithms),
    "shards": lambda flags: storage.measure_shards(flags.algorithms),
    "training": lambda flags: training.measure(flags.algorithms, flags.beside),
    "unrolling": lambda flags: unrolling.measure(flags.algorithms, flags.beside),
    "validating": lambda flags: validating.measure(flags.algorithms, flags.beside),
    "compiling": lambda flags: compiling.measure(flags.algorithms),
    "kernels": lambda flags: kernels.measure(flags.algorithms, flags.target),
}


def main() -> None:
    """Runs the chosen sections, prints a table of each, and writes its rows to `--out` as JSON."""
    flags = _parse_flags()
    # Several processes share the GPU, so none may reserve most of its memory.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    flags.out.mkdir(parents=True, exist_ok=True)
    print(report.table([timing.isolated(report.machine)]))
    for section in flags.sections:
        rows = []
        for row in tqdm(_SECTIONS[section](flags), section, unit=" rows", disable=None):
            rows.append(row)
            # A section can take an hour, so a run that is stopped keeps what it has measured.
            (flags.out / f"{section}.json").write_text(json.dumps(rows, indent=1))
        _report_section(section, rows, flags.out)


def _parse_flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--sections", nargs="+", choices=list(_SECTIONS))
    parser.add_argument("--quick", action="store_true", help="only the main paths of `generation`")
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
    flags = parser.parse_args()
    if flags.sections is None:
        flags.sections = _default_sections(flags)
    if "kernels" in flags.sections and not flags.target:
        parser.error("The section kernels needs --target. See docs/performance.md.")
    return flags


def _default_sections(flags: argparse.Namespace) -> list[str]:
    if flags.quick:
        return ["generation"]
    sections = list(_SECTIONS)
    if not flags.target:
        sections.remove("kernels")
    return sections


def _report_section(section: str, rows: list[Row], folder: pathlib.Path) -> None:
    print(f"\n## {section}\n\n{report.table(rows)}", flush=True)
    if section == "generation":
        print(f"\n{report.table(report.summary(rows, 'path'))}", flush=True)
        report.plot(rows).savefig(folder / "speed.png", dpi=110)
    elif section == "text":
        print(f"\n{report.table(report.summary(rows, 'hints'))}", flush=True)


if __name__ == "__main__":
    main()
