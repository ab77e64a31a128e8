"""What comes before the steady state: importing, first batches and pools."""

import statistics
import subprocess
import sys
from collections.abc import Iterator, Sequence

import jax

import clrs_data as cd
from benchmarks import timing
from benchmarks.timing import Row

_IMPORT = (
    "import jax, time; t = time.perf_counter(); import clrs_data; print(time.perf_counter() - t)"
)


def measure(names: Sequence[str]) -> Iterator[Row]:
    imports = [float(subprocess.check_output([sys.executable, "-c", _IMPORT])) for _ in range(5)]
    yield {"job": "import clrs_data, after jax", "s": statistics.median(imports)}
    firsts: list[Row] = [timing.isolated(_first_batch, name) | {"name": name} for name in names]
    slowest = max(firsts, key=lambda row: row["s"])
    yield {"job": "first batch at n=16, median", "s": statistics.median(row["s"] for row in firsts)}
    yield {"job": f"first batch at n=16, slowest ({slowest.pop('name')})", **slowest}
    yield {"job": "quickselect's test pool and 20 batches", **timing.isolated(_pool)}


def _first_batch(name: str) -> Row:
    return {"s": timing.seconds(lambda: cd.build_sampler(name, -1, 16, seed=0)[0].next(32))}


def _pool() -> Row:
    def build_and_serve() -> None:
        sampler, _ = cd.build_sampler("quickselect", 2048, 64, seed=3)
        for _ in range(20):
            jax.block_until_ready(sampler.next(32))

    return {"s": timing.seconds(build_and_serve)}
