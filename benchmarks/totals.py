"""A new sampler's batches of 32 at n=16, from the first on, beside another release's."""

import json
import pathlib
import subprocess
import sys
from collections.abc import Iterator, Sequence

from benchmarks import generation, report, timing
from benchmarks.timing import Row

_COUNTS = (1, 16, 256, 4096)
# The script prints the seconds spent by each count of batches. It is run in a checkout's folder,
# and so imports that checkout's clrs_data.
_SCRIPT = f"""
import sys, time, jax, clrs_data
jax.config.update("jax_enable_compilation_cache", False)
jax.devices()
totals = []
start = time.perf_counter()
sampler, _ = clrs_data.build_sampler(sys.argv[1], -1, 16, seed=0)
for number in range(1, {_COUNTS[-1]} + 1):
    jax.block_until_ready(sampler.next({generation.BATCH_SIZE}))
    if number in {_COUNTS}:
        totals.append(time.perf_counter() - start)
print(totals)
"""


def measure(names: Sequence[str], other: pathlib.Path | None) -> Iterator[Row]:
    """A row for each algorithm and checkout, and each checkout's geometric mean."""
    checkouts = {"this": pathlib.Path(__file__).parents[1]}
    if other:
        checkouts["other"] = other
    rows_by_checkout: dict[str, list[Row]] = {label: [] for label in checkouts}
    for name in names:
        their_seconds = timing.by_dm_clrs(generation.their_batch_seconds, name, 16)
        for label, folder in checkouts.items():
            row = _time_checkout(folder, name, their_seconds)
            rows_by_checkout[label].append(row)
            yield {"algorithm": name, "checkout": label, **row}
    for label, rows in rows_by_checkout.items():
        yield {"algorithm": "geometric mean", "checkout": label, **report.geometric_means(rows)}


def _time_checkout(folder: pathlib.Path, name: str, their_batch_seconds: float) -> Row:
    """The seconds spent by each count of batches, and the early batches' speed over dm-clrs's."""
    output = subprocess.check_output([sys.executable, "-c", _SCRIPT, name], cwd=folder)
    totals = dict(zip(_COUNTS, json.loads(output), strict=True))
    row = {f"s for {count}": total for count, total in totals.items()}
    row["ratio, 2 to 16"] = their_batch_seconds * (16 - 1) / (totals[16] - totals[1])
    return row
