"""What comes before the steady state: importing, and pools."""

import statistics
import subprocess
import sys
from collections.abc import Iterator

import jax

import clrs_data as cd
from benchmarks import timing
from benchmarks.timing import Row

_IMPORT_SCRIPT = """
import jax, time
start = time.perf_counter()
import clrs_data
print(time.perf_counter() - start)
"""


def measure() -> Iterator[Row]:
    """Rows for the import and a large pool."""
    imports = [_import_seconds() for _ in range(5)]
    yield {"job": "import clrs_data, after jax", "s": statistics.median(imports)}

    yield {"job": "quickselect's test pool and 20 batches", **timing.isolated(_time_pool)}


def _import_seconds() -> float:
    return float(subprocess.check_output([sys.executable, "-c", _IMPORT_SCRIPT]))


def _time_pool() -> Row:
    def build_and_serve() -> None:
        sampler, _ = cd.build_sampler("quickselect", 2048, 64, seed=3)
        for _ in range(20):
            jax.block_until_ready(sampler.next(32))

    return {"s": timing.seconds(build_and_serve)}
