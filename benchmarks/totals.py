"""A new sampler's batches of 32 at n=16, from the first on, beside another release's."""

import functools
import json
import pathlib
import statistics
import subprocess
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from benchmarks import timing
from benchmarks.timing import Row

COUNTS = (1, 16, 256, 4096)
# Run in a checkout, whose clrs_data it then imports.
_JOB = f"""
import sys, time, jax, clrs_data
jax.config.update("jax_enable_compilation_cache", False)
jax.devices()
start, totals = time.perf_counter(), []
sampler, _ = clrs_data.build_sampler(sys.argv[1], -1, 16, seed=0)
for number in range(1, {COUNTS[-1]} + 1):
    jax.block_until_ready(sampler.next(32))
    if number in {COUNTS}:
        totals.append(time.perf_counter() - start)
print(totals)
"""


def measure(names: Sequence[str], other: pathlib.Path | None) -> Iterator[Row]:
    checkouts = {"this": pathlib.Path(__file__).parents[1]} | ({"other": other} if other else {})
    rows: dict[str, list[Row]] = {label: [] for label in checkouts}
    for name in names:
        theirs = timing.by_dm_clrs(_their_batch, name)
        for label, folder in checkouts.items():
            totals = json.loads(
                subprocess.check_output([sys.executable, "-c", _JOB, name], cwd=folder)
            )
            row = {f"s for {count}": total for count, total in zip(COUNTS, totals, strict=True)}
            row["ratio, 2 to 16"] = theirs * (COUNTS[1] - 1) / (totals[1] - totals[0])
            rows[label].append(row)
            yield {"algorithm": name, "checkout": label, **row}
    for label, own in rows.items():
        means = {key: statistics.geometric_mean(row[key] for row in own) for key in own[0]}
        yield {"algorithm": "geometric mean", "checkout": label, **means}


def _their_batch(clrs: Any, name: str) -> float:
    sampler, _ = clrs.build_sampler(name, -1, 16, seed=0, track_max_steps=False)
    return timing.median_seconds(functools.partial(sampler.next, 32))
