"""How everything is timed: medians of blocked calls, in processes that share nothing."""

import collections
import contextlib
import functools
import math
import multiprocessing
import pathlib
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from types import ModuleType
from typing import Any, TypeAlias, TypeVar
from unittest import mock

import jax
import jax.numpy as jnp

from benchmarks.memory import peak_bytes
from clrs_data.samplers.runtime import programs

# One line of a report's table: a value for each column's heading.
Row: TypeAlias = dict[str, Any]

_Result = TypeVar("_Result")


def seconds(call: Callable[[], object]) -> float:
    """The wall time of one call, up to when the arrays that it returns are ready."""
    start = time.perf_counter()
    jax.block_until_ready(call())
    return time.perf_counter() - start


def median_seconds(call: Callable[[], object], calls: int = 1) -> float:
    """The median time of a call, over at least 0.3 s and five runs, unless five would pass 2 s.

    A run is the mean of `calls` calls. Work that comes in bursts needs enough to span a burst.
    The programs are those of steady use, and a first run that compiles them does not count.
    """

    def run() -> float:
        return statistics.mean(seconds(call) for _ in range(calls))

    with _compiling_well():
        with compilations() as compiled:
            first = run()
        runs = [] if compiled else [first]
        while calls * sum(runs) < (2 if len(runs) < 5 else 0.3):
            runs.append(run())
    return statistics.median(runs)


def compile_call(call: Callable[[], object]) -> None:
    """Compiles a call as steady use would. One that recycles its result compiles in two calls."""
    with _compiling_well():
        seconds(call)
        seconds(call)


def warm_up(call: Callable[[], object]) -> None:
    """Calls a seeded sampler until its speed is steady.

    A sampler compiles a program of its own within about a thousand batches, or a few seconds.
    """
    with _compiling_well():
        seconds(call)  # The first call may compile, so its time does not count towards the limit.
        spent = 0.0
        for _ in range(1099):
            spent += seconds(call)
            if spent > 2.5:
                break


@contextlib.contextmanager
def compilations() -> Iterator[list[str]]:
    """Yields a list that gets an entry for each program that JAX compiles or loads."""
    events: list[str] = []

    def listen(event: str, duration_secs: float, **_: object) -> None:
        if event.endswith("backend_compile_duration"):
            events.append(event)

    jax.monitoring.register_event_duration_secs_listener(listen)
    try:
        yield events
    finally:
        jax.monitoring.unregister_event_duration_listener(listen)


def _compiling_well() -> contextlib.AbstractContextManager[object]:
    """Skips the quick compilations that a program starts on. Another checkout may have none."""
    return getattr(programs, "foreseeing", contextlib.nullcontext)(math.inf)


def exhaust(items: Iterable[object]) -> None:
    """Iterates to the end, and keeps nothing."""
    collections.deque(items, maxlen=0)


def recycling(call: Callable[..., _Result]) -> Callable[[], _Result]:
    """A version of `call` that hands each result to the next call, as `into`."""
    last: _Result | None = None

    def call_into_last() -> _Result:
        nonlocal last
        last = call(into=last)
        return last

    return call_into_last


def fill_seconds(like: object, reuse: bool) -> float:
    """The time that `jit` takes to fill arrays of the shapes in `like`, new or reused.

    No sampler can write its batch faster, so the reports call this time the limit.
    """
    leaves = [(leaf.shape, leaf.dtype) for leaf in jax.tree.leaves(like)]

    @functools.partial(jax.jit, donate_argnames="into", keep_unused=True)
    def fill(x: jax.Array, into: list[jax.Array] | None = None) -> list[jax.Array]:
        return [jnp.full(shape, x + i, dtype) for i, (shape, dtype) in enumerate(leaves)]

    fresh = functools.partial(fill, jnp.int32(1))
    call = recycling(fresh) if reuse else fresh
    compile_call(call)
    return median_seconds(call)


def megabytes(tree: object) -> float:
    """The total size of a tree's arrays, or of the arrays that its shapes describe."""
    return sum(leaf.size * leaf.dtype.itemsize for leaf in jax.tree.leaves(tree)) / 1e6


@contextlib.contextmanager
def process(checkout: pathlib.Path | None = None) -> Iterator[ProcessPoolExecutor]:
    """A new process, which imports clrs_data from `checkout` if that is given."""
    with (
        tempfile.TemporaryDirectory() as import_folder,
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
    ):
        if checkout:
            # Only the package is linked, so that the process still runs these benchmarks.
            package = checkout.resolve(strict=True) / "clrs_data"
            pathlib.Path(import_folder, "clrs_data").symlink_to(package)
        # The first job starts the process, which copies `sys.path` as it is at that moment.
        with mock.patch.object(sys, "path", [import_folder, *sys.path]):
            pool.submit(int)
        yield pool


def in_new_process(function: Callable[..., _Result], *arguments: object) -> _Result:
    """The result of `function(*arguments)`, from a process that does nothing else."""
    return in_checkout(None, function, *arguments)


def in_checkout(
    checkout: pathlib.Path | None, function: Callable[..., _Result], *arguments: object
) -> _Result:
    """As `in_new_process`, with the clrs_data of `checkout` if that is given."""
    with process(checkout) as pool:
        return pool.submit(function, *arguments).result()


def isolated(function: Callable[..., Row], *arguments: object) -> Row:
    """The row of `function(*arguments)`, from a new process, with that process's `peak MB`."""
    return in_new_process(_call_and_add_peak, function, *arguments)


def by_dm_clrs(function: Callable[..., _Result], *arguments: object) -> _Result:
    """The result of `function(clrs, *arguments)`, from the process that has imported dm-clrs."""
    return _dm_clrs_process().submit(_call_with_dm_clrs, function, *arguments).result()


def import_dm_clrs() -> ModuleType:
    """The module `clrs`, with TensorFlow kept quiet, off the GPU and off the network."""
    import tensorflow as tf

    # TensorFlow would take the GPU's memory. JAX must still see the GPU, since dm-clrs's models
    # train there, so it is not hidden from the whole process.
    tf.config.set_visible_devices([], "GPU")
    import clrs
    import tensorflow_datasets as tfds
    from absl import logging
    from tensorflow_datasets.core.utils import gcs_utils

    tfds.disable_progress_bar()
    gcs_utils._is_gcs_disabled = True  # TFDS would look for datasets in a cloud bucket.
    logging.set_verbosity(logging.ERROR)
    return clrs


@functools.cache
def _dm_clrs_process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def _call_with_dm_clrs(function: Callable[..., _Result], *arguments: object) -> _Result:
    return function(import_dm_clrs(), *arguments)


def _call_and_add_peak(function: Callable[..., Row], *arguments: object) -> Row:
    row = function(*arguments)
    return row | {"peak MB": peak_bytes() / 1e6}
