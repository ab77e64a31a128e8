"""What comes before the steady state: importing, first batches, pools and the recipe's set-up."""

import functools
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from typing import Any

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
    theirs = timing.by_dm_clrs(_seeded_recipe, names)
    with tempfile.TemporaryDirectory() as cache:
        jobs: dict[str, Any] = {
            "the recipe's set-up, Loader": (_keyed_recipe, names, cache),
            "the same again, from JAX's persistent cache": (_keyed_recipe, names, cache),
            "the recipe's set-up, build_sampler": (_our_seeded_recipe, names),
        }
        for job, call in jobs.items():
            row = timing.isolated(*call)
            yield {"job": job, **row, "dm-clrs s": theirs, "ratio": theirs / row["s"]}


def _first_batch(name: str) -> Row:
    return {"s": timing.seconds(lambda: cd.build_sampler(name, -1, 16, seed=0)[0].next(32))}


def _pool() -> Row:
    def build_and_serve() -> None:
        sampler, _ = cd.build_sampler("quickselect", 2048, 64, seed=3)
        for _ in range(20):
            jax.block_until_ready(sampler.next(32))

    return {"s": timing.seconds(build_and_serve)}


def _keyed_recipe(names: Sequence[str], cache: str) -> Row:
    jax.config.update("jax_compilation_cache_dir", cache)
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)

    def first_batches(name: str) -> list[Any]:
        tasks = cd.training_tasks(name)
        loader = cd.Loader(tasks, 32)
        return [next(loader)[1] for _ in tasks]

    return {"s": sum(timing.seconds(functools.partial(first_batches, name)) for name in names)}


def _our_seeded_recipe(names: Sequence[str]) -> Row:
    return {"s": _seeded_recipe(cd, names)}


def _seeded_recipe(library: Any, names: Sequence[str]) -> float:
    def first_batch(task: cd.Task) -> Any:
        options = {k: v for k, v in task.options.items() if k in ("length", "p", "length_needle")}
        return library.build_sampler(task.name, -1, seed=0, **options)[0].next(32)

    tasks = [task for name in names for task in cd.training_tasks(name)]
    return sum(timing.seconds(functools.partial(first_batch, task)) for task in tasks)
