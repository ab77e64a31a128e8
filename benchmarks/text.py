"""CLRS-Text records per second at n=16, beside dm-clrs's. Compiling is not timed."""

import argparse
import collections
import itertools
import statistics
import time
from collections.abc import Iterator, Sequence
from typing import Any

from clrs_data import CLRS_30_ALGS, clrs_text

_LENGTH = 16
_SECONDS = 1.0
_STRIDE = 1024  # Several of our batches, so that records made before the clock starts count little.


def measure(names: Sequence[str]) -> list[dict[str, Any]]:
    """Two rows per algorithm: `name`, `use_hints`, `ours` and `dm_clrs` per second, and `ratio`."""
    from clrs._src.clrs_text import huggingface_generators as reference

    rows = []
    for name, use_hints in itertools.product(names, (False, True)):
        arguments = {name: [_LENGTH]}, None, use_hints
        ours = _rate(clrs_text.clrs_generator(*arguments), _STRIDE)
        theirs = _rate(reference.clrs_generator(*arguments), 1)
        rates = {"ours": ours, "dm_clrs": theirs, "ratio": ours / theirs}
        rows.append({"name": name, "use_hints": use_hints, **rates})
    return rows


def _rate(records: Iterator[Any], stride: int) -> float:
    def advance() -> None:
        collections.deque(itertools.islice(records, stride), maxlen=0)

    advance()
    count, start = 0, time.perf_counter()
    while (seconds := time.perf_counter() - start) < _SECONDS:
        advance()
        count += stride
    return count / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", metavar="NAME", nargs="*", default=CLRS_30_ALGS)
    rows = measure(parser.parse_args().names)
    print("| Algorithm | Hints | Ours | dm-clrs | Ratio |\n|---|---|--:|--:|--:|")
    line = "| {name} | {use_hints} | {ours:,.0f} | {dm_clrs:,.0f} | {ratio:.1f}x |"
    for row in rows:
        print(line.format_map(row))
    for use_hints in (False, True):
        means = {
            column: statistics.geometric_mean(
                r[column] for r in rows if r["use_hints"] == use_hints
            )
            for column in ("ours", "dm_clrs", "ratio")
        }
        print(line.format(name="geometric mean", use_hints=use_hints, **means))


if __name__ == "__main__":
    main()
